"""Write files so that they appear complete or not at all, with the rights that the umask gives."""

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

_PREFIX = ".tokspec-"


@contextmanager
def staged_file(path: Path) -> Iterator[IO[bytes]]:
    """Yield a binary file that takes its name only once all of it is on the disk."""
    if path.exists() and not path.is_file():  # A pipe or a device must not be replaced.
        with path.open("wb") as file:
            yield file
        return
    path = Path(os.path.realpath(path))
    partial = path.with_name(f"{_PREFIX}{os.urandom(6).hex()}.partial")
    try:
        with partial.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        with suppress(OSError):
            partial.unlink()


@contextmanager
def staged_folder(
    folder: Path, backups: Mapping[str, Path] | None = None, stale: Iterable[str] = ()
) -> Iterator[Path]:
    """Yield an empty folder, whose entries then move into `folder` together.

    An entry replaces the one of its name. Before that, each name in `backups` moves to its path,
    and each name in `stale` is removed. After any failure, everything is as it was.
    """
    backups = backups or {}
    parents = {folder, *(backup.parent for backup in backups.values())}
    missing = [parent for parent in parents if not parent.exists()]
    try:
        for parent in parents:
            parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=_PREFIX, dir=folder) as staging:
            new, old = Path(staging, "new"), Path(staging, "old")
            new.mkdir()
            old.mkdir()
            yield new
            moves = []
            for name in sorted({*backups, *stale, *(path.name for path in new.iterdir())}):
                if os.path.lexists(folder / name):
                    moves.append((folder / name, backups.get(name, old / name)))
                if os.path.lexists(new / name):
                    moves.append((new / name, folder / name))
            _move_all(moves)
    except BaseException:
        for parent in missing:
            with suppress(OSError):
                parent.rmdir()
        raise


def _move_all(moves: list[tuple[Path, Path]]) -> None:
    started = []
    try:
        for source, target in moves:
            started.append((source, target))
            shutil.move(source, target)
    except BaseException:
        for source, target in reversed(started):
            if not os.path.lexists(source):
                shutil.move(target, source)
        raise
