"""Decode a file's bytes to valid UTF-8, and split them into lines."""

import codecs
import io
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import IO

from tokspec.corpus.blocks import BLOCK_BYTES, MAX_RECORD_BYTES, never_ending_in
from tokspec.corpus.faults import Faults, Place
from tokspec.corpus.scans import count_byte
from tokspec.errors import InputError, reason

_FIRST_READ = 1 << 14

# UTF-32 comes first, as its little-endian BOM starts with that of UTF-16.
_BOMS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}

# No decoder yields a lone surrogate, so one can stand for a byte that could not be decoded.
_STRAY = "\udcff"
_DAMAGED_LINE = re.compile(f"^.*{_STRAY}.*\n?", re.MULTILINE)
codecs.register_error("tokspec.stray", lambda error: (_STRAY, error.end))


def read_bytes(content: IO[bytes], name: str, faults: Faults, offset: int = 0) -> Iterator[bytes]:
    """Read a file's content in parts that end with a line, unless that line is very long."""
    held, size = [], 0
    read = getattr(content, "read1", content.read)  # What precedes a fault is not lost.
    while True:
        try:
            # Asking for a whole block costs more than all the rest of reading a small file.
            data = read(min(BLOCK_BYTES - size, max(_FIRST_READ, 16 * (offset + size))))
            if size + len(data) == BLOCK_BYTES and hasattr(content, "peek"):
                held.append(data)
                size = BLOCK_BYTES
                data = content.readline(BLOCK_BYTES)
        except Exception as error:  # Each compression and file system has errors of its own.
            faults.truncated(f"{name}, after {offset + size:,} bytes", reason(error))
            data = b""
        held.append(data)
        size += len(data)
        if size >= BLOCK_BYTES or (size and not data):
            yield b"".join(held) if data else b"".join(held[:-1])
            held, size, offset = [], 0, offset + size
        if not data:
            return


def to_utf8(
    parts: Iterable[bytes],
    place: Place,
    encoding: str | None,
    faults: Faults,
    offset: int = 0,
    is_valid: Callable[[bytes], bool] = bytes.isascii,
) -> Iterator[bytes]:
    """Convert to valid UTF-8 with no byte-order mark, in parts that split no character.

    `offset` is where in their file the parts start. A part that `is_valid` is not decoded.
    """
    decoder, line, earlier = None, 1, b""
    held: list[str] = []  # The start of a line, which is skipped too if its end is damaged.
    for data in chain(parts, [b""]):
        if data or any(held) or (decoder and decoder.getstate()[0]):  # Else no fault can follow.
            line, earlier = line + count_byte(earlier, b"\n"), b""
        if decoder is None:
            if not offset:
                encoding, data = _start_of_file(data, place.name, encoding)
            encoding = encoding or "utf-8"
            decoder = codecs.getincrementaldecoder(encoding)("tokspec.stray")
        is_whole = encoding == "utf-8" and not decoder.getstate()[0]
        if faults.policy == "skip":
            is_whole = is_whole and not any(held) and data.endswith(b"\n")
        if not (is_whole and is_valid(data)):
            try:
                text = decoder.decode(data, final=not data)
            except UnicodeError as error:
                raise InputError(f"{place.name}: cannot be read as {encoding}: {error}.") from error
            if faults.policy == "skip":
                text = _ended_lines(held, text, is_last=not data)
            if _STRAY in text:
                first = place.at(line + text.count("\n", 0, text.index(_STRAY)))
                data = _repair(text, first, encoding, faults).encode()
                line += text.count("\n") - data.count(b"\n")
            elif not is_whole or decoder.getstate()[0]:
                data = text.encode()
        if data:
            earlier = data
            yield data


def decode_whole(parts: Iterable[bytes], name: str, fix: str) -> str:
    """Decode a file that is not a spec's source, and so has no `encoding` or `errors` key."""
    try:
        return b"".join(with_lf(to_utf8(parts, Place(name), None, Faults("strict")))).decode()
    except InputError as error:
        raise InputError(error.cause, fix) from error


def _ended_lines(held: list[str], text: str, is_last: bool) -> str:
    """Return the lines that end in `text`, and keep the rest in `held`."""
    end = len(text) if is_last else text.rfind("\n") + 1
    if not (end or is_last):
        held.append(text)
        return ""
    lines = "".join([*held, text[:end]])
    held[:] = [text[end:]]
    return lines


def _start_of_file(data: bytes, name: str, encoding: str | None) -> tuple[str | None, bytes]:
    """Take the encoding from a byte-order mark, and remove that. Refuse a binary file."""
    for bom in _BOMS:
        if data.startswith(bom):
            return _BOMS[bom], data[len(bom) :]
    if not encoding and b"\0" in data[:8192]:
        raise InputError(
            f"{name} is a binary file, not UTF-8 text: it has a NUL byte.",
            "Leave it out, with a glob such as *.txt. If it is text, name its encoding: "
            "`encoding: utf-16-le`, or `encoding: utf-8`.",
        )
    return encoding, data


def repair_value(data: bytes, place: Place | str, faults: Faults) -> bytes:
    """Apply the source's `errors` policy to the invalid bytes in one UTF-8 text."""
    text = data.decode("utf-8", "tokspec.stray")
    return _repair(text, place, "utf-8", faults).encode() if _STRAY in text else data


def _repair(text: str, place: Place | str, encoding: str | None, faults: Faults) -> str:
    before = text[: text.index(_STRAY)].rpartition("\n")[2]
    what = f"the byte after {before[-20:]!r} is not valid {encoding}"
    if faults.policy == "skip":
        text, amount = _DAMAGED_LINE.subn("", text)
    else:
        text, amount = text.replace(_STRAY, "\ufffd"), text.count(_STRAY)
    faults.stray_bytes(place, what, amount)
    return text


def with_lf(parts: Iterable[bytes]) -> Iterator[bytes]:
    """Turn CRLF into LF, also where a part ends between the two."""
    for data in never_ending_in(b"\r", parts):
        yield data.replace(b"\r\n", b"\n") if b"\r" in data else data


def whole_lines(parts: Iterable[bytes]) -> Iterator[bytes]:
    """Regroup a stream into stretches of lines, each of which ends with LF, even the last."""
    stretches = _ending_with_lf(parts)
    first = next(stretches, b"")
    if first.find(b"\n") == len(first) - 1 and b"\r" in first[:-2]:  # Excel's "Macintosh" CSV.
        first = first.replace(b"\r", b"\n")
    return chain([first], stretches)


def split_lines(stretches: Iterable[bytes]) -> Iterator[bytes]:
    # A file finds its lines several times as fast as `split` does.
    return chain.from_iterable(map(io.BytesIO, stretches))


def _ending_with_lf(parts: Iterable[bytes]) -> Iterator[bytes]:
    """Regroup a stream into parts that end with LF, copying as little as possible."""
    held = bytearray()
    for data in parts:
        if end := data.rfind(b"\n") + 1:
            yield bytes(held) + data[:end]
            held.clear()
        held += data[end:]
        if len(held) > MAX_RECORD_BYTES:
            raise OverflowError(f"a record is longer than the limit of {MAX_RECORD_BYTES:,} bytes")
    if held:
        yield bytes(held) + b"\n"
