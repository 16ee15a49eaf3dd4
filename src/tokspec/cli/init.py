from pathlib import Path
from typing import Annotated

import typer

import tokspec


def command(
    preset: Annotated[
        str | None, typer.Argument(metavar="[PRESET]", help="Default: multilingual.")
    ] = None,
    corpus: Annotated[
        str | None, typer.Option(metavar="PATH", help="The text to train on.")
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("-o", "--output", metavar="SPEC", help="Default: standard output."),
    ] = None,
) -> None:
    """Write a commented spec to start from."""
    text = tokspec.init(preset, output, corpus=corpus)
    print(f"Wrote {output}. Next: tokspec build {output}" if output else text.rstrip())
