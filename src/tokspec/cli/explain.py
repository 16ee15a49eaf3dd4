from pathlib import Path
from typing import Annotated

import typer

import tokspec
from tokspec.cli import common


def command(
    tokenizer: common.Tokenizer,
    text: Annotated[str, typer.Argument(metavar="TEXT", help="At most 5,000 characters.")],
    pair: Annotated[str | None, typer.Option(metavar="TEXT", help="A second text.")] = None,
    html: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write a page to step through.")
    ] = None,
    force: common.Force = False,
    as_json: common.AsJson = False,
) -> None:
    """Follow one text through every stage of a tokenizer."""
    explanation = tokspec.explain(tokenizer, text, pair, html=html, force=force)
    # Every step lists the whole text, so a line for each piece would be mostly indentation.
    common.print_result(explanation, as_json, indent=None)
