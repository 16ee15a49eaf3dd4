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
from tokspec.corpus.io.side_files import data_files, is_hidden, refuse_mixed_splits, without_hidden
from tokspec.corpus.left_out import LeftOut
from tokspec.errors import InputError, reason, reported_as, suggest, without_credentials
from tokspec.folders import MODEL_FILES, RECORD, files_matching, read_record
from tokspec.holding.streams import listed
from tokspec.spec.schema.fields import without_file_scheme

_ARCHIVES = (".zip", ".tar")


def find_files(location: str, left_out: LeftOut | None = None) -> list[File]:
    """List the files at a location, in an order that is the same on every machine."""
    if location == STANDARD_INPUT:
        return [File("standard input", None, lambda: nullcontext(sys.stdin.buffer))]
    left_out, location = left_out or LeftOut(), without_file_scheme(location)
    shown = without_credentials(location)
    if "://" in location:
        from tokspec.corpus.io.remote import find_remote

        found = data_files(without_hidden(find_remote(location), left_out), left_out)
    else:
        found = data_files(_find_local(location, left_out), left_out)
    if not glob.has_magic(shown):
        paths = [path.removeprefix(location.replace(os.sep, "/")) for path in found]
        refuse_mixed_splits(paths, shown, f"{shown.rstrip('/')}/{{}}")
    files = [member for file in found.values() for member in _members(file, left_out)]
    if not files:
        fix = f"Left out: {left_out}." if left_out.amounts else ""
        raise InputError(f"{shown} holds no files to read.", fix)
    return files


def check_location(location: str) -> None:
    """Raise if a local location has no file. Stop at the first file, and try no URL."""
    walks = (_walk(match, LeftOut()) for match in local_matches(location))
    if "://" not in location and not any(map(any, walks)):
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
    for name in listed((name for match in matches for name in _walk(match, left_out)), location):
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
    if not os.path.isdir(path):  # noqa: PTH112
        yield path
        return
    if (real := os.path.realpath(path)) in above:
        cause = f"{path} is a symbolic link to a folder that it lies in, so the folder has no end."
        raise InputError(cause, "Remove the link, or name the files with a glob such as *.txt.")
    with reported_as(f"{path}: cannot be listed"):
        entries = {entry.name: entry.is_dir() for entry in os.scandir(path)}
    built, folder = _built_files(path), os.path.join(path, "")  # noqa: PTH118
    for name, is_folder in sorted(entries.items()):
        if is_hidden(name):
            left_out.add("hidden folder" if is_folder else "hidden file", name)
        elif is_folder:
            yield from _walk(folder + name, left_out, (*above, real))
        elif name in built:
            left_out.add("built file", amount=1)
        else:
            yield folder + name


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


def _members(file: File, left_out: LeftOut) -> list[File]:
    if file.suffix not in _ARCHIVES:
        return [file]

    from tokspec.corpus.io.archives import tar_members, zip_members

    members = zip_members(file) if file.suffix == ".zip" else tar_members(file, left_out)
    members = data_files(without_hidden(members, left_out), left_out)
    if inner := [member.name for member in members.values() if member.suffix in _ARCHIVES]:
        cause = f"{inner[0]} is an archive within an archive."
        raise InputError(cause, f"Unpack {file.name}, and name that folder.")
    refuse_mixed_splits(list(members), file.name, f"{file.suffix[1:]}://{{}}::{file.name}")
    return list(members.values())
