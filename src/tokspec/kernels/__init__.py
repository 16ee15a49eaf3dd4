"""Kernels: Python functions that Numba compiles once, and that later runs load as machine code.

A kernel takes integers, records, contiguous one-dimensional arrays and named tuples of those, and
returns an integer or nothing. It allocates nothing, raises nothing, uses no negative index, and
releases the interpreter lock. With NUMBA_BOUNDSCHECK=1 it checks every index. Numba is imported
only to compile, since that import takes longer than the rest of a small build.

calling.py has `@kernel`, and steps.py has `@step` and the steps that kernels share. arguments.py
passes values to machine code, cache.py keeps that code, and compiler.py and intrinsics.py make it.
pieces.py is the form in which kernels take text, and threads.py runs several at once.
"""

from tokspec.kernels.arguments import Record, Records
from tokspec.kernels.calling import kernel
from tokspec.kernels.steps import step

__all__ = ["Record", "Records", "kernel", "step"]
