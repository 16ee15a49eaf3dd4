"""Apply one merge to the cells, and keep the index of pairs exact.

A merge visits only the positions of its pair. It notes each neighbour in a flat array, and then
updates the index once for each distinct neighbour. A pair's count never rises after the merge that
makes it, so one below FLOOR is not indexed at all, and one below BAR waits outside the heap.
"""

from tokspec.kernels import kernel, step
from tokspec.kernels.pieces import Array
from tokspec.kernels.steps import prefetch
from tokspec.training.merges import heap
from tokspec.training.merges.cells import after, before
from tokspec.training.merges.pairs import (
    COUNT,
    LENGTH,
    PART_BITS,
    PART_SHIFT,
    RIGHT_BITS,
    SLOT,
    START,
    find,
    home,
)
from tokspec.training.merges.state import (
    BAR,
    BY_POSITION,
    FLOOR,
    HEAP_SIZE,
    MAX_LENGTH,
    MAX_WORDS,
    NEARBY,
    NEEDED,
    PAIRS,
    PART,
    POSITIONS,
    SYMBOLS,
    TOKEN_LENGTH,
    TOKENS,
    TRAITS,
    State,
    words_in_pair,
)

_LOOKAHEAD = 16


@step
def _stands_at(symbols: Array, position: int, left: int, right: int) -> bool:
    return symbols[position] == left and symbols[after(symbols, position)] == right


@step
def heap_base(state: State, part: int) -> int:
    """Where a part's heap starts in `queue`."""
    return part * (len(state.pairs) // SLOT) * heap.WIDTH


@step
def score(state: State, slot: int) -> int:
    """The pair's count, in which a place within NEARBY cells of the one before counts half."""
    (symbols, weights, shift), pairs, nearby = state.cells, state.pairs, state.numbers[NEARBY]
    total, last, key = pairs[slot + COUNT], -nearby, pairs[slot]
    start = pairs[slot + START]
    stop = start + pairs[slot + LENGTH] if nearby and total else start
    repeats = 0
    for i in range(start, stop):
        prefetch(symbols, state.positions[min(i + _LOOKAHEAD, stop - 1)])
        position = state.positions[i]
        if _stands_at(symbols, position, key >> 32, key & RIGHT_BITS):
            repeats += weights[position >> shift] if position - last < nearby else 0
            last = position
    return total - repeats // 2


@step
def offer(state: State, slot: int, worth: int) -> None:
    """Put a pair on its part's heap, if it may be worth enough to be there."""
    pairs, key = state.pairs, state.pairs[slot]
    part, tie = (key & PART_BITS) >> PART_SHIFT, key
    if worth < state.parts[part * PART + BAR]:
        return
    if state.numbers[BY_POSITION]:
        first, symbols = pairs[slot + START], state.cells.symbols
        while not _stands_at(symbols, state.positions[first], key >> 32, key & RIGHT_BITS):
            first += 1
        pairs[slot + LENGTH] -= first - pairs[slot + START]
        pairs[slot + START], tie = first, state.positions[first]
    size = state.parts[part * PART + HEAP_SIZE]
    heap.push(state.queue, heap_base(state, part), size, worth, tie, slot)
    state.parts[part * PART + HEAP_SIZE] = size + 1


@step
def _admits(state: State, key: int, count: int) -> bool:
    """Whether a pair could ever be merged, and so belongs in the index."""
    traits, numbers, left, right = state.traits, state.numbers, key >> 32, key & RIGHT_BITS
    if count < numbers[FLOOR]:
        return False
    if len(state.script):
        return state.script[find(state.script, key & ~PART_BITS)] != 0
    length = traits[left * TRAITS + TOKEN_LENGTH] + traits[right * TRAITS + TOKEN_LENGTH]
    words = words_in_pair(traits, left, right)
    return length <= numbers[MAX_LENGTH] and words <= numbers[MAX_WORDS]


@kernel
def admit(state: State, rows: Array) -> None:
    """Zero the count in each row of pairs that does not belong in the index."""
    for row in range(0, len(rows), SLOT):
        if not _admits(state, rows[row], rows[row + COUNT]):
            rows[row + COUNT] = 0


@step
def _meet(state: State, side: int, position: int, weight: int, visit: int, met: int) -> int:
    state.visits[visit], state.visits[visit + 1] = side, position
    state.sides[met] = side
    met += state.near[2 * side + 1] == 0
    state.near[2 * side] += weight
    state.near[2 * side + 1] += 1
    return met


@step
def _rewrite(state: State, slot: int, new: int) -> tuple[int, int, int]:
    """Merge the pair in the cells.

    Return how much of `visits` and of `sides` that filled, and how many tokens it saved.
    """
    (symbols, weights, shift), positions = state.cells, state.positions
    left, right = state.pairs[slot] >> 32, state.pairs[slot] & RIGHT_BITS
    start = state.pairs[slot + START]
    stop = start + state.pairs[slot + LENGTH]
    visit = met = saved = 0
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
        visit, saved = visit + 4, saved + weight
        symbols[position] = new
        symbols[position + 1] = symbols[middle] = symbols[following - 1] = position - following
    return visit, met, saved


@step
def _keys(side: int, key: int, new: int) -> tuple[int, int]:
    """The pair that a merge takes away on one side, and the pair that it makes there."""
    other, left, right, part = side >> 1, key >> 32, key & RIGHT_BITS, key & PART_BITS
    if side & 1:
        return right << 32 | part | other, new << 32 | part | other
    return (right if other == new else other) << 32 | part | left, other << 32 | part | new


@step
def _update_counts(state: State, slot: int, new: int, met: int) -> None:
    """Move each side's weight from its lost pair to its new one.

    In `near`, leave the new pair's slot and where its list starts, or -1 if it is not indexed.
    """
    pairs, near, numbers, key = state.pairs, state.near, state.numbers, state.pairs[slot]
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
            if _admits(state, made, weight):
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


@step
def _list_new_pairs(state: State, visits: int, met: int) -> None:
    near = state.near
    for visit in range(0, visits, 2):
        cursor = 2 * state.visits[visit] + 1
        if near[cursor] >= 0:
            state.positions[near[cursor]] = state.visits[visit + 1]
            near[cursor] += 1
    for i in range(met):
        side = state.sides[i]
        if near[2 * side + 1] >= 0:
            offer(state, near[2 * side], state.pairs[near[2 * side] + COUNT])
        near[2 * side] = near[2 * side + 1] = 0


@step
def has_room(state: State, pair: int) -> bool:
    """Whether the table can take all that merging this pair may add. NEEDED says how much."""
    needed = 0
    for part in range(len(state.parts) // PART):
        length = state.pairs[find(state.pairs, pair | part << PART_SHIFT) + LENGTH]
        needed += 2 * min(length, state.numbers[SYMBOLS] + 1)
    state.numbers[NEEDED] = needed
    return (state.numbers[PAIRS] + needed) * SLOT <= len(state.pairs) * 3 // 4


@step
def apply_merge(state: State, pair: int, new: int) -> int:
    """Merge a pair into the symbol `new` in every part. Return the number of positions read."""
    work = 0
    for part in range(len(state.parts) // PART):
        slot = find(state.pairs, pair | part << PART_SHIFT)
        if state.pairs[slot + COUNT]:
            work += state.pairs[slot + LENGTH]
            visits, met, saved = _rewrite(state, slot, new)
            _update_counts(state, slot, new, met)
            _list_new_pairs(state, visits, met)
            state.parts[part * PART + TOKENS] -= saved
    return work
