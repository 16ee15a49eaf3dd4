"""Steps that change text: the normalizers, and the prefixes that pre-tokenizers add."""

import unicodedata
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from tokspec.counting.pretokenize import step, text_kernels
from tokspec.counting.pretokenize.regex import Node
from tokspec.counting.pretokenize.step import (
    Boundary,
    BoundaryAnswer,
    PatternStep,
    Step,
    TabledStep,
)
from tokspec.counting.pretokenize.text_kernels import NEEDS_CONTEXT
from tokspec.kernels.pieces import CODE_POINTS, TEXT, Pieces


@cache
def _may_compose(character: str) -> bool:
    """Tell whether Unicode normalization can join or swap a character with the one before it."""
    if character.isascii():
        return False
    first = unicodedata.normalize("NFKD", character)[0]
    category = unicodedata.category(first)
    if category[0] != "M" or unicodedata.combining(first):
        return category[0] == "M" or category == "Cn" or "\u1160" <= first <= "\u11ff"
    # The few other combining marks that compose do so with letters of their own block.
    block = map(chr, range(ord(first) & ~127, (ord(first) | 127) + 1))
    return any(first in unicodedata.normalize("NFD", other)[1:] for other in block)


def _may_cluster(character: str) -> bool:
    """Tell whether this character may share a grapheme with a neighbour."""
    return (
        unicodedata.category(character) in ("Mn", "Mc", "Me", "Cf", "Cn")
        or character in "\r\u0d4e\u0e33\u0eb3\uff9e\uff9f"
        or character > "\uffff"
        or unicodedata.name(character, "").startswith(("HANGUL CHO", "HANGUL JU", "HANGUL JO"))
    )


class TranslateStep(TabledStep):
    """Applies normalizers by table, one character at a time.

    A piece with a combining character goes through the Hugging Face normalizers themselves.
    """

    def __init__(self, normalizers: Sequence[Any]) -> None:
        super().__init__()
        self._normalizers = [(type(each).__name__, each.normalize_str) for each in normalizers]
        self._table = np.zeros(CODE_POINTS, np.int64)
        self._normalized: dict[str, str | None] = {}
        self.learn("".join(map(chr, range(128))))

    def learn(self, characters: str) -> None:
        for character in characters:
            if character not in self._normalized:
                normalized = self._normalize_alone(character)
                data = (normalized or "").encode()
                entry = len(data) << 56 | int.from_bytes(data, "little")
                fits = normalized is not None and len(data) < 8
                self._table[ord(character)] = entry if fits else NEEDS_CONTEXT
                self._normalized[character] = normalized

    def _normalize_alone(self, text: str) -> str | None:
        for name, normalize in self._normalizers:
            if name.startswith(("NF", "Bert")) and text and _may_compose(text[0]):
                return None
            if name == "Precompiled" and any(map(_may_cluster, text)):
                return None
            text = normalize(text)
        return text

    def _normalize(self, text: str) -> bytes:
        for _, normalize in self._normalizers:
            text = normalize(text)
        return text.encode()

    def apply(self, pieces: Pieces) -> Pieces:
        self.learn_from(pieces)
        out = step.room_to_rewrite(pieces, 7 * pieces.total_bytes)
        written = text_kernels.translate(pieces, self._table, out)
        left = np.flatnonzero(out.ends == NEEDS_CONTEXT)
        texts = [self._normalize(text.decode()) for text in pieces.select(left).texts()]
        return step.with_texts(out, written, left, texts) if texts else out

    def is_safe_boundary(self, before: str, after: str) -> BoundaryAnswer:
        self.learn(before + after)
        left, right = self._normalized[before], self._normalized[after]
        return (left[-1], right[0]) if left and right else Boundary.UNSAFE


class ReplaceStep(PatternStep):
    def __init__(self, pattern: Node, content: str, component: Any) -> None:
        super().__init__(pattern, component)
        self._content = content

    def _apply_tables(self, pieces: Pieces) -> Pieces:
        content = Pieces.of([self._content.encode()], [1])
        out = step.room_to_rewrite(pieces, pieces.total_bytes * max(1, content.total_bytes))
        text_kernels.replace(pieces, self._automaton.tables, content, out)
        return out

    def is_safe_boundary(self, before: str, after: str) -> BoundaryAnswer:
        left, right = self._kinds(before, after)
        stays = self._content.startswith(after) or not self._automaton.can_start(right)
        changes = self._automaton.can_hold(left) or not stays
        return Boundary.UNSAFE if changes else (before, after)


class PrefixStep(Step):
    """Puts text before each piece that is preceded by `reach` or by less.

    With `once`, a piece that starts with that text is left as it is.
    """

    def __init__(self, text: str, reach: int, once: bool) -> None:
        self._text, self._reach, self._once = text, reach, once

    def apply(self, pieces: Pieces) -> Pieces:
        prefix = self._text.encode()
        chosen = (pieces.preceded_by >= self._reach) & (pieces.ends > pieces.starts)
        if self._once:
            firsts = [pieces.data[pieces.starts + i] != byte for i, byte in enumerate(prefix)]
            chosen &= np.logical_or.reduce(firsts)
        out = step.room_to_rewrite(pieces, pieces.total_bytes + len(prefix) * pieces.size)
        text_kernels.prepend(pieces, chosen, Pieces.of([prefix], [1]), out)
        return out

    def is_safe_boundary(self, before: str, after: str) -> BoundaryAnswer:
        return (before, after) if self._reach > TEXT or after == self._text else Boundary.UNSAFE


class StripStep(Step):
    """Runs the Hugging Face normalizer on the few pieces that may have white space at an edge."""

    def __init__(self, left: Any, right: Any) -> None:
        self._left, self._right = left, right

    def apply(self, pieces: Pieces) -> Pieces:
        data, starts, ends = pieces.data, pieces.starts.copy(), pieces.ends.copy()
        # White space starts with a low byte or one of four leads, and ends with few others.
        may_start = (data[starts] <= 32) | np.isin(data[starts], (0xC2, 0xE1, 0xE2, 0xE3))
        may_end = (data[ends - 1] <= 32) | np.isin(data[ends - 2], (0xC2, 0x80, 0x81, 0x9A))
        for normalizer, chosen, edges, sign in (
            (self._left, may_start & (pieces.preceded_by > TEXT), starts, 1),
            (self._right, may_end, ends, -1),
        ):
            if normalizer:
                texts = pieces._replace(starts=starts, ends=ends).select(chosen).texts()
                lost = [len(t) - len(normalizer.normalize_str(t.decode()).encode()) for t in texts]
                edges[chosen] += sign * np.array(lost, np.int64)
        return pieces._replace(starts=starts, ends=ends)

    def is_safe_boundary(self, before: str, after: str) -> BoundaryAnswer:
        # What follows the boundary may be stripped, and then it is as if the text ended there.
        return Boundary.UNSAFE if before.isspace() else (before, after)
