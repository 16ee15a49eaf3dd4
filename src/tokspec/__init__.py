"""Turn a YAML spec into a trained, checked Hugging Face tokenizer folder.

>>> built = tokspec.build("pipelines/bert.yaml", output="out")
>>> built.tokenizer("Hello")["input_ids"]
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from tokspec.errors import CheckError, Error, InputError, SpecError

if TYPE_CHECKING:
    from tokspec.analysis.comparison import compare as compare
    from tokspec.analysis.explanation import explain as explain
    from tokspec.builder import build as build
    from tokspec.built import Built as Built
    from tokspec.commands.adding import add as add
    from tokspec.commands.auditing import check as check
    from tokspec.commands.exporting import export as export
    from tokspec.commands.resizing import resize as resize
    from tokspec.commands.saved_counts import count as count
    from tokspec.commands.starter import init as init
    from tokspec.masking import MaskingCollator as MaskingCollator
    from tokspec.spec.json_schema import schema as schema
    from tokspec.spec.loading import load_spec as load_spec
    from tokspec.spec.root import Spec as Spec
    from tokspec.sweeping import Sweep as Sweep
    from tokspec.web.server import lab as lab

__version__ = "0.1.0"

# Each name is imported on first use, so that `tokspec --help` pays for none of them.
_HOMES = {
    "Built": "built",
    "MaskingCollator": "masking",
    "Spec": "spec.root",
    "Sweep": "sweeping",
    "add": "commands.adding",
    "build": "builder",
    "check": "commands.auditing",
    "compare": "analysis.comparison",
    "count": "commands.saved_counts",
    "explain": "analysis.explanation",
    "export": "commands.exporting",
    "init": "commands.starter",
    "lab": "web.server",
    "load_spec": "spec.loading",
    "resize": "commands.resizing",
    "schema": "spec.json_schema",
}

__all__ = ["CheckError", "Error", "InputError", "SpecError"]
__all__.extend(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'tokspec' has no attribute {name!r}")
    return getattr(import_module(f"tokspec.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(__all__)
