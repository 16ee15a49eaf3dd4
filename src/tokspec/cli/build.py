from pathlib import Path
from typing import Annotated, Any

import typer

import tokspec
from tokspec.cli import common
from tokspec.errors import OutOfDate


def command(
    specs: Annotated[
        list[str], typer.Argument(metavar="SPEC...", help="A spec's path or a preset's name.")
    ],
    output: Annotated[
        Path | None,
        typer.Option(
            "-o",
            "--output",
            metavar="DIR",
            help="Default: saved_tokenizers/<spec's stem>. Several specs each get a folder in DIR.",
        ),
    ] = None,
    corpus: common.Corpora = None,
    settings: common.Settings = None,
    workers: common.Workers = None,
    memory: common.Memory = None,
    scheduler: common.Scheduler = None,
    sizes: Annotated[
        str | None,
        typer.Option(metavar="N,N", help="Count once, and build and compare each of these sizes."),
    ] = None,
    held_back: Annotated[
        str | None,
        typer.Option(
            metavar="PATH", help="Held-out text to compare on. Default: part of the corpus."
        ),
    ] = None,
    force: common.Force = False,
    check: Annotated[
        bool,
        typer.Option("--check", help="Write nothing. Exit with 1 if the folder is out of date."),
    ] = False,
    without_corpus: Annotated[
        bool,
        typer.Option("--without-corpus", help="With --check: compare all but the corpus's text."),
    ] = False,
    as_json: common.AsJson = False,
) -> None:
    """Train, check and save the tokenizer that a spec describes."""
    from tokspec.api.arguments import outputs_for

    common.limit_threads(workers)
    sources, summaries, exit_status = common.as_sources(corpus), [], 0
    options: dict[str, Any] = {
        "corpus": sources,
        "settings": settings or (),
        "workers": workers,
        "memory": memory,
        "scheduler": scheduler,
        "sizes": None if sizes is None else sizes.split(","),
        "held_back": held_back,
        "force": force,
        "check": check,
        "without_corpus": without_corpus,
        "progress": common.wants_bars(),
    }
    may_lack_corpus = check or without_corpus
    for spec, folder in outputs_for(specs, output, settings or (), sources, may_lack_corpus):
        try:
            result = tokspec.build(spec, folder, **options)
        except OutOfDate as failure:  # The other specs are still checked.
            result, exit_status = failure.verification, failure.exit_status
        if as_json:
            summaries.append(result.to_dict())
        else:
            print(result)
    if as_json:
        common.print_json(summaries if len(specs) > 1 else summaries[0])
    raise typer.Exit(exit_status)
