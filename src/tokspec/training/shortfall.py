"""Tell the user that the corpus ran out before the vocabulary was full."""

from tokspec.counting.training_data import TrainingData
from tokspec.progress import Progress
from tokspec.spec.schema.models import Model

_UNITS = (("GB", 10**9), ("MB", 10**6), ("kB", 10**3))


def note_shortfall(
    reached: int, asked: int, unit: str, data: TrainingData, model: Model, progress: Progress
) -> None:
    """Note the shortfall. `unit` is "tokens", "new tokens" or "merges"."""
    size = sum(reading.text_bytes for reading in data.readings)
    amount = next((f"{size / n:,.1f} {name}" for name, n in _UNITS if size >= n), f"{size} bytes")
    text = f"The corpus allows only {reached:,} of the {asked:,} {unit} asked for: "
    if model.min_frequency > 1:
        times = "twice" if model.min_frequency == 2 else f"{model.min_frequency:,} times"
        text += f"nothing more occurs at least {times} in its {amount} (model.min_frequency). "
    else:
        text += f"there is nothing more in its {amount}. "
    text += f"Use more text, or ask for {reached}"
    if unit == "tokens" and not model.pad_to_multiple_of:
        text += f", or fill the rest with reserved tokens: `pad_to_multiple_of: {asked}`"
    if copied := sum(copies.words.size for copies in data.copies):
        text += (
            f". {copied:,} long words that recur in one context count once, unless `dedup: false`"
        )
    progress.note(text + ".")
