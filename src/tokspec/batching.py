"""Group a stream of items into lists by their total size."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

Item = TypeVar("Item")


def batches(
    items: Iterable[Item], size: int, weigh: Callable[[Any], int] = len
) -> Iterator[list[Item]]:
    """Group items in order, and end each list with the item that brings it to `size`.

    Each item weighs one more than `weigh` says, so that empty items fill a list too.

    >>> list(batches(["to", "be", "or", "not", "to"], 6))
    [['to', 'be'], ['or', 'not'], ['to']]
    """
    batch, total = [], 0
    for item in items:
        batch.append(item)
        total += weigh(item) + 1
        if total >= size:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch
