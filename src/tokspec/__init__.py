"""Turn a YAML spec into a trained, checked Hugging Face tokenizer folder.

>>> built = tokspec.build("pipelines/bert.yaml", output="out")
>>> built.tokenizer("Hello")["input_ids"]
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from tokspec._version import __version__ as __version__
from tokspec.errors import CheckError, Error, InputError, SpecError

if TYPE_CHECKING:
    from tokspec.api.add import add as add
    from tokspec.api.build import build as build
    from tokspec.api.check import check as check
    from tokspec.api.compare import compare as compare
    from tokspec.api.count import count as count
    from tokspec.api.diff import diff as diff
    from tokspec.api.explain import explain as explain
    from tokspec.api.export import export as export
    from tokspec.api.init import init as init
    from tokspec.api.inspect import inspect as inspect
    from tokspec.api.lab import lab as lab
    from tokspec.api.load_spec import load_spec as load_spec
    from tokspec.api.masking_collator import MaskingCollator as MaskingCollator
    from tokspec.api.presets import presets as presets
    from tokspec.api.resize import resize as resize
    from tokspec.api.schema import schema as schema
    from tokspec.builder.result import Built as Built
    from tokspec.builder.sweep import Sweep as Sweep
    from tokspec.spec.schema.root import Spec as Spec

# Each name is imported on first use, so that `tokspec --help` pays for none of them.
_COMMANDS = (
    "add build check compare count diff explain export init inspect lab presets resize schema"
)
_HOMES = {name: f"api.{name}" for name in _COMMANDS.split()} | {
    "Built": "builder.result",
    "MaskingCollator": "api.masking_collator",
    "Spec": "spec.schema.root",
    "Sweep": "builder.sweep",
    "load_spec": "api.load_spec",
}

__all__ = ["CheckError", "Error", "InputError", "SpecError"]
__all__.extend(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'tokspec' has no attribute {name!r}")
    return getattr(import_module(f"tokspec.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(__all__)
