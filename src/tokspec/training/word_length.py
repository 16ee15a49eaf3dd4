"""Fit WordPiece's limit on a word's length to the corpus. A longer word becomes unknown."""

from dataclasses import replace

from tokspec.counting.training_data import TrainingData
from tokspec.pipeline.plan import Plan
from tokspec.progress import Progress
from tokspec.spec.schema.models import BERTS_LONGEST_WORD, WordPiece
from tokspec.training.merges.cells import measure

_HIGHEST_LIMIT = 2_000  # The time to encode a word grows with the cube of its length.
_NOTABLE_SHARE = 0.01


def with_word_limit(plan: Plan, data: TrainingData, progress: Progress) -> Plan:
    """Raise a limit that was not set to the corpus's longest word, and note the text beyond it."""
    model = plan.pipeline.model
    if not isinstance(model, WordPiece) or not data.words:
        return plan
    words, limit = data.pooled.words, model.max_input_chars_per_word or BERTS_LONGEST_WORD
    is_long = words.ends - words.starts > limit  # In bytes, which are at least as many.
    if not is_long.any():
        return plan
    lengths = measure(data.pooled)[1]
    if model.max_input_chars_per_word is None:
        limit = int(lengths[lengths <= _HIGHEST_LIMIT].max(initial=limit))
    characters = lengths * words.counts.astype(float)
    if (share := characters[lengths > limit].sum() / characters.sum()) > _NOTABLE_SHARE:
        progress.note(
            f"{share:.0%} of the text is in words of over {limit:,} characters, which WordPiece "
            f"encodes as {model.unk_token}. Use BPE, or set "
            f"model.max_input_chars_per_word to {lengths.max()}.",
        )
    model = model.replace(max_input_chars_per_word=limit)
    return replace(plan, pipeline=replace(plan.pipeline, model=model))
