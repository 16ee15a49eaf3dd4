from pathlib import Path
from typing import Annotated

import typer

import tokspec
from tokspec.cli import common


def command(
    model: Annotated[str, typer.Argument(metavar="MODEL", help="A folder or a Hub id.")],
    tokenizer: common.Tokenizer,
    output: Annotated[Path, typer.Option("-o", "--output", metavar="DIR", help="A new folder.")],
    corpus: Annotated[
        list[str] | None,
        typer.Option(metavar="PATH", help="Train the new rows on this text. May be repeated."),
    ] = None,
    steps: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Training steps. Default: up to 600.")
    ] = None,
    device: Annotated[
        str | None,
        typer.Option(metavar="D", help="Such as cpu or cuda:1. Default: a GPU, if there is one."),
    ] = None,
    seed: Annotated[
        int | None, typer.Option(metavar="N", help="Chooses the batches. Default: 0.")
    ] = None,
    force: common.Force = False,
    as_json: common.AsJson = False,
) -> None:
    """Write a copy of a model that fits another tokenizer, and train its new rows."""
    resized = tokspec.resize(
        model,
        tokenizer,
        output,
        corpus=common.as_sources(corpus),
        steps=steps,
        device=device,
        seed=seed,
        force=force,
        progress=common.wants_bars(),
    )
    common.print_result(resized, as_json)
