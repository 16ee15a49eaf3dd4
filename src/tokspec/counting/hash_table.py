"""A hash table that adds up the counts of equal pieces.

A slot is four integers: the piece's first sixteen bytes, its entry number and length, and its
count. So most pieces are found in one cache line. Entry i's whole text is
`text[bounds[i]:bounds[i + 1]]`; entries are numbered in the order first seen.
"""

from typing import NamedTuple

import numpy as np

from tokspec.kernels import kernel, step
from tokspec.kernels.pieces import PADDING, Array, Pieces
from tokspec.kernels.steps import load_word, prefetch, scramble, store_word

_HEAD, _NECK, _ENTRY, _COUNT, _SLOT = range(5)
_LENGTH_BITS = 0xFFFFFFFF
_BATCH = 64


class _Table(NamedTuple):
    slots: Array
    text: Array
    bounds: Array
    batch: Array  # For each piece in hand: the first slot to try, and its first sixteen bytes.
    entries: Array  # One integer: how many there are.


class HashTable:
    def __init__(self, slots: int = 1 << 16, text_bytes: int = 1 << 20) -> None:
        self._table = _Table(
            np.zeros(slots * _SLOT, np.int64),
            np.empty(text_bytes + PADDING, np.uint8),
            np.zeros(slots * 5 // 8 + 1, np.int64),
            np.empty(3 * _BATCH, np.int64),
            np.zeros(1, np.int64),
        )

    def __len__(self) -> int:
        return int(self._table.entries[0])

    @property
    def memory(self) -> int:
        """The bytes in use."""
        return self._table.slots.nbytes + 8 * len(self) + int(self._table.bounds[len(self)])

    def add_what_fits(self, pieces: Pieces) -> Pieces:
        """Add pieces until the table is full, and return the rest."""
        return pieces.select(slice(_add(self._table, pieces), None))

    def add(self, pieces: Pieces) -> None:
        while (pieces := self.add_what_fits(pieces)).size:
            self._grow(int(pieces.ends[0] - pieces.starts[0]))

    def pieces(self) -> Pieces:
        """The entries, in the order first seen. They share the table's memory."""
        counts = np.empty(len(self), np.int64)
        _collect_counts(self._table.slots, counts)
        return Pieces.over(self._table.text, self._table.bounds[: len(self) + 1], counts)

    def clear(self) -> None:
        self._table.slots.fill(0)
        self._table.entries[0] = 0

    def _grow(self, needed: int) -> None:
        table = self._table
        if len(self) < len(table.bounds) - 1:
            used = table.bounds[len(self)]
            text = np.empty(4 * (used + needed) + PADDING, np.uint8)
            text[:used] = table.text[:used]
            self._table = table._replace(text=text)
        else:
            held, slots = self.pieces(), len(table.slots) // _SLOT
            self._table = HashTable(slots * (4 if slots < 1 << 20 else 2), len(table.text))._table
            del table
            self.add(held)


@step
def _first_bytes(data: Array, start: int, length: int) -> int:
    """Up to eight bytes as an integer, with zeros in place of those past `length`."""
    bits = min(max(length, 0), 8) * 4
    return load_word(data, start) & (((1 << bits) << bits) - 1)


@step
def _hash(data: Array, start: int, length: int, head: int, neck: int) -> int:
    value, offset = head ^ neck * 0x2545F4914F6CDD1D, 16
    while offset < length:
        value = scramble(value) + _first_bytes(data, start + offset, length - offset)
        offset += 8
    return scramble(value)


@step
def _same_tail(data: Array, start: int, text: Array, other: int, length: int) -> bool:
    offset = 16
    while offset < length - 8:
        if load_word(data, start + offset) != load_word(text, other + offset):
            return False
        offset += 8
    return load_word(data, start + length - 8) == load_word(text, other + length - 8)


@kernel
def _add(table: _Table, pieces: Pieces) -> int:
    """Add pieces in order, and return how many fitted.

    The slots of a whole batch are prefetched before any is read, so the cache misses overlap.
    """
    slots, text, bounds, batch, entries = table
    data, starts, ends, counts, _ = pieces
    mask = len(slots) - _SLOT
    for first in range(0, len(starts), _BATCH):
        last = min(first + _BATCH, len(starts))
        for i in range(first, last):
            start, length, held = starts[i], ends[i] - starts[i], 3 * (i - first)
            head, neck = (
                _first_bytes(data, start, length),
                _first_bytes(data, start + 8, length - 8),
            )
            slot = _hash(data, start, length, head, neck) & mask
            batch[held], batch[held + 1], batch[held + 2] = slot, head, neck
            prefetch(slots, slot)
        for i in range(first, last):
            start, length, held = starts[i], ends[i] - starts[i], 3 * (i - first)
            slot, head, neck = batch[held], batch[held + 1], batch[held + 2]
            while True:
                entry = slots[slot + _ENTRY]
                differs = (slots[slot + _HEAD] ^ head) | (slots[slot + _NECK] ^ neck)
                if differs | ((entry & _LENGTH_BITS) ^ length) == 0 and (
                    length <= 16 or _same_tail(data, start, text, bounds[entry >> 32], length)
                ):
                    break
                if entry == 0:
                    number = entries[0]
                    end = bounds[number]
                    if number + 1 == len(bounds) or end + length + PADDING > len(text):
                        return i
                    for offset in range(0, length, 8):
                        store_word(text, end + offset, load_word(data, start + offset))
                    bounds[number + 1] = end + length
                    entries[0] = number + 1
                    slots[slot + _HEAD], slots[slot + _NECK] = head, neck
                    slots[slot + _ENTRY] = number << 32 | length
                    break
                slot = (slot + _SLOT) & mask
            slots[slot + _COUNT] += counts[i] if length else 0
    return len(starts)


@kernel
def _collect_counts(slots: Array, counts: Array) -> None:
    for slot in range(0, len(slots), _SLOT):
        if slots[slot + _ENTRY]:
            counts[slots[slot + _ENTRY] >> 32] = slots[slot + _COUNT]
