"""The `tokspec` command. Each module holds one command, a thin shell over a function."""

import io
import logging
import sys

import typer

import tokspec
from tokspec.cli import build, init, schema

app = typer.Typer(
    help=tokspec.__doc__.partition("\n")[0],
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for module in (init, build, schema):
    app.command(module.__name__.rpartition(".")[2])(module.command)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"tokspec {tokspec.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: bool = typer.Option(
        False, "--version", callback=_show_version, is_eager=True, help="Show the version."
    ),
) -> None:
    pass


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # What is piped on is UTF-8. A terminal keeps its own encoding.
            encoding = None if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")
    notes = logging.StreamHandler()
    notes.setFormatter(logging.Formatter("note: %(message)s"))
    logging.getLogger("tokspec").addHandler(notes)
    try:
        app(prog_name="tokspec")
    except tokspec.Error as error:
        print(error, file=sys.stderr)
        sys.exit(error.exit_status)
