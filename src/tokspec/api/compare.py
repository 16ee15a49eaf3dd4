"""`compare`: measure tokenizers on the same texts."""

import math
import os
from collections.abc import Sequence
from numbers import Integral
from typing import Any

from tokspec.analysis.compare.comparison import Comparison, compare_bundles
from tokspec.analysis.compare.texts import open_texts
from tokspec.analysis.loading import Tokenizers, flatten_lists, load_tokenizers
from tokspec.analysis.page_result import report_destination
from tokspec.analysis.tokens import checked_texts
from tokspec.api.corpus_argument import listed_sources
from tokspec.api.entry_point import entry_point
from tokspec.errors import InputError
from tokspec.output.contents import Page
from tokspec.progress import Progress


@entry_point
def compare(
    *tokenizers: Tokenizers,
    parallel: str | os.PathLike[str] | None = None,
    text: Any = None,
    string: str | Sequence[str] | None = None,
    reference: str | None = None,
    context: int | None = None,
    price: float | None = None,
    html: str | os.PathLike[str] | None = None,
    force: bool = False,
    progress: bool = False,
) -> Comparison:
    """Measure tokenizers on the same texts. With no text of any kind, on a small sample.

    Args:
        tokenizers: Folders, files, Hub ids, tiktoken names, results or live ones, or a list.
        parallel: A folder of line-aligned files, each named by its language.
        text: Your own text, in any form that `build` takes as its corpus. Each source gets a row.
        string: A text of at most 5,000 characters, or a list of them, to see in pieces.
        reference: The parallel language that premiums refer to. By default English.
        context: A context window in tokens, to tell how much text fits.
        price: The price of a million tokens, to tell what each text costs.
        html: Also write the comparison as a page, to this file.
        force: Replace a file there that is not an earlier page, and keep a backup.
        progress: Draw a progress bar on standard error.
    """
    if not flatten_lists(tokenizers):
        raise InputError("compare needs at least one tokenizer.")
    if context is not None and not (isinstance(context, Integral) and 0 < context < 2**53):
        raise InputError(f"the context should be a number of tokens above 0, not {context!r}.")
    if price is not None and not (isinstance(price, int | float) and 0 <= price < math.inf):
        raise InputError(f"the price should be a number that is not negative, not {price!r}.")
    strings = [] if string is None else _checked_strings(string)
    inputs = listed_sources(text, "--text")
    if html is not None:
        report_destination("--html", html, force, inputs).check_file(Page(b""))
    report = Progress(bars=progress)
    texts = open_texts(parallel, inputs, strings, reference, report)
    window = context and int(context)
    comparison = compare_bundles(load_tokenizers(tokenizers), texts, window, price, report)
    if html is not None:
        comparison.save_html(html, force=force, inputs=inputs)
    return comparison


def _checked_strings(given: Any) -> list[str]:
    strings = [string for each in flatten_lists([given]) for string in checked_texts(each)]
    if not (strings and all(strings)):
        raise InputError("the string is empty, so there is nothing to compare.")
    return strings
