"""The result of a check."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from tokspec.errors import CheckError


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


def stop_on_errors(findings: Iterable[Finding], outcome: str = "") -> None:
    if errors := [str(finding) for finding in findings if finding.severity == "error"]:
        raise CheckError("\n\n".join([*errors, outcome]).rstrip())
