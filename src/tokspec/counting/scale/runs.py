"""Distinct words sorted by their hash, so that many such runs can be added up a part at a time.

A record is a word's count and rank as 64-bit integers, its length and contexts as 32-bit ones, and
then its text. The records of one bucket lie together. Ranks rise in the order in which words were
first seen.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from tokspec.counting.hash_table import HashTable
from tokspec.kernels import kernel
from tokspec.kernels.pieces import PADDING, Array, Pieces, padded
from tokspec.kernels.steps import load_word, store_word

_BUCKET_BITS = 12
BUCKETS = 1 << _BUCKET_BITS
_COUNT, _RANK, _LENGTH, _TEXT = 0, 8, 16, 24


class Run(NamedTuple):
    """Bucket i is `records[offsets[i]:offsets[i + 1]]`."""

    records: Array
    offsets: Array

    def part(self, buckets: range) -> Array:
        return self.records[self.offsets[buckets.start] : self.offsets[buckets.stop]]


class Ranked(NamedTuple):
    """Words with their first-seen ranks. `ranks` is None if they are in order, or need none."""

    words: Pieces
    ranks: Array | None = None


def hashes(words: Pieces) -> Array:
    """Hash with FNV-1a, mixed as in MurmurHash3. Never change it: `sample_below` depends on it."""
    values = np.empty(words.size, np.int64)
    _hash(words, values)
    return values.view(np.uint64)


def to_run(words: Pieces, ranks: Array | None = None) -> Run:
    buckets = (hashes(words) >> np.uint64(64 - _BUCKET_BITS)).view(np.int64)
    sizes = np.bincount(buckets, words.ends - words.starts + _TEXT, BUCKETS)
    offsets = np.concatenate([[0], np.cumsum(sizes, dtype=np.int64)]).astype(np.int64)
    records = np.empty(offsets[-1], np.uint8)
    ranks = np.arange(words.size, dtype=np.int64) if ranks is None else ranks
    _write(words, ranks, buckets, offsets.copy(), records)
    return Run(records, offsets)


def merge(
    parts: Iterable[Array], in_order: bool, rank_bits: int, factors: Sequence[int] = ()
) -> Ranked:
    """Add up the same buckets of several runs, whose ranks are all below `2 ** rank_bits`.

    With `factors`, each run's counts are first multiplied by its own.
    """
    tally, seen, ranks = HashTable(), [], []
    for number, records in enumerate(parts):
        words = Pieces.room(padded([records]), len(records) // _TEXT)
        words = words._replace(contexts=np.empty(words.size, np.uint32))
        found = np.empty(words.size, np.int64)
        words = words.select(slice(_read(words, found)))
        tally.add(words._replace(counts=words.counts * factors[number]) if factors else words)
        if in_order:
            seen.append(hashes(words))
            ranks.append(found[: words.size] + (number << rank_bits))
    words = tally.pieces()
    if not in_order:
        return Ranked(words)
    distinct, first = np.unique(np.concatenate(seen), return_index=True)
    return Ranked(words, np.concatenate(ranks)[first[np.searchsorted(distinct, hashes(words))]])


def joined(parts: Sequence[Pieces]) -> Pieces:
    """Copy the pieces end to end into a new array."""
    bounds = np.cumsum(np.concatenate([[0], *(part.ends - part.starts for part in parts)]))
    data, position = np.zeros(bounds[-1] + PADDING, np.uint8), 0
    for part in parts:
        position = _copy(part, data, position)
    counts = np.concatenate([part.counts for part in parts])
    return Pieces.over(data, bounds, counts, np.concatenate([part.contexts for part in parts]))


@kernel
def _hash(words: Pieces, values: Array) -> None:
    for i in range(len(values)):
        value = -0x340D631B7BDDDCDB
        for index in range(words.starts[i], words.ends[i]):
            value = (value ^ words.data[index]) * 0x100000001B3
        value = (value ^ (value >> 33 & 0x7FFFFFFF)) * -0xAE502812AA7333
        value = (value ^ (value >> 33 & 0x7FFFFFFF)) * -0x3B314601E57A13AD
        values[i] = value ^ (value >> 33 & 0x7FFFFFFF)


@kernel
def _write(words: Pieces, ranks: Array, buckets: Array, cursors: Array, records: Array) -> None:
    for i in range(len(ranks)):
        start, length, place = words.starts[i], words.ends[i] - words.starts[i], cursors[buckets[i]]
        store_word(records, place + _COUNT, words.counts[i])
        store_word(records, place + _RANK, ranks[i])
        contexts = words.contexts[i] + 0 if len(words.contexts) else 0
        store_word(records, place + _LENGTH, contexts << 32 | length)
        for offset in range(length):
            records[place + _TEXT + offset] = words.data[start + offset]
        cursors[buckets[i]] = place + _TEXT + length


@kernel
def _read(words: Pieces, ranks: Array) -> int:
    """Parse the records in `words.data` into pieces, and return how many there are."""
    size, place, end = 0, 0, len(words.data) - PADDING
    while place + _TEXT <= end:
        packed = load_word(words.data, place + _LENGTH)
        length = packed & 0xFFFFFFFF
        if length > end - place - _TEXT:
            break
        words.contexts[size] = packed >> 32
        words.counts[size] = load_word(words.data, place + _COUNT)
        ranks[size] = load_word(words.data, place + _RANK)
        words.starts[size] = place + _TEXT
        place += _TEXT + length
        words.ends[size] = place
        size += 1
    return size


@kernel
def _copy(words: Pieces, data: Array, position: int) -> int:
    for i in range(len(words.starts)):
        for index in range(words.starts[i], words.ends[i]):
            data[position] = words.data[index]
            position += 1
    return position
