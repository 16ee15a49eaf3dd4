"""What an explanation and a comparison have in common: each is data, a text and a page."""

import html
import os
from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar

from rich.cells import cell_len, set_cell_size

from tokspec.errors import InputError, unwritable

WIDTH = 80


class Report(ABC):
    page_name: ClassVar[str]

    @abstractmethod
    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""

    @abstractmethod
    def page_data(self) -> dict[str, Any]:
        """What the page's script draws."""

    @abstractmethod
    def __str__(self) -> str: ...

    def __repr__(self) -> str:
        return str(self)

    def to_html(self) -> str:
        """One page that needs no other file and no network."""
        from tokspec.pages.rendering import render

        return render(self.page_name, self.page_data())

    def save_html(self, path: str | os.PathLike[str]) -> None:
        page, target = self.to_html(), page_path(path)
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(page.encode())
        except OSError as error:
            raise unwritable(target, error) from error

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles, script and ids apart from the notebook's.
        style = "width:100%;height:40rem;border:0"
        page = html.escape(self.to_html())
        return f'<iframe title="{self.page_name}" style="{style}" srcdoc="{page}"></iframe>'


def page_path(path: str | os.PathLike[str]) -> Path:
    """The path, unless a page would overwrite something else there."""
    target = Path(path).expanduser()
    if target.is_dir() or (target.is_file() and target.suffix.lower() not in (".html", ".htm")):
        raise InputError(
            f"{target} exists and is not a page.\nGive --html a name such as out.html."
        )
    return target


def table(rows: Sequence[Sequence[str]], align: str, gap: int = 2, strip: bool = True) -> list[str]:
    """Lines of cells. `align` has `<` or `>` for each column."""
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    lines = []
    for row in rows:
        spaces = (" " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True))
        cells = zip(row, spaces, align, strict=True)
        lines.append((" " * gap).join(a + b if side == "<" else b + a for a, b, side in cells))
    return [line.rstrip() for line in lines] if strip else lines


def clip(text: str, width: int) -> str:
    return text if cell_len(text) <= width else set_cell_size(text, width - 1).rstrip() + "…"


def shown(text: str, space: str = "␣") -> str:
    """Text in which every character is visible, and none can move a terminal's cursor."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text).replace(" ", space)
