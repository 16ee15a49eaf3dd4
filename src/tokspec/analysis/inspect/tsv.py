"""Write columns as TSV: one line for each row, with every token still text in a spreadsheet."""

import re
from typing import Any

from tokspec.terminal import visible

# A spreadsheet would run a formula, drop a quote, or read 007, 1/2 or true as a value.
_READ_AS_MORE = re.compile(r"""\s*(?:[-=+@"']|\W?\d|(?:true|false)\s*$)""", re.IGNORECASE)


def as_tsv(columns: dict[str, list[Any]]) -> str:
    cells = (map(_cell, [heading, *values]) for heading, values in columns.items())
    return "".join("\t".join(row) + "\n" for row in zip(*cells, strict=True))


def _cell(value: Any) -> str:
    r"""
    >>> print(*map(_cell, ["=1+1", "007", "a\tb", "\\n", 7]))
    '=1+1 '007 a\tb \\n 7
    """
    if not isinstance(value, str):
        return "" if value is None else str(value)
    text = value.replace("\\", "\\\\")
    if not text.isprintable():
        text = visible(text)
    return f"'{text}" if _READ_AS_MORE.match(text) else text
