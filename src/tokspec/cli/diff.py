from typing import Annotated

import typer

import tokspec
from tokspec.cli import common


def command(
    old: Annotated[str, typer.Argument(metavar="OLD", help="The tokenizer that a model has.")],
    new: Annotated[
        str, typer.Argument(metavar="NEW", help="A folder, file, Hub id or tiktoken name.")
    ],
    as_json: common.AsJson = False,
) -> None:
    """Tell whether a model of one tokenizer can use another. If not, the exit status is 1."""
    difference = tokspec.diff(old, new)
    common.print_result(difference, as_json)
    if difference.verdict == "incompatible":
        raise typer.Exit(tokspec.CheckError.exit_status)
