"""Kernels: Python functions that Numba compiles once, and that later runs load as machine code.

A kernel takes contiguous one-dimensional arrays, integers and named tuples of those, and returns
an integer or nothing. It allocates nothing, uses no negative index, and releases the interpreter
lock. With NUMBA_BOUNDSCHECK=1 it checks every index.

Numba's own cache would do, but importing Numba and loading its registries takes longer than the
rest of a small build. So Numba is imported only to compile.
"""

from tokspec.kernels.calling import kernel, step
from tokspec.kernels.machine import (
    bytes_between,
    decode,
    load_word,
    lowest_bit,
    prefetch,
    scramble,
    store_word,
)

__all__ = [
    "bytes_between",
    "decode",
    "kernel",
    "load_word",
    "lowest_bit",
    "prefetch",
    "scramble",
    "step",
    "store_word",
]
