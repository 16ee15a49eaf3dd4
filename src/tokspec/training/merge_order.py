"""Apply a BPE's merges to one word, in their order."""

from collections.abc import Mapping
from itertools import pairwise
from math import inf

Pair = tuple[str, str]


def letters_of(token: str, prefix: str, suffix: str) -> list[str]:
    """Split a token into the one-character tokens that it is merged from.

    >>> letters_of("low</w>", "##", "</w>")
    ['l', '##o', '##w</w>']
    """
    rest = token.removeprefix(prefix) or token
    core = rest.removesuffix(suffix) or rest
    letters = [prefix + letter for letter in core]
    letters[0] = core[0] if rest == token else letters[0]
    letters[-1] += rest[len(core) :]
    return letters


def merged(pieces: list[str], ranks: Mapping[Pair, int], prefix: str, least: int = 1) -> list[str]:
    """Merge the pair of lowest rank, until no pair is known or `least` pieces remain."""
    pieces = list(pieces)
    while len(pieces) > least:
        found = [ranks.get(pair, inf) for pair in pairwise(pieces)]
        if (rank := min(found)) == inf:
            break
        at = found.index(rank)
        pieces[at] += pieces.pop(at + 1).removeprefix(prefix)
    return pieces
