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
            "--to",
            metavar="FORMAT",
            help="transformers, gguf, sentencepiece, tiktoken, vocab.txt or vocab-merges.",
        ),
    ],
    output: Annotated[
        Path,
        typer.Option(
            "-o",
            "--output",
            metavar="PATH",
            help="A file. For transformers and vocab-merges, a folder.",
        ),
    ],
    llama_cpp: Annotated[
        Path | None,
        typer.Option(
            "--llama-cpp",
            metavar="DIR",
            help="For gguf: convert the model too, with the converter in this llama.cpp checkout.",
        ),
    ] = None,
    outtype: Annotated[
        str | None,
        typer.Option("--outtype", metavar="TYPE", help="The converter's: f32, f16, bf16 or q8_0."),
    ] = None,
    force: Annotated[
        bool, typer.Option("--force", help="Move the files that are in the way to a backup.")
    ] = False,
    as_json: common.AsJson = False,
) -> None:
    """Write a tokenizer in the files that another tool reads."""
    exported = tokspec.export(
        tokenizer, to, output, llama_cpp=llama_cpp, outtype=outtype, force=force
    )
    common.print_result(exported, as_json)
