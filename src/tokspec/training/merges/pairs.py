"""The index of pairs: for each, its count and the list of positions where it stands.

Counts are always exact. Positions may be stale, so whoever reads one checks the cells.
"""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from tokspec.kernels import Record, Records, kernel, step
from tokspec.kernels.pieces import Array
from tokspec.training.merges.cells import Cells, after
from tokspec.training.merges.probing import find, table_of

_CELLS_PER_CALL = 1 << 23


class Pair(Record):
    key: int
    count: int
    start: int  # Its list is `positions[start:start + length]`, in ascending order.
    length: int


@step
def pair_key(left: Any, right: Any, part: int) -> Any:
    """Two symbols and the part of the cells that they are in, as one integer that sorts by id."""
    return left << 32 | part << 23 | right


@step
def unpack_key(key: Any) -> tuple[Any, Any, Any]:
    """The left symbol, the right symbol and the part of a key, or of an array of keys."""
    return key >> 32, key & 0x7FFFFF, (key >> 23) & 0x1FF


def rows_of(table: Records, min_count: int = 1) -> Records:
    return table.compress(table.count >= min_count)


def count_pairs(cells: Cells, borders: Sequence[int] = ()) -> Records:
    """A row for every pair in the cells, with its count and the length of its list."""
    table, used = table_of(Pair, 1 << 14), np.zeros(1, np.int64)

    def count(part: int, position: int, stop: int) -> int:
        nonlocal table
        position = _count(cells, table, used, part, position, stop)
        if position < stop:
            table = table_of(Pair, min(int(used[0]), 1 << 19), rows_of(table))
        return position

    _sweep(cells, borders, count)
    return rows_of(table)


def index_pairs(
    cells: Cells, borders: Sequence[int], rows: Records, positions: Array, room: int
) -> Records:
    """A table of these rows of `count_pairs`, with their lists of positions filled in."""
    empty = rows.copy()
    empty.start = np.cumsum(rows.length, dtype=np.int64) - rows.length
    empty.length = 0
    table = table_of(Pair, room, empty)
    _sweep(cells, borders, partial(_list_positions, cells.symbols, table, positions))
    return table


def _sweep(cells: Cells, borders: Sequence[int], advance: Callable[[int, int, int], int]) -> None:
    """Go through each part in stretches that are short enough for Ctrl-C."""
    for part, (position, end) in enumerate(pairwise([0, *borders, len(cells.symbols) - 2])):
        while position < end:
            position = advance(part, position, min(position + _CELLS_PER_CALL, end))


@kernel
def _count(cells: Cells, table: Records, used: Array, part: int, position: int, stop: int) -> int:
    """Count pairs until `stop`, or until the table is half full. Return the position reached."""
    symbols = cells.symbols
    while position < stop:
        following = after(symbols, position)
        if symbols[position] and symbols[following]:
            key = pair_key(symbols[position], symbols[following], part)
            pair = table[find(table, key)]
            if not pair.key:
                if 2 * used[0] > len(table):
                    break
                pair.key = key
                used[0] += 1
            pair.count += cells.weights[position >> cells.shift]
            pair.length += 1
        position = following
    return position


@kernel
def _list_positions(
    symbols: Array, table: Records, positions: Array, part: int, position: int, stop: int
) -> int:
    while position < stop:
        following = after(symbols, position)
        if symbols[position] and symbols[following]:
            pair = table[find(table, pair_key(symbols[position], symbols[following], part))]
            if pair.key:
                positions[pair.start + pair.length] = position
                pair.length += 1
        position = following
    return position
