"""Compile a kernel with Numba, to object code that needs neither Numba nor Python."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from itertools import count
from typing import Any

import numba
import numpy as np
from llvmlite import binding as llvm
from llvmlite import ir
from numba.core import codegen, compiler_lock, config, registry, types
from numba.extending import register_jitable
from numba.np.arrayobj import populate_array

from tokspec.kernels.arguments import Record, Shape
from tokspec.kernels.intrinsics import I64, Flat
from tokspec.kernels.steps import CHECKS_BOUNDS, NEW_STEPS

# With no allocation there are no reference counts, which would cost more than the work itself.
_OPTIONS = {"_nrt": False, "error_model": "numpy"}
_INLINED = {"forceinline": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True, **_OPTIONS}
# Numba would optimize a step again in each of its callers. `_optimize` does the whole kernel once.
_SETTINGS = {"NUMBA_BOUNDSCHECK": "1"} if CHECKS_BOUNDS else {"NUMBA_OPT": "0"}
_RAISE = "raise"  # A function that is called where a kernel fails, and that does not exist.

_own_code_generator = cache(codegen.JITCPUCodegen)


@contextmanager
def _own_numba() -> Iterator[None]:
    """Register the steps and apply our own Numba settings, then restore the caller's."""
    with compiler_lock.global_compiler_lock:
        config.reload_config()
        context = registry.cpu_target.target_context
        settings, generator = dict(vars(config)), context.codegen()
        try:
            threads = {"NUMBA_NUM_THREADS": config.NUMBA_NUM_THREADS}  # Numba forbids a change.
            config._env_reloader.process_environ(_SETTINGS | threads)
            context._internal_codegen = _own_code_generator("tokspec")
            while NEW_STEPS:
                register_jitable(**_INLINED)(NEW_STEPS.pop())
            yield
        finally:
            vars(config).update(settings)
            context._internal_codegen = generator


@_own_numba()
def with_bounds_checks(function: Callable[..., Any], shapes: Shape) -> Callable[..., int]:
    """Compile the kernel as an ordinary Numba function, which can raise."""
    signature = tuple(_type_of(shape) for shape in shapes)
    return numba.njit(nogil=True, **_OPTIONS)(function).compile(signature)


@_own_numba()
def to_object_code(
    function: Callable[..., Any], shapes: Shape, name: str, machine: llvm.TargetMachine
) -> bytes:
    """Compile an object file whose function `name` takes the frame of the arguments."""
    argument_types = tuple(_type_of(shape) for shape in shapes)
    body = numba.njit(argument_types, **_INLINED)(function).overloads[argument_types]
    context = body.target_context
    module = context.create_module(name)
    entry = ir.Function(module, ir.FunctionType(I64, [I64.as_pointer()]), name)
    builder = ir.IRBuilder(entry.append_basic_block())
    fields = (builder.load(builder.gep(entry.args[0], [I64(i)])) for i in count())
    arguments = [_read(context, builder, kind, fields) for kind in argument_types]
    status, result = context.call_internal_no_propagate(
        builder, body.fndesc, body.signature, arguments
    )
    with builder.if_then(status.is_error):
        builder.call(ir.Function(module, ir.FunctionType(ir.VoidType(), []), _RAISE), [])
    if body.signature.return_type == types.none:
        builder.ret(I64(0))
    else:
        builder.ret(context.cast(builder, result, body.signature.return_type, types.int64))
    linked = llvm.parse_assembly(str(module))
    linked.link_in(llvm.parse_assembly(body.library.get_llvm_str()))
    _optimize(linked, name, machine)
    declared = (callee.name for callee in linked.functions if callee.is_declaration)
    missing = [callee for callee in declared if not callee.startswith("llvm.")]
    if _RAISE in missing:
        raise TypeError(f"{function.__name__} can raise, and no caller would see the exception")
    if missing:
        raise TypeError(f"{function.__name__} needs {missing}, which only Numba provides")
    return machine.emit_object(linked)


def _optimize(module: llvm.ModuleRef, name: str, machine: llvm.TargetMachine) -> None:
    """Optimize the module with `name` as its only export, so that nothing else is left."""
    for value in (*module.functions, *module.global_variables):
        if value.name != name and not value.is_declaration:
            value.linkage = "internal"
    passes = llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(speed_level=3))
    passes.getModulePassManager().run(module, passes)


def _type_of(shape: Shape) -> Any:
    if shape is int:
        return types.int64
    if isinstance(shape, np.dtype):
        return Flat(numba.from_dtype(shape))
    if shape[0] is Record:
        return numba.from_dtype(shape[1])
    kind, _, fields = shape
    return types.BaseTuple.from_types([_type_of(field) for field in fields], kind)


def _read(context: Any, builder: Any, kind: Any, fields: Iterator[Any]) -> Any:
    """Read the next argument from the frame."""
    if isinstance(kind, types.BaseTuple):
        return context.make_tuple(builder, kind, [_read(context, builder, k, fields) for k in kind])
    if isinstance(kind, types.Record):
        return builder.inttoptr(next(fields), context.get_value_type(kind))
    if not isinstance(kind, types.Array):
        return next(fields)
    array = context.make_array(kind)(context, builder)
    width = I64(context.get_abi_sizeof(array.data.type.pointee))
    data = builder.inttoptr(next(fields), array.data.type)
    populate_array(array, data, [next(fields)], [width], width, meminfo=None)
    return array._getvalue()
