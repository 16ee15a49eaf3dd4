"""What the merge kernels work on.

The cells are one part, or several that lie end to end: one for each language, and then one for
each language's parallel text. A part has its own pair counts and its own heap.
"""

from typing import NamedTuple

import numpy as np

from tokspec.kernels import Record, Records
from tokspec.kernels.pieces import Array
from tokspec.training.merges.cells import Cells


class MergeLimits(Record):
    min_indexed: int  # A pair's count never rises, so one below this is left out of the index.
    min_count: int  # A pair below this is not chosen.
    max_single: int  # Up to this count, a pair may be a single occurrence, and is then not chosen.
    max_length: int
    max_words: int
    first_seen: int
    nearby: int


class Usage(Record):
    """How much of each array is in use."""

    symbols: int
    merges: int
    pairs: int
    positions: int


class Part(Record):
    tokens: int  # In the text that the part stands for.
    measure: int  # A language's cost is the tokens of this part, times the price.
    price: float


class Side(Record):
    """A neighbour of the pair that is being merged, and the new pair that it is in."""

    count: int
    length: int
    slot: int
    cursor: int  # Where the new pair's next position goes, or -1 if that pair is not indexed.


class Visit(Record):
    side: np.int32
    position: np.int32  # Of the new pair.


class Member(Record):
    key: int


class State(NamedTuple):
    cells: Cells
    limits: MergeLimits
    used: Usage
    languages: int
    parts: Records
    traits: Records  # The TokenTraits of each symbol.
    fingerprints: Records  # A table of Member: the known tokens' fingerprints.
    replayed: Records  # While merges are replayed, such a table of their pairs. Else empty.
    pairs: Records  # The table of each Pair.
    positions: Array
    heaps: Records
    entries: Records  # Each HeapEntry of the heaps.
    # Scratch for one merge.
    sides: Records  # At 2 * symbol for a left neighbour, and at 2 * symbol + 1 for a right one.
    sides_met: Array
    visits: Records
