"""Compile a kernel with Numba, to object code that needs neither Numba nor Python."""

from collections.abc import Callable, Iterator
from itertools import count
from typing import Any

import numba
import numpy as np
from llvmlite import binding as llvm
from numba.core import types
from numba.extending import intrinsic, register_jitable
from numba.np.arrayobj import populate_array

from tokspec.kernels.calling import STEPS, Shape
from tokspec.kernels.operations import Flat

# With no allocation there are no reference counts, which would cost more than the work itself.
_OPTIONS = {"_nrt": False, "error_model": "numpy"}
_INLINED = {"forceinline": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True, **_OPTIONS}


def _register_steps() -> None:
    while STEPS:
        register_jitable(**_INLINED)(STEPS.pop())


def checked(function: Callable[..., Any], shapes: Shape) -> Callable[..., int]:
    """The kernel as an ordinary Numba function, which can raise."""
    _register_steps()
    signature = tuple(_type_of(shape) for shape in shapes)
    return numba.njit(nogil=True, **_OPTIONS)(function).compile(signature)


def to_object_code(
    function: Callable[..., Any], shapes: Shape, name: str, machine: llvm.TargetMachine
) -> bytes:
    """An object file whose function `name` takes the frame that `calling` fills in."""
    _register_steps()
    body = numba.njit(**_INLINED)(function)
    signature = types.Tuple([_type_of(shape) for shape in shapes])

    @intrinsic
    def run(typing: Any, frame: Any) -> Any:
        call = numba.typeof(body).get_call_type(typing, signature.types, {})

        def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
            fields = (builder.load(builder.gep(values[0], [_index(context, i)])) for i in count())
            arguments = [_read(context, builder, kind, fields) for kind in signature]
            compiled = body.overloads[call.args]
            context.add_linking_libs([compiled.library])
            _, result = context.call_internal_no_propagate(
                builder, compiled.fndesc, call, arguments
            )
            if call.return_type == types.none:
                return _index(context, 0)
            return context.cast(builder, result, call.return_type, types.int64)

        return types.int64(frame), generate

    entry = numba.cfunc(types.int64(types.CPointer(types.int64)), **_OPTIONS)(lambda f: run(f))
    return machine.emit_object(_isolated(llvm.parse_assembly(entry.inspect_llvm()), entry, name))


def _isolated(module: llvm.ModuleRef, entry: Any, name: str) -> llvm.ModuleRef:
    """The module with the entry as its only export, so that nothing else is emitted."""
    for value in (*module.functions, *module.global_variables):
        if value.name == entry.native_name:
            value.name = name
        elif not value.is_declaration:
            value.linkage = "internal"
    passes = llvm.create_new_module_pass_manager()
    passes.add_global_dead_code_eliminate_pass()
    machine = llvm.Target.from_default_triple().create_target_machine()
    passes.run(module, llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options()))
    needed = [
        f.name for f in module.functions if f.is_declaration and not f.name.startswith("llvm")
    ]
    if needed:
        raise TypeError(f"the kernel {name} needs {needed}, which only Numba provides")
    return module


def _type_of(shape: Shape) -> Any:
    if shape is int:
        return types.int64
    if isinstance(shape, np.dtype):
        return Flat(numba.from_dtype(shape))
    return types.BaseTuple.from_types([_type_of(part) for part in shape[1]], shape[0])


def _index(context: Any, value: int) -> Any:
    return context.get_constant(types.int64, value)


def _read(context: Any, builder: Any, kind: Any, fields: Iterator[Any]) -> Any:
    """The next argument in the frame."""
    if isinstance(kind, types.BaseTuple):
        return context.make_tuple(builder, kind, [_read(context, builder, k, fields) for k in kind])
    if not isinstance(kind, types.Array):
        return next(fields)
    array = context.make_array(kind)(context, builder)
    width = _index(context, kind.dtype.bitwidth // 8 if kind.dtype != types.boolean else 1)
    data = builder.inttoptr(next(fields), array.data.type)
    populate_array(array, data, [next(fields)], [width], width, meminfo=None)
    return array._getvalue()
