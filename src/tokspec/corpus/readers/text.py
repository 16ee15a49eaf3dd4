"""Plain text files, as one document or as one for each paragraph or line."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain

from tokspec.corpus import ranges
from tokspec.corpus.blocks import START, never_ending_in, pack, unpack
from tokspec.corpus.readers.open_file import OpenFile

_BLANK_LINES = re.compile(rb"\r?\n(?:[ \t\r]*\n)+")


def read_text_file(file: OpenFile) -> Iterator[bytes]:
    part = file.aligned(_boundary_finder(file))
    if part is None:
        return iter(())
    if part.split == "file" and part.start:
        return part.utf8()
    stream: Iterator[bytes] = chain([START], part.utf8())
    if part.split == "line":
        line_end = b"\n" + START if part.source.keep_line_ends else START
        stream = (data.replace(b"\n", line_end) for data in stream)
    elif part.split == "paragraph":
        stream = (_BLANK_LINES.sub(START, data) for data in never_ending_in(None, stream))
        stream = pack(paragraph.strip(b"\r\n") for paragraph in unpack(stream))
    return _without_last_start(stream) if part.span and part.span.stop < part.size else stream


def _boundary_finder(file: OpenFile) -> ranges.FindBoundary:
    if file.split == "file" and file.find_boundary:
        return partial(ranges.in_valid_text, file.find_boundary)
    return ranges.after_line_end if file.split == "line" else ranges.before_paragraph


def _without_last_start(stream: Iterable[bytes]) -> Iterator[bytes]:
    """Drop the START that a range ends with, as the next range starts that document again."""
    held = b""
    for data in filter(None, stream):
        yield held
        held = data
    yield held.removesuffix(START)
