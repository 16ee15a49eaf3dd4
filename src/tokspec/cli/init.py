from pathlib import Path
from typing import Annotated

import typer

import tokspec
from tokspec.cli import common


def command(
    preset: Annotated[
        str | None, typer.Argument(metavar="[PRESET]", help="Default: multilingual.")
    ] = None,
    from_tokenizer: Annotated[
        str | None,
        typer.Option("--from", metavar="TOKENIZER", help="Copy this tokenizer's pipeline."),
    ] = None,
    keep_vocab: Annotated[
        bool, typer.Option("--keep-vocab", help="With --from: keep its vocabulary and ids too.")
    ] = False,
    corpus: Annotated[
        str | None, typer.Option(metavar="PATH", help="The text to train on.")
    ] = None,
    language: Annotated[
        list[str] | None,
        typer.Option(metavar="XX", help="Apply a language's rules. May be repeated."),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("-o", "--output", metavar="SPEC", help="Default: standard output."),
    ] = None,
    force: common.Force = False,
) -> None:
    """Write a commented spec to start from."""
    text = tokspec.init(
        preset,
        output,
        corpus=corpus,
        language=language,
        from_tokenizer=from_tokenizer,
        keep_vocab=keep_vocab,
        force=force,
    )
    print(f"Wrote {output}. Next: tokspec build {output}" if output else text.rstrip())
