"""The difference between two texts, character by character."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

_WORD = re.compile(r"\S+\s*|\s+")


class Stretch(NamedTuple):
    """A part of the first text, and what stands for it in the second."""

    before: str
    after: str


def align(before: str, after: str) -> list[Stretch]:
    """Both texts, whole, as stretches that are in turn the same and different.

    >>> [tuple(stretch) for stretch in align("The cat", "the cat")]
    [('T', 't'), ('he cat', 'he cat')]
    """
    # By words first, since matching a long text by characters takes quadratic time.
    coarse = _match(_WORD.findall(before), _WORD.findall(after))
    stretches: list[Stretch] = []
    for old, new in (fine for pair in coarse for fine in _match(*pair)):
        if stretches and (old == new) == (stretches[-1].before == stretches[-1].after):
            last = stretches.pop()
            old, new = last.before + old, last.after + new
        stretches.append(Stretch(old, new))
    return stretches


def changes_in(stretches: Sequence[Stretch]) -> list[Stretch]:
    return [stretch for stretch in stretches if stretch.before != stretch.after]


def _match(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[str, str]]:
    if old == new:
        yield from [("".join(old), "".join(new))] if old else []
        return
    for _, i, j, k, m in SequenceMatcher(None, old, new).get_opcodes():
        yield "".join(old[i:j]), "".join(new[k:m])
