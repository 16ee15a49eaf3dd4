from pathlib import Path
from typing import Annotated

import typer

import tokspec
from tokspec.cli import common


def command(
    tokenizer: common.Tokenizer,
    output: Annotated[Path, typer.Option("-o", "--output", metavar="DIR", help="The new folder.")],
    tokens: Annotated[
        list[str] | None, typer.Argument(metavar="TOKEN...", help="Quote each: '[E1]'")
    ] = None,
    require: Annotated[
        bool, typer.Option("--require", help="Add them as ordinary words, not as special tokens.")
    ] = False,
    file: Annotated[
        Path | None,
        typer.Option("--file", metavar="FILE", help="A list of tokens, one a line."),
    ] = None,
    model: Annotated[
        bool, typer.Option("--model", help="Also resize the model beside it, into DIR.")
    ] = False,
    force: common.Force = False,
    as_json: common.AsJson = False,
) -> None:
    """Add special tokens or words to a tokenizer. Every old id stays."""
    from tokspec.spec.schema.tokens import expand
    from tokspec.terminal import printable

    built = tokspec.add(
        tokenizer, tokens or [], output, require=require, file=file, model=model, force=force
    )
    added = expand(built.spec.special_tokens.additional_special_tokens)
    ids = {token.content: built.special_token_ids[token.content] for token in added}
    if as_json:
        common.print_json(built.to_dict() | {"added": ids})
        return
    also = ", and the resized model" if model else ""
    print(f"Wrote {built.path}: {built.vocab_size:,} tokens{also}")
    for token, number in ids.items():
        print(f"  {number:>7}  {printable(token)}")
    for _, text in built.learned.rows() if built.learned else ():
        print(f"  {printable(text)}")
    if untrained := built.highlights.get("untrained"):
        print(printable(untrained))
    if not model:
        print(f"To fit a model to it: tokspec resize MODEL {built.path} -o DIR")
