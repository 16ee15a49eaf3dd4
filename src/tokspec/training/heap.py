"""A binary heap of (count, tie, slot) triples: highest count first, then lowest tie."""

from tokspec.counting.pieces import Array
from tokspec.jit import step

WIDTH = 3


@step
def _beats(heap: Array, node: int, count: int, tie: int) -> bool:
    held = heap[node * WIDTH]
    return (held > count) | ((held == count) & (heap[node * WIDTH + 1] < tie))


@step
def _put(heap: Array, node: int, count: int, tie: int, slot: int) -> None:
    heap[node * WIDTH], heap[node * WIDTH + 1], heap[node * WIDTH + 2] = count, tie, slot


@step
def _move(heap: Array, source: int, target: int) -> None:
    _put(heap, target, heap[source * WIDTH], heap[source * WIDTH + 1], heap[source * WIDTH + 2])


@step
def push(heap: Array, size: int, count: int, tie: int, slot: int) -> None:
    """Add to a heap of `size` triples."""
    node = size
    while node and not _beats(heap, (node - 1) >> 1, count, tie):
        _move(heap, (node - 1) >> 1, node)
        node = (node - 1) >> 1
    _put(heap, node, count, tie, slot)


@step
def pop(heap: Array, size: int) -> None:
    """Drop the top of a heap of `size` triples: sink the hole, then fill it with the last."""
    last, node = size - 1, 0
    while 2 * node + 2 < last:
        child = 2 * node + 1
        child += _beats(heap, child + 1, heap[child * WIDTH], heap[child * WIDTH + 1])
        _move(heap, child, node)
        node = child
    if 2 * node + 1 < last:
        _move(heap, 2 * node + 1, node)
        node = 2 * node + 1
    push(heap, node, heap[last * WIDTH], heap[last * WIDTH + 1], heap[last * WIDTH + 2])
