"""Learn a vocabulary's conventions from its own tokens: which neighbours they join, and its digits.

`.get` joins punctuation to a letter, and `of the` joins a letter to a space. A join is a convention
if many of the tokens that could make it do. A few are exceptions: Gemma keeps words apart, though
it has the token `> </`.
"""

from dataclasses import dataclass
from itertools import product, starmap
from string import digits
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tokspec.pipeline.characters import (
    BYTE,
    CLASSES,
    DIGIT,
    MARK,
    NUMERAL,
    SCRIPTS,
    Characters,
    join_class,
)
from tokspec.pipeline.token_texts import TokenTexts

LETTER = "letter"
_JAPANESE = {"Han", "Hiragana", "Katakana"}
# A usual join is in this share of the tokens that hold the rarer of its sides, and in a few.
_USUAL_SHARE, _FEW = 0.02, 3

# The kinds of two neighbours. A letter beside a letter means that the script changes.
Neighbours = tuple[str, str]


def kinds_of_join(left: str, right: str) -> Neighbours | None:
    """Name the join between two classes of character, or return None if any token may make it.

    >>> [kinds_of_join("Latin", right) for right in ("digit", "Greek", "Latin")]
    [('letter', 'digit'), ('letter', 'letter'), None]
    """
    # Of the runs of one class, only those of digits are a matter of convention.
    is_run = {left, right} <= _JAPANESE or (left == right and left not in (DIGIT, NUMERAL))
    if is_run or {left, right} & {MARK, BYTE}:
        return None
    return LETTER if left in SCRIPTS else left, LETTER if right in SCRIPTS else right


class Join(NamedTuple):
    tokens: int  # How many learned tokens make it.
    example: int  # The id of the first.
    is_usual: bool


@dataclass(frozen=True)
class Conventions:
    joins: dict[Neighbours, Join]
    holders: dict[str, int]  # How many learned tokens of several characters hold each class.
    numbers: dict[int, list[str]]  # The strings of digits that are a token, by length.
    indents: list[int]  # The lengths of the runs of spaces that are a token.
    tabs: list[int]
    has_crlf: bool

    @classmethod
    def of(cls, tokens: TokenTexts) -> "Conventions":
        characters = tokens.characters
        is_solid = characters.texts_with(characters.are(*SCRIPTS))
        others = np.flatnonzero(tokens.is_text & ~is_solid).tolist()
        numbers: dict[int, list[str]] = {}
        for name in sorted((tokens.listed[number] for number in others), key=len):
            if name.isascii() and name.isdigit():
                numbers.setdefault(len(name), []).append(name)
        texts = {tokens.texts[number] for number in others}
        classes = characters.classified(join_class)
        holders = _holders(characters, classes, tokens.is_learned)
        return cls(
            joins=_joins(characters, classes, tokens.is_learned, holders),
            holders=holders,
            numbers=numbers,
            indents=sorted(len(text) for text in texts if set(text) == {" "}),
            tabs=sorted(len(text) for text in texts if set(text) == {"\t"}),
            has_crlf="\r\n" in texts,
        )

    def is_usual(self, left: str, right: str) -> bool:
        """Tell whether its tokens join these two classes as a rule."""
        return (left, right) in self.joins and self.joins[left, right].is_usual

    def could_join(self, left: str, right: str) -> int:
        """Count the tokens that hold the rarer side of a join."""
        return _could_join((left, right), self.holders)

    def missing_numbers(self, length: int) -> list[str]:
        """List the strings of so many digits that are not a token."""
        present = set(self.numbers.get(length, ()))
        strings = map("".join, product(digits, repeat=length))
        return [string for string in strings if string not in present]


def _holders(
    characters: Characters, classes: NDArray[np.uint8], is_learned: NDArray[np.bool_]
) -> dict[str, int]:
    holds = np.zeros((len(CLASSES) + 1, len(is_learned)), bool)
    holds[classes, characters.owners] = True
    holds[-1] = holds[: len(SCRIPTS)].any(axis=0)
    amounts = np.count_nonzero(holds & is_learned & (characters.lengths > 1), axis=1)
    return dict(zip((*CLASSES, LETTER), amounts.tolist(), strict=True))


def _could_join(kinds: Neighbours, holders: dict[str, int]) -> int:
    if kinds == (LETTER, LETTER):
        return holders[LETTER] - max(holders[script] for script in SCRIPTS)
    return min(holders[kind] for kind in kinds)


def _joins(
    characters: Characters,
    classes: NDArray[np.uint8],
    is_learned: NDArray[np.bool_],
    holders: dict[str, int],
) -> dict[Neighbours, Join]:
    is_kept = (classes != CLASSES.index(MARK)) & is_learned[characters.owners]
    classes, owners = classes[is_kept], characters.owners[is_kept]
    kinds = list(starmap(kinds_of_join, product(CLASSES, repeat=2)))
    names = [name for name in dict.fromkeys(kinds) if name]
    table = np.array([names.index(name) if name else -1 for name in kinds])
    numbers = table.reshape(len(CLASSES), -1)[classes[:-1], classes[1:]]
    is_join = (numbers >= 0) & (owners[:-1] == owners[1:])
    numbers, owners = numbers[is_join], owners[1:][is_join]

    joins = {}
    for number in np.flatnonzero(np.bincount(numbers)).tolist():
        ids, name = np.unique(owners[numbers == number]), names[number]
        is_usual = len(ids) >= max(_FEW, _USUAL_SHARE * _could_join(name, holders))
        joins[name] = Join(len(ids), int(ids[0]), is_usual)
    return joins
