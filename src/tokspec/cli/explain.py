from pathlib import Path
from typing import Annotated

import typer

import tokspec
from tokspec.cli import common


def command(
    tokenizer: common.Tokenizer,
    texts: Annotated[
        list[str] | None, typer.Argument(metavar="TEXT", help="At most 5,000 characters.")
    ] = None,
    pair: Annotated[str | None, typer.Option(metavar="TEXT", help="A second text.")] = None,
    ids: Annotated[
        list[str] | None,
        typer.Option("--ids", metavar="IDS", help='Decode ids instead, as in "101 2292 102".'),
    ] = None,
    html: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write the result as a page.")
    ] = None,
    force: common.Force = False,
    as_json: common.AsJson = False,
) -> None:
    """Follow one text through every stage of a tokenizer, or decode ids."""
    if texts and len(texts) > 1:
        example = '--ids "101 2292 102"' if ids else '"The cat sat."'
        raise tokspec.InputError(
            f"explain got {len(texts)} texts, and takes one at most.",
            f"Put quotes around all that belongs together, as in {example}",
        )
    text, pasted = texts[0] if texts else None, " ".join(ids) if ids else None
    explanation = tokspec.explain(tokenizer, text, pair, ids=pasted, html=html, force=force)
    # Every step lists the whole text, so a line for each piece would be mostly indentation.
    common.print_result(explanation, as_json, indent=None)
