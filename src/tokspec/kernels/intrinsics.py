"""Indexing and the operations of steps.py as plain LLVM, which suits any processor."""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.core.types import Array, int64, uint8, void
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin, models, register_model

import tokspec.kernels.steps as steps

I8, I32, I64 = ir.IntType(8), ir.IntType(32), ir.IntType(64)


class Flat(Array):
    """An array that is never indexed from its end, which spares a test on every access."""

    def __init__(self, dtype: Any) -> None:
        super().__init__(dtype, 1, "C", name=f"flat({dtype})")


register_model(Flat)(models.ArrayModel)


def _implements(function: Any, result: Any, *parameters: Any) -> Callable[[Any], Any]:
    """Give a function these types, and the instructions that the decorated function generates."""

    @infer_global(function)
    class Typing(AbstractTemplate):
        def generic(self, arguments: Any, keywords: Any) -> Any:
            first = arguments[0] if parameters[0] is Array else parameters[0]
            return result(first, *parameters[1:])

    return lower_builtin(function, *parameters)


def _address(context: Any, builder: Any, signature: Any, values: Any, width: int = 1) -> Any:
    """Compute the address of `values[0][values[1]]`, from which `width` items will be read."""
    array = context.make_array(signature.args[0])(context, builder, values[0])
    index = context.cast(builder, values[1], signature.args[1], int64)
    if steps.CHECKS_BOUNDS and width:
        for end in (index, builder.add(index, I64(width - 1))):
            cgutils.do_boundscheck(context, builder, end, array.nitems)
    return builder.gep(array.data, [index])


@lower_builtin(operator.getitem, Flat, types.Integer)
def _get(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    address = _address(context, builder, signature, values)
    return context.unpack_value(builder, signature.args[0].dtype, address)


@lower_builtin(operator.setitem, Flat, types.Integer, types.Number)
def _set(context: Any, builder: Any, signature: Any, values: Any) -> None:
    dtype = signature.args[0].dtype
    value = context.cast(builder, values[2], signature.args[2], dtype)
    context.pack_value(builder, dtype, value, _address(context, builder, signature, values))


@lower_builtin(operator.setitem, Flat, types.Integer, types.Record)
def _copy_record(context: Any, builder: Any, signature: Any, values: Any) -> None:
    target = _address(context, builder, signature, values)
    cgutils.raw_memmove(builder, target, values[2], I64(1), signature.args[2].size)


@_implements(steps.load_word, int64, Array, int64)
def _load_word(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    address = _address(context, builder, signature, values, width=8)
    return builder.load(builder.bitcast(address, I64.as_pointer()), align=1)


@_implements(steps.store_word, void, Array, int64, int64)
def _store_word(context: Any, builder: Any, signature: Any, values: Any) -> None:
    address = _address(context, builder, signature, values, width=8)
    builder.store(values[2], builder.bitcast(address, I64.as_pointer()), align=1)


@_implements(steps.bytes_between, int64, Array, int64, uint8, uint8)
def _bytes_between(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    vector = ir.VectorType(I8, 64)

    def spread(byte: Any) -> Any:
        first = builder.insert_element(vector(None), byte, I32(0))
        return builder.shuffle_vector(first, first, ir.VectorType(I32, 64)(None))

    address = _address(context, builder, signature, values, width=64)
    loaded = builder.load(builder.bitcast(address, vector.as_pointer()), align=1)
    above_low = builder.sub(loaded, spread(values[2]))
    width = spread(builder.sub(values[3], values[2]))
    return builder.bitcast(builder.icmp_unsigned("<=", above_low, width), I64)


@_implements(steps.lowest_bit, int64, int64)
def _lowest_bit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.cttz(values[0], ir.IntType(1)(0))


@_implements(steps.count_bits, int64, int64)
def _count_bits(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.ctpop(values[0])


@_implements(steps.prefetch, void, Array, int64)
def _prefetch(context: Any, builder: Any, signature: Any, values: Any) -> None:
    address = _address(context, builder, signature, values, width=0)
    shape = ir.FunctionType(ir.VoidType(), [I8.as_pointer(), I32, I32, I32])
    function = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
    builder.call(function, [builder.bitcast(address, I8.as_pointer()), I32(0), I32(3), I32(1)])
