"""Pass a kernel's arguments to its machine code, as one frame of integers."""

from typing import Any

import numpy as np

# An argument's type: `int`, an array's dtype, `(Record, dtype)`, or a named tuple's class with the
# names and shapes of its fields.
Shape = Any
Records = Any  # A `np.recarray` that `Record.zeros` made.

_CACHE_LINE = 64


class Record:
    """Declares a NumPy record by its annotated fields. Kernels read and write them by name."""

    @classmethod
    def zeros(cls, length: int) -> Records:
        """Allocate an array of these records, aligned so that few cross a cache line."""
        fields = cls.__annotations__.items()
        dtype = np.dtype([(name, "i8" if kind is int else kind) for name, kind in fields], True)
        memory = np.zeros(length * dtype.itemsize + _CACHE_LINE, np.uint8)
        return np.recarray(length, dtype, memory.data, offset=-memory.ctypes.data % _CACHE_LINE)


def flatten(value: Any, frame: list[int]) -> Shape:
    """Append an argument to the frame, and return its shape."""
    if isinstance(value, np.ndarray):
        if value.ndim != 1 or not value.flags.c_contiguous:
            raise TypeError("a kernel takes only contiguous one-dimensional arrays")
        frame += value.ctypes.data, len(value)
        return value.dtype
    if hasattr(value, "_fields"):
        return type(value), value._fields, tuple(flatten(item, frame) for item in value)
    if isinstance(value, np.record):
        frame.append(np.frombuffer(value.data, np.uint8).ctypes.data)
        return Record, value.dtype
    frame.append(int(value))
    return int
