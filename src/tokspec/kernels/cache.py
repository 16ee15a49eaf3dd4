"""Keep each kernel's machine code in the user's cache folder, and load it from there."""

import ctypes
import hashlib
import logging
import os
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import llvmlite
from llvmlite import binding as llvm

from tokspec.disk_cache import cached
from tokspec.kernels.arguments import Shape

_ENTRY = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_void_p)


def compiled_entry(function: Any, shapes: Shape) -> Callable[..., int]:
    """Load a kernel, after compiling it if the cache does not have it."""
    parts = [_compiler_identity(), shapes, *_code_identity(function, set())]
    name = f"{function.__name__.strip('_')}_{hashlib.sha256(repr(parts).encode()).hexdigest()[:24]}"

    def compile_kernel() -> bytes:
        _say("Compiling the kernels for this machine. That takes about ten seconds, once.")
        from tokspec.kernels.compiler import to_object_code

        return to_object_code(function, shapes, name, _target_machine())

    code = cached("kernels", name, compile_kernel, os.environ.get("NUMBA_CACHE_DIR"), _not_kept)
    _engine().add_object_file(llvm.ObjectFileRef.from_data(code))
    _engine().finalize_object()
    return _ENTRY(_engine().get_function_address(name))


def _not_kept(error: OSError) -> None:
    _say(
        f"The compiled kernels cannot be kept in the cache ({error.strerror}), so every run "
        "compiles them. Set NUMBA_CACHE_DIR to a folder that you can write to."
    )


@cache
def _say(message: str) -> None:
    logging.getLogger("tokspec").warning(message)


@cache
def _processor() -> tuple[str, str]:
    try:
        features = llvm.get_host_cpu_features().flatten()
    except RuntimeError:  # LLVM cannot list them on every system. The name implies the usual ones.
        features = ""
    return llvm.get_host_cpu_name(), features


def _target_machine() -> llvm.TargetMachine:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    target = llvm.Target.from_triple(llvm.get_process_triple())
    relocation = "static" if target.name.startswith("x86") else "default"
    return target.create_target_machine(*_processor(), opt=3, reloc=relocation, jit=True)


@cache
def _engine() -> llvm.ExecutionEngine:
    return llvm.create_mcjit_compiler(llvm.parse_assembly(""), _target_machine())


@cache
def _compiler_identity() -> str:
    sources = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
    machine = llvmlite.__version__, llvm.get_process_triple(), _processor()
    return repr((machine, hashlib.sha256(sources).hexdigest()))


def _code_identity(function: FunctionType, seen: set[FunctionType]) -> Iterator[Any]:
    """Yield a function's code, with the constants and steps that it uses from any module."""
    names: list[str] = []
    codes = [function.__code__]
    for code in codes:
        codes += (item for item in code.co_consts if isinstance(item, CodeType))
        names += code.co_names  # With fields: a global of a field's name counts as used.
        yield code.co_code, code.co_names, [getattr(c, "co_name", c) for c in code.co_consts]
    for name, value in _outer_values(function, names):
        if isinstance(value, int | float):
            yield name, value
        elif isinstance(value, FunctionType):
            yield name, value.__module__, value.__qualname__
            if value not in seen:
                seen.add(value)
                yield from _code_identity(value, seen)
        elif not isinstance(value, ModuleType):
            raise TypeError(
                f"{function.__name__} uses {name}, and the cache would miss a change to it. "
                "Only numbers and steps may come from outside: pass it as an argument."
            )


def _outer_values(function: FunctionType, names: list[str]) -> Iterator[tuple[str, Any]]:
    """Yield what Numba would freeze into the code: defaults, closures and globals."""
    yield from (("a default", value) for value in function.__defaults__ or ())
    yield from (("a closure", cell.cell_contents) for cell in function.__closure__ or ())
    scopes = [function.__globals__]
    for scope in scopes:
        for name in filter(scope.__contains__, names):
            yield name, scope[name]
            if isinstance(scope[name], ModuleType) and vars(scope[name]) not in scopes:
                scopes.append(vars(scope[name]))
