"""Imports point one way. docs/architecture.md describes the layers."""

import ast
from pathlib import Path

import pytest

import tokspec

PACKAGE = Path(tokspec.__file__).parent
# A part may import only from the layers before its own.
LAYERS = [
    "_version batching atomic bytelevel errors pages progress terminal",
    "kernels spec",
    "corpus pipeline",
    "formats",
    "counting",
    "checks training",
    "base embeddings",
    "analysis builder",
    "web",
    "api",
    "cli",
    "__main__",
]
LAYER_OF = {part: number for number, layer in enumerate(LAYERS) for part in layer.split()}
MODULES = {
    ".".join(path.relative_to(PACKAGE).with_suffix("").parts).removesuffix(".__init__"): path
    for path in PACKAGE.rglob("*.py")
    if path != PACKAGE / "__init__.py"
}


def imports_of(module):
    """The modules of tokspec that it imports, within functions too."""
    for node in ast.walk(ast.parse(MODULES[module].read_bytes())):
        names = []
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{module} has a relative import"
            names = [node.module, *(f"{node.module}.{alias.name}" for alias in node.names)]
        ours = (name.removeprefix("tokspec.") for name in names if name.startswith("tokspec."))
        yield from (name for name in ours if name in MODULES)


def part_of(module):
    return module.partition(".")[0]


def test_every_part_has_a_layer():
    assert set(map(part_of, MODULES)) == set(LAYER_OF)


@pytest.mark.xfail(reason="the flow is being moved")
def test_a_part_imports_only_from_the_layers_below_it():
    upward = [
        f"{module} imports {other}"
        for module in MODULES
        for other in imports_of(module)
        if part_of(other) != part_of(module)
        and LAYER_OF[part_of(other)] >= LAYER_OF[part_of(module)]
    ]
    assert upward == []


def test_no_module_has_a_public_name():
    assert set(LAYER_OF).isdisjoint(tokspec.__all__)
