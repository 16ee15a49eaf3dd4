"""A result that is also an HTML page, as an explanation and a comparison are."""

import html
import os
from abc import abstractmethod
from pathlib import Path
from typing import Any, ClassVar

from tokspec.atomic import staged_file
from tokspec.errors import InputError, unwritable
from tokspec.pages.rendering import render_page
from tokspec.terminal import Result


class PageResult(Result):
    page_name: ClassVar[str]

    @abstractmethod
    def page_data(self) -> dict[str, Any]:
        """Return what the page's script draws."""

    def __repr__(self) -> str:
        return str(self)

    def to_html(self) -> str:
        """Render one page that needs no other file and no network."""
        return render_page(self.page_name, self.page_data())

    def save_html(self, path: str | os.PathLike[str]) -> None:
        page, target = self.to_html(), page_path(path)
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            with staged_file(target) as file:
                file.write(page.encode())
        except OSError as error:
            raise unwritable(target, error) from error

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles, script and ids apart from the notebook's.
        style = "width:100%;height:40rem;border:0"
        page = html.escape(self.to_html())
        return f'<iframe title="{self.page_name}" style="{style}" srcdoc="{page}"></iframe>'


def page_path(path: str | os.PathLike[str]) -> Path:
    """Expand the path, and refuse it if a page would overwrite something else there."""
    target = Path(path).expanduser()
    if target.is_dir() or (target.is_file() and target.suffix.lower() not in (".html", ".htm")):
        raise InputError(
            f"{target} exists and is not a page.", "Give --html a name such as out.html."
        )
    return target
