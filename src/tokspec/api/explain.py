"""`explain`: follow one text through a tokenizer."""

import os

from tokspec.analysis.explain.explanation import Explainer, Explanation, checked_texts
from tokspec.formats.loader import TokenizerLike, load_tokenizer


def explain(
    tokenizer: TokenizerLike,
    text: str,
    pair: str | None = None,
    *,
    html: str | os.PathLike[str] | None = None,
    force: bool = False,
) -> Explanation:
    """Follow a text through a tokenizer's stages and its model's steps.

    Args:
        tokenizer: A folder, file, Hub id or tiktoken name, or what `build` returned.
        text: The text, of at most 5,000 characters.
        pair: A second text, encoded with the first.
        html: Also write the explanation as a page, to this file.
        force: Replace a file there that is not an earlier page, and keep a backup.
    """
    texts = checked_texts(text, pair)
    explanation = Explainer(load_tokenizer(tokenizer)).explain(texts)
    if html is not None:
        explanation.save_html(html, force=force)
    return explanation
