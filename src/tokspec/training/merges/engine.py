"""The merge engine: the one trainer behind BPE, WordPiece, extension, superwords and balance.

The most frequent pair wins, overlapping places included, as in the stock BpeTrainer.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from tokspec.kernels.pieces import Array
from tokspec.progress import Advance
from tokspec.training.merges import choosing, heap, merging, pairs, state
from tokspec.training.merges.cells import Cells, join, token_total
from tokspec.training.merges.pairs import (
    COUNT,
    KEY,
    LENGTH,
    PART_BITS,
    PART_SHIFT,
    RIGHT_BITS,
    SLOT,
)
from tokspec.training.merges.state import (
    BAR,
    FLOOR,
    GIVEN,
    HEAP_SIZE,
    LEAST,
    MERGES,
    SYMBOLS,
    TRAITS,
)

# The last merge's count is near 1/35 of the symbols per merge in text, and 1/150 in much code.
_FLOOR_MARGIN = 200
_UNBOUNDED = 2**62
_NOTHING = np.zeros(0, np.int64)


@dataclass(frozen=True)
class Rules:
    """What may be merged, and in which order."""

    prefix: str = ""
    suffix: str = ""
    min_count: int = 1
    max_length: int | None = None
    max_words: int | None = None
    space: str = " "  # What stands between the words of a token.
    nearby: int = 0  # A pair that comes again within this many cells counts half there.
    first_seen: bool = False
    # Tokens that have ids already. A merge may make the first kind, and never the second.
    free: Collection[str] = ()
    forbidden: Collection[str] = ()


@dataclass(frozen=True)
class BalancedCells:
    """Languages that take turns: each merge is chosen by the one that costs most so far.

    A language's cost is the tokens in its `parallel` text. Without those, it is the share of its
    own tokens that is left, times its entry in `ratios`.
    """

    languages: Sequence[Cells]
    parallel: Sequence[Cells] = ()
    ratios: Sequence[float] = ()


class Engine:
    """Learns merges over cells in which symbol i + 1 is `tokens[i]`.

    `most` is how many tokens it may be asked to add in all. The merges that are `given`, whose
    results are among the tokens, are applied first.
    """

    def __init__(
        self,
        text: Cells | BalancedCells,
        tokens: Sequence[str],
        rules: Rules,
        most: int,
        given: Sequence[tuple[str, str]] = (),
    ) -> None:
        self.rules = rules
        self.merges: list[tuple[str, str]] = []
        self.merge_counts: list[int] = []
        self._texts = ["", *tokens]
        known = set(tokens).union(rules.free, rules.forbidden)
        self._size = len(known)
        cells, self._borders, parts, prices = _parts_of(text)
        self._most = min(most, len(cells.symbols))
        capacity = len(self._texts) + self._most + len(rules.free) + 2
        keys = np.array([state.fingerprint(token) for token in known], np.int64) << 1 | 1
        self._state = state.State(
            cells=cells,
            pairs=_NOTHING,
            # A merge at one place ends a token, and starts at most two lists there.
            positions=np.empty(3 * len(cells.symbols), np.int32),
            queue=_NOTHING,
            parts=parts.reshape(-1),
            prices=prices,
            traits=np.zeros(capacity * TRAITS, np.int64),
            fingerprints=_set_of(keys, self._most + len(rules.free)),
            script=_NOTHING,
            history=np.empty(2 * (capacity + len(given)), np.int64),
            numbers=np.zeros(state.NUMBERS, np.int64),
            near=np.zeros(4 * capacity, np.int64),
            sides=np.empty(2 * capacity + 1, np.int32),
            visits=np.zeros(0, np.int32),
        )
        numbers = self._state.numbers
        numbers[SYMBOLS], numbers[state.BY_POSITION] = len(self._texts), rules.first_seen
        numbers[state.MAX_LENGTH] = min(rules.max_length or _UNBOUNDED, _UNBOUNDED)
        numbers[state.MAX_WORDS] = min(rules.max_words or _UNBOUNDED, _UNBOUNDED)
        numbers[state.NEARBY] = rules.nearby
        self._describe(1, len(self._texts))
        if given:
            self._replay(given)
        self._index(None)

    @property
    def tokens(self) -> list[str]:
        return self._texts[1:]

    @property
    def exhausted(self) -> list[int]:
        """The languages that have no pair left to offer."""
        rows = pairs.rows_of(self._state.pairs, self._state.numbers[LEAST])
        offering = set(np.unique(_part_of(rows)).tolist())
        return [number for number in range(len(self._state.prices)) if number not in offering]

    def run(self, size: int | None, merges: int | None, advance: Advance) -> None:
        """Merge until there are `size` ids in all, or `merges` merges, or no pair is left."""
        while (wanted := size - self._size if size else (merges or 0) - len(self.merges)) > 0:
            outcome = self._merge(min(wanted, max(1, self._most)), advance)
            if outcome == choosing.STARVED:
                if (floor := int(self._state.numbers[FLOOR])) <= self.rules.min_count:
                    return
                self._index(floor // 8)
            elif outcome == choosing.CROWDED:
                self._make_room()
            elif outcome == choosing.MAYBE_KNOWN:
                self._settle(advance)

    def _merge(self, wanted: int, advance: Advance) -> int:
        numbers = self._state.numbers
        numbers[MERGES] = 0
        outcome = choosing.choose(self._state, wanted)
        done = self._state.history[: 2 * numbers[MERGES]]
        made = int(numbers[SYMBOLS]) - len(self._texts)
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
        numbers, table = self._state.numbers, self._state.pairs
        text = self._join(*self._parts(int(table[numbers[state.WINNER]])))
        if text in self.rules.forbidden:
            table[numbers[state.WINNER] + COUNT] = 0
        elif text in self._texts:
            numbers[GIVEN] = symbol = self._texts.index(text)
            self._describe(symbol, symbol + 1)
            self._merge(1, advance)
            # Pairs with that symbol gained places, which nothing else ever makes them do.
            self._index(int(numbers[FLOOR]))
        else:
            numbers[GIVEN] = len(self._texts)
            self._merge(1, advance)
            self._size -= text in self.rules.free

    def _replay(self, merges: Sequence[tuple[str, str]]) -> None:
        symbol = {text: number for number, text in enumerate(self._texts)}
        script = [(symbol[a] << 32 | symbol[b], symbol[self._join(a, b)]) for a, b in merges]
        history = self._state.history[: 2 * len(script)]
        history[:] = np.ravel(script)
        self._state = self._state._replace(script=_set_of(history[::2], 0))
        self._index(1)
        while self._state.numbers[MERGES] < len(script):
            if choosing.replay(self._state, len(script)) == choosing.CROWDED:
                self._make_room()
        self._state = self._state._replace(script=_NOTHING)

    def _parts(self, key: int) -> tuple[str, str]:
        return self._texts[key >> 32], self._texts[key & RIGHT_BITS]

    def _join(self, left: str, right: str) -> str:
        return left + right.removeprefix(self.rules.prefix)

    def _describe(self, first: int, stop: int) -> None:
        marks = self.rules.prefix, self.rules.suffix, self.rules.space
        traits = [state.describe(text, *marks) for text in self._texts[first:stop]]
        self._state.traits[first * TRAITS : stop * TRAITS] = np.array(traits, np.int64).reshape(-1)

    def _index(self, floor: int | None) -> None:
        """Index the pairs seen `floor` times or more. By default, those that are likely to win."""
        self._state = held = self._state._replace(pairs=_NOTHING, queue=_NOTHING)
        rows = pairs.count_pairs(held.cells, self._borders)
        if floor is None:
            floor = int(rows[:, COUNT].sum()) // (_FLOOR_MARGIN * max(self._most, 1))
        held.numbers[LEAST] = max(self.rules.min_count, 1 if self._borders else floor)
        # A pair that wins in one language is merged in all, however rare it is there.
        held.numbers[FLOOR] = 1 if self._borders or len(held.script) else held.numbers[LEAST]
        merging.admit(held, rows.reshape(-1))
        rows = rows[rows[:, COUNT] > 0]
        held.numbers[state.POSITIONS] = rows[:, LENGTH].sum()
        self._state = held._replace(visits=np.empty(4 * rows[:, LENGTH].max(initial=0), np.int32))
        table = pairs.index_pairs(held.cells, self._borders, rows, held.positions, 2 * self._most)
        self._use(table, rows)

    def _make_room(self) -> None:
        numbers = self._state.numbers
        rows = pairs.rows_of(self._state.pairs, numbers[FLOOR])
        self._state = self._state._replace(pairs=_NOTHING, queue=_NOTHING)
        self._use(pairs.table_of(rows, int(numbers[state.NEEDED])), rows)

    def _use(self, table: Array, rows: Array) -> None:
        """Take a new table of these rows. The heaps are empty, and fill from it when asked."""
        languages = 0 if len(self._state.script) else len(self._state.prices)
        queue = np.empty(languages * (len(table) // SLOT) * heap.WIDTH, np.int64)
        self._state = self._state._replace(pairs=table, queue=queue)
        self._state.numbers[state.PAIRS] = len(rows)
        parts = self._state.parts.reshape(-1, state.PART)
        highest = np.zeros(len(parts), np.int64)
        np.maximum.at(highest, _part_of(rows), rows[:, COUNT])
        parts[:, HEAP_SIZE], parts[:, BAR] = 0, _UNBOUNDED
        parts[:languages, BAR] = highest[:languages] + 1


def _parts_of(text: Cells | BalancedCells) -> tuple[Cells, list[int], Array, Array]:
    """All the cells, the borders between their parts, `State.parts` and `State.prices`."""
    if isinstance(text, Cells):
        return text, [], np.zeros((1, state.PART), np.int64), np.ones(1)
    each, languages = [*text.languages, *text.parallel], len(text.languages)
    parts = np.zeros((len(each), state.PART), np.int64)
    parts[:, state.TOKENS] = [token_total(cells) for cells in each]
    parts[:languages, state.MEASURE] = np.arange(languages) + len(text.parallel)
    prices = np.ones(languages) if text.parallel else np.array(text.ratios, float)
    return *join(each), parts, prices / (1 if text.parallel else 1 + parts[:, state.TOKENS])


def _part_of(rows: Array) -> Array:
    return (rows[:, KEY] & PART_BITS) >> PART_SHIFT


def _set_of(keys: Array, room: int) -> Array:
    rows = np.zeros((len(keys), SLOT), np.int64)
    rows[:, KEY] = keys
    return pairs.table_of(rows, room)
