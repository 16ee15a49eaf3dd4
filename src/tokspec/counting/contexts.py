"""Record where each long word occurs, so that copies of one passage can be told from real use.

A context is the two words before a place on its line, without any word that holds a digit. So
these two lines give `correcthorse` only one context:

    2024-05-01T10:00:07Z login by correcthorse
    2024-05-02T23:59:41Z login by correcthorse

Each context is hashed to one bit of 32. A word's bits are combined by OR, so the order of reading
does not matter. With four bits it is VARIED, and no more are computed. No bit means nothing is
known.
"""

import numpy as np

from tokspec.corpus.blocks import START_BYTE
from tokspec.kernels import kernel, step
from tokspec.kernels.pieces import Array, Pieces
from tokspec.kernels.steps import count_bits, decode, scramble

LONG_WORD = 12  # In letters and digits.
VARIED = 0xFFFFFFFF
LOOKBACK = 256  # How many bytes before a word can be its context.

_ENOUGH_CONTEXTS = 4
_CONTEXT_WORDS = 2
_WORD_BYTES = 24  # A longer run of letters, as in Chinese, counts as several words.
_EARLIER_WORDS = 32
_MARKER = ord("▁")
_GAP, _ALPHABETIC, _OTHER = range(3)  # The kinds of character that make a run.


@step
def combined(some: int, others: int) -> int:
    return VARIED if count_bits(some | others) >= _ENOUGH_CONTEXTS else some | others


@step
def _is_digit(byte: int) -> bool:
    return 48 <= byte <= 57


@step
def _is_in_word(byte: int) -> bool:
    """Tell whether a byte is a letter or a digit. Any character beyond ASCII counts as a letter."""
    return 97 <= byte | 32 <= 122 or _is_digit(byte) or 0x80 <= byte < START_BYTE


@step
def _is_long(data: Array, index: int, end: int) -> bool:
    """Count letters and digits. A run of one character counts as two, as it holds no secret."""
    length = previous = repeats = 0
    while index < end and length < LONG_WORD:
        code, width = (0, 1) if data[index] == START_BYTE else decode(data, index)
        repeats = repeats + 1 if code == previous else 0
        length += _is_in_word(data[index]) and repeats < 2
        index, previous = index + width, code
    return length == LONG_WORD


@step
def _look_back(data: Array, lower: int, index: int, value: int, wanted: int) -> tuple[int, int]:
    """Hash up to `wanted` words before `index` into `value`. Also return how many are missing."""
    lower = max(lower, index - LOOKBACK)
    while index > lower and wanted:
        end, stop, word, has_digit = index, max(lower, index - _WORD_BYTES), value, False
        while index > stop and _is_in_word(data[index - 1]):
            index -= 1
            word = 31 * word + data[index]
            has_digit |= _is_digit(data[index])
        if index == end:
            index -= 1
            if data[index] == 10 or data[index] == START_BYTE:
                wanted = 0
        elif not has_digit:
            value, wanted = scramble(word), wanted - 1
    return value, wanted


@step
def context_of_chunk(data: Array, start: int, end: int) -> int:
    """Return the bit of a chunk that lies in its text, or VARIED if it can hold no long word."""
    if not _is_long(data, start, end):
        return VARIED
    while not _is_in_word(data[start]):
        start += 1
    return 1 << (_look_back(data, 0, start, 0, _CONTEXT_WORDS)[0] & 31)


@kernel
def pass_to_words(words: Pieces, chunks: Pieces, counts: Array, contexts: Array) -> None:
    """Give each word the count and the contexts of its chunk, whose index is in `words.counts`.

    The words before it in the chunk rotate the bits, so that its place there is context too.
    """
    data, starts, ends, parents = words.data, words.starts, words.ends, words.counts
    for i in range(len(starts)):
        counts[i], bits = chunks.counts[parents[i]], chunks.contexts[parents[i]] + 0
        if ends[i] - starts[i] < LONG_WORD:
            bits = 0
        elif bits != VARIED and not _is_long(data, starts[i], ends[i]):
            bits = VARIED
        elif bits != VARIED:
            value, wanted, earlier = 0, _CONTEXT_WORDS, i - 1
            while wanted and earlier >= max(0, i - _EARLIER_WORDS):
                if parents[earlier] != parents[i]:
                    break
                value, wanted = _look_back(data, starts[earlier], ends[earlier], value, wanted)
                earlier -= 1
            bits = (bits << (value & 31) | bits >> (32 - (value & 31))) & VARIED
        contexts[i] = bits


def long_runs(words: Pieces) -> Pieces:
    """Find the long runs of letters and digits in words that have contexts, and give them theirs.

    Each lies in its word's text, and has that word's index as its count.
    """
    runs = Pieces.room(words.data, words.total_bytes)
    runs = runs.select(slice(_find_runs(words, runs)))
    contexts = np.empty(runs.size, np.uint32)
    pass_to_words(runs, words, np.empty(runs.size, np.int64), contexts)
    is_wanted = are_long(runs) & (runs.preceded_by == _ALPHABETIC)
    return runs._replace(contexts=contexts).select(is_wanted)


@step
def _kind_of(code: int) -> int:
    """Tell the letters from Latin to Arabic, in which keys and names are written, from the rest."""
    if code < 0x80:
        return _ALPHABETIC if _is_in_word(code) else _GAP
    return _GAP if code == _MARKER else _ALPHABETIC if 0xC0 <= code < 0x800 else _OTHER


@kernel
def _find_runs(words: Pieces, runs: Pieces) -> int:
    """List each word's runs up to its last long one, with their kinds in `preceded_by`."""
    kept = 0
    for i in range(len(words.starts)):
        start = index = words.starts[i]
        size, kind, end = kept, _GAP, words.ends[i]
        while index <= end and words.contexts[i]:
            code, width = decode(words.data, index) if index < end else (0, 1)
            if _kind_of(code) != kind:
                if kind != _GAP:
                    runs.starts[size], runs.ends[size], runs.counts[size] = start, index, i
                    runs.preceded_by[size] = kind
                    size += 1
                if kind == _ALPHABETIC and index - start >= LONG_WORD:
                    kept = size
                start, kind = index, _kind_of(code)
            index += width
    return kept


def are_long(pieces: Pieces) -> Array:
    """Tell of each piece whether it has enough letters and digits to be a long word."""
    marks = np.empty(pieces.size, bool)
    _mark_long(pieces, marks)
    return marks


@kernel
def _mark_long(pieces: Pieces, marks: Array) -> None:
    for i in range(len(marks)):
        marks[i] = 1 if _is_long(pieces.data, pieces.starts[i], pieces.ends[i]) else 0
