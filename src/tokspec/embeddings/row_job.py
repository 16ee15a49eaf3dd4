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

    held_out_bytes: int
    held_out_tokens: dict[str, int]
    tokens_saved: float  # As a part of the original's.
    steps: int
    held_out_loss_by_step: dict[int, float]
    device: str
    bits_per_byte: dict[str, float] | None = None  # For a causal or masked language model.
    masked_loss: dict[str, float] | None = None  # For a masked one, in nats for each span.
    similarity: dict[str, float] | None = None  # For any other: the cosine to the old outputs.
    logit_error: dict[str, float] | None = None  # The mean distance from the old logits.
    agreement: dict[str, float] | None = None  # For a classifier: the part of labels that stay.

    def summary(self) -> dict[str, str]:
        before, after = self.held_out_tokens.values()
        change = f"{abs(self.tokens_saved):.1%} {'fewer' if after <= before else 'more'}"
        summary = {
            "training": f"{self.steps:,} steps on {self.device}",
            "held out": f"{self.held_out_bytes:,} bytes, {before:,} -> {after:,} tokens, {change}",
        }
        for label, figures, style in [
            ("bits per byte", None if self.masked_loss else self.bits_per_byte, ".3f"),
            ("masked loss", self.masked_loss, ".3f"),
            ("similarity", self.similarity, ".4f"),
            ("logit error", self.logit_error, ".3f"),
            ("agreement", self.agreement, ".1%"),
        ]:
            if figures:
                summary[label] = ", ".join(f"{name} {x:{style}}" for name, x in figures.items())
        return summary
