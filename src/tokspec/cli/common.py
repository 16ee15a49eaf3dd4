"""Options and output that several commands share."""

import json
import os
import sys
from typing import Annotated, Any

import typer

Tokenizer = Annotated[
    str, typer.Argument(metavar="TOKENIZER", help="A folder, file, Hub id or tiktoken name.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Force = Annotated[
    bool,
    typer.Option("--force", help="Replace what is in the way, and keep it in a backup."),
]
Corpora = Annotated[
    list[str] | None,
    typer.Option("--corpus", metavar="PATH", help="Replaces the spec's corpus. May be repeated."),
]
Settings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Override a key, as in model.vocab_size=8000."),
]
Workers = Annotated[
    int | None,
    typer.Option(min=1, max=1024, metavar="N", help="Threads to use. Default: all cores."),
]
Memory = Annotated[
    str | None, typer.Option(metavar="SIZE", help="Stay below this much memory, as in 4GB.")
]
Scheduler = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Count on the Dask cluster with this scheduler."),
]


def as_sources(paths: list[str] | None) -> list[dict[str, str]] | None:
    return [{"path": path} for path in paths] if paths else None


def limit_threads(workers: int | None) -> None:
    """Size the thread pool of `tokenizers`. It is per process, so only the command does this."""
    if workers:
        os.environ["RAYON_NUM_THREADS"] = str(workers)


def wants_bars() -> bool:
    return sys.stderr.isatty()


def print_json(value: Any, indent: int | None = 2) -> None:
    print(json.dumps(value, indent=indent, ensure_ascii=False))


def print_result(result: Any, as_json: bool, indent: int | None = 2) -> None:
    if as_json:
        print_json(result.to_dict(), indent)
    else:
        print(result)
