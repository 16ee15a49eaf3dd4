"""Read one byte range of a large file, so that the ranges together read as the whole does.

A range's ends are moved on to the next boundary, a place where the text may be divided. Both
neighbours find the same one, each for itself.
"""

import re
from collections.abc import Callable
from typing import IO

from tokspec.corpus.faults import Faults
from tokspec.corpus.io.decoding import read_bytes
from tokspec.corpus.io.files import File
from tokspec.corpus.scans import count_byte

# Ranges start at multiples of this, and a boundary is sought in one such window at a time.
WINDOW_BYTES = 1 << 14

# From some bytes to a boundary in them, or 0.
FindBoundary = Callable[[bytes], int]

_WIDE_BOMS = (b"\xff\xfe", b"\xfe\xff", b"\0\0")
_PARAGRAPH_GAP = re.compile(rb"\n\r?\n(?=\S)")
_STRAY_BYTE = re.compile("[\udc80-\udcff]")


def after_line_end(window: bytes) -> int:
    return window.find(b"\n") + 1


def before_paragraph(window: bytes) -> int:
    found = _PARAGRAPH_GAP.search(window)
    return found.end() if found else 0


def in_valid_text(find: FindBoundary, window: bytes) -> int:
    """Call `find` with zeros in place of the bytes that are not a whole character."""
    return find(_STRAY_BYTE.sub("\0", window.decode(errors="surrogateescape")).encode())


def aligned(content: IO[bytes], span: range, size: int, find: FindBoundary) -> range:
    """Move both ends to boundaries. A range with none is empty, and the one before reads on."""
    content.seek(0)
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
        parts = read_bytes(content, file.name, Faults(), range(offset))
        return sum(count_byte(part, b"\n") for part in parts)
