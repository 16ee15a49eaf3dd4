from pathlib import Path
from typing import Annotated

import typer

import tokspec
from tokspec.cli import common


def command(
    model: Annotated[str, typer.Argument(metavar="MODEL", help="A folder or a Hub id.")],
    tokenizer: common.Tokenizer,
    output: Annotated[Path, typer.Option("-o", "--output", metavar="DIR", help="A new folder.")],
    force: common.Force = False,
    as_json: common.AsJson = False,
) -> None:
    """Write a copy of a model that fits another tokenizer."""
    resized = tokspec.resize(model, tokenizer, output, force=force)
    common.print_result(resized, as_json)
