"""Binary heaps of pairs, end to end in one array: highest score first, then lowest tie."""

from tokspec.kernels import Record, Records, step


class Heap(Record):
    start: int  # Its entries are `entries[start:start + length]`.
    length: int
    min_score: int  # Pairs below this wait outside, until the heap is empty.


class HeapEntry(Record):
    score: int  # When it was pushed. It may have fallen since.
    tie: int
    slot: int  # In the index of pairs.


@step
def _beats(entry: HeapEntry, score: int, tie: int) -> bool:
    return (entry.score > score) | ((entry.score == score) & (entry.tie < tie))


@step
def _sift_up(entries: Records, start: int, hole: int, score: int, tie: int, slot: int) -> None:
    while hole:
        parent = (hole - 1) >> 1
        if _beats(entries[start + parent], score, tie):
            break
        entries[start + hole] = entries[start + parent]
        hole = parent
    entry = entries[start + hole]
    entry.score, entry.tie, entry.slot = score, tie, slot


@step
def push(entries: Records, heap: Heap, score: int, tie: int, slot: int) -> None:
    _sift_up(entries, heap.start, heap.length, score, tie, slot)
    heap.length += 1


@step
def pop(entries: Records, heap: Heap) -> None:
    """Drop the top: sink its hole to a leaf, then fill that with the last entry."""
    heap.length -= 1
    start, length, hole = heap.start, heap.length, 0
    while 2 * hole + 1 < length:
        child = 2 * hole + 1
        first, second = entries[start + child], entries[start + child + 1]
        child += _beats(second, first.score, first.tie) & (child + 1 < length)  # With no branch.
        entries[start + hole] = entries[start + child]
        hole = child
    last = entries[start + length]
    _sift_up(entries, start, hole, last.score, last.tie, last.slot)
