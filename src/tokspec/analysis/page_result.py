"""A result that is also an HTML page, as an explanation and a comparison are."""

import html
import os
from abc import abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar

from tokspec.atomic import staged_file
from tokspec.errors import InputError, unwritable
from tokspec.formats.overwriting import back_up, input_obstacle, needs_backup
from tokspec.pages.rendering import render_page
from tokspec.progress import Progress
from tokspec.terminal import Result

# The second is in the pages of release 0.1.0.
_SIGNATURES = (
    b'<meta name="generator" content="tokspec">',
    b'<noscript><p class="notice">This page needs JavaScript to draw its data.',
)
_HEAD_BYTES = 1 << 16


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

    def save_html(
        self, path: str | os.PathLike[str], *, force: bool = False, inputs: Sequence[object] = ()
    ) -> None:
        """Write the page. Only `force` replaces an input, or anything but an earlier page."""
        page, target = self.to_html(), page_path(path, force, inputs)
        if _obstacle(target, inputs):
            back_up(target, Progress())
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


def page_path(path: str | os.PathLike[str], force: bool, inputs: Sequence[object]) -> Path:
    """Expand the path, and refuse it if a page would overwrite something else there."""
    target = Path(path).expanduser()
    if target.is_dir():
        raise InputError(
            f"{target} exists and is not a page.", "Give --html a name such as out.html."
        )
    needs_backup(_obstacle(target, inputs), force, "--html")
    return target


def _obstacle(target: Path, inputs: Sequence[object]) -> str | None:
    if not target.is_file():
        return None
    is_ours = _is_our_page(target)
    foreign = None if is_ours else f"{target} exists and is not a page that tokspec wrote."
    return input_obstacle([target], inputs) or foreign


def _is_our_page(path: Path) -> bool:
    """An empty .html file, such as `mktemp` makes, has nothing to lose."""
    try:
        with path.open("rb") as file:
            head = file.read(_HEAD_BYTES)
    except OSError:
        return False
    if not head:
        return path.suffix.lower() in (".html", ".htm")
    return any(signature in head for signature in _SIGNATURES)
