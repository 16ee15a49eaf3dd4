"""Kernels that split and rewrite Pieces. They know tables, not components."""

from tokspec.counting.pretokenize.automaton import Transitions
from tokspec.kernels import kernel, step
from tokspec.kernels.pieces import TEXT, Array, Pieces
from tokspec.kernels.steps import decode, load_word, store_word

# An entry of a translation table holds up to seven bytes, under their number in the top byte.
NEEDS_CONTEXT = -1

_HIGH_BITS = -0x7F7F7F7F7F7F7F80


@kernel
def find_unseen(pieces: Pieces, seen: Array, found: Array, codes: Array) -> int:
    """List the characters beyond ASCII that are not `seen`, once each. Return how many.

    `found` has a bit for each code point, and starts as zeros.
    """
    data, size = pieces.data, 0
    for i in range(len(pieces.starts)):
        index, end = pieces.starts[i], pieces.ends[i]
        while index < end:
            if load_word(data, index) & _HIGH_BITS == 0:
                index += 8
                continue
            code, width = decode(data, index)
            if not (seen[code] or found[code >> 3] >> (code & 7) & 1):
                found[code >> 3] |= 1 << (code & 7)
                codes[size] = code
                size += 1
            index += width
    return size


@kernel
def mark_pieces_with(pieces: Pieces, pairs: Array, is_marked: Array) -> None:
    """Mark each piece in which some byte, with the one after it, is in the table of `pairs`."""
    for i in range(len(pieces.starts)):
        marks = 0
        for index in range(pieces.starts[i], pieces.ends[i]):
            marks |= pairs[load_word(pieces.data, index) & 0xFFFF]
        is_marked[i] = marks


@step
def _match_end(tables: Transitions, data: Array, index: int, end: int) -> int:
    """Return where the match that starts at `index` ends, or 0."""
    columns, moves, state = tables
    matched = 0
    while index < end:
        code, width = decode(data, index)
        move = moves[state + columns[code]]
        if move & 1:
            matched = index
        state = move >> 1
        if state == 0:
            return matched
        index += width
    return index if moves[state] & 1 else matched


@kernel
def split(pieces: Pieces, tables: Transitions, keeps: int, joins: int, out: Pieces) -> int:
    """Split each piece into matches (1) and the gaps between them (0). Return how many parts.

    A segment of kind k stays if bit k of `keeps` is set. After a segment of kind j, it joins that
    one if bit 2j + k of `joins` is set.
    """
    data, size = pieces.data, 0
    for i in range(len(pieces.starts)):
        index, end, previous = pieces.starts[i], pieces.ends[i], 2
        while index < end:
            start, index, kind = index, _match_end(tables, data, index, end), 1
            if index == 0:
                index, kind = start + decode(data, start)[1], 0
            if previous == kind == 0 or joins >> (2 * previous + kind) & 1:
                if keeps >> kind & 1:
                    out.ends[size - 1] = index
            elif keeps >> kind & 1:
                out.starts[size], out.ends[size], out.counts[size] = start, index, pieces.counts[i]
                out.preceded_by[size] = pieces.preceded_by[i] if previous == 2 else TEXT
                size += 1
            previous = kind
    return size


@step
def _copy(source: Array, start: int, end: int, target: Array, position: int) -> int:
    offset = 0
    while offset < end - start:
        store_word(target, position + offset, load_word(source, start + offset))
        offset += 8
    return position + end - start


@kernel
def replace(pieces: Pieces, tables: Transitions, content: Pieces, out: Pieces) -> None:
    """Put the one piece of `content` in place of each match."""
    data, position = pieces.data, 0
    for i in range(len(pieces.starts)):
        index, end = pieces.starts[i], pieces.ends[i]
        out.starts[i] = position
        while index < end:
            start, index = index, _match_end(tables, data, index, end)
            if index:
                position = _copy(content.data, 0, content.ends[0], out.data, position)
            else:
                index = start + decode(data, start)[1]
                position = _copy(data, start, index, out.data, position)
        out.ends[i] = position


@kernel
def prepend(pieces: Pieces, chosen: Array, prefix: Pieces, out: Pieces) -> None:
    """Put the one piece of `prefix` before each chosen piece."""
    position = 0
    for i in range(len(pieces.starts)):
        out.starts[i] = position
        if chosen[i]:
            position = _copy(prefix.data, 0, prefix.ends[0], out.data, position)
        position = _copy(pieces.data, pieces.starts[i], pieces.ends[i], out.data, position)
        out.ends[i] = position


@kernel
def translate(pieces: Pieces, table: Array, out: Pieces) -> int:
    """Rewrite each character by the table, and return the bytes written.

    A piece with a character that NEEDS_CONTEXT gets that value as its end.
    """
    data, position = pieces.data, 0
    for i in range(len(pieces.starts)):
        index, end, entry = pieces.starts[i], pieces.ends[i], 0
        out.starts[i] = position
        while index < end:
            code, width = decode(data, index)
            entry = table[code]
            if entry == NEEDS_CONTEXT:
                break
            store_word(out.data, position, entry)
            position += entry >> 56
            index += width
        out.ends[i] = NEEDS_CONTEXT if entry == NEEDS_CONTEXT else position
    return position
