"""Lay out a label with its items beside it, wrapped to the terminal's width."""

import re
from collections.abc import Iterable, Iterator

from tokspec.pipeline.display import display_text
from tokspec.terminal import WIDTH, width_of

_LABEL = 12
_AFTER_LINE_FEED = re.compile(r"(?<=\n)(?=[^\n])")
_BETWEEN_WORDS = re.compile(r"(?<=\S) (?=\S)")


def labelled(label: str, *lines: Iterable[str]) -> list[str]:
    """Lay out a label, and each line's items.

    >>> labelled("words", ["␣the", "␣cat"])
    ['words       ␣the ␣cat']
    """
    wrapped = enumerate(part for items in lines for part in wrap(items, WIDTH - _LABEL))
    return [f"{'' if number else label:{_LABEL}}{line}".rstrip() for number, line in wrapped]


def text_field(label: str, text: str) -> list[str]:
    """Lay out a running text, with signs for all white space but a space between two words."""
    lines = (_BETWEEN_WORDS.split(line) for line in _AFTER_LINE_FEED.split(text))
    return labelled(label, *([str(display_text(word)) for word in words] for words in lines))


def wrap(items: Iterable[str], width: int) -> Iterator[str]:
    """Join items by spaces into lines. No item is split."""
    line: list[str] = []
    for item in items:
        if line and width_of(" ".join([*line, item])) > width:
            yield " ".join(line)
            line = []
        line.append(item)
    yield " ".join(line)
