"""Every way to cut some words into pieces, and the likeliest of them.

Piece 0 is no piece. The pieces that start at a position are each a prefix of the next longer one,
so a position stores only its longest, and `shorter` leads from there to the others.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tokspec.kernels import kernel
from tokspec.kernels.pieces import Array
from tokspec.training.merges import pairs
from tokspec.training.merges.cells import Cells
from tokspec.training.merges.pairs import COUNT, SLOT, find

_STRETCH = 1 << 18


class Inventory(NamedTuple):
    scores: Array
    lengths: Array
    shorter: Array  # The longest piece in use that is a proper prefix of this one.
    in_use: Array  # This piece if it is in use, else `shorter`.


def trie_of(spellings: Array) -> Array:
    """A table like the index of pairs, from (slot, next symbol) to the piece that ends there.

    `spellings` holds the symbols of each piece in turn, with a boundary after each.
    """
    trie = pairs.table_of(np.zeros((0, SLOT), np.int64), len(spellings) // 2 + 1)
    _fill_trie(spellings, trie)
    return trie


def stretches(symbols: Array) -> Iterator[tuple[int, int]]:
    """Ranges of whole words, each with the boundary after its last."""
    ends = np.flatnonzero(symbols == 0) + 1
    chosen = ends[np.searchsorted(ends, np.arange(_STRETCH, len(symbols), _STRETCH))]
    return pairwise(dict.fromkeys([0, *chosen.tolist(), len(symbols)]))


@kernel
def _fill_trie(spellings: Array, trie: Array) -> None:
    node, piece = 0, 1
    for i in range(len(spellings)):
        if spellings[i]:
            key = node << 32 | spellings[i]
            slot = find(trie, key)
            trie[slot], node = key, slot // SLOT + 1
        else:
            trie[(node - 1) * SLOT + COUNT] = piece
            node, piece = 0, piece + 1


@kernel
def mark_longest(symbols: Array, trie: Array) -> None:
    """Put in place of each symbol the longest piece that starts there."""
    for position in range(len(symbols)):
        index, node, longest = position, 0, 0
        while symbols[index]:
            slot = find(trie, node << 32 | symbols[index])
            if not trie[slot]:
                break
            index, node, longest = index + 1, slot // SLOT + 1, trie[slot + COUNT] or longest
        symbols[position] = longest


@kernel
def best_cuts(longest: Array, inventory: Inventory, best: Array, choices: Array) -> None:
    """For each position, the best score from there to the word's end, and its first piece."""
    scores, lengths, shorter, in_use = inventory
    for position in range(len(longest) - 1, -1, -1):
        piece, choice = in_use[longest[position]], 0
        highest = -1e300 if piece else 0.0
        while piece:
            score = scores[piece] + best[position + lengths[piece]]
            choice = piece if score > highest else choice
            highest, piece = max(highest, score), shorter[piece]
        best[position], choices[position] = highest, choice


@kernel
def count_choices(cells: Cells, start: int, choices: Array, lengths: Array, uses: Array) -> None:
    """Add up the pieces of the best cuts. `choices` begins at position `start` of the cells."""
    index = 0
    while index < len(choices) - 1:  # The last cell is a boundary, and may have no weight.
        uses[choices[index]] += cells.weights[(start + index) >> cells.shift]
        index += lengths[choices[index]]
