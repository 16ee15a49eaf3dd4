"""Call a kernel, and load its machine code on the first call with each shape of arguments."""

import ctypes
from collections.abc import Callable
from functools import update_wrapper
from threading import Lock
from typing import Any, cast

from tokspec.kernels.arguments import Shape, flatten
from tokspec.kernels.steps import CHECKS_BOUNDS, Function

_loading = Lock()


def kernel(function: Function) -> Function:
    """Mark a function that Python calls, and that runs as machine code."""
    entries: dict[Shape, Callable[..., int]] = {}

    def call(*arguments: Any) -> int:
        frame: list[int] = []
        shapes = tuple(flatten(argument, frame) for argument in arguments)
        if shapes not in entries:
            with _loading:
                entries[shapes] = entries.get(shapes) or _load(function, shapes)
        if CHECKS_BOUNDS:
            return entries[shapes](*arguments)
        return entries[shapes]((ctypes.c_int64 * len(frame))(*frame))

    return cast(Function, update_wrapper(call, function))


def _load(function: Callable[..., Any], shapes: Shape) -> Callable[..., int]:
    if CHECKS_BOUNDS:  # An IndexError has to pass through Numba's own calling code.
        from tokspec.kernels.compiler import with_bounds_checks

        return with_bounds_checks(function, shapes)

    from tokspec.kernels.cache import compiled_entry

    return compiled_entry(function, shapes)
