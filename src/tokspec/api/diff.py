"""`tokspec diff`: can a model that was trained with one tokenizer use another?"""

from tokspec.api.garbage import collecting_seldom
from tokspec.compatibility.difference import Difference
from tokspec.errors import InputError, tokenizers_panics
from tokspec.formats.loader import TokenizerLike, load_tokenizer
from tokspec.pipeline.bundle import Bundle


@tokenizers_panics()
@collecting_seldom()
def diff(old: TokenizerLike, new: TokenizerLike) -> Difference:
    """Compare two tokenizers by what their ids mean and what their pipelines do.

    Each is a folder, a file, a Hub id, a tiktoken encoding's name or a build's result. The
    result's `verdict` is "identical", "compatible" or "incompatible".
    """
    try:
        before = load_tokenizer(old)
    except InputError as error:
        after = _load_or_raise(new, error)
        return Difference.between(_load_like(old, after), after)
    return Difference.between(before, _load_like(new, before))


def _load_or_raise(tokenizer: TokenizerLike, first_error: InputError) -> Bundle:
    try:
        return load_tokenizer(tokenizer)
    except InputError:
        raise first_error from None


def _load_like(tokenizer: TokenizerLike, other: Bundle) -> Bundle:
    """A rank file that is not a published one takes the other's pattern and special tokens."""
    try:
        return load_tokenizer(tokenizer)
    except InputError:
        if not other.spacing.byte_level:
            raise
    stage = other.tokenizer_json["pre_tokenizer"]
    return load_tokenizer(tokenizer, pre_tokenizer=stage, special_ids=other.added_ids)
