"""`tokspec diff`: can a model that was trained with one tokenizer use another?"""

from tokspec.api.entry_point import entry_point
from tokspec.compatibility.difference import Difference
from tokspec.formats.loader import TokenizerLike, load_tokenizer
from tokspec.formats.tiktoken import RankSettings, UnknownRanks
from tokspec.pipeline.bundle import Bundle


@entry_point()
def diff(old: TokenizerLike, new: TokenizerLike) -> Difference:
    """Compare two tokenizers by what their ids mean and what their pipelines do.

    Each is a folder, a file, a Hub id, a tiktoken encoding's name or a build's result. The
    result's `verdict` is "identical", "compatible" or "incompatible".
    """
    try:
        before = load_tokenizer(old)
    except UnknownRanks:
        after = load_tokenizer(new)
        return Difference.between(load_tokenizer(old, _rank_settings(after)), after)
    return Difference.between(before, load_tokenizer(new, _rank_settings(before)))


def _rank_settings(other: Bundle) -> RankSettings | None:
    """Lend a tokenizer's pattern and special tokens to an unpublished rank file."""
    stage = other.tokenizer_json["pre_tokenizer"]
    return RankSettings(stage, other.added_ids) if other.spacing.byte_level else None
