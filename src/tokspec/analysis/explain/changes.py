"""Find the differences between two texts, character by character."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

_WORD = re.compile(r"\S+\s*|\s+")


class AlignedSpan(NamedTuple):
    """A part of the first text, and what stands for it in the second."""

    before: str
    after: str


def align(before: str, after: str) -> list[AlignedSpan]:
    """Split both texts into spans that are in turn the same and different.

    >>> [tuple(span) for span in align("The cat", "the cat")]
    [('T', 't'), ('he cat', 'he cat')]
    """
    # By words first, since matching a long text by characters takes quadratic time.
    coarse = _match(_WORD.findall(before), _WORD.findall(after))
    spans: list[AlignedSpan] = []
    for old, new in (fine for pair in coarse for fine in _match(*pair)):
        if spans and (old == new) == (spans[-1].before == spans[-1].after):
            last = spans.pop()
            old, new = last.before + old, last.after + new
        spans.append(AlignedSpan(old, new))
    return spans


def changes_in(spans: Sequence[AlignedSpan]) -> list[AlignedSpan]:
    return [span for span in spans if span.before != span.after]


def _match(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[str, str]]:
    if old == new:
        if old:
            yield "".join(old), "".join(new)
        return
    for _, i, j, k, m in SequenceMatcher(None, old, new).get_opcodes():
        yield "".join(old[i:j]), "".join(new[k:m])
