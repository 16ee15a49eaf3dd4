"""From a file's bytes to valid UTF-8, and to lines."""

import codecs
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import IO

import numpy as np

from tokspec.corpus.blocks import BLOCK_BYTES, MAX_RECORD_BYTES, end_at
from tokspec.corpus.credentials import reason
from tokspec.corpus.faults import Faults
from tokspec.errors import InputError

_FIRST_READ = 1 << 14

# UTF-32 comes first, as its little-endian mark starts with that of UTF-16.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}

# No decoder yields a lone surrogate, so one can stand for a byte that could not be decoded.
_STRAY = "\udcff"
_DAMAGED_LINE = re.compile(f"^.*{_STRAY}.*\n?", re.MULTILINE)
codecs.register_error("tokspec.mark", lambda error: (_STRAY, error.end))


def read_bytes(content: IO[bytes], name: str, faults: Faults) -> Iterator[bytes]:
    """A file's content in parts that end with a line, unless that line is very long."""
    held, size, offset = [], 0, 0
    read = getattr(content, "read1", content.read)  # What precedes a fault is not lost.
    while True:
        try:
            # Asking for a whole block costs more than all the rest of reading a small file.
            data = read(min(BLOCK_BYTES - size, max(_FIRST_READ, 16 * (offset + size))))
            if size + len(data) == BLOCK_BYTES and hasattr(content, "peek"):
                data += content.readline(BLOCK_BYTES)
        except Exception as error:  # Each compression and file system has errors of its own.
            faults.cut_short(f"{name}, after {offset + size:,} bytes", reason(error))
            data = b""
        held.append(data)
        size += len(data)
        if size >= BLOCK_BYTES or (size and not data):
            yield b"".join(held) if data else b"".join(held[:-1])
            held, size, offset = [], 0, offset + size
        if not data:
            return


def to_utf8(
    parts: Iterable[bytes], name: str, encoding: str | None, faults: Faults
) -> Iterator[bytes]:
    """Valid UTF-8 with no byte-order mark, in parts that split no character."""
    decoder, line = None, 1
    for data in _then_the_end(parts):
        if decoder is None:
            mark = next((mark for mark in _MARKS if data.startswith(mark)), b"")
            if not (mark or encoding) and b"\0" in data[:8192]:
                raise InputError(
                    f"{name} is a binary file, not UTF-8 text: it has a NUL byte.",
                    "Leave it out, with a glob such as *.txt. If it is text, name its encoding: "
                    "`encoding: utf-16-le`, or `encoding: utf-8`.",
                )
            encoding, data = _MARKS.get(mark, encoding or "utf-8"), data[len(mark) :]
            decoder = codecs.getincrementaldecoder(encoding)("tokspec.mark")
        is_whole = encoding == "utf-8" and not decoder.getstate()[0]
        if not (is_whole and data.isascii()):
            try:
                text = decoder.decode(data, final=not data)
            except UnicodeError as error:
                raise InputError(f"{name}: cannot be read as {encoding}: {error}.") from error
            if _STRAY in text:
                data = _mend(text, name, line, encoding, faults).encode()
                line += text.count("\n") - data.count(b"\n")
            elif not is_whole or decoder.getstate()[0]:
                data = text.encode()
        line += int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")))
        if data:
            yield data


def _then_the_end(parts: Iterable[bytes]) -> Iterator[bytes]:
    yield from parts
    yield b""


def _mend(text: str, name: str, line: int, encoding: str | None, faults: Faults) -> str:
    before = text[: text.index(_STRAY)]
    place = f"{name}:{line + before.count(chr(10))}"
    what = f"the byte after {before[-20:].rpartition(chr(10))[2]!r} is not valid {encoding}"
    if faults.policy == "skip":
        text, amount = _DAMAGED_LINE.subn("", text)
    else:
        text, amount = text.replace(_STRAY, "\ufffd"), text.count(_STRAY)
    faults.stray_bytes(place, what, amount)
    return text


def with_lf(parts: Iterable[bytes]) -> Iterator[bytes]:
    """CRLF as LF, also where a part ends between the two."""
    held = b""
    for part in parts:
        data = held + part
        data, held = (data[:-1], b"\r") if data.endswith(b"\r") else (data, b"")
        yield data.replace(b"\r\n", b"\n") if b"\r" in data else data
    if held:
        yield held


def lines_of(parts: Iterable[bytes]) -> Iterator[list[bytes]]:
    """Batches of lines, less their LF. The last line is empty if the text ends with LF."""
    skip = 0
    for data in end_at(b"\n", parts, MAX_RECORD_BYTES):
        has_only_cr = not skip and b"\n" not in data and data.count(b"\r") > data.endswith(b"\r")
        yield data.split(b"\r" if has_only_cr else b"\n")[skip:]  # Excel's "Macintosh" CSV.
        skip = 1


def text_lines(parts: Iterable[bytes]) -> Iterator[str]:
    return (line.decode() + "\n" for line in chain.from_iterable(lines_of(parts)))
