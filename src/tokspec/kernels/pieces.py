"""Pieces of text with their counts, as flat arrays."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

# Kernels read and write whole words and vectors, so text is followed by this many spare bytes.
PADDING = 128
CODE_POINTS = 0x110000

# What precedes a piece.
TEXT, TOKEN, NOTHING = 0, 1, 2
NO_CONTEXTS = np.zeros(0, np.uint32)


class Pieces(NamedTuple):
    """Piece i is `data[starts[i]:ends[i]]`, seen `counts[i]` times, after `preceded_by[i]`.

    While words are being counted, a negative count marks a single occurrence: -5 is one occurrence
    in a source of weight 5, and 5 is several. So the mark costs no memory. They may also have
    `contexts`, as counting/contexts.py describes. Otherwise that array is empty.
    """

    data: Array
    starts: Array
    ends: Array
    counts: Array
    preceded_by: Array
    contexts: Array = NO_CONTEXTS

    @classmethod
    def over(
        cls, data: Array, bounds: Array, counts: Array, contexts: Array = NO_CONTEXTS
    ) -> "Pieces":
        """Make pieces that lie end to end between the given bounds."""
        preceded_by = np.zeros(len(counts), np.uint8)
        return cls(data, bounds[:-1], bounds[1:], counts, preceded_by, contexts)

    @classmethod
    def of(cls, texts: Sequence[bytes], counts: Iterable[int]) -> "Pieces":
        bounds = np.cumsum([0, *map(len, texts)], dtype=np.int64)
        return cls.over(padded(texts), bounds, np.fromiter(counts, np.int64))

    @classmethod
    def room(cls, data: Array, size: int) -> "Pieces":
        """Allocate unfilled pieces, for a kernel to write."""
        starts, ends, counts = (np.empty(size, np.int64) for _ in range(3))
        return cls(data, starts, ends, counts, np.empty(size, np.uint8))

    @property
    def size(self) -> int:
        return len(self.starts)

    @property
    def total_bytes(self) -> int:
        return int(self.ends.sum() - self.starts.sum())

    def select(self, which: slice | Array) -> "Pieces":
        columns = self[1:] if len(self.contexts) else self[1:-1]
        return Pieces(self.data, *(column[which] for column in columns))

    def texts(self) -> list[bytes]:
        view = self.data.data
        spans = zip(self.starts.tolist(), self.ends.tolist(), strict=True)
        return [view[start:end].tobytes() for start, end in spans]

    def batches(self, size: int) -> Iterator["Pieces"]:
        """Yield the pieces in batches of about `size` bytes."""
        totals = np.cumsum(self.ends - self.starts, dtype=np.int64)
        bounds = np.searchsorted(totals, np.arange(size, self.total_bytes, size)).tolist()
        for first, last in pairwise(dict.fromkeys([0, *bounds, self.size])):
            yield self.select(slice(first, last))


def padded_copy(parts: Iterable[Any]) -> Array:
    """Do as `padded` for a few large parts, which NumPy copies without the GIL."""
    return np.concatenate([np.frombuffer(part, np.uint8) for part in (*parts, bytes(PADDING))])


def padded(parts: Iterable[Any]) -> Array:
    return np.frombuffer(bytearray().join([*parts, bytes(PADDING)]), np.uint8)
