"""`tokspec diff`: can a model that was trained with one tokenizer use another?"""

from tokspec.api.entry_point import entry_point
from tokspec.compatibility.difference import Difference
from tokspec.formats.loader import TokenizerLike, load_tokenizer
from tokspec.formats.tiktoken import RankSettings, UnknownRanks
from tokspec.pipeline.bundle import Bundle


@entry_point
def diff(old: TokenizerLike, new: TokenizerLike) -> Difference:
    """Compare two tokenizers by what their ids mean and what their pipelines do.

    Each is a folder, a file, a Hub id, a tiktoken name, a result or a live tokenizer. The
    result's `verdict` is "identical", "compatible" or "incompatible".
    """
    before = _complete(old)
    after = _complete(new, relative=before)
    borrows = not (before and after)
    before = before or load_tokenizer(old, _rank_settings(after))
    after = after or load_tokenizer(new, _rank_settings(before))
    difference = Difference.between(before, after)
    if borrows:
        difference.notes.append("A rank file has no pattern, so the patterns were not compared.")
    return difference


def _complete(tokenizer: TokenizerLike, relative: Bundle | None = None) -> Bundle | None:
    """Load a tokenizer, unless it is a rank file that lacks its pattern or its special tokens."""
    try:
        return load_tokenizer(tokenizer, relative=relative)
    except UnknownRanks:
        return None


def _rank_settings(other: Bundle | None) -> RankSettings | None:
    """Lend a tokenizer's pattern and special tokens to an unpublished rank file."""
    if not (other and other.spacing.byte_level):
        return None
    return RankSettings(other.tokenizer_json["pre_tokenizer"], other.added_ids)
