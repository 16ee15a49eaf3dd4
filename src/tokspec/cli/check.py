from typing import Annotated

import typer

import tokspec
from tokspec.cli import common


def command(
    tokenizer: common.Tokenizer,
    text: Annotated[
        list[str] | None,
        typer.Option("--text", metavar="FILE", help="Also try it on this text. May be repeated."),
    ] = None,
    runtime: Annotated[
        list[str] | None,
        typer.Option(
            "--runtime",
            metavar="NAME",
            help="Ask whether it gives the same ids in llama.cpp, sentencepiece, tiktoken, "
            "transformers.js or tokenizers-1. May be repeated.",
        ),
    ] = None,
    as_json: common.AsJson = False,
) -> None:
    """Find faults in any tokenizer. The exit status is 1 if there is an error."""
    report = tokspec.check(tokenizer, text or (), runtime=runtime or ())
    common.print_result(report, as_json)
    if not report.ok:
        raise typer.Exit(tokspec.CheckError.exit_status)
