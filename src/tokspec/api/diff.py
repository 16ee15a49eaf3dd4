"""`tokspec diff`: can a model that was trained with one tokenizer use another?"""

from tokspec.analysis.diff.difference import Difference
from tokspec.errors import tokenizers_panics
from tokspec.formats.loader import TokenizerLike, load_tokenizer


@tokenizers_panics()
def diff(old: TokenizerLike, new: TokenizerLike) -> Difference:
    """Compare two tokenizers by what their ids mean and what their pipelines do.

    Each is a folder, a file, a Hub id, a tiktoken encoding's name or a build's result. The
    result's `verdict` is "identical", "compatible" or "incompatible".
    """
    return Difference.between(load_tokenizer(old), load_tokenizer(new))
