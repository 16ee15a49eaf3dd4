"""Learn a vocabulary's conventions from its own tokens: which neighbours they join, and its digits.

`.get` joins punctuation to a letter, and `of the` joins a letter to a space. A join is a convention
if many of the tokens that could make it do. A few are exceptions: Gemma keeps words apart, though
it has the token `> </`.
"""

from dataclasses import dataclass
from itertools import product
from string import digits
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tokspec.pipeline.characters import BYTE, CLASSES, DIGIT, MARK, NUMERAL, SCRIPTS, Characters
from tokspec.pipeline.token_texts import TokenTexts

LETTER = "letter"
_SIDES = (*CLASSES, LETTER)
# A usual join is in this share of the tokens that hold the rarer of its sides, and in a few.
_USUAL_SHARE, _FEW = 0.02, 3

# The classes of two neighbours. A script is named only beside another, and else it is LETTER.
Neighbours = tuple[str, str]


class Join(NamedTuple):
    tokens: int  # How many learned tokens make it.
    example: int  # The id of the first.
    is_usual: bool


@dataclass(frozen=True)
class Conventions:
    joins: dict[Neighbours, Join]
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
        return cls(
            joins=_joins(characters, tokens.is_learned),
            numbers=numbers,
            indents=sorted(len(text) for text in texts if set(text) == {" "}),
            tabs=sorted(len(text) for text in texts if set(text) == {"\t"}),
            has_crlf="\r\n" in texts,
        )

    def is_usual(self, left: str, right: str) -> bool:
        """Tell whether its tokens join these two classes as a rule."""
        return (left, right) in self.joins and self.joins[left, right].is_usual

    def broken_by(self, texts: list[str]) -> NDArray[np.bool_]:
        """Tell for each text whether, as a token, it would make a join that is not usual."""
        characters = Characters(texts)
        pairs, owners = _neighbours(characters)
        usual = [self.is_usual(*pair) for pair in product(_SIDES, repeat=2)]
        return np.bincount(owners[~np.take(usual, pairs)], minlength=len(texts)) > 0

    def missing_numbers(self, length: int) -> list[str]:
        """List the strings of so many digits that are not a token."""
        present = set(self.numbers.get(length, ()))
        strings = map("".join, product(digits, repeat=length))
        return [string for string in strings if string not in present]


def _neighbours(characters: Characters) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Return each join within a text, as an index into the pairs of _SIDES, and its text."""
    is_kept = ~characters.are(MARK)
    classes, owners = characters.classes[is_kept], characters.owners[is_kept]
    left, right = classes[:-1], classes[1:]
    # Of the runs of one class, only those of digits are a matter of convention.
    is_join = (left != right) | characters.are(DIGIT, NUMERAL)[is_kept][1:]
    is_join &= owners[:-1] == owners[1:]
    is_join &= (left != CLASSES.index(BYTE)) & (right != CLASSES.index(BYTE))
    sides = np.stack([left[is_join], right[is_join]]).astype(np.int64)
    is_letter = sides < len(SCRIPTS)
    sides[is_letter & ~is_letter.all(axis=0)] = _SIDES.index(LETTER)
    return sides[0] * len(_SIDES) + sides[1], owners[1:][is_join]


def _joins(characters: Characters, is_learned: NDArray[np.bool_]) -> dict[Neighbours, Join]:
    holds = np.zeros((len(_SIDES), len(is_learned)), bool)
    holds[characters.classes, characters.owners] = True
    holds[-1] = holds[: len(SCRIPTS)].any(axis=0)
    # A token of one character could make no join.
    holders = np.count_nonzero(holds & is_learned & (characters.lengths > 1), axis=1)

    pairs, owners = _neighbours(characters)
    pairs, owners = pairs[is_learned[owners]], owners[is_learned[owners]]
    joins = {}
    for pair in np.flatnonzero(np.bincount(pairs)).tolist():
        left, right = divmod(pair, len(_SIDES))
        ids = owners[pairs == pair]
        tokens = 1 + int(np.count_nonzero(np.diff(ids)))
        is_usual = tokens >= max(_FEW, _USUAL_SHARE * int(holders[[left, right]].min()))
        joins[_SIDES[left], _SIDES[right]] = Join(tokens, int(ids[0]), is_usual)
    return joins
