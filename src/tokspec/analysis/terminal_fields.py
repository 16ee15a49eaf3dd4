"""Lay out a label with its items beside it, wrapped to the terminal's width."""

import re
from collections.abc import Iterable, Iterator

from tokspec.pipeline.display import display_text
from tokspec.terminal import WIDTH, width_of

_LABEL = 12


def labelled(label: str, items: Iterable[str]) -> list[str]:
    """Lay out a label and its items.

    >>> labelled("words", ["␣the", "␣cat"])
    ['words       ␣the ␣cat']
    """
    lines = enumerate(wrap(items, WIDTH - _LABEL))
    return [f"{'' if number else label:{_LABEL}}{line}".rstrip() for number, line in lines]


def text_field(label: str, text: str) -> list[str]:
    """Lay out a running text, with signs for all white space but a space between two words."""
    return labelled(label, (str(display_text(word)) for word in re.split(r"(?<=\S) (?=\S)", text)))


def wrap(items: Iterable[str], width: int) -> Iterator[str]:
    """Join items by spaces into lines. No item is split."""
    line: list[str] = []
    for item in items:
        if line and width_of(" ".join([*line, item])) > width:
            yield " ".join(line)
            line = []
        line.append(item)
    yield " ".join(line)
