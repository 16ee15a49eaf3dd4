"""Read one byte range of a large file, so that the ranges together read as the whole does.

A range's ends are moved on to the next place where the text may be cut. Both neighbours find
the same place, each for itself.
"""

import io
import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import IO, Any

from tokspec.corpus.blocks import START
from tokspec.corpus.readers.records import choose_field

# Ranges start at multiples of this, and a cut is sought in one such window at a time.
WINDOW_BYTES = 1 << 14

# From some bytes to a place in them at which the text may be cut, or 0.
FindCut = Callable[[bytes], int]

_WIDE_MARKS = (b"\xff\xfe", b"\xfe\xff", b"\0\0")
_PARAGRAPH_GAP = re.compile(rb"\n\r?\n(?=\S)")
_STRAY_BYTE = re.compile("[\udc80-\udcff]")


def before_line_end(window: bytes) -> int:
    return max(0, window.find(b"\n"))


def after_line_end(window: bytes) -> int:
    return window.find(b"\n") + 1


def before_paragraph(window: bytes) -> int:
    found = _PARAGRAPH_GAP.search(window)
    return found.end() if found else 0


def in_valid_text(find_cut: FindCut, window: bytes) -> int:
    """Ask with zeros in place of the bytes that are no whole character."""
    return find_cut(_STRAY_BYTE.sub("\0", window.decode(errors="surrogateescape")).encode())


def moved_to_cuts(content: IO[bytes], span: range, size: int, find_cut: FindCut) -> range:
    """A range with no cut in it comes out empty: the one before it reads on through it."""
    if content.read(2) in _WIDE_MARKS:
        return range(0 if span.start else size)

    def next_cut(start: int, stop: int) -> int:
        for offset in range(start, stop, WINDOW_BYTES):
            content.seek(offset)
            if place := find_cut(content.read(WINDOW_BYTES)):
                return offset + place
        return size

    start = span.start and next_cut(span.start, span.stop)
    return range(start, next_cut(span.stop, size) if start < size else size)


def open_range(content: IO[bytes], span: range) -> IO[bytes]:
    content.seek(span.start)
    return io.BufferedReader(_Head(content, len(span)))


class _Head(io.RawIOBase):
    def __init__(self, content: Any, size: int) -> None:
        self._content, self._left = content, size

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        size = self._content.readinto(memoryview(buffer)[: self._left])
        self._left -= size
        return size


def first_record(content: IO[bytes], wanted: str | None, name: str) -> bytes:
    """An empty JSON record with the field that the file's first record settles on."""
    content.seek(0)
    for number, line in enumerate(content, 1):
        with suppress(ValueError):
            if not isinstance(record := json.loads(line.decode("utf-8-sig", "replace")), dict):
                break
            is_text = {key: isinstance(value, str) for key, value in record.items()}
            return json.dumps({choose_field(is_text, wanted, f"{name}:{number}"): ""}).encode()
    return b'""'


def row_groups_in(table: Any, span: range, size: int) -> range:
    """The share of a Parquet file's row groups that a range stands for."""
    return range(*(table.num_row_groups * offset // size for offset in (span.start, span.stop)))


def without_last_start(stream: Iterable[bytes]) -> Iterator[bytes]:
    """A stream that ends by starting a document, which the next range starts again."""
    held = b""
    for data in filter(None, stream):
        yield held
        held = data
    yield held.removesuffix(START)
