from pathlib import Path
from typing import Annotated

import typer

import tokspec
from tokspec.cli import common


def command(
    spec: Annotated[str, typer.Argument(metavar="SPEC", help="A spec's path or a preset's name.")],
    output: Annotated[
        Path, typer.Option("-o", "--output", metavar="FILE", help="As in counts.parquet.")
    ],
    corpus: common.Corpora = None,
    settings: common.Settings = None,
    workers: common.Workers = None,
    memory: common.Memory = None,
    scheduler: common.Scheduler = None,
    force: common.Force = False,
    as_json: common.AsJson = False,
) -> None:
    """Count a corpus's words once, to build from them many times."""
    common.limit_threads(workers)
    counted = tokspec.count(
        spec,
        output,
        corpus=common.as_sources(corpus),
        settings=settings or (),
        workers=workers,
        memory=memory,
        scheduler=scheduler,
        force=force,
        progress=common.wants_bars(),
    )
    common.print_result(counted, as_json)
