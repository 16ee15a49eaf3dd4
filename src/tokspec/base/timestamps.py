"""A class that reads timestamps, as Whisper's does, takes every id after the first one for a time.

So it drops the text of a new word, which gets such an id wherever no old id may move.
"""

import inspect
from typing import Any

from tokspec.pipeline.bundle import Bundle
from tokspec.progress import Progress
from tokspec.spec.schema.root import Spec
from tokspec.spec.tree import Problem, refusal


def check_new_words_decode(
    spec: Spec, base: Bundle, result: Bundle, auto: Any, progress: Progress
) -> None:
    """Refuse a new ordinary token that `auto`, the result in transformers, decodes as a time."""
    if "decode_with_timestamps" not in inspect.signature(auto.decode).parameters:
        return
    harmless = {*base.vocabulary.tokens, *result.special_ids}
    new = [number for number, token in enumerate(result.vocabulary.tokens) if token not in harmless]
    text, time = auto.decode(new[-1:]), auto.decode(new[-1:], decode_with_timestamps=True)
    if text == time:
        return
    cause = (
        f"{type(auto).__name__} takes every id after its timestamps for a time. It would read the "
        f"new token {text!r} as {time}, and the speech pipeline would drop that text."
    )
    was_built = any(spec.origin(key).is_stored for key in spec.model_fields_set)
    if not (spec.lossy or was_built):
        fix = (
            "Fine-tune with the tokens that the base has, or use adapt.retrain. If you need "
            "neither timestamps nor that pipeline, write `lossy: true`."
        )
        raise refusal([Problem(spec.origin("base"), cause, fix)])
    progress.note("pipeline", cause)
