"""JSON arrays, read as Python's `json` reads them."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from tokspec.corpus.blocks import MAX_RECORD_BYTES
from tokspec.corpus.faults import Place
from tokspec.corpus.readers.open_file import OpenFile
from tokspec.corpus.records.paths import with_fields
from tokspec.corpus.records.selection import Numbered, documents_of

# Files that were joined have a byte-order mark wherever one of them starts.
_GAP = re.compile("[ \t\r\n\ufeff]*")
_LONGEST_LITERAL = 32


def read_json_array(file: OpenFile) -> Iterator[bytes]:
    """Read a top-level array, or records one after another: JSON Lines are often named .json."""
    records = ((number, with_fields(value)) for number, value in _array_records(file))
    wanted, where = file.source.field or (), Place(file.name, ", record ")
    return file.packed(documents_of(records, wanted, file.reading, where))


def _array_records(file: OpenFile) -> Iterator[Numbered]:
    stream, number = _JsonStream(file.utf8()), 1
    while stream.peek():
        is_array = stream.take("[")
        try:
            while not (is_array and stream.take("]")):
                yield number, stream.value()
                number += 1
                if not is_array:
                    break
                if not (stream.take(",") or stream.peek() == "]"):
                    raise ValueError("a comma or the array's end is missing")
        except (ValueError, RecursionError) as error:
            place = f"{file.name}, record {number}"
            what = f"not valid JSON: {getattr(error, 'msg', error)}".removesuffix(" at")
            if is_array or not stream.skip_to_next_record():
                file.faults.truncated(place, what)
                return
            file.faults.broken_row(place, what)
            number += 1


class _JsonStream:
    """Parses one value at a time, and holds little more of the text than that value."""

    def __init__(self, parts: Iterable[bytes]) -> None:
        self._parts, self._text, self._place = iter(parts), "", 0
        self._decode = json.JSONDecoder().raw_decode

    def peek(self) -> str:
        """Skip white space, and return the next character, or "" at the end."""
        while True:
            gap = _GAP.match(self._text, self._place)
            assert gap
            self._place = gap.end()
            if self._place < len(self._text) or not self._read_more():
                return self._text[self._place : self._place + 1]

    def take(self, character: str) -> bool:
        if self.peek() != character:
            return False
        self._place += 1
        return True

    def value(self) -> Any:
        self.peek()
        while True:
            try:
                value, end = self._decode(self._text, self._place)
            except json.JSONDecodeError as error:
                is_at_the_end = error.pos > len(self._text) - _LONGEST_LITERAL
                may_go_on = is_at_the_end or error.msg.startswith("Unterminated")
                if not (may_go_on and self._read_more()):
                    raise
            else:
                if end < len(self._text) or not self._read_more():
                    self._place = end
                    return value

    def skip_to_next_record(self) -> bool:
        """Go to the next line that opens an object, if there is one."""
        while (found := self._text.find("\n{", self._place)) < 0:
            self._place = max(self._place, len(self._text) - 1)
            if not self._read_more():
                return False
        self._place = found + 1
        return True

    def _read_more(self) -> bool:
        """Double the buffered text, so that a long value is not parsed many times."""
        left, more, size = self._text[self._place :], [], 0
        if len(left) > MAX_RECORD_BYTES:
            raise OverflowError(f"a record is longer than the limit of {MAX_RECORD_BYTES:,} bytes")
        for data in self._parts:
            more.append(data.decode())
            size += len(data)
            if size > len(left):
                break
        if more:
            self._text, self._place = "".join([left, *more]), 0
        return bool(more)
