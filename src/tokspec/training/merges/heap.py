"""A binary heap of (count, tie, slot) triples: highest count first, then lowest tie.

It starts at `heap[base]`, and a node is the place of its triple's first integer.
"""

from tokspec.kernels import step
from tokspec.kernels.pieces import Array

WIDTH = 3


@step
def _beats(heap: Array, node: int, count: int, tie: int) -> bool:
    return (heap[node] > count) | ((heap[node] == count) & (heap[node + 1] < tie))


@step
def _move(heap: Array, source: int, target: int) -> None:
    for field in range(WIDTH):
        heap[target + field] = heap[source + field]


@step
def push(heap: Array, base: int, size: int, count: int, tie: int, slot: int) -> None:
    """Add to a heap of `size` triples."""
    number, node = size, base + size * WIDTH
    while number:
        number = (number - 1) >> 1
        if _beats(heap, base + number * WIDTH, count, tie):
            break
        _move(heap, base + number * WIDTH, node)
        node = base + number * WIDTH
    heap[node], heap[node + 1], heap[node + 2] = count, tie, slot


@step
def pop(heap: Array, base: int, size: int) -> None:
    """Drop the top of a heap of `size` triples: sink the hole, then fill it with the last."""
    hole, last = 0, base + (size - 1) * WIDTH
    while 2 * hole + 2 < size:
        child = 2 * hole + 1
        node = base + child * WIDTH
        child += _beats(heap, node + WIDTH, heap[node], heap[node + 1]) & (child + 2 < size)
        _move(heap, base + child * WIDTH, base + hole * WIDTH)
        hole = child
    push(heap, base, hole, heap[last], heap[last + 1], heap[last + 2])
