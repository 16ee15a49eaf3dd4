"""Scan a block of bytes with vector instructions, without holding the GIL."""

import numpy as np

from tokspec.kernels import kernel, step
from tokspec.kernels.pieces import Array
from tokspec.kernels.steps import bytes_between, count_bits

# For less, loading a kernel costs more than it saves.
KERNEL_BYTES = 1 << 16


def is_surely_utf8(data: bytes) -> bool:
    """Tell whether the data is whole characters. Short data passes only if it is ASCII."""
    if len(data) < max(KERNEL_BYTES, 3):
        return data.isascii()
    return not _has_wrong_byte(np.frombuffer(data, np.uint8))


def count_byte(data: bytes, byte: bytes) -> int:
    if len(data) < KERNEL_BYTES:
        return data.count(byte)
    array = np.frombuffer(data, np.uint8)
    return _count_in_both(array, array, byte[0])


def count_doubled(data: bytes, byte: bytes) -> int:
    """Count the places where the byte follows itself."""
    if len(data) < KERNEL_BYTES:
        return data.split(byte)[1:-1].count(b"")
    array = np.frombuffer(data, np.uint8)
    return _count_in_both(array[:-1], array[1:], byte[0])


@kernel
def _count_in_both(first: Array, second: Array, byte: int) -> int:
    total, whole = 0, len(first) - len(first) % 64
    for index in range(0, whole, 64):
        bits = bytes_between(first, index, byte, byte) & bytes_between(second, index, byte, byte)
        total += count_bits(bits)
    for index in range(whole, len(first)):
        total += first[index] == byte and second[index] == byte
    return total


@step
def _is_wrong(third_last: int, second_last: int, last: int, byte: int) -> bool:
    """Tell whether a byte is invalid after these three. It has no branch, so it vectorizes."""
    must_continue = (last >= 0xC0) | (second_last >= 0xE0) | (third_last >= 0xF0)
    continues = (byte >= 0x80) & (byte < 0xC0)
    is_unused = (byte == 0xC0) | (byte == 0xC1) | (byte > 0xF4)
    is_overlong = (last == 0xE0) & (byte < 0xA0) | (last == 0xF0) & (byte < 0x90)
    is_no_character = (last == 0xED) & (byte >= 0xA0) | (last == 0xF4) & (byte >= 0x90)
    return (must_continue ^ continues) | is_unused | is_overlong | is_no_character


@kernel
def _has_wrong_byte(data: Array) -> bool:
    """Validate UTF-8, as if the data had zeros before and after it."""
    end = len(data)
    found = _is_wrong(0, 0, 0, data[0]) | _is_wrong(0, 0, data[0], data[1])
    found |= _is_wrong(0, data[0], data[1], data[2])
    for index in range(end - 3):
        found |= _is_wrong(data[index], data[index + 1], data[index + 2], data[index + 3])
    return found | _is_wrong(data[end - 3], data[end - 2], data[end - 1], 0)
