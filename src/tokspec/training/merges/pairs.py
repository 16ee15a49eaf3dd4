"""The index of pairs: for each, its count and the list of positions where it stands.

It is an open-addressing table of four integers a slot. A pair's key is
`left << 32 | part << PART_SHIFT | right`, and its positions are `positions[start:start + length]`,
ascending. Counts are always exact. Positions may be stale, so whoever reads one checks the cells.
"""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise

import numpy as np

from tokspec.kernels import kernel, step
from tokspec.kernels.pieces import Array
from tokspec.kernels.steps import scramble
from tokspec.training.merges.cells import Cells, after

KEY, COUNT, START, LENGTH, SLOT = range(5)
PART_SHIFT = 23
RIGHT_BITS = (1 << PART_SHIFT) - 1
PART_BITS = 0xFFFFFFFF - RIGHT_BITS

_CELLS_PER_CALL = 1 << 23


def rows_of(table: Array, least: int = 1) -> Array:
    """The slots whose count is at least `least`, one to a row."""
    slots = table.reshape(-1, SLOT)
    return slots[slots[:, COUNT] >= least]


def table_of(rows: Array, room: int) -> Array:
    """A table that holds these rows, and is at most half full with `room` more."""
    table = np.zeros(SLOT << (2 * (len(rows) + room)).bit_length(), np.int64)
    _insert(table, rows.reshape(-1))
    return table


def count_pairs(cells: Cells, borders: Sequence[int] = ()) -> Array:
    """A row for every pair in the cells. Its length is the number of its positions."""
    table, used = table_of(np.zeros((0, SLOT), np.int64), 1 << 14), np.zeros(1, np.int64)

    def count(part: int, position: int, stop: int) -> int:
        nonlocal table
        position = _count(cells, table, used, part, position, stop)
        if position < stop:
            table = table_of(rows_of(table), min(int(used[0]), 1 << 19))
        return position

    _sweep(cells, borders, count)
    return rows_of(table)


def index_pairs(
    cells: Cells, borders: Sequence[int], rows: Array, positions: Array, room: int
) -> Array:
    """A table of these rows of `count_pairs`, with their lists of positions filled in."""
    empty = rows.copy()
    empty[:, START], empty[:, LENGTH] = np.cumsum(rows[:, LENGTH]) - rows[:, LENGTH], 0
    table = table_of(empty, room)
    _sweep(cells, borders, partial(_list_positions, cells.symbols, table, positions))
    return table


def _sweep(cells: Cells, borders: Sequence[int], advance: Callable[[int, int, int], int]) -> None:
    """Go through each part in stretches that are short enough for Ctrl-C."""
    for part, (position, end) in enumerate(pairwise([0, *borders, len(cells.symbols) - 2])):
        while position < end:
            position = advance(part << PART_SHIFT, position, min(position + _CELLS_PER_CALL, end))


@step
def home(table: Array, key: int) -> int:
    return scramble(key) & (len(table) - SLOT)


@step
def find(table: Array, key: int) -> int:
    """The slot that holds this key, or the empty one where it would go."""
    slot = home(table, key)
    while table[slot] != key and table[slot] != 0:
        slot = (slot + SLOT) & (len(table) - SLOT)
    return slot


@kernel
def _insert(table: Array, rows: Array) -> None:
    for row in range(0, len(rows), SLOT):
        slot = find(table, rows[row + KEY])
        for field in range(SLOT):
            table[slot + field] = rows[row + field]


@kernel
def _count(cells: Cells, table: Array, used: Array, part: int, position: int, stop: int) -> int:
    """Count pairs until `stop`, or until the table is half full. Return the position reached."""
    symbols = cells.symbols
    while position < stop:
        following = after(symbols, position)
        if symbols[position] and symbols[following]:
            key = symbols[position] << 32 | part | symbols[following]
            slot = find(table, key)
            if table[slot] == 0:
                if used[0] * 2 * SLOT > len(table):
                    break
                table[slot] = key
                used[0] += 1
            table[slot + COUNT] += cells.weights[position >> cells.shift]
            table[slot + LENGTH] += 1
        position = following
    return position


@kernel
def _list_positions(
    symbols: Array, table: Array, positions: Array, part: int, position: int, stop: int
) -> int:
    while position < stop:
        following = after(symbols, position)
        if symbols[position] and symbols[following]:
            slot = find(table, symbols[position] << 32 | part | symbols[following])
            if table[slot]:
                positions[table[slot + START] + table[slot + LENGTH]] = position
                table[slot + LENGTH] += 1
        position = following
    return position
