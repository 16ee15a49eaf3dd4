"""The errors that users see. Each message names a cause and a way on."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from importlib import import_module
from types import ModuleType
from typing import Any

from tokspec.terminal import printable_lines


class Error(Exception):
    """The base of every error that tokspec raises on purpose: what is wrong, and what to do."""

    exit_status = 2

    def __init__(self, cause: str, fix: str = "") -> None:
        cause, fix = printable_lines(cause), printable_lines(fix)
        super().__init__(cause, fix)
        self.cause, self.fix = cause, fix

    def __str__(self) -> str:
        return f"{self.cause}\n{self.fix}" if self.fix else self.cause


class BadValue(Error, ValueError):
    """A value that its key cannot take. The cause reads on from the key's name."""


class SpecError(Error):
    """The spec has mistakes. The message lists them all."""


class InputError(Error):
    """A corpus, tokenizer or output path cannot be used as it is."""


class CheckError(Error):
    """A tokenizer failed a check."""

    exit_status = 1


class OutOfDate(CheckError):
    """A folder is not what its spec builds. `verification` is the result, with each difference."""

    verification: Any


@contextmanager
def tokenizers_panics(regexes: Iterable[str] = ()) -> Iterator[None]:
    """A panic in `tokenizers` is a BaseException of a class that cannot be imported.

    `regexes` are the pipeline's, to be named if a search gave up.
    """
    try:
        yield
    except BaseException as error:
        if type(error).__name__ != "PanicException":
            raise
        if "retry-limit" in str(error):
            raise CheckError(
                f"the regex {' or '.join(regexes) or 'of a Split or a Replace'} backtracks so "
                "much on some text that the tokenizers library crashes.",
                r"Do not repeat a group that can match one text in many ways: for (\w+\s?)+, "
                r"write [\w\s]+.",
            ) from error
        raise CheckError(
            f"the tokenizers library crashes on this pipeline: {error}.",
            "Known causes: a Replace whose regex matches nothing at all, and a Strip decoder "
            "with `right`.",
        ) from error


def unwritable(path: object, error: OSError) -> InputError:
    return InputError(f"{path}: cannot be written: {error.strerror}.")


def suggest(name: str, known: Iterable[str]) -> str:
    """Name the likeliest meaning of a wrong name, or else list the right ones.

    >>> suggest("lowercse", ["Lowercase", "NFC"])
    'Did you mean Lowercase?'
    """
    by_folded = {option.casefold(): option for option in known}
    longer = [option for option in by_folded if option.startswith(f"{name.casefold()}_")]
    if close := longer or get_close_matches(name.casefold(), by_folded, n=1):
        return f"Did you mean {by_folded[close[0]]}?"
    return f"Choose from: {', '.join(by_folded.values())}." if by_folded else ""


def import_extra(module: str, extra: str, purpose: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise InputError(
            f"{purpose} needs {module.partition('.')[0]}, which could not be imported ({error}).",
            f'In the tokspec checkout, run: pip install ".[{extra}]"',
        ) from error
