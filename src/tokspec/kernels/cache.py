"""Keep each kernel's machine code in the user's cache folder, and load it from there."""

import ctypes
import hashlib
import logging
import os
import tempfile
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

import llvmlite
import platformdirs
from llvmlite import binding as llvm

from tokspec.kernels.calling import Shape

_ENTRY = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_void_p)
_DIGEST_BYTES = 32


def entry_point(function: Callable[..., Any], shapes: Shape) -> Callable[..., int]:
    parts = [_compiler_identity(), *_shape_identity(shapes), *_code_identity(function, set())]
    name = f"{function.__name__.strip('_')}_{hashlib.sha256(repr(parts).encode()).hexdigest()[:24]}"
    root = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("tokspec")
    path = Path(root, "kernels", f"{name}.bin")
    if (code := _read(path)) is None:
        _say("Compiling the kernels for this machine. That takes about ten seconds, once.")
        from tokspec.kernels.compiler import to_object_code

        code = to_object_code(function, shapes, name, _target_machine())
        _write(path, code)
    _engine().add_object_file(llvm.ObjectFileRef.from_data(code))
    _engine().finalize_object()
    return _ENTRY(_engine().get_function_address(name))


def _read(path: Path) -> bytes | None:
    try:
        stored = path.read_bytes()
    except OSError:
        return None
    digest, code = stored[:_DIGEST_BYTES], stored[_DIGEST_BYTES:]
    return code if hashlib.sha256(code).digest() == digest else None


def _write(path: Path, code: bytes) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as file:
            file.write(hashlib.sha256(code).digest() + code)
        Path(file.name).replace(path)
    except OSError as error:
        _say(
            f"The compiled kernels cannot be kept in {path.parent} ({error.strerror}), so every "
            "run compiles them. Set NUMBA_CACHE_DIR to a folder that you can write to."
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


def _shape_identity(shape: Shape) -> Iterator[Any]:
    if isinstance(shape, tuple):
        for part in shape:
            yield list(_shape_identity(part))
    else:
        yield getattr(shape, "_fields", None) or str(shape)


def _code_identity(function: Any, seen: set[Any]) -> Iterator[Any]:
    """A function's code, with the constants and the steps that it uses, from whichever module."""
    code = function.__code__
    yield code.co_code, code.co_names, [getattr(item, "co_code", item) for item in code.co_consts]
    named = [function.__globals__.get(name) for name in code.co_names]
    modules = [value for value in named if isinstance(value, ModuleType)]
    for value in named + [vars(module).get(name) for module in modules for name in code.co_names]:
        if isinstance(value, int | float):
            yield value
        elif isinstance(value, FunctionType) and value not in seen:
            seen.add(value)
            yield from _code_identity(value, seen)
