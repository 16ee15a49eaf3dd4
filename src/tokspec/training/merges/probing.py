"""Hash tables with linear probing, of any records with a `key`. Key 0 marks an empty slot."""

from tokspec.kernels import Record, Records, kernel, step
from tokspec.kernels.pieces import Array
from tokspec.kernels.steps import scramble


class Member(Record):
    key: int


def empty_table(kind: type[Record], room: int) -> Records:
    """A table that is at most half full with `room` records."""
    return kind.zeros(1 << (2 * room).bit_length())


def set_of(keys: Array, room: int) -> Records:
    """A table of these keys, with room for more."""
    table = empty_table(Member, len(keys) + room)
    insert(table, keys.copy().view(table.dtype))
    return table


@step
def home(table: Records, key: int) -> int:
    return scramble(key) & (len(table) - 1)


@step
def find(table: Records, key: int) -> int:
    """The slot that holds this key, or the empty one where it would go."""
    slot = home(table, key)
    while table[slot].key != key and table[slot].key != 0:
        slot = (slot + 1) & (len(table) - 1)
    return slot


@kernel
def insert(table: Records, rows: Records) -> None:
    for i in range(len(rows)):
        table[find(table, rows[i].key)] = rows[i]
