from typing import Annotated

import typer

import tokspec


def command(
    tokenizers: Annotated[
        list[str] | None,
        typer.Argument(metavar="[TOKENIZER]...", help="With none, a small example."),
    ] = None,
    port: Annotated[
        int, typer.Option(metavar="N", show_default=False, help="Default: any free port.")
    ] = 0,
) -> None:
    """Watch any text become tokens, live in a browser."""
    tokspec.lab(tokenizers or [], port=port)
