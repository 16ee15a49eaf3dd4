"""The value that passes from reading to counting."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from tokspec.batching import batches

# Valid UTF-8 never holds this byte, so it can show where a document starts.
START = b"\xff"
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


def end_at(byte: bytes, stream: Iterable[bytes], limit: int | None = None) -> Iterator[bytes]:
    """Regroup a stream into parts that each end just before `byte`, or at the end."""
    held: list[bytes] = []
    size = 0
    for data in stream:
        head, found, tail = data.rpartition(byte)
        if found and (size or head):
            yield b"".join([*held, head])
            held, size = [], 0
        held.append(found + tail)
        size += len(held[-1])
        if limit and size > limit:
            raise OverflowError(f"a record is longer than the limit of {limit:,} bytes")
    if size:
        yield b"".join(held)


def never_ending_in(tail: bytes | None, stream: Iterable[bytes]) -> Iterator[bytes]:
    """Regroup a stream so that only its last part ends in `tail`, or in white space for None."""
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
