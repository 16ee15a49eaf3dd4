"""Write files so that they appear complete or not at all, with the rights that the umask gives."""

import json
import os
import re
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

_PREFIX = ".tokspec-"
_STAGING = re.compile(rf"{re.escape(_PREFIX)}(?P<process>\d{{1,9}})-[0-9a-f]+")
_JOURNAL = "journal.json"

# Each name that leaves the folder, with the path of its backup from there, if it has one.
_Leaving = dict[str, str | None]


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


def write_whole(path: Path, content: bytes) -> None:
    """Write a file so that no reader sees a part of it. Its folder is made if need be."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with staged_file(path) as file:
        file.write(content)


@contextmanager
def staged_folder(
    folder: Path, backups: Mapping[str, Path] | None = None, stale: Iterable[str] = ()
) -> Iterator[Path]:
    """Yield an empty folder, whose entries then move into `folder` together.

    An entry replaces the one of its name. Before that, each name in `backups` moves to its path,
    and each name in `stale` is removed. After any failure, everything is as it was. After a kill,
    `finish_interrupted` goes on from the journal, which is written before the first move.
    """
    backups = backups or {}
    parents = {folder, *(backup.parent for backup in backups.values())}
    missing = [parent for parent in parents if not parent.exists()]
    # Not a TemporaryDirectory: on Windows, its files would keep rights for the owner alone.
    staging = folder / f"{_PREFIX}{os.getpid()}-{os.urandom(6).hex()}"
    try:
        for parent in parents:
            parent.mkdir(parents=True, exist_ok=True)
        finish_interrupted(folder)
        for part in ("new", "old"):
            (staging / part).mkdir(parents=True)
        yield staging / "new"
        names = sorted({*backups, *stale, *(path.name for path in (staging / "new").iterdir())})
        leaving: _Leaving = {name: None for name in names if os.path.lexists(folder / name)}
        for name in backups.keys() & leaving:
            backup = backups[name].parent.resolve() / backups[name].name
            leaving[name] = os.path.relpath(backup, folder.resolve())
        with staged_file(staging / _JOURNAL) as journal:
            journal.write(json.dumps(leaving).encode())
        _move_all(_moves(staging, leaving))
    except BaseException:
        if not any(staging.glob("old/*")):  # Else they could not be put back: see the journal.
            _discard(staging)
        for parent in missing:
            with suppress(OSError):
                parent.rmdir()
        raise
    _discard(staging)


def finish_interrupted(folder: Path) -> None:
    """Complete the moves of a process that was killed among them, or clear away what it staged."""
    for staging in sorted(folder.glob(f"{_PREFIX}*")):
        found = _STAGING.fullmatch(staging.name)
        if found and (staging / _JOURNAL).is_file():
            _move_all(list(_remaining_moves(staging)))
            _discard(staging)
        elif found:
            import psutil

            if not psutil.pid_exists(int(found["process"])):
                _discard(staging)


def _moves(staging: Path, leaving: _Leaving) -> list[tuple[Path, Path]]:
    """The old entries all leave before a new one arrives, so no reader meets a mixture."""
    folder = staging.parent
    moves = [
        (folder / name, folder / backup if backup else staging / "old" / name)
        for name, backup in leaving.items()
        if Path(name).name == name
    ]
    return moves + [(path, folder / path.name) for path in sorted(staging.glob("new/*"))]


def _remaining_moves(staging: Path) -> Iterator[tuple[Path, Path]]:
    """Leave out the moves that were made, and those that would destroy a file written since."""
    journal, vacated = staging / _JOURNAL, set()
    for source, target in _moves(staging, json.loads(journal.read_bytes())):
        is_free = target in vacated or not os.path.lexists(target)
        # The folder may come from anywhere, so its journal is not trusted to reach far.
        is_near = target.parent.resolve().is_relative_to(staging.parent.resolve().parent)
        if not (is_free and is_near and os.path.lexists(source)):
            continue
        is_discarded = target.parent == staging / "old"
        if not (is_discarded and source.lstat().st_mtime > journal.stat().st_mtime):
            vacated.add(source)
            yield source, target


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


def _discard(staging: Path) -> None:
    with suppress(OSError):
        (staging / _JOURNAL).unlink()
    shutil.rmtree(staging, ignore_errors=True)


def write_files(folder: Path, files: Mapping[str, bytes]) -> None:
    for name, content in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(content)
