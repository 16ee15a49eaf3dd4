from pathlib import Path
from typing import Annotated

import typer

import tokspec
from tokspec.cli import common


def command(
    tokenizer: common.Tokenizer,
    tokens: Annotated[list[str], typer.Argument(metavar="TOKEN...", help="Quote each: '[E1]'")],
    output: Annotated[Path, typer.Option("-o", "--output", metavar="DIR", help="The new folder.")],
    model: Annotated[
        bool, typer.Option("--model", help="Also resize the model beside it, into DIR.")
    ] = False,
    force: common.Force = False,
    as_json: common.AsJson = False,
) -> None:
    """Add special tokens to a tokenizer. Every old id stays."""
    from tokspec.terminal import printable

    built = tokspec.add(tokenizer, tokens, output, model=model, force=force)
    ids = {token: built.special_token_ids[token] for token in tokens}
    if as_json:
        common.print_json(built.to_dict() | {"added": ids})
        return
    also = ", and the resized model" if model else ""
    print(f"Wrote {built.path}: {built.vocab_size:,} tokens{also}")
    for token, number in ids.items():
        print(f"  {number:>7}  {printable(token)}")
    if not model:
        print(f"To fit a model to it: tokspec resize MODEL {built.path} -o DIR")
