from typing import Annotated

import typer

import tokspec
from tokspec.cli import common


def command(
    tokenizer: Annotated[
        str, typer.Argument(metavar="TOKENIZER", help="A folder, a file or a Hub id.")
    ],
    text: Annotated[
        list[str] | None,
        typer.Option("--text", metavar="FILE", help="Also try it on this text. May be repeated."),
    ] = None,
    as_json: common.AsJson = False,
) -> None:
    """Find faults in any tokenizer. The exit status is 1 if there is an error."""
    report = tokspec.check(tokenizer, text or ())
    if as_json:
        common.print_json(report.summary())
    else:
        print(report)
    if not report.ok:
        raise typer.Exit(tokspec.CheckError.exit_status)
