"""The index of pairs: for each, its count and the list of positions where it stands.

It is an open-addressing table of four integers a slot. A pair's key is `left << 32 | right`,
and its positions are `positions[start:start + length]`, ascending. Counts are always exact.
Positions may be stale, so whoever reads one checks the cells there.
"""

from collections.abc import Callable

import numpy as np

from tokspec.counting.pieces import Array
from tokspec.jit import kernel, scramble, step
from tokspec.training.cells import Cells, after

KEY, COUNT, START, LENGTH, SLOT = range(5)
RIGHT_BITS = 0xFFFFFFFF

_CELLS_PER_CALL = 1 << 24


def rows_of(table: Array, least: int = 1) -> Array:
    """The slots whose count is at least `least`, one to a row."""
    slots = table.reshape(-1, SLOT)
    return slots[slots[:, COUNT] >= least]


def table_of(rows: Array, room: int) -> Array:
    """A table that holds these rows, and is at most half full with `room` more."""
    table = np.zeros(SLOT << (2 * (len(rows) + room)).bit_length(), np.int64)
    _insert(table, rows.reshape(-1))
    return table


def count_pairs(cells: Cells) -> Array:
    """A row for every pair in the cells. Its length is the number of its positions."""
    table, position, used = table_of(np.zeros((0, SLOT), np.int64), 1 << 15), 0, np.zeros(1, int)
    while position < len(cells.symbols) - 2:
        stop = min(position + _CELLS_PER_CALL, len(cells.symbols) - 2)
        position = _count(cells, table, used, position, stop)
        if position < stop:
            table = table_of(rows_of(table), 3 * int(used[0]))
    return rows_of(table)


def index_pairs(
    cells: Cells, choose: Callable[[Array], Array], positions: Array, room: int
) -> tuple[Array, Array]:
    """A table of the pairs that `choose` keeps of all the rows, and those rows."""
    rows = choose(count_pairs(cells))
    empty = rows.copy()
    empty[:, START], empty[:, LENGTH] = np.cumsum(rows[:, LENGTH]) - rows[:, LENGTH], 0
    table, position = table_of(empty, room), 0
    while position < len(cells.symbols) - 2:
        stop = min(position + _CELLS_PER_CALL, len(cells.symbols) - 2)
        position = _list_positions(cells.symbols, table, positions, position, stop)
    return table, rows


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
def _count(cells: Cells, table: Array, used: Array, position: int, stop: int) -> int:
    """Count pairs until `stop`, or until the table is half full. Return the position reached."""
    symbols = cells.symbols
    while position < stop:
        following = after(symbols, position)
        if symbols[position] and symbols[following]:
            key = symbols[position] << 32 | symbols[following]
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
    symbols: Array, table: Array, positions: Array, position: int, stop: int
) -> int:
    while position < stop:
        following = after(symbols, position)
        if symbols[position] and symbols[following]:
            slot = find(table, symbols[position] << 32 | symbols[following])
            if table[slot]:
                positions[table[slot + START] + table[slot + LENGTH]] = position
                table[slot + LENGTH] += 1
        position = following
    return position
