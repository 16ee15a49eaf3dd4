"""The merge loops: one chooses its merges, and one replays merges that are given."""

from tokspec.kernels import kernel, step
from tokspec.training.merges import heap
from tokspec.training.merges.merging import apply_merge, has_room, heap_base, offer, score
from tokspec.training.merges.pairs import COUNT, PART_BITS, PART_SHIFT, RIGHT_BITS, SLOT, find
from tokspec.training.merges.state import (
    BAR,
    GIVEN,
    HEAP_SIZE,
    LEAST,
    MEASURE,
    MERGES,
    PART,
    SYMBOLS,
    TOKENS,
    WINNER,
    State,
    describe_merged,
)

# Why a loop returned.
PAUSED, STARVED, CROWDED, MAYBE_KNOWN = range(4)

BAR_STEP = 4
_POSITIONS_PER_CALL = 1 << 22


@step
def _costliest(state: State) -> int:
    """The language that is worst served, among those with pairs left, or -1."""
    parts, worst, highest = state.parts, -1, 0.0
    for language in range(len(state.prices)):
        at = language * PART
        cost = parts[parts[at + MEASURE] * PART + TOKENS] * state.prices[language]
        has_pairs = parts[at + HEAP_SIZE] > 0 or parts[at + BAR] > state.numbers[LEAST]
        if has_pairs and (worst < 0 or cost > highest):
            worst, highest = language, cost
    return worst


@step
def _winner(state: State) -> int:
    """The slot of the worst served language's best pair, which stays on its heap, or -1."""
    pairs, queue, parts = state.pairs, state.queue, state.parts
    while True:
        language = _costliest(state)
        if language < 0:
            return -1
        at, top = language * PART, heap_base(state, language)
        if parts[at + HEAP_SIZE]:
            slot = queue[top + 2]
            worth = score(state, slot)
            if worth >= queue[top]:
                return slot
            heap.pop(queue, top, parts[at + HEAP_SIZE])
            parts[at + HEAP_SIZE] -= 1
            offer(state, slot, worth)
            continue
        bar = parts[at + BAR] = max(state.numbers[LEAST], parts[at + BAR] // BAR_STEP)
        for slot in range(0, len(pairs), SLOT):
            if pairs[slot + COUNT] >= bar and pairs[slot] & PART_BITS == language << PART_SHIFT:
                offer(state, slot, pairs[slot + COUNT])


@kernel
def choose(state: State, goal: int) -> int:
    """Merge until there are `goal` merges, or for a moment, or until Python must step in.

    After MAYBE_KNOWN, WINNER is the winner's slot. Put its symbol in GIVEN to go on.
    """
    pairs, numbers, work = state.pairs, state.numbers, 0
    while numbers[MERGES] < goal and work < _POSITIONS_PER_CALL:
        slot = numbers[WINNER] = _winner(state)
        if slot < 0:
            return STARVED
        pair = pairs[slot] & ~PART_BITS
        if not has_room(state, pair):
            return CROWDED
        key = describe_merged(state.traits, pair >> 32, pair & RIGHT_BITS, numbers[SYMBOLS])
        place = find(state.fingerprints, key)
        if state.fingerprints[place] and not numbers[GIVEN]:
            return MAYBE_KNOWN
        state.fingerprints[place] = key
        new, numbers[GIVEN] = numbers[GIVEN] or numbers[SYMBOLS], 0
        numbers[SYMBOLS] += new == numbers[SYMBOLS]
        state.history[2 * numbers[MERGES]] = pair
        state.history[2 * numbers[MERGES] + 1] = pairs[slot + COUNT]
        numbers[MERGES] += 1
        work += apply_merge(state, pair, new) + 256
    return PAUSED


@kernel
def replay(state: State, goal: int) -> int:
    """Apply the merges in `history` from MERGES up to `goal`, or for a moment."""
    numbers, work = state.numbers, 0
    while numbers[MERGES] < goal and work < _POSITIONS_PER_CALL:
        pair, new = state.history[2 * numbers[MERGES]], state.history[2 * numbers[MERGES] + 1]
        if not has_room(state, pair):
            return CROWDED
        numbers[MERGES] += 1
        work += apply_merge(state, pair, new) + 256
    return PAUSED
