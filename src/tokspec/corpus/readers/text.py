"""Plain text files, as one document or as one for each paragraph or line."""

import re
from collections.abc import Iterable, Iterator

from tokspec.corpus.blocks import START, pack, unpack

_BLANK_LINES = re.compile(rb"\r?\n(?:[ \t\r]*\n)+")


def split_text(parts: Iterable[bytes], split: str, keep_line_ends: bool) -> Iterator[bytes]:
    """The data of blocks for one file's text."""
    stream = _as_one_document(parts)
    if split == "line":
        line_end = b"\n" + START if keep_line_ends else START
        return (data.replace(b"\n", line_end) for data in stream)
    if split == "paragraph":
        marked = (_BLANK_LINES.sub(START, data) for data in _with_whole_gaps(stream))
        return pack(paragraph.strip(b"\r\n") for paragraph in unpack(marked))
    return stream


def _as_one_document(parts: Iterable[bytes]) -> Iterator[bytes]:
    yield START
    yield from parts


def _with_whole_gaps(stream: Iterable[bytes]) -> Iterator[bytes]:
    """The same bytes, in parts that never end within white space."""
    gap = b""
    for data in stream:
        solid = data.rstrip()
        if solid:
            yield gap + solid
            gap = b""
        gap += data[len(solid) :]
    yield gap
