"""List the files that a path, folder, glob or URL names."""

import glob
import io
import os
import stat
import sys
from collections.abc import Iterator
from contextlib import nullcontext
from functools import cache, partial
from pathlib import Path

from tokspec.atomic import finish_interrupted
from tokspec.corpus.io.files import STANDARD_INPUT, File
from tokspec.corpus.io.side_files import data_files, is_hidden, without_hidden
from tokspec.corpus.left_out import LeftOut
from tokspec.errors import InputError, reason, suggest, without_credentials
from tokspec.folders import MODEL_FILES, RECORD, files_matching, read_record


def find_files(location: str, left_out: LeftOut | None = None) -> list[File]:
    """List the files at a location, in an order that is the same on every machine."""
    if location == STANDARD_INPUT:
        return [File("standard input", None, lambda: nullcontext(sys.stdin.buffer))]
    left_out = left_out or LeftOut()
    found = (_find_remote if "://" in location else _find_local)(location, left_out)
    files = [member for file in data_files(found, left_out) for member in _members(file, left_out)]
    if not files:
        fix = f"Left out: {left_out}." if left_out.amounts else ""
        raise InputError(f"{without_credentials(location)} holds no files to read.", fix)
    return files


def check_location(location: str) -> None:
    """Raise if a local location has no file. Stop at the first file, and try no URL."""
    if "://" in location:
        return
    if not any(any(_walk(match, LeftOut())) for match in local_matches(location)):
        find_files(location)


def local_matches(location: str) -> Iterator[str]:
    """Yield the paths that a path or a glob names. No glob matches a file that a build wrote."""
    if not (os.path.lexists(location) or glob.has_magic(location)):
        finish_interrupted(Path(location))  # It may be a count file that was being replaced.
    if os.path.lexists(location):
        yield location
        return
    built_files = cache(_built_files)
    # Not through fsspec, whose import alone would add a tenth to a small build.
    for match in glob.iglob(location, recursive=True):  # noqa: PTH207
        folder, name = os.path.split(match)
        if name not in built_files(folder):
            yield match


def _find_local(location: str, left_out: LeftOut) -> dict[str, File]:
    matches = sorted(local_matches(location))
    if not matches:
        path = Path(location)
        if glob.has_magic(location):
            raise InputError(f"no file matches {location}.")
        nearby = suggest(path.name, sorted(file.name for file in path.parent.glob("*")))
        raise InputError(f"{location} does not exist.", nearby if nearby.endswith("?") else "")
    # A glob with ** matches a folder and what lies in it, and the folder's walk finds that too.
    tops = {os.path.normpath(match) for match in matches}
    matches = [match for match in matches if os.path.dirname(os.path.normpath(match)) not in tops]  # noqa: PTH120
    here, files = str(Path.cwd()), {}
    for name in dict.fromkeys(name for match in matches for name in _walk(match, left_out)):
        try:
            status = os.stat(name)  # noqa: PTH116
        except OSError as error:
            raise InputError(f"{name}: cannot be read: {reason(error)}.") from error
        # A cluster's workers have other working folders.
        whole_path = os.path.join(here, name)  # noqa: PTH118
        # With a buffer's size, `open` does not ask whether the file is a terminal.
        open_stored = partial(open, whole_path, "rb", io.DEFAULT_BUFFER_SIZE)
        if stat.S_ISREG(status.st_mode):
            version = f"{status.st_ino} {status.st_mtime_ns} {status.st_ctime_ns}"
            file = File(name, status.st_size, open_stored, version, can_seek=True)
        else:
            file = File(name, None, open_stored)
        files[name.replace(os.sep, "/")] = file
    return files


def _walk(path: str, left_out: LeftOut, above: tuple[str, ...] = ()) -> Iterator[str]:
    """Yield the files at or below a path. `above` are the real paths of the folders on the way."""
    try:
        entries = sorted(os.scandir(path), key=lambda entry: entry.name)
        folders = {entry.name for entry in entries if not is_hidden(entry.name) and entry.is_dir()}
    except (NotADirectoryError, FileNotFoundError):
        yield path
        return
    except OSError as error:
        raise InputError(f"{error.filename or path}: cannot be listed: {reason(error)}.") from error
    if (real := os.path.realpath(path)) in above:
        raise InputError(
            f"{path} is a symbolic link to a folder that it lies in, so the folder has no end.",
            "Remove the link, or name the files with a glob such as *.txt.",
        )
    built = _built_files(path) if any(entry.name == RECORD for entry in entries) else ()
    for entry in entries:
        if is_hidden(entry.name):
            left_out.add("hidden folder" if os.path.isdir(entry) else "hidden file", entry.name)  # noqa: PTH112
        elif entry.name in folders:
            yield from _walk(entry.path, left_out, (*above, real))
        elif entry.name in built:
            left_out.add("built file", amount=1)
        else:
            yield entry.path


def _built_files(path: str) -> set[str]:
    """Name the files that a build wrote into a folder, and those of a model beside them."""
    folder = Path(path)
    if not (folder / RECORD).exists():
        return set()
    if not (record := read_record(folder)):
        raise InputError(
            f"{folder / RECORD} is damaged, so it is not known which files are text.",
            "Move that folder out of the corpus.",
        )
    others = files_matching(folder, [*MODEL_FILES, "*config.json", "*.jinja"])
    return {RECORD, *record["files"], *others}


def _find_remote(url: str, left_out: LeftOut) -> dict[str, File]:
    from tokspec.corpus.io.remote import find_remote

    return without_hidden(find_remote(url), left_out)


def _members(file: File, left_out: LeftOut) -> list[File]:
    if file.suffix not in (".zip", ".tar"):
        return [file]

    from tokspec.corpus.io.archives import tar_members, zip_members

    members = zip_members(file) if file.suffix == ".zip" else tar_members(file, left_out)
    return data_files(without_hidden(members, left_out), left_out)
