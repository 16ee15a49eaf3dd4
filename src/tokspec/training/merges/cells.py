"""Words as one flat array of symbols, which merging rewrites in place.

Symbol 0 is a boundary: it stands between words, and for a character outside the alphabet. A token
that covers n cells has its symbol in the first, and -n in the second and in the last, so both of
its neighbours are one step away. Its other cells are negative too.

Words of equal count lie together, so that `weights[position >> shift]` is a position's count.
"""

from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from tokspec.counting.memory import MAX_SYMBOLS
from tokspec.counting.training_data import WordCounts
from tokspec.errors import InputError
from tokspec.kernels import kernel, step
from tokspec.kernels.pieces import CODE_POINTS, Array, Pieces
from tokspec.kernels.steps import decode
from tokspec.kernels.threads import even_ranges, run_together

# A character's form is the sum of these: a model may add a prefix or a suffix there.
CONTINUING, FINAL, FORMS = 1, 2, 4
_WORDS_PER_CALL = 1 << 16


class Cells(NamedTuple):
    symbols: Array
    weights: Array
    shift: int
    seen_once: Array  # Indexed as `weights`: whether the words there have one occurrence each.


def make_room(
    lengths: Array, counts: Array, seen_once: Array, in_order: bool
) -> tuple[Cells, Array]:
    """Allocate cells for words of these lengths. Also return where each word starts."""
    if (counts * lengths.astype(float)).sum() > 2**60:
        raise InputError("the counts add up to more than 64 bits can hold.", "Lower the weights.")
    shift = 0 if in_order else 8
    keys = 2 * counts + ~seen_once
    if in_order:
        distinct, groups = keys, np.arange(len(keys))
    else:
        ordered = np.sort(keys)
        distinct = ordered[np.diff(ordered, prepend=-1) > 0]
        groups = np.searchsorted(distinct, keys)
    sizes = np.bincount(groups, lengths + 1.0, len(distinct)).astype(np.int64)
    blocks = (sizes + (1 << shift) - 1) >> shift
    total = (int(blocks.sum()) + 2) << shift
    _refuse_beyond_limit(total)
    cursors = (np.cumsum(blocks, dtype=np.int64) - blocks + 1) << shift
    positions = np.empty(len(lengths), np.int64)
    _place(lengths, groups, cursors, positions)
    weights, is_repeated = divmod(np.concatenate([[1], np.repeat(distinct, blocks), [1]]), 2)
    return Cells(np.zeros(total + 1, np.int32), weights, shift, is_repeated == 0), positions


def lay_out(
    counts: WordCounts, table: Array, in_order: bool, lengths: Array | None = None, threads: int = 1
) -> Cells:
    """Write the words as cells, with the symbols that `table` gives their characters or bytes."""
    if lengths is None:
        lengths = measure(counts)[1]
    cells, positions = make_room(lengths, counts.words.counts, counts.seen_once, in_order)

    def write(numbers: range) -> Iterator[None]:
        for start in numbers[::_WORDS_PER_CALL]:
            some = slice(start, min(start + _WORDS_PER_CALL, numbers.stop))
            words = counts.words.select(some)
            _write_words(words, counts.byte_level, table, positions[some], cells.symbols)
            yield

    run_together(list(map(write, even_ranges(len(lengths), threads, _WORDS_PER_CALL))))
    return cells


def measure(counts: WordCounts) -> tuple[Array, Array]:
    """Count each byte or character in each form, and measure each word's length in those."""
    totals = np.zeros((256 if counts.byte_level else CODE_POINTS) * FORMS, np.int64)
    lengths = np.empty(counts.words.size, np.int64)
    _count_units(counts.words, counts.byte_level, totals, lengths)
    return totals, lengths


def join(parts: Sequence[Cells]) -> tuple[Cells, list[int]]:
    """Join the parts end to end. Also return where the second and later ones start."""
    symbols = np.concatenate([*(part.symbols[:-1] for part in parts), np.zeros(1, np.int32)])
    _refuse_beyond_limit(len(symbols))
    weights = np.concatenate([part.weights for part in parts])
    borders = list(accumulate(len(part.symbols) - 1 for part in parts[:-1]))
    seen_once = np.concatenate([part.seen_once for part in parts])
    return Cells(symbols, weights, parts[0].shift, seen_once), borders


def token_total(cells: Cells) -> int:
    """Count the tokens in the text that the cells represent."""
    blocks = cells.symbols[:-1].reshape(len(cells.weights), -1)
    return int(np.count_nonzero(blocks > 0, axis=1) @ cells.weights)


def least_repeat(cells: Cells) -> int:
    """Return the lowest count that a pair with two occurrences can have."""
    least = np.where(cells.seen_once, 2 * cells.weights, cells.weights)
    return int(least.min(where=least > 0, initial=2**62))


def _refuse_beyond_limit(total: int) -> None:
    if total > MAX_SYMBOLS:
        raise InputError(
            f"the distinct words hold {total:,} symbols, and the limit is {MAX_SYMBOLS:,}.",
            "Sample the rare ones with --memory, or the corpus with `limit:`.",
        )


@kernel
def _place(lengths: Array, groups: Array, cursors: Array, positions: Array) -> None:
    """Give each word the next free position of its group."""
    for i in range(len(groups)):
        positions[i] = cursors[groups[i]]
        cursors[groups[i]] += lengths[i] + 1


@step
def _read(data: Array, index: int, start: int, end: int, byte_level: bool) -> tuple[int, int]:
    """Read the unit at `index` as `code * FORMS + form`. Also return the next one's index."""
    code, width = (data[index] + 0, 1) if byte_level else decode(data, index)
    form = (CONTINUING if index > start else 0) + (FINAL if index + width == end else 0)
    return code * FORMS + form, index + width


@kernel
def _count_units(words: Pieces, byte_level: bool, totals: Array, lengths: Array) -> None:
    for i in range(len(words.starts)):
        start, end = words.starts[i], words.ends[i]
        index, length = start, 0
        while index < end:
            unit, index = _read(words.data, index, start, end, byte_level)
            totals[unit] += words.counts[i]
            length += 1
        lengths[i] = length


@kernel
def _write_words(words: Pieces, byte_level: bool, table: Array, at: Array, symbols: Array) -> None:
    for i in range(len(words.starts)):
        start, end = words.starts[i], words.ends[i]
        index, position = start, at[i]
        while index < end:
            unit, index = _read(words.data, index, start, end, byte_level)
            symbols[position] = table[unit]
            position += 1


@step
def after(symbols: Array, position: int) -> int:
    """Return the position of the next token."""
    return position + max(1, -symbols[position + 1])


@step
def before(symbols: Array, position: int) -> int:
    """Return the position of the previous token."""
    return position - max(1, -symbols[position - 1])
