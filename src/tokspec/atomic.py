"""Write files so that they appear complete or not at all, even if the process is killed.

New files are staged in a hidden folder inside their destination, which the writer locks:

    .tokspec-3fa91c/new/           the new files
    .tokspec-3fa91c/journal.json   written once they are all on disk: which old files leave
    .tokspec-3fa91c/old/           the old files, until the new ones are all in place
"""

import glob
import json
import os
import re
import shutil
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import IO

from tokspec.errors import InputError

_STAGING = ".tokspec-"
_JOURNAL = "journal.json"
_BACKUP = re.compile(r"(\.\./)?[^/]+\.backup-\d+(?(1)/[^/]+)")

# The names that leave the folder, each with the relative path of its backup, if it gets one.
_Leaving = dict[str, str | None]


@contextmanager
def staged_file(path: Path) -> Iterator[IO[bytes]]:
    """Yield a binary file that takes its name only once all of it is on disk."""
    partial = path.with_name(f".{os.urandom(6).hex()}.partial")
    try:
        with partial.open("xb") as file:
            yield file
        _sync(partial)
        partial.replace(path)
    finally:
        with suppress(OSError):
            partial.unlink()


def write_whole(path: Path, content: bytes) -> None:
    """Write a file so that no reader sees a part of it. Make its folder if needed."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with staged_file(path) as file:
        file.write(content)


def write_files(folder: Path, files: Mapping[str, bytes]) -> None:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


@contextmanager
def staged_folder(
    folder: Path, backups: Mapping[str, Path], stale: Iterable[str] = ()
) -> Iterator[Path]:
    """Yield an empty folder, whose entries then move into `folder` together.

    Each name in `backups` first moves to its path, and each name in `stale` is removed. After an
    error, everything is as it was. After a kill, `finish_interrupted` completes the moves.
    """
    parents = {folder, *(backup.parent for backup in backups.values())}
    missing = [parent for parent in parents if not parent.exists()]
    # Not a TemporaryDirectory: on Windows, its files would keep rights for the owner alone.
    staging = folder / f"{_STAGING}{os.urandom(6).hex()}"
    try:
        (staging / "old").mkdir(parents=True)
        with locked(staging, waits=True):
            (staging / "new").mkdir()
            yield staging / "new"
            _commit(staging, backups, stale)
    except BaseException:
        if not any(staging.glob("old/*")):  # If some could not be put back, the journal must stay.
            _discard(staging)
        for parent in missing:
            with suppress(OSError):
                parent.rmdir()
        raise
    _discard(staging)


def finish_interrupted(path: Path) -> None:
    """Complete or clear any killed save in a folder, or in the folder of a file."""
    folder = path if os.path.isdir(path) else path.parent  # noqa: PTH112 (Path's own may raise)
    for name in glob.glob(f"{_STAGING}*/", root_dir=folder):  # noqa: PTH207
        staging = folder / name
        journal = staging / _JOURNAL
        if staging.is_symlink():
            continue
        try:
            with locked(staging, waits=journal.exists()) as is_abandoned:
                if journal.exists():
                    _move_all(list(_remaining_moves(staging)), journal)
                elif not (is_abandoned and (staging / "new").exists()):  # It locks before that.
                    continue
            _discard(staging)
        except (OSError, ValueError, TypeError, AttributeError) as error:
            if os.path.exists(journal):  # noqa: PTH110
                cause = f"{folder}: an interrupted save cannot be completed: {error}."
                raise InputError(cause, f"Its new files are in {staging / 'new'}.") from error


@contextmanager
def locked(folder: Path, waits: bool = False) -> Iterator[bool]:
    """Yield whether the folder's lock was taken. Importing filelock would slow a build by 15%."""
    with (folder / "lock").open("ab") as file:
        is_taken = False
        with suppress(OSError):  # Another process has it, or the file system has no locks.
            if sys.platform == "win32":
                import msvcrt

                msvcrt.locking(file.fileno(), msvcrt.LK_LOCK if waits else msvcrt.LK_NBLCK, 1)
            else:
                import fcntl

                fcntl.flock(file, fcntl.LOCK_EX if waits else fcntl.LOCK_EX | fcntl.LOCK_NB)
            is_taken = True
        yield is_taken


def _commit(staging: Path, backups: Mapping[str, Path], stale: Iterable[str]) -> None:
    folder, new = staging.parent, staging / "new"
    _sync(*new.rglob("*"), new)
    names = sorted({*backups, *stale, *(path.name for path in new.iterdir())})
    if len(names) == 1 and not backups and (new / names[0]).is_file():  # One rename does it all.
        (new / names[0]).replace(folder / names[0])
        return
    leaving: _Leaving = {name: None for name in names if os.path.lexists(folder / name)}
    for name in backups.keys() & leaving:
        backup = backups[name].parent.resolve() / backups[name].name
        leaving[name] = Path(os.path.relpath(backup, folder.resolve())).as_posix()
    write_whole(staging / _JOURNAL, json.dumps(leaving).encode())
    _sync(staging, folder)
    _move_all(_moves(staging, leaving), staging / _JOURNAL)


def _moves(staging: Path, leaving: _Leaving) -> list[tuple[Path, Path]]:
    """List the renames. The old entries all leave first, so that no reader meets a mixture."""
    folder = staging.parent
    moves = [
        (folder / name, folder / backup if backup else staging / "old" / name)
        for name, backup in leaving.items()
    ]
    return moves + [(path, folder / path.name) for path in sorted(staging.glob("new/*"))]


def _remaining_moves(staging: Path) -> Iterator[tuple[Path, Path]]:
    """Leave out the moves that were made, and those that would destroy a file written since."""
    journal, vacated = staging / _JOURNAL, set()
    leaving = json.loads(journal.read_bytes())
    # The folder may come from anyone, so its journal must not reach other files.
    is_safe = all(
        Path(name).name == name != ".." and (not backup or _BACKUP.fullmatch(backup))
        for name, backup in leaving.items()
    )
    if not is_safe or any(path.is_symlink() for path in staging.iterdir()):
        raise ValueError("it names files outside the folder")
    for source, target in _moves(staging, leaving):
        if not os.path.lexists(source) or (os.path.lexists(target) and target not in vacated):
            continue
        is_discarded = target.parent == staging / "old"
        if not (is_discarded and source.lstat().st_mtime > journal.stat().st_mtime):
            vacated.add(source)
            yield source, target


def _move_all(moves: list[tuple[Path, Path]], journal: Path) -> None:
    """Make all the moves and delete their journal, or else undo them."""
    started = []
    try:
        for source, target in moves:
            started.append((source, target))
            target.parent.mkdir(exist_ok=True)
            shutil.move(source, target)
    except BaseException:
        for source, target in reversed(started):
            if not os.path.lexists(source):
                shutil.move(target, source)
        raise
    _sync(*{target.parent for _, target in moves})
    journal.unlink()


def _sync(*paths: Path) -> None:
    for path in paths:
        is_folder = path.is_dir()
        with suppress(OSError) if is_folder else nullcontext():  # Not every system syncs folders.
            descriptor = os.open(path, os.O_RDONLY if is_folder else os.O_RDWR)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)


def _discard(staging: Path) -> None:
    with suppress(OSError):
        (staging / _JOURNAL).unlink()
    for folder in (staging / "old", staging):
        shutil.rmtree(folder, ignore_errors=True)
