"""Every way to segment some words into pieces, and the likeliest of them.

Piece 0 is no piece. The pieces that start at a position are each a prefix of the next longer one,
so a position stores only its longest, and `shorter` leads from there to the others.
"""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tokspec.kernels import Record, Records, kernel
from tokspec.kernels.pieces import Array
from tokspec.training.merges.cells import Cells
from tokspec.training.merges.probing import find, table_of

_STRETCH = 1 << 18


class Inventory(NamedTuple):
    scores: Array
    lengths: Array
    shorter: Array  # The longest piece in use that is a proper prefix of this one.
    in_use: Array  # This piece if it is in use, else `shorter`.


class TrieNode(Record):
    key: int  # Its parent's slot plus one, or 0 for the root, and the symbol that leads here.
    piece: int  # The piece that ends here, if any.


def trie_of(pieces: Array) -> Records:
    """Build the trie of the pieces. `pieces` has each one's symbols, and then a boundary."""
    trie = table_of(TrieNode, len(pieces) // 2 + 1)
    _fill_trie(pieces, trie)
    return trie


def stretches(symbols: Array) -> Iterator[tuple[int, int]]:
    """Divide the cells into ranges of whole words, each ending after a boundary."""
    ends = np.flatnonzero(symbols == 0) + 1
    chosen = ends[np.searchsorted(ends, np.arange(_STRETCH, len(symbols), _STRETCH))]
    return pairwise(dict.fromkeys([0, *chosen.tolist(), len(symbols)]))


def longest_pieces(symbols: Array, trie: Records, threads: int = 1) -> Array:
    """Find the longest piece that starts at each position."""
    longest = np.empty_like(symbols)
    with ThreadPoolExecutor(threads) as pool:
        parts = (slice(start, stop) for start, stop in stretches(symbols))
        list(pool.map(lambda part: _find_longest(symbols[part], trie, longest[part]), parts))
    return longest


@kernel
def _fill_trie(pieces: Array, trie: Records) -> None:
    parent, piece = 0, 1
    for i in range(len(pieces)):
        if pieces[i]:
            key = parent << 32 | pieces[i]
            slot = find(trie, key)
            trie[slot].key = key
            parent = slot + 1
        else:
            trie[parent - 1].piece = piece
            parent = 0
            piece += 1


@kernel
def _find_longest(symbols: Array, trie: Records, longest: Array) -> None:
    for position in range(len(symbols)):
        index, parent, piece = position, 0, 0
        while symbols[index]:
            slot = find(trie, parent << 32 | symbols[index])
            if not trie[slot].key:
                break
            piece = trie[slot].piece or piece
            parent = slot + 1
            index += 1
        longest[position] = piece


@kernel
def viterbi(longest: Array, inventory: Inventory, best: Array, choices: Array) -> None:
    """Find, for each position, the best score to the word's end and that path's first piece."""
    scores, lengths, shorter, in_use = inventory
    for position in range(len(longest) - 1, -1, -1):
        piece, choice = in_use[longest[position]], 0
        highest = -1e300 if piece else 0.0
        while piece:
            score = scores[piece] + best[position + lengths[piece]]
            choice = piece if score > highest else choice
            highest = max(highest, score)
            piece = shorter[piece]
        best[position], choices[position] = highest, choice


@kernel
def count_choices(cells: Cells, start: int, choices: Array, lengths: Array, uses: Array) -> None:
    """Add up the pieces of the best paths. `choices` begins at position `start` of the cells."""
    index = 0
    while index < len(choices) - 1:  # The last cell is a boundary, and may have no weight.
        uses[choices[index]] += cells.weights[(start + index) >> cells.shift]
        index += lengths[choices[index]]
