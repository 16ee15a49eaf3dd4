"""The `tokspec` command.

Each file is one command, a thin shell over the function of its name. common.py has shared options.
"""

import gc
import io
import logging
import os
import sys
from importlib import import_module

import typer

import tokspec
from tokspec.api.entry_point import YOUNG_OBJECTS

_COMMANDS = "init build add count check inspect diff explain compare lab export resize schema"

app = typer.Typer(
    help=tokspec.__doc__.partition("\n")[0],
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for name in _COMMANDS.split():
    app.command(name)(import_module(f"tokspec.cli.{name}").command)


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
    if "resize" not in sys.argv:  # No other command multiplies matrices, and threads start slowly.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")  # It would search every package.
    gc.set_threshold(YOUNG_OBJECTS)  # Imports make many objects, but no garbage.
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
    finally:
        gc.freeze()  # Or the interpreter walks all of them once more as it exits.
