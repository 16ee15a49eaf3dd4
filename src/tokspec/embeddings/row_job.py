"""The options and the report of training new rows. Neither needs PyTorch."""

from dataclasses import dataclass

from tokspec.corpus.corpus import Corpus


@dataclass(frozen=True)
class TrainingOptions:
    corpus: Corpus
    steps: int | None
    device: str | None
    seed: int


@dataclass(frozen=True)
class RowReport:
    """Figures on the held-out text, for the `original`, `resized` and `trained` models."""

    bits_per_byte: dict[str, float]
    masked_loss: dict[str, float] | None  # For a masked language model, in nats for each token.
    held_out_bytes: int
    held_out_tokens: dict[str, int]
    tokens_saved: float  # As a part of the original's.
    steps: int
    held_out_loss_by_step: dict[int, float]
    device: str

    def summary(self) -> dict[str, str]:
        before, after = self.held_out_tokens.values()
        change = f"{abs(self.tokens_saved):.1%} {'fewer' if after <= before else 'more'}"
        label = "masked loss" if self.masked_loss else "bits per byte"
        figures = self.masked_loss or self.bits_per_byte
        return {
            "training": f"{self.steps:,} steps on {self.device}",
            "held out": f"{self.held_out_bytes:,} bytes, {before:,} -> {after:,} tokens, {change}",
            label: ", ".join(f"{name} {figure:.3f}" for name, figure in figures.items()),
        }
