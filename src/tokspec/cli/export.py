from pathlib import Path
from typing import Annotated

import typer

import tokspec
from tokspec.cli import common


def command(
    tokenizer: common.Tokenizer,
    to: Annotated[
        str,
        typer.Option(
            "--to", metavar="FORMAT", help="transformers, tiktoken, vocab.txt or vocab-merges."
        ),
    ],
    output: Annotated[
        Path,
        typer.Option(
            "-o", "--output", metavar="PATH", help="A folder. For tiktoken and vocab.txt, a file."
        ),
    ],
    force: Annotated[
        bool, typer.Option("--force", help="Move the files that are in the way to a backup.")
    ] = False,
    as_json: common.AsJson = False,
) -> None:
    """Write a tokenizer in the files that another tool reads."""
    exported = tokspec.export(tokenizer, to, output, force=force)
    common.print_result(exported, as_json)
