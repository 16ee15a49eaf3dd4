"""The value that passes from reading to counting."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from math import inf
from typing import Any, NamedTuple

import numpy as np

from tokspec.batching import batches
from tokspec.kernels import kernel
from tokspec.kernels.pieces import Array

# Valid UTF-8 never holds this byte, so it can show where a document starts.
START = b"\xff"
START_BYTE = START[0]
BLOCK_BYTES = 1 << 20
MAX_RECORD_BYTES = 1 << 30


class Block(NamedTuple):
    """Valid UTF-8 with START before each document. A document may go on in the next block.

    Every document counts `weight` times, and that again times its entry in `counts`, if any.
    """

    data: bytes
    weight: int = 1
    counts: Sequence[int] | None = None


def pack(documents: Iterable[bytes]) -> Iterator[bytes]:
    """Join whole documents into the data of blocks of about BLOCK_BYTES."""
    return (START.join([b"", *batch]) for batch in batches(documents, BLOCK_BYTES))


def pack_joined(text: Any, bounds: Array) -> Iterator[bytes]:
    """Pack documents that lie end to end in a buffer, with no Python object for each."""
    firsts = np.searchsorted(bounds, np.arange(bounds[0], bounds[-1], 2 * BLOCK_BYTES)).tolist()
    for first, last in pairwise(dict.fromkeys([0, *firsts, len(bounds) - 1])):
        out = np.empty(bounds[last] - bounds[first] + last - first, np.uint8)
        _copy_documents(np.frombuffer(text, np.uint8), bounds[first : last + 1], out)
        yield out.tobytes()


@kernel
def _copy_documents(text: Array, bounds: Array, out: Array) -> None:
    for i in range(len(bounds) - 1):
        start, position = bounds[i], bounds[i] - bounds[0] + i
        out[position] = START_BYTE
        for offset in range(bounds[i + 1] - start):
            out[position + 1 + offset] = text[start + offset]


def end_at(
    byte: bytes, stream: Iterable[bytes], limit: float = inf, is_included: bool = False
) -> Iterator[bytes]:
    """Regroup a stream into parts that each end at `byte`, or with the stream."""
    held = bytearray()
    for data in stream:
        if byte in data:
            end = data.rindex(byte) + is_included
            if held or end:
                yield bytes(held) + data[:end]
            held, data = bytearray(), data[end:]
        held += data
        if len(held) > limit:
            raise OverflowError(f"a record is longer than the limit of {limit:,} bytes")
    if held:
        yield bytes(held)


def never_ending_in(tail: bytes | None, stream: Iterable[bytes]) -> Iterator[bytes]:
    """Regroup a stream so that no part but the last ends in `tail` (None is white space)."""
    held = b""
    for data in stream:
        solid = data.rstrip(tail)
        if solid:
            yield held + solid
            held = b""
        held += data[len(solid) :]
    if held:
        yield held


def unpack(stream: Iterable[bytes]) -> Iterator[bytes]:
    """Yield the documents in a stream of blocks' data, each whole."""
    for data in end_at(START, stream):
        yield from data.split(START)[1:]
