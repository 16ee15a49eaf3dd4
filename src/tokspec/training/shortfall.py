"""Tell the user that the corpus ran out before the vocabulary was full."""

from tokspec.counting.training_data import TrainingData
from tokspec.progress import Progress
from tokspec.spec.schema.models import Model

_UNITS = (("GB", 10**9), ("MB", 10**6), ("kB", 10**3))


def note_shortfall(
    reached: int, asked: int, unit: str, data: TrainingData, model: Model, progress: Progress
) -> None:
    """`unit` is "tokens", "new tokens" or "merges"."""
    size = sum(reading.text_bytes for reading in data.readings)
    amount = next((f"{size / n:,.1f} {name}" for name, n in _UNITS if size >= n), f"{size} bytes")
    text = f"The corpus allows only {reached:,} of the {asked:,} {unit} asked for: "
    text += f"the {amount} that were read hold "
    if (least := getattr(model, "min_frequency", 0)) > 1:
        text += f"nothing more that occurs {least:,} times (model.min_frequency). "
    else:
        text += "no more. "
    text += f"Use more text, or ask for {reached}"
    if unit == "tokens" and not model.pad_to_multiple_of:
        text += f", or fill the rest with reserved tokens: `pad_to_multiple_of: {asked}`"
    progress.note("vocabulary", text + ".")
