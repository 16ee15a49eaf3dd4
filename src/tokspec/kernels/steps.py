"""Steps, the functions that kernels call, and those that all kernels share.

The six with no `@step` are machine operations. Their bodies say what they mean, and intrinsics.py
has the instructions that are compiled in their place.
"""

import os
from collections.abc import Callable
from typing import Any, TypeVar

Function = TypeVar("Function", bound=Callable[..., Any])

CHECKS_BOUNDS = os.environ.get("NUMBA_BOUNDSCHECK") == "1"
NEW_STEPS: list[Callable[..., Any]] = []  # Not yet registered with Numba.


def step(function: Function) -> Function:
    """Mark a function that is compiled into the kernels that call it."""
    NEW_STEPS.append(function)
    return function


def load_word(data: Any, index: int) -> int:
    """Load the eight bytes from `data[index]` on as one integer."""
    return int.from_bytes(data[index : index + 8], "little", signed=True)


def store_word(data: Any, index: int, word: int) -> None:
    data[index : index + 8] = list(word.to_bytes(8, "little", signed=True))


def bytes_between(data: Any, index: int, low: int, high: int) -> int:
    """Set a bit for each of the 64 bytes from `data[index]` on that is in the range."""
    bits = sum(1 << bit for bit in range(64) if low <= data[index + bit] <= high)
    return bits - (bits >> 63 << 64)


def lowest_bit(bits: int) -> int:
    return (bits & -bits).bit_length() - 1


def count_bits(bits: int) -> int:
    return (bits % 2**64).bit_count()


def prefetch(array: Any, index: int) -> None:
    """Ask for the memory of an item that will soon be needed. Any index is safe."""


@step
def scramble(value: int) -> int:
    """Spread an integer's bits, for use as a hash."""
    value *= -0x61C8864680B583EB
    return ((value ^ ((value >> 32) & 0xFFFFFFFF)) * -0x2917014799A6026D) >> 24


@step
def decode(data: Any, index: int) -> tuple[int, int]:
    """Decode the code point at `data[index]` of valid UTF-8. Return it and its length."""
    lead = data[index] + 0
    if lead < 0x80:
        return lead, 1
    second = data[index + 1] & 0x3F
    if lead < 0xE0:
        return (lead & 0x1F) << 6 | second, 2
    third = data[index + 2] & 0x3F
    if lead < 0xF0:
        return (lead & 0x0F) << 12 | second << 6 | third, 3
    return (lead & 0x07) << 18 | second << 12 | third << 6 | data[index + 3] & 0x3F, 4
