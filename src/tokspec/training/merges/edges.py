"""`model.keep_apart` as the merge engine reads it: what may come after each token.

A class of character is one bit. Under `{letter: punctuation}`, the token `en` has every bit set
but that of punctuation, and `.` starts with punctuation, so the two are never merged.
"""

from collections.abc import Mapping, Sequence
from functools import cache
from itertools import pairwise

from tokspec import bytelevel
from tokspec.pipeline.characters import BYTE, CLASSES, MARK, SPACE, join_class
from tokspec.pipeline.conventions import kinds_of_join
from tokspec.pipeline.pipeline import Pipeline
from tokspec.training.merges.tokens import ANY_FOLLOWER, NO_CLASS, PART_OF_A_CHARACTER, UNJOINABLE

_BITS = {MARK: NO_CLASS, BYTE: PART_OF_A_CHARACTER}
_BITS |= {name: bit for bit, name in enumerate(sorted({*CLASSES} - {*_BITS}), UNJOINABLE + 1)}


class Edges:
    """Gives a token's first class, and the classes that may follow it."""

    def __init__(self, apart: Mapping[str, Sequence[str]], pipeline: Pipeline) -> None:
        self._apart, self._pipeline = apart, pipeline
        self._bit_of = cache(lambda character: _BITS[join_class(character)])
        self._followers = dict.fromkeys(_BITS.values(), ANY_FOLLOWER)
        for left, left_bit in _BITS.items():
            for right, right_bit in _BITS.items():
                kinds = kinds_of_join(left, right)
                if kinds and kinds[1] in apart.get(kinds[0], ()):
                    self._followers[left_bit] &= ~(1 << right_bit)

    def across_spaces(self) -> "Edges":
        """Return the same rule for superwords, in which a space may follow anything."""
        apart = {left: [r for r in rights if r != SPACE] for left, rights in self._apart.items()}
        return Edges(apart, self._pipeline)

    def of(self, token: str) -> tuple[int, int]:
        """A token that breaks the rule, as a base's may, is never made any longer."""
        bits = [bit for bit in map(self._bit_of, self._text_of(token)) if bit != NO_CLASS]
        if not bits:
            return NO_CLASS, ANY_FOLLOWER
        if all(self._followers[left] >> right & 1 for left, right in pairwise(bits)):
            return bits[0], self._followers[bits[-1]]
        return UNJOINABLE, 0

    def _text_of(self, token: str) -> str:
        model, spacing = self._pipeline.model, self._pipeline.spacing
        text = token.removeprefix(model.prefix).removesuffix(model.suffix) or token
        if spacing.byte_level:
            text = bytelevel.to_bytes(text).decode(errors="surrogateescape")
        return text.replace(spacing.marker, " ") if spacing.marker else text
