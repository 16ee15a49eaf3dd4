from pathlib import Path
from typing import Annotated

import typer

import tokspec
from tokspec.cli import common


def command(
    tokenizers: Annotated[
        list[str],
        typer.Argument(metavar="TOKENIZER...", help="Folders, files, Hub ids or tiktoken names."),
    ],
    parallel: Annotated[
        str | None,
        typer.Option(metavar="DIR", help="Line-aligned files, each named by its language."),
    ] = None,
    text: Annotated[
        list[str] | None,
        typer.Option(metavar="FILE", help="Any corpus source. May be repeated."),
    ] = None,
    string: Annotated[
        list[str] | None,
        typer.Option(metavar="TEXT", help="Show this text's pieces. May be repeated."),
    ] = None,
    reference: Annotated[
        str | None,
        typer.Option(metavar="LANGUAGE", help="What premiums refer to. Default: English."),
    ] = None,
    context: Annotated[
        int | None, typer.Option(metavar="N", help="Tell how much text fits in N tokens.")
    ] = None,
    price: Annotated[
        float | None, typer.Option(metavar="P", help="Tell the cost at P a million tokens.")
    ] = None,
    html: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write the report as a page.")
    ] = None,
    force: common.Force = False,
    as_json: common.AsJson = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print the rows as CSV.")] = False,
) -> None:
    """Tell what each tokenizer costs, in each language or on one string."""
    if as_json and as_csv:
        raise tokspec.InputError("--json and --csv both print to standard output. Choose one.")
    comparison = tokspec.compare(
        tokenizers,
        parallel=parallel,
        text=text,
        string=string,
        reference=reference,
        context=context,
        price=price,
        html=html,
        force=force,
        progress=common.wants_bars(),
    )
    if as_csv:
        print(comparison.to_csv(), end="")
        for remark in comparison.remarks:
            typer.echo(f"note: {remark}", err=True)
    else:
        common.print_result(comparison, as_json)
