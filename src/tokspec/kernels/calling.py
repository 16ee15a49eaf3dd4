"""Call a kernel: its arguments go to the machine code as one frame of integers."""

import ctypes
import os
from collections.abc import Callable
from functools import update_wrapper
from threading import Lock
from typing import Any, TypeVar, cast

import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])

# An argument's shape: its dtype for an array, `int`, or a named tuple's class and its shapes.
Shape = Any

STEPS: list[Callable[..., Any]] = []
_CHECKS_BOUNDS = os.environ.get("NUMBA_BOUNDSCHECK") == "1"
_loading = Lock()


def step(function: Function) -> Function:
    """Mark a function that only kernels call. It is compiled into them."""
    STEPS.append(function)
    return function


def kernel(function: Function) -> Function:
    """Mark a function that Python calls, and that runs as machine code."""
    entries: dict[Shape, Callable[..., int]] = {}

    def call(*arguments: Any) -> int:
        frame: list[int] = []
        shapes = tuple(_flatten(argument, frame) for argument in arguments)
        if shapes not in entries:
            with _loading:
                entries[shapes] = entries.get(shapes) or _load(function, shapes)
        if _CHECKS_BOUNDS:
            return entries[shapes](*arguments)
        return entries[shapes]((ctypes.c_int64 * len(frame))(*frame))

    return cast(Function, update_wrapper(call, function))


def _load(function: Callable[..., Any], shapes: Shape) -> Callable[..., int]:
    if _CHECKS_BOUNDS:  # An IndexError has to pass through Numba's own calling code.
        from tokspec.kernels.compiler import checked

        return checked(function, shapes)

    from tokspec.kernels.cache import entry_point

    return entry_point(function, shapes)


def _flatten(value: Any, frame: list[int]) -> Shape:
    if isinstance(value, np.ndarray):
        if value.ndim != 1 or not value.flags.c_contiguous:
            raise TypeError("a kernel takes only contiguous one-dimensional arrays")
        frame += value.ctypes.data, len(value)
        return value.dtype
    if isinstance(value, tuple):
        return type(value), tuple(_flatten(item, frame) for item in value)
    frame.append(int(value))
    return int
