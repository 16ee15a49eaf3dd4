"""Indexing and the operations of steps.py as plain LLVM, which suits any processor."""

import operator
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin, models, register_model

import tokspec.kernels.steps as steps

_I32, _I64 = ir.IntType(32), ir.IntType(64)


def _implements(define: Any) -> None:
    """Compile the function of the same name to the signature and code that `define` returns."""
    function = getattr(steps, define.__name__)

    @infer_global(function)
    class Typing(AbstractTemplate):
        def generic(self, arguments: Any, keywords: Any) -> Any:
            return define(*arguments)[0]

    @lower_builtin(function, *[types.Any] * define.__code__.co_argcount)
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        result = define(*signature.args)[1](context, builder, signature, values)
        return context.get_dummy_value() if result is None else result


def _address(context: Any, builder: Any, kind: Any, values: Any, width: int) -> Any:
    """The address of `values[0][values[1]]`, from which `width` items will be read."""
    array, index = values[:2]
    fields = context.make_array(kind)(context, builder, array)
    if steps.CHECKS_BOUNDS and width:
        for end in (index, builder.add(index, _I64(width - 1))):
            cgutils.do_boundscheck(context, builder, end, fields.nitems)
    return builder.gep(fields.data, [index])


@_implements
def load_word(data: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = _address(context, builder, data, values, width=8)
        return builder.load(builder.bitcast(address, _I64.as_pointer()), align=1)

    return types.int64(data, types.int64), generate


@_implements
def store_word(data: Any, index: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = _address(context, builder, data, values, width=8)
        builder.store(values[2], builder.bitcast(address, _I64.as_pointer()), align=1)

    return types.void(data, types.int64, types.int64), generate


@_implements
def bytes_between(data: Any, index: Any, low: Any, high: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = ir.VectorType(ir.IntType(8), 64)

        def spread(byte: Any) -> Any:
            first = builder.insert_element(vector(None), byte, _I32(0))
            return builder.shuffle_vector(first, first, ir.VectorType(_I32, 64)(None))

        address = _address(context, builder, data, values, width=64)
        loaded = builder.load(builder.bitcast(address, vector.as_pointer()), align=1)
        above_low = builder.sub(loaded, spread(values[2]))
        width = spread(builder.sub(values[3], values[2]))
        return builder.bitcast(builder.icmp_unsigned("<=", above_low, width), _I64)

    return types.int64(data, types.int64, types.uint8, types.uint8), generate


@_implements
def lowest_bit(bits: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.cttz(values[0], ir.IntType(1)(0))

    return types.int64(types.int64), generate


@_implements
def prefetch(array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        pointer = ir.IntType(8).as_pointer()
        address = builder.bitcast(_address(context, builder, array, values, width=0), pointer)
        shape = ir.FunctionType(ir.VoidType(), [pointer, _I32, _I32, _I32])
        function = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
        builder.call(function, [address, _I32(0), _I32(3), _I32(1)])

    return types.void(array, types.int64), generate


class Flat(types.Array):
    """An array that is never indexed from its end, which spares a test on every access."""

    def __init__(self, dtype: Any) -> None:
        super().__init__(dtype, 1, "C", name=f"flat({dtype})")


register_model(Flat)(models.ArrayModel)


def _item(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    index = context.cast(builder, values[1], signature.args[1], types.int64)
    return _address(context, builder, signature.args[0], (values[0], index), width=1)


@lower_builtin(operator.getitem, Flat, types.Integer)
def _get(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    address = _item(context, builder, signature, values)
    return context.unpack_value(builder, signature.args[0].dtype, address)


@lower_builtin(operator.setitem, Flat, types.Integer, types.Number)
def _set(context: Any, builder: Any, signature: Any, values: Any) -> None:
    dtype = signature.args[0].dtype
    value = context.cast(builder, values[2], signature.args[2], dtype)
    context.pack_value(builder, dtype, value, _item(context, builder, signature, values))


@lower_builtin(operator.setitem, Flat, types.Integer, types.Record)
def _copy_record(context: Any, builder: Any, signature: Any, values: Any) -> None:
    target = _item(context, builder, signature, values)
    cgutils.raw_memmove(builder, target, values[2], _I64(1), signature.args[2].size)
