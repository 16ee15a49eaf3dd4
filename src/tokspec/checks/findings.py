"""The result of a check."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from tokspec.errors import CheckError

REWRITE = "To write portable files, run: tokspec export DIR --to transformers -o DIR --force"


@dataclass(frozen=True)
class Finding:
    """`message` shows what fails on its first line, and the mend on its second."""

    check: str
    severity: Literal["error", "warning"]
    message: str

    def __str__(self) -> str:
        return f"{self.check}: {self.message}"


def error(check: str, what: str, mend: str) -> Finding:
    return Finding(check, "error", f"{what}\n{mend}")


def warning(check: str, what: str, mend: str) -> Finding:
    return Finding(check, "warning", f"{what}\n{mend}")


def first_few(items: Sequence[str]) -> str:
    """
    >>> print(first_few("abcde"))
    'a', 'b', 'c' and 2 more
    """
    shown = ", ".join(map(repr, items[:3]))
    return f"{shown} and {len(items) - 3:,} more" if items[3:] else shown


def stop_on_errors(findings: Iterable[Finding], outcome: str = "") -> None:
    if errors := [str(finding) for finding in findings if finding.severity == "error"]:
        raise CheckError("\n\n".join([*errors, outcome]).rstrip())
