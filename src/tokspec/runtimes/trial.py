"""Try an export in its real reader, before it is written."""

from collections.abc import Callable, Iterable
from itertools import pairwise

from tokspec.formats.exporting import Inexpressible
from tokspec.formats.probes import EVERYDAY_TEXTS, UNUSUAL_TEXTS
from tokspec.pipeline.bundle import Bundle

# Model-written. Dialects of regular expressions disagree on these.
_RARE_TEXTS = ("x² ½ ٣٤ ⓐ a_b", "a\u00a0b\u2003c\r\n d\n", "1234567 ১২৩৪ «Ab» aB", "ＡＢ ﬁn …")
TRIAL_TEXTS = (*EVERYDAY_TEXTS, *UNUSUAL_TEXTS, *_RARE_TEXTS)


def texts_around(tokens: Iterable[str]) -> list[str]:
    """Put each token alone, within text, and beside itself and the next."""
    listed = list(tokens)
    frames = ("{0}", "a{0}b", "a {0} b", "{0}{0}")
    texts = [frame.format(token) for token in listed for frame in frames]
    return texts + [left + right for left, right in pairwise(listed)]


def require_same_ids(
    bundle: Bundle, encode: Callable[[str], list[int]], texts: Iterable[str]
) -> None:
    """Raise `Inexpressible` with the first text that the reader's `encode` gives other ids."""
    scores = bundle.vocabulary.scores
    for text in texts:
        ours, theirs = bundle.backend.encode(text, add_special_tokens=False).ids, encode(text)
        if ours == theirs:
            continue
        if scores and abs(sum(scores[i] for i in ours) - sum(scores[i] for i in theirs)) < 1e-4:
            continue  # Unigram's best splits tie.
        shown = [[bundle.vocabulary.tokens[i] for i in ids] for ids in (theirs, ours)]
        raise Inexpressible(f"its reader encodes {text!r} as {shown[0]}, not as {shown[1]}")
