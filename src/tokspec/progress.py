"""How a running job tells its user what it is doing."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import copy
from typing import Literal

from tokspec.terminal import printable_lines

Advance = Callable[[int], None]
NoteKind = Literal[
    "pipeline", "corpus", "resume", "memory", "vocabulary", "balance", "check", "hint", "files"
]


class Note(str):
    """Something that the user should know, and that stops nothing. It is its own text."""

    kind: NoteKind


class Progress:
    """Keeps a job's notes and logs them as warnings. With `bars`, also draws its stages."""

    def __init__(self, bars: bool = False, is_silent: bool = False) -> None:
        self.is_silent = is_silent
        self.bars = bars
        self.notes: list[Note] = []
        self._logged: set[str] = set()

    def branch(self) -> "Progress":
        """For one of several results: it has the notes so far, and then only its own."""
        branch = copy(self)
        branch.notes = list(self.notes)
        return branch

    def note(self, kind: NoteKind, text: str) -> None:
        if self.is_silent or text in self.notes:
            return
        note = Note(text)
        note.kind = kind
        self.notes.append(note)
        if text not in self._logged:
            self._logged.add(text)
            logging.getLogger("tokspec").warning(printable_lines(text))

    @contextmanager
    def stage(
        self, name: str, total: int | None = None, status: Callable[[], str] | None = None
    ) -> Iterator[Advance]:
        """Yield a function that takes the amount of work done since its last call.

        After each call, what `status` gives is shown beside the name.
        """
        if not self.bars:
            yield lambda amount: None
            return

        from rich import console, progress

        with progress.Progress(
            *progress.Progress.get_default_columns(),
            progress.TimeElapsedColumn(),
            console=console.Console(stderr=True),
            transient=True,
            redirect_stdout=False,
        ) as bar:
            task = bar.add_task(name, total=total)
            yield lambda amount: bar.update(
                task, advance=amount, description=f"{name}, {status()}" if status else name
            )
