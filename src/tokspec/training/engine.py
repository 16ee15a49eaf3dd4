"""The merge engine: the one trainer behind BPE and WordPiece.

The most frequent pair wins, overlapping places included, as in the stock BpeTrainer.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from tokspec.counting.pieces import Array
from tokspec.progress import Advance
from tokspec.training import heap, merging, pairs
from tokspec.training.cells import Cells
from tokspec.training.merging import (
    BAR,
    FLOOR,
    GIVEN,
    HEAP_SIZE,
    MERGES,
    PAIRS,
    POSITIONS,
    SYMBOLS,
    TOKEN_LENGTH,
    TRAITS,
)
from tokspec.training.pairs import COUNT, KEY, LENGTH, RIGHT_BITS

_BASE = 0x9E3779B97F4A7C15
_WORD = 2**64
# The last merge's count is near 1/35 of the symbols per merge in text, and 1/150 in much code.
_FLOOR_MARGIN = 200


@dataclass(frozen=True)
class Rules:
    """What may be merged, and in which order."""

    prefix: str = ""
    suffix: str = ""
    min_count: int = 1
    max_length: int | None = None
    first_seen: bool = False
    # Tokens that have ids already. A merge may make the first kind, and never the second.
    free: Collection[str] = ()
    forbidden: Collection[str] = ()


class Engine:
    """Learns merges over cells in which symbol i + 1 is `tokens[i]`.

    `most` is how many tokens it may be asked to add in all.
    """

    def __init__(self, cells: Cells, tokens: Sequence[str], rules: Rules, most: int) -> None:
        self.rules = rules
        self.merges: list[tuple[str, str]] = []
        self.merge_counts: list[int] = []
        self._texts = ["", *tokens]
        self._size = len(set(tokens).union(rules.free, rules.forbidden))
        self._most = min(most, len(cells.symbols))
        capacity = len(self._texts) + self._most + len(rules.free) + 2
        known = np.zeros((len(tokens) + len(rules.free) + len(rules.forbidden), pairs.SLOT), int)
        known[:, KEY] = [_fingerprint(text) for text in (*tokens, *rules.free, *rules.forbidden)]
        known[:, KEY] = known[:, KEY] << 1 | 1
        self._state = merging.State(
            cells=cells,
            pairs=np.zeros(0, np.int64),
            # A merge at one place ends a token, and starts at most two lists there.
            positions=np.empty(3 * len(cells.symbols), np.int32),
            queue=np.zeros(0, np.int64),
            traits=np.zeros(capacity * TRAITS, np.int64),
            fingerprints=pairs.table_of(known, capacity),
            history=np.empty(2 * capacity, np.int64),
            numbers=np.zeros(merging.NUMBERS, np.int64),
            near=np.zeros(4 * capacity, np.int64),
            sides=np.empty(2 * capacity + 1, np.int32),
            visits=np.zeros(0, np.int32),
        )
        numbers = self._state.numbers
        numbers[SYMBOLS], numbers[merging.BY_POSITION] = len(self._texts), rules.first_seen
        numbers[merging.MAX_LENGTH] = min(rules.max_length or 2**62, 2**62)
        for symbol in range(1, len(self._texts)):
            self._describe(symbol)
        self._index(None)

    @property
    def tokens(self) -> list[str]:
        return self._texts[1:]

    def run(self, size: int | None, merges: int | None, advance: Advance) -> None:
        """Merge until there are `size` ids in all, or `merges` merges, or no pair is left."""
        while (wanted := size - self._size if size else (merges or 0) - len(self.merges)) > 0:
            outcome = self._merge(min(wanted, self._most), advance)
            floor = int(self._state.numbers[FLOOR])
            if outcome == merging.STARVED:
                if floor <= self.rules.min_count:
                    return
                self._index(floor // 8)
            elif outcome == merging.CROWDED:
                rows = pairs.rows_of(self._state.pairs, floor)
                self._use(pairs.table_of(rows, len(rows) + 2 * len(self._texts) + 2), len(rows))
            elif outcome == merging.MAYBE_KNOWN:
                self._settle(advance)

    def _merge(self, wanted: int, advance: Advance) -> int:
        state = self._state
        state.numbers[MERGES] = 0
        outcome = merging.merge(state, wanted)
        done = state.history[: 2 * state.numbers[MERGES]]
        made = int(state.numbers[SYMBOLS]) - len(self._texts)
        for key in done[::2].tolist():
            self.merges.append(self._parts(key))
            if made:
                self._texts.append(self._join(*self.merges[-1]))
        self.merge_counts += done[1::2].tolist()
        self._size += made
        advance(len(done) // 2)
        return outcome

    def _settle(self, advance: Advance) -> None:
        """Deal with a winner whose text may be that of a known token. This is rare."""
        state = self._state
        slot = state.queue[2]
        text = self._join(*self._parts(int(state.pairs[slot])))
        if text in self.rules.forbidden:
            state.pairs[slot + COUNT] = 0
        elif text in self._texts:
            state.numbers[GIVEN] = self._texts.index(text)
            self._describe(self._texts.index(text))
            self._merge(1, advance)
            # Pairs with that symbol gained places, which nothing else ever makes them do.
            self._index(int(state.numbers[FLOOR]))
        else:
            state.numbers[GIVEN] = len(self._texts)
            self._merge(1, advance)
            self._size -= text in self.rules.free

    def _parts(self, key: int) -> tuple[str, str]:
        return self._texts[key >> 32], self._texts[key & RIGHT_BITS]

    def _join(self, left: str, right: str) -> str:
        return left + right.removeprefix(self.rules.prefix)

    def _describe(self, symbol: int) -> None:
        text = self._texts[symbol]
        tail = text.removeprefix(self.rules.prefix) or text
        length = len(tail.removesuffix(self.rules.suffix) or tail)
        scale = _signed(pow(_BASE, len(tail), _WORD))
        traits = _fingerprint(text), _fingerprint(tail), scale, length
        self._state.traits[symbol * TRAITS : (symbol + 1) * TRAITS] = traits

    def _index(self, floor: int | None) -> None:
        """Index the pairs seen `floor` times or more. By default, those that are likely to win."""
        state = self._state
        lengths = state.traits[TOKEN_LENGTH::TRAITS]

        def choose(rows: Array) -> Array:
            guess = int(rows[:, COUNT].sum()) // (_FLOOR_MARGIN * max(self._most, 1))
            state.numbers[FLOOR] = max(self.rules.min_count, guess if floor is None else floor)
            length = lengths[rows[:, KEY] >> 32] + lengths[rows[:, KEY] & RIGHT_BITS]
            is_short = length <= state.numbers[merging.MAX_LENGTH]
            return rows[is_short & (rows[:, COUNT] >= state.numbers[FLOOR])]

        table, rows = pairs.index_pairs(state.cells, choose, state.positions, 2 * self._most)
        state.numbers[POSITIONS] = rows[:, LENGTH].sum()
        visits = np.empty(4 * rows[:, LENGTH].max(initial=0), np.int32)
        self._state = state._replace(visits=visits)
        self._use(table, len(rows))

    def _use(self, table: Array, size: int) -> None:
        queue = np.empty(len(table) // pairs.SLOT * heap.WIDTH, np.int64)
        self._state = self._state._replace(pairs=table, queue=queue)
        self._state.numbers[[PAIRS, HEAP_SIZE, BAR]] = size, 0, 0


def _fingerprint(text: str) -> int:
    value = 0
    for character in text:
        value = (value * _BASE + ord(character) + 1) % _WORD
    return _signed(value)


def _signed(value: int) -> int:
    return value - _WORD if value >= _WORD // 2 else value
