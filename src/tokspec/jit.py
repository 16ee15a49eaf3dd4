"""How kernels are compiled, and the few machine operations that Numba has no name for.

The operations are plain LLVM, which lowers them for any processor. A kernel allocates nothing:
its arrays come from NumPy, which asks for huge pages, and so it needs no reference counts.
"""

from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}

# Called from Python. It releases the interpreter lock, and its machine code is kept on disk.
kernel: Any = numba.njit(nogil=True, cache=True, **_OPTIONS)
# Called from kernels only, and compiled into them.
step: Any = numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)

_I32, _I64 = ir.IntType(32), ir.IntType(64)
_CHECKS_BOUNDS = bool(numba.config.BOUNDSCHECK)


def _address(context: Any, builder: Any, kind: Any, array: Any, index: Any, width: int) -> Any:
    """The address of an item, from which `width` items will be read."""
    fields = context.make_array(kind)(context, builder, array)
    if _CHECKS_BOUNDS and width:
        for end in (index, builder.add(index, _I64(width - 1))):
            cgutils.do_boundscheck(context, builder, end, fields.nitems)
    return builder.gep(fields.data, [index])


@intrinsic
def load_word(typing: Any, data: Any, index: Any) -> Any:
    """The eight bytes from `data[index]` on, as one little-endian integer."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = _address(context, builder, data, *values, width=8)
        return builder.load(builder.bitcast(address, _I64.as_pointer()), align=1)

    return types.int64(data, types.int64), generate


@intrinsic
def store_word(typing: Any, data: Any, index: Any, word: Any) -> Any:
    """The inverse of `load_word`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = _address(context, builder, data, *values[:2], width=8)
        builder.store(values[2], builder.bitcast(address, _I64.as_pointer()), align=1)

    return types.void(data, types.int64, types.int64), generate


@intrinsic
def bytes_between(typing: Any, data: Any, index: Any, low: Any, high: Any) -> Any:
    """A bit for each of the 64 bytes from `data[index]` on: whether low <= byte <= high."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = ir.VectorType(ir.IntType(8), 64)

        def spread(byte: Any) -> Any:
            first = builder.insert_element(vector(None), byte, _I32(0))
            return builder.shuffle_vector(first, first, ir.VectorType(_I32, 64)(None))

        address = _address(context, builder, data, *values[:2], width=64)
        loaded = builder.load(builder.bitcast(address, vector.as_pointer()), align=1)
        above_low = builder.sub(loaded, spread(values[2]))
        width = spread(builder.sub(values[3], values[2]))
        return builder.bitcast(builder.icmp_unsigned("<=", above_low, width), _I64)

    return types.int64(data, types.int64, types.uint8, types.uint8), generate


@intrinsic
def lowest_bit(typing: Any, bits: Any) -> Any:
    """The place of the lowest bit that is set."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.cttz(values[0], ir.IntType(1)(0))

    return types.int64(types.int64), generate


@intrinsic
def prefetch(typing: Any, array: Any, index: Any) -> Any:
    """Ask for the memory of an item that will soon be needed. Any index is safe."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        pointer = ir.IntType(8).as_pointer()
        address = builder.bitcast(_address(context, builder, array, *values, width=0), pointer)
        shape = ir.FunctionType(ir.VoidType(), [pointer, _I32, _I32, _I32])
        function = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
        builder.call(function, [address, _I32(0), _I32(3), _I32(1)])

    return types.void(array, types.int64), generate


@step
def scramble(value: int) -> int:
    """Spread an integer's bits, for use as a hash."""
    value *= -0x61C8864680B583EB
    return ((value ^ ((value >> 32) & 0xFFFFFFFF)) * -0x2917014799A6026D) >> 24


@step
def decode(data: Any, index: int) -> tuple[int, int]:
    """The code point that starts at `data[index]` of valid UTF-8, and its length in bytes."""
    lead = numba.int64(data[index])
    if lead < 0x80:
        return lead, 1
    second = data[index + 1] & 0x3F
    if lead < 0xE0:
        return (lead & 0x1F) << 6 | second, 2
    third = data[index + 2] & 0x3F
    if lead < 0xF0:
        return (lead & 0x0F) << 12 | second << 6 | third, 3
    return (lead & 0x07) << 18 | second << 12 | third << 6 | data[index + 3] & 0x3F, 4
