"""The merge loop.

A merge visits only the positions of its pair. It notes each neighbour in a flat array, and then
updates the index once for each distinct neighbour. A pair's count never rises after the merge that
makes it, so one below FLOOR is not indexed at all, and one below BAR waits outside the heap.
"""

from typing import NamedTuple

from tokspec.counting.pieces import Array
from tokspec.jit import kernel, prefetch, step
from tokspec.training import heap
from tokspec.training.cells import Cells, after, before
from tokspec.training.pairs import COUNT, LENGTH, RIGHT_BITS, SLOT, START, find, home

# The fields of `State.numbers`.
SYMBOLS, MERGES, PAIRS, POSITIONS, HEAP_SIZE, FLOOR, BAR, MAX_LENGTH, BY_POSITION, GIVEN = range(10)
NUMBERS = 10

# The fields of a symbol in `State.traits`. A text's fingerprint is a polynomial in its
# characters, so a merged token's follows from its parts'. The tail is the text less its prefix.
FINGERPRINT, TAIL, TAIL_SCALE, TOKEN_LENGTH, TRAITS = range(5)

# Why `merge` returned.
PAUSED, STARVED, CROWDED, MAYBE_KNOWN = range(4)

_POSITIONS_PER_CALL = 1 << 22
_LOOKAHEAD = 16


class State(NamedTuple):
    cells: Cells
    pairs: Array
    positions: Array
    queue: Array  # A heap of the pairs at or above BAR. Its counts may be too high.
    traits: Array
    fingerprints: Array  # Those of the known tokens, as the keys of a table like `pairs`.
    history: Array  # Each merge's key and count.
    numbers: Array
    # Scratch for one merge. A side is 2 * symbol for a left neighbour, and 1 more for a right one.
    near: Array  # For each side: its weight, then its number of positions.
    sides: Array  # The sides met.
    visits: Array  # Each side met and the position of the new pair there.


@step
def _stands_at(symbols: Array, position: int, left: int, right: int) -> bool:
    return symbols[position] == left and symbols[after(symbols, position)] == right


@step
def _offer(state: State, slot: int) -> None:
    """Put a pair on the heap, if it is frequent enough to be there."""
    pairs, numbers = state.pairs, state.numbers
    if pairs[slot + COUNT] < numbers[BAR]:
        return
    tie = pairs[slot]
    if numbers[BY_POSITION]:
        first = pairs[slot + START]
        while not _stands_at(
            state.cells.symbols, state.positions[first], tie >> 32, tie & RIGHT_BITS
        ):
            first += 1
        pairs[slot + LENGTH] -= first - pairs[slot + START]
        pairs[slot + START], tie = first, state.positions[first]
    heap.push(state.queue, numbers[HEAP_SIZE], pairs[slot + COUNT], tie, slot)
    numbers[HEAP_SIZE] += 1


@step
def best_slot(state: State) -> int:
    """The slot of the winning pair, which stays on top of the heap, or -1."""
    pairs, queue, numbers = state.pairs, state.queue, state.numbers
    while True:
        first, last = 0, len(pairs)
        if numbers[HEAP_SIZE]:
            first, last = queue[2], queue[2] + SLOT
            if queue[0] == pairs[first + COUNT]:
                return first
            heap.pop(queue, numbers[HEAP_SIZE])
            numbers[HEAP_SIZE] -= 1
        else:
            highest = 0
            for slot in range(first, last, SLOT):
                highest = max(highest, pairs[slot + COUNT])
            if highest < numbers[FLOOR]:
                return -1
            numbers[BAR] = max(numbers[FLOOR], highest // 4)
        for slot in range(first, last, SLOT):
            _offer(state, slot)


@step
def _meet(state: State, side: int, position: int, weight: int, visit: int, met: int) -> int:
    state.visits[visit], state.visits[visit + 1] = side, position
    state.sides[met] = side
    met += state.near[2 * side + 1] == 0
    state.near[2 * side] += weight
    state.near[2 * side + 1] += 1
    return met


@step
def _rewrite(state: State, slot: int, new: int) -> tuple[int, int]:
    """Merge the pair in the cells. Return how much of `visits` and of `sides` that filled."""
    (symbols, weights, shift), positions = state.cells, state.positions
    left, right = state.pairs[slot] >> 32, state.pairs[slot] & RIGHT_BITS
    start = state.pairs[slot + START]
    stop = start + state.pairs[slot + LENGTH]
    visit = met = 0
    for i in range(start, min(start + _LOOKAHEAD, stop)):
        prefetch(symbols, positions[i])
    for i in range(start, stop):
        prefetch(symbols, positions[min(i + _LOOKAHEAD, stop - 1)])
        position = positions[i]
        if not _stands_at(symbols, position, left, right):
            continue
        middle = after(symbols, position)
        previous, following = before(symbols, position), after(symbols, middle)
        weight = weights[position >> shift]
        # Where the pair stands twice in a row, the second merge accounts for the joint.
        neighbour = 0 if _stands_at(symbols, following, left, right) else symbols[following]
        met = _meet(state, 2 * symbols[previous], previous, weight, visit, met)
        met = _meet(state, 2 * neighbour + 1, position, weight, visit + 2, met)
        visit += 4
        symbols[position] = new
        symbols[position + 1] = symbols[middle] = symbols[following - 1] = position - following
    return visit, met


@step
def _keys(side: int, key: int, new: int) -> tuple[int, int]:
    """The pair that a merge takes away on one side, and the pair that it makes there."""
    other, left, right = side >> 1, key >> 32, key & RIGHT_BITS
    if side & 1:
        return right << 32 | other, new << 32 | other
    return (right if other == new else other) << 32 | left, other << 32 | new


@step
def may_merge(traits: Array, numbers: Array, left: int, right: int) -> bool:
    length = traits[left * TRAITS + TOKEN_LENGTH] + traits[right * TRAITS + TOKEN_LENGTH]
    return length <= numbers[MAX_LENGTH]


@step
def apply_merge(state: State, slot: int, new: int) -> None:
    """Merge the pair in this slot into the symbol `new`, and bring the index up to date."""
    pairs, near, numbers, key = state.pairs, state.near, state.numbers, state.pairs[slot]
    visits, met = _rewrite(state, slot, new)
    for i in range(met):
        prefetch(pairs, home(pairs, _keys(state.sides[i], key, new)[0]))
    # The merged pair's own list is spent, and is the first home for the new ones.
    spare, spare_end = pairs[slot + START], pairs[slot + START] + pairs[slot + LENGTH]
    for i in range(met):
        side = state.sides[i]
        weight, length, start = near[2 * side], near[2 * side + 1], -1
        if side > 1:
            lost, made = _keys(side, key, new)
            other = find(pairs, lost)
            pairs[other + COUNT] -= weight if pairs[other] else 0
            if weight >= numbers[FLOOR] and may_merge(state.traits, numbers, side >> 1, new):
                if spare + length <= spare_end:
                    start, spare = spare, spare + length
                else:
                    start = numbers[POSITIONS]
                    numbers[POSITIONS] += length
                other = find(pairs, made)
                pairs[other], pairs[other + COUNT] = made, weight
                pairs[other + START], pairs[other + LENGTH] = start, length
                numbers[PAIRS] += 1
                near[2 * side] = other
        near[2 * side + 1] = start
    pairs[slot + COUNT] = 0
    for visit in range(0, visits, 2):
        cursor = 2 * state.visits[visit] + 1
        if near[cursor] >= 0:
            state.positions[near[cursor]] = state.visits[visit + 1]
            near[cursor] += 1
    for i in range(met):
        side = state.sides[i]
        if near[2 * side + 1] >= 0:
            _offer(state, near[2 * side])
        near[2 * side] = near[2 * side + 1] = 0


@step
def _describe(traits: Array, left: int, right: int, new: int) -> int:
    """Fill in the traits of a merged token, and return its key in `fingerprints`."""
    left, right, new = left * TRAITS, right * TRAITS, new * TRAITS
    scale, tail = traits[right + TAIL_SCALE], traits[right + TAIL]
    traits[new + FINGERPRINT] = traits[left + FINGERPRINT] * scale + tail
    traits[new + TAIL] = traits[left + TAIL] * scale + tail
    traits[new + TAIL_SCALE] = traits[left + TAIL_SCALE] * scale
    traits[new + TOKEN_LENGTH] = traits[left + TOKEN_LENGTH] + traits[right + TOKEN_LENGTH]
    return traits[new + FINGERPRINT] << 1 | 1


@kernel
def merge(state: State, goal: int) -> int:
    """Merge until there are `goal` merges, or for a moment, or until Python must step in.

    After MAYBE_KNOWN the winner is on top of the heap; put its symbol in GIVEN to go on.
    """
    pairs, numbers, work = state.pairs, state.numbers, 0
    while numbers[MERGES] < goal and work < _POSITIONS_PER_CALL:
        slot = best_slot(state)
        if slot < 0:
            return STARVED
        key, length = pairs[slot], pairs[slot + LENGTH]
        if (numbers[PAIRS] + 2 * min(length, numbers[SYMBOLS] + 1)) * SLOT > len(pairs) * 3 // 4:
            return CROWDED
        fingerprint = _describe(state.traits, key >> 32, key & RIGHT_BITS, numbers[SYMBOLS])
        place = find(state.fingerprints, fingerprint)
        if state.fingerprints[place] and not numbers[GIVEN]:
            return MAYBE_KNOWN
        state.fingerprints[place] = fingerprint
        new, numbers[GIVEN] = numbers[GIVEN] or numbers[SYMBOLS], 0
        numbers[SYMBOLS] += new == numbers[SYMBOLS]
        state.history[2 * numbers[MERGES]] = key
        state.history[2 * numbers[MERGES] + 1] = pairs[slot + COUNT]
        numbers[MERGES] += 1
        apply_merge(state, slot, new)
        work += length + 64
    return PAUSED
