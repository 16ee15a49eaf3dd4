"""The merge loops: one chooses its merges, and one replays known merges."""

from tokspec.kernels import Record, Records, kernel, step
from tokspec.training.merges.apply_merge import apply_merge, offer, score_of
from tokspec.training.merges.heap import pop
from tokspec.training.merges.pairs import pair_key, unpack_key
from tokspec.training.merges.probing import find
from tokspec.training.merges.state import State
from tokspec.training.merges.tokens import PART_OF_A_CHARACTER, describe_merged

# Why a loop returned.
PAUSED, NO_PAIRS, TABLE_FULL, NEEDS_TEXT = range(4)

_POSITIONS_PER_CALL = 1 << 22  # Short enough for Ctrl-C.
_POSITIONS_PER_MERGE = 256  # What a merge costs besides its positions.


class Merge(Record):
    left: int
    right: int
    symbol: int
    count: int


class Handover(Record):
    """What a loop and its caller tell each other."""

    room: int  # After TABLE_FULL, how many pairs the next merge may add.
    winner: int  # After NEEDS_TEXT, the slot of a pair that only its text can decide.
    symbol: int  # The caller's answer: the symbol to merge it into.


@kernel
def choose(state: State, merges: Records, handover: Handover) -> int:
    """Choose and apply the next merges. Return after a moment, or when Python must step in."""
    used, traits, work = state.used, state.traits, 0
    while used.merges < len(merges) and work < _POSITIONS_PER_CALL:
        handover.winner = _winner(state)
        if handover.winner < 0:
            return NO_PAIRS
        pair = state.pairs[handover.winner]
        left, right, _ = unpack_key(pair.key)
        if not _has_room(state, left, right, handover):
            return TABLE_FULL
        new = handover.symbol or used.symbols
        if not handover.symbol:
            describe_merged(traits[left], traits[right], traits[new])
        key = traits[new].fingerprint << 1 | 1
        known = state.fingerprints[find(state.fingerprints, key)]
        may_complete_a_character = traits[right].first_class == PART_OF_A_CHARACTER
        if (known.key or may_complete_a_character) and not handover.symbol:
            return NEEDS_TEXT
        known.key, handover.symbol = key, 0
        if new == used.symbols:
            used.symbols += 1
        merge = merges[used.merges]
        merge.left, merge.right, merge.symbol, merge.count = left, right, new, pair.count
        used.merges += 1
        work += apply_merge(state, left, right, new) + _POSITIONS_PER_MERGE
    return PAUSED


@kernel
def replay(state: State, merges: Records, handover: Handover) -> int:
    """Apply the rest of `merges`, for a moment or until the table is full."""
    used, work = state.used, 0
    while used.merges < len(merges) and work < _POSITIONS_PER_CALL:
        merge = merges[used.merges]
        if not _has_room(state, merge.left, merge.right, handover):
            return TABLE_FULL
        used.merges += 1
        work += apply_merge(state, merge.left, merge.right, merge.symbol) + _POSITIONS_PER_MERGE
    return PAUSED


@step
def _costliest(state: State) -> int:
    """Find the language with the highest cost among those with pairs left, or return -1."""
    worst, highest = -1, 0.0
    for language in range(state.languages):
        part, heap = state.parts[language], state.heaps[language]
        cost = state.parts[part.measure].tokens * part.price
        has_pairs = heap.length > 0 or heap.min_score > state.limits.min_count
        if has_pairs and (worst < 0 or cost > highest):
            worst, highest = language, cost
    return worst


@step
def _winner(state: State) -> int:
    """Return the slot of the costliest language's best pair, or -1. It stays on its heap."""
    while True:
        language = _costliest(state)
        if language < 0:
            return -1
        heap = state.heaps[language]
        if heap.length:
            slot = state.entries[heap.start].slot
            score = score_of(state, state.pairs[slot])
            if score >= state.entries[heap.start].score:
                return slot
            pop(state.entries, heap)
            offer(state, slot, score)
        else:  # Fill the heap again, with the pairs of the next lower counts.
            min_score = heap.min_score = max(state.limits.min_count, heap.min_score // 4)
            for slot in range(len(state.pairs)):
                pair = state.pairs[slot]
                if pair.count >= min_score and unpack_key(pair.key)[2] == language:
                    offer(state, slot, pair.count)


@step
def _has_room(state: State, left: int, right: int, handover: Handover) -> bool:
    """Tell whether the table stays at most three quarters full after this merge."""
    handover.room = 0
    for part in range(len(state.parts)):
        pair = state.pairs[find(state.pairs, pair_key(left, right, part))]
        handover.room += 2 * min(pair.length, state.used.symbols + 1)
    return state.used.pairs + handover.room <= len(state.pairs) * 3 // 4
