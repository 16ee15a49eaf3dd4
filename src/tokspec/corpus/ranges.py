"""Read one byte range of a large file, so that the ranges together read as the whole does.

A range's ends are moved on to the next boundary, a place where the text may be divided. Both
neighbours find the same one, each for itself.
"""

import io
import re
from collections.abc import Callable
from functools import partial
from typing import IO, Any

from tokspec.corpus.blocks import BLOCK_BYTES
from tokspec.corpus.io.files import File
from tokspec.corpus.scans import count_byte

# Ranges start at multiples of this, and a boundary is sought in one such window at a time.
WINDOW_BYTES = 1 << 14

# From some bytes to a boundary in them, or 0.
FindBoundary = Callable[[bytes], int]

_WIDE_BOMS = (b"\xff\xfe", b"\xfe\xff", b"\0\0")
_PARAGRAPH_GAP = re.compile(rb"\n\r?\n(?=\S)")
_STRAY_BYTE = re.compile("[\udc80-\udcff]")


def before_line_end(window: bytes) -> int:
    return max(0, window.find(b"\n"))


def after_line_end(window: bytes) -> int:
    return window.find(b"\n") + 1


def before_paragraph(window: bytes) -> int:
    found = _PARAGRAPH_GAP.search(window)
    return found.end() if found else 0


def in_valid_text(find: FindBoundary, window: bytes) -> int:
    """Call `find` with zeros in place of the bytes that are not a whole character."""
    if window.isascii():
        return find(window)
    return find(_STRAY_BYTE.sub("\0", window.decode(errors="surrogateescape")).encode())


def aligned(content: IO[bytes], span: range, size: int, find: FindBoundary) -> range:
    """Move both ends to boundaries. A range with none is empty, and the one before reads on."""
    if content.read(2) in _WIDE_BOMS:
        return range(0 if span.start else size)

    def next_boundary(start: int, stop: int) -> int:
        for offset in range(start, stop, WINDOW_BYTES):
            content.seek(offset)
            if place := find(content.read(WINDOW_BYTES)):
                return offset + place
        return size

    start = next_boundary(span.start, span.stop) if span.start else 0
    return range(start, next_boundary(span.stop, size) if start < size else size)


def lines_before(file: File, offset: int) -> int:
    with file.open() as (content, _):
        parts = iter(partial(RangeReader(content, range(offset)).read, BLOCK_BYTES), b"")
        return sum(count_byte(part, b"\n") for part in parts)


class RangeReader(io.RawIOBase):
    """One range of a file, wherever else that file is read meanwhile."""

    def __init__(self, content: Any, span: range) -> None:
        self._content, self._left = content, span

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._content.seek(self._left.start)
        size = self._content.readinto(memoryview(buffer)[: len(self._left)])
        self._left = self._left[size:]
        return size
