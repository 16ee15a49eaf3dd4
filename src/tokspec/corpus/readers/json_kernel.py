"""Take the text out of JSON Lines, without holding the interpreter lock.

The kernel reads only records whose meaning is beyond doubt: valid JSON, with no new key at the
top, and with strings or a chat's plain turns at the end of the one path. It leaves every other
line to Python, which therefore makes all the decisions and all the messages.

A value's level is the number of the path's keys that lead to it. For the path `messages`:

    {"id": 7, "messages": [{"role": "user", "content": "Hi"}]}
    0      -              1         -                  2          (- is _OFF_PATH)
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from tokspec.corpus.blocks import START_BYTE
from tokspec.corpus.readers.json_values import (
    DOUBT,
    ESCAPES,
    after_scalar,
    after_space,
    read_string,
)
from tokspec.corpus.readings import Reading
from tokspec.corpus.records.paths import KeyPath
from tokspec.kernels import Record, Records, kernel, step
from tokspec.kernels.pieces import Array, Pieces, padded_copy
from tokspec.kernels.steps import bytes_between, lowest_bit

_LINE_END, _QUOTE, _COMMA, _COLON = b'\n",:'
_OPEN_OBJECT, _CLOSE_OBJECT, _OPEN_ARRAY, _CLOSE_ARRAY = b"{}[]"
_TURN_KEYS = {"role": False, "from": False, "content": True, "value": True}
_DEEPEST, _MOST_LEFT = 64, 1024
_OFF_PATH = -1


class LinesLeft(NamedTuple):
    """Lines for Python to read, and the number of the first."""

    data: bytes
    first_line: int


class _Left(Record):
    start: int
    end: int
    line: int  # From 0.
    position: int  # Where their text belongs in the output.


class _Totals(Record):
    lines: int
    records: int
    empty_records: int
    position: int
    left: int
    key: int  # The last that was found. The next is likely to follow it.


class _Open(Record):
    """An object or array that is not yet closed."""

    closer: int
    level: int
    followed: int  # How many of its keys led on along the path.


class _Parser(NamedTuple):
    keys: Pieces  # A key's count is the level of the objects in which it is known.
    leads_on: Array  # For each key, whether it is on the path.
    path_length: int
    escapes: Array
    opened: Records
    left: Records
    totals: _Totals


class FieldExtractor:
    """Reads one path from consecutive stretches of a file's lines."""

    def __init__(self, path: KeyPath, reading: Reading) -> None:
        self._path, self._reading, self._line = path, reading, 1
        self.expect(())

    def expect(self, top_keys: Iterable[str]) -> None:
        """Declare the keys that a record may have at its top level."""
        keys = dict.fromkeys(((0, key) for key in top_keys), False)
        keys |= dict.fromkeys(enumerate(self._path), True)
        keys |= {(len(self._path), key): is_text for key, is_text in _TURN_KEYS.items()}
        names = [key.encode(errors="surrogatepass") for _, key in keys]
        self._parser = _Parser(
            Pieces.of(names, (level for level, _ in keys)),
            np.array(list(keys.values()), np.uint8),
            len(self._path),
            ESCAPES,
            _Open.zeros(_DEEPEST),
            _Left.zeros(_MOST_LEFT),
            _Totals.zeros(1)[0],
        )

    def read(self, lines: bytes) -> Iterator[bytes | LinesLeft]:
        """Yield, in order, the data of blocks and the lines that are left. Each line ends in LF."""
        data, parser = padded_copy([lines]), self._parser
        out, position = np.empty(len(data), np.uint8), 0
        _read_lines(parser, data, len(lines), out)
        self._reading.records += int(parser.totals.records)
        self._reading.empty_records += int(parser.totals.empty_records)
        line_count, size = int(parser.totals.lines), parser.totals.position
        for start, end, line, place in parser.left[: parser.totals.left].tolist():
            yield out[position:place].tobytes()
            yield LinesLeft(lines[start:end], self._line + line)
            position = place
        yield out[position:size].tobytes()
        self._line += line_count


@kernel
def _read_lines(parser: _Parser, data: Array, end: int, out: Array) -> None:
    totals, index = parser.totals, 0
    totals.lines = totals.position = totals.left = totals.records = totals.empty_records = 0
    while index < end:
        start, index = index, after_space(data, index)
        is_read = data[index] == _LINE_END
        if data[index] == _OPEN_OBJECT and totals.left < len(parser.left):
            after, position = _read_record(parser, data, index, out, totals.position)
            is_read = after != DOUBT and data[after_space(data, after)] == _LINE_END
            if is_read:
                totals.records += 1
                totals.empty_records += position == totals.position + 1
                index, totals.position = after, position
        while not bytes_between(data, index, _LINE_END, _LINE_END):
            index += 64
        index += lowest_bit(bytes_between(data, index, _LINE_END, _LINE_END)) + 1
        if not is_read:
            _leave(parser, start, index)
        totals.lines += 1


@step
def _leave(parser: _Parser, start: int, end: int) -> None:
    """Leave a line to Python. Join it to the last lines left if nothing was read between."""
    totals = parser.totals
    if not totals.left or parser.left[totals.left - 1].position < totals.position:
        left = parser.left[totals.left]
        left.start, left.line, left.position = start, totals.lines, totals.position
        totals.left += 1
    parser.left[totals.left - 1].end = end


@step
def _read_record(
    parser: _Parser, data: Array, index: int, out: Array, position: int
) -> tuple[int, int]:
    """Write a record's texts to `out`. Return the index after it, and the position after those."""
    first_position, depth, level = position, 0, 0
    while True:
        byte = data[index]
        is_opening = byte in (_OPEN_OBJECT, _OPEN_ARRAY)
        if is_opening:
            if depth == len(parser.opened) or (byte == _OPEN_OBJECT and level > parser.path_length):
                break
            inner = parser.opened[depth]
            inner.closer = _CLOSE_OBJECT if byte == _OPEN_OBJECT else _CLOSE_ARRAY
            inner.level, inner.followed = level, 0
            depth, index = depth + 1, index + 1
        elif byte == _QUOTE and not 0 <= level < parser.path_length:
            out[position] = START_BYTE
            index, after_text = read_string(parser.escapes, data, index, out, position + 1)
            position = position if level == _OFF_PATH else after_text
        else:
            index = after_scalar(data, index)
        if index == DOUBT:
            break
        index, outer_depth = _after_closers(parser, data, index, depth)
        if index == DOUBT or not outer_depth:
            return (index if position > first_position else DOUBT), position
        if not (is_opening and outer_depth == depth):
            if data[index] != _COMMA:
                break
            index = after_space(data, index + 1)
        depth = outer_depth
        inner = parser.opened[depth - 1]
        level = inner.level
        if inner.closer == _CLOSE_OBJECT:
            index, level = _read_key(parser, inner, data, index, out, position)
            if index == DOUBT:
                break
    return DOUBT, position


@step
def _after_closers(parser: _Parser, data: Array, index: int, depth: int) -> tuple[int, int]:
    """Pass the brackets that close here. Return the index after them, and the depth there."""
    index = after_space(data, index)
    while depth and data[index] == parser.opened[depth - 1].closer:
        depth -= 1
        inner = parser.opened[depth]
        if inner.closer == _CLOSE_OBJECT and inner.level != _OFF_PATH and inner.followed != 1:
            return DOUBT, depth
        index = after_space(data, index + 1)
    return index, depth


@step
def _read_key(
    parser: _Parser, inner: _Open, data: Array, index: int, out: Array, position: int
) -> tuple[int, int]:
    """Read a key, and return where its value starts and that value's level."""
    if data[index] != _QUOTE:
        return DOUBT, _OFF_PATH
    index, end = read_string(parser.escapes, data, index, out, position)
    if index == DOUBT or data[after_space(data, index)] != _COLON:
        return DOUBT, _OFF_PATH
    index = after_space(data, after_space(data, index) + 1)
    if inner.level == _OFF_PATH:
        return index, _OFF_PATH
    key = _find_key(parser, inner.level, out, position, end)
    if key < 0:  # At the top it has to be named to the user, and in a turn it may be text.
        return (index if 0 < inner.level < parser.path_length else DOUBT), _OFF_PATH
    inner.followed += parser.leads_on[key]
    return index, (inner.level + 1 if parser.leads_on[key] else _OFF_PATH)


@step
def _find_key(parser: _Parser, level: int, text: Array, start: int, end: int) -> int:
    keys, key = parser.keys, parser.totals.key
    for _ in range(len(keys.starts)):
        key = key + 1 if key + 1 < len(keys.starts) else 0
        if keys.counts[key] == level and keys.ends[key] - keys.starts[key] == end - start:
            same = 0
            while start + same < end and text[start + same] == keys.data[keys.starts[key] + same]:
                same += 1
            if start + same == end:
                parser.totals.key = key
                return key
    return -1
