from pathlib import Path
from typing import Annotated

import typer

import tokspec
from tokspec.cli import common


def command(
    tokenizer: common.Tokenizer,
    corpus: Annotated[
        list[str] | None,
        typer.Option(metavar="PATH", help="Count each token's uses in this. May be repeated."),
    ] = None,
    split: Annotated[
        str | None,
        typer.Option(metavar="UNIT", help="A text's documents: file, paragraph or line."),
    ] = None,
    spec: Annotated[
        str | None,
        typer.Option("--spec", metavar="SPEC", help="Count this spec's corpus, with its shares."),
    ] = None,
    token: Annotated[
        list[str] | None,
        typer.Option(metavar="TEXT", help="Show only this token, in full. May be repeated."),
    ] = None,
    ids: Annotated[
        list[int] | None,
        typer.Option("--id", metavar="N", help="The same, for the token with this id."),
    ] = None,
    tsv: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Also write a row for each id. With -, print only those."
        ),
    ] = None,
    html: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write the report as a page.")
    ] = None,
    force: common.Force = False,
    as_json: common.AsJson = False,
) -> None:
    """Tell what a vocabulary holds, and how a corpus uses it."""
    prints_tsv = tsv == Path("-")
    if prints_tsv and as_json:
        raise tokspec.InputError("--json and --tsv - both print to standard output. Choose one.")
    sources = common.as_sources(corpus)
    if split is not None:
        if not sources:
            raise tokspec.InputError("--split applies only to the files of --corpus.")
        sources = [source | {"split": split} for source in sources]
    inspection = tokspec.inspect(
        tokenizer,
        corpus=sources,
        spec=spec,
        tokens=[*(token or ()), *(ids or ())],
        tsv=None if prints_tsv else tsv,
        html=html,
        force=force,
        progress=common.wants_bars(),
    )
    if prints_tsv:
        print(inspection.to_tsv(), end="")
    else:
        common.print_result(inspection, as_json)
