"""The folder in which one count keeps its runs and checkpoints. It is made only when needed."""

import json
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, Any

import platformdirs

from tokspec.atomic import locked, staged_file
from tokspec.errors import InputError

KEPT_DAYS = 7
_PREFIX = "count-"


def work_root() -> Path:
    chosen = os.environ.get("TOKSPEC_WORK_DIR")
    return Path(chosen or Path(platformdirs.user_cache_dir("tokspec"), "counts")).expanduser()


class NoRoomError(InputError):
    """The work folder cannot be written."""


class Workspace:
    """A count's work folder. Counts with the same `key` share checkpoints; no key keeps none."""

    def __init__(self, key: str | None) -> None:
        self.is_private = key is None
        self.path = work_root() / (_PREFIX + (key or os.urandom(12).hex()))
        self._lock: ExitStack | None = None

    def checkpoints(self) -> list[dict[str, Any]]:
        """Load the checkpoints that an earlier run left, oldest first."""
        found: list[dict[str, Any]] = []
        with suppress(OSError, ValueError):
            if self.path.is_dir():
                self._claim()
            while True:
                found.append(json.loads(self._checkpoint(len(found)).read_bytes()))
        return found

    def add_checkpoint(self, number: int, state: dict[str, Any]) -> None:
        with self.writing(self._checkpoint(number).name) as file:
            file.write(json.dumps(state).encode())

    def drop_checkpoints(self, first: int) -> None:
        for number in reversed(range(first, len(list(self.path.glob("checkpoint-*"))))):
            self._checkpoint(number).unlink(missing_ok=True)

    @contextmanager
    def writing(self, name: str) -> Iterator[IO[bytes]]:
        try:
            self._claim()
            with staged_file(self.path / name) as file:
                yield file
        except OSError as error:
            raise NoRoomError(
                f"counts cannot be kept in {self.path.parent}: {error.strerror}.",
                "Free some space, or set TOKSPEC_WORK_DIR to another folder.",
            ) from error

    def release(self) -> None:
        """Unlock the folder, and remove it if no other run could use it."""
        if self._lock:
            self._lock.close()
            self._lock = None
            if not _is_worth_keeping(self.path):
                self.remove()

    def remove(self) -> None:
        _remove_unless_in_use(self.path)

    def _checkpoint(self, number: int) -> Path:
        return self.path / f"checkpoint-{number}.json"

    def _claim(self) -> None:
        if self._lock:
            return
        self.path.mkdir(0o700, parents=True, exist_ok=True)
        self._lock = ExitStack()
        if not self._lock.enter_context(locked(self.path)) and not self.is_private:
            self._lock.close()  # The same count is running in another process.
            self.path, self.is_private, self._lock = Workspace(None).path, True, None
            self._claim()
        _sweep(self.path.parent)


def _is_worth_keeping(folder: Path) -> bool:
    return (folder / "checkpoint-0.json").exists() or (folder / "counts.parquet").exists()


def _sweep(root: Path) -> None:
    """Remove the folders of killed runs, once they are old or if they cannot be resumed."""
    for folder in root.glob(_PREFIX + "[0-9a-f]" * 24):
        with suppress(OSError):
            age = time.time() - folder.stat().st_mtime
            # One made just now may not be locked yet.
            if age > (KEPT_DAYS * 86_400 if _is_worth_keeping(folder) else 10):
                _remove_unless_in_use(folder)


def _remove_unless_in_use(folder: Path) -> None:
    with suppress(OSError):
        with locked(folder) as is_free:
            if not is_free:
                return
            (folder / "checkpoint-0.json").unlink(missing_ok=True)
        shutil.rmtree(folder)
