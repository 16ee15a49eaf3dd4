"""Hash tables with linear probing, of any records with a `key`. Key 0 marks an empty slot."""

from tokspec.kernels import Record, Records, kernel, step
from tokspec.kernels.steps import scramble


def table_of(kind: type[Record], room: int, rows: Records = ()) -> Records:
    """Make a table that holds these rows, and is at most half full with `room` more."""
    table = kind.zeros(1 << (2 * (len(rows) + room)).bit_length())
    if len(rows):
        _insert(table, rows.view(table.dtype))
    return table


@step
def home(table: Records, key: int) -> int:
    return scramble(key) & (len(table) - 1)


@step
def find(table: Records, key: int) -> int:
    """Find the slot that holds this key, or the empty one where it would go."""
    slot = home(table, key)
    while table[slot].key != key and table[slot].key != 0:
        slot = (slot + 1) & (len(table) - 1)
    return slot


@kernel
def _insert(table: Records, rows: Records) -> None:
    for i in range(len(rows)):
        table[find(table, rows[i].key)] = rows[i]
