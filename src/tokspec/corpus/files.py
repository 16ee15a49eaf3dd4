"""From a path, folder, glob or URL to the files that it names, and to their bytes."""

import bz2
import glob
import gzip
import lzma
import os
import re
import stat
import sys
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import IO, Any

from tokspec.corpus.credentials import reason, without_credentials
from tokspec.errors import InputError, suggest

STANDARD_INPUT = "-"
RECORD = "tokspec-build.json"  # A folder that holds it is a build's output, and no corpus.


def _open_zstd(file: IO[bytes]) -> Any:
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    return zstd.open(file)


_DECOMPRESSORS: dict[str, Callable[[Any], Any]] = {
    ".gz": gzip.open,
    ".xz": lzma.open,
    ".bz2": bz2.open,
    ".zst": _open_zstd,
    ".zstd": _open_zstd,
}
_COMPRESSION = "|".join(map(re.escape, _DECOMPRESSORS))
_EXTENSIONS = re.compile(rf"(?=\.)(\.\w+)??({_COMPRESSION})?$")


@dataclass(frozen=True)
class File:
    """One stream of bytes. `name` is safe to show, and `size` is as stored, if known.

    `version` changes when the content does. It is None where that cannot be told, as in a pipe.
    """

    name: str
    size: int | None
    open_stored: Callable[[], Any] = field(repr=False)
    version: str | None = None
    can_seek: bool = False

    @cached_property
    def _extensions(self) -> tuple[str, str]:
        """That of the content, and that of its compression."""
        found = _EXTENSIONS.search(self.name.lower())
        return (found[1] or "", found[2] or "") if found else ("", "")

    @property
    def is_compressed(self) -> bool:
        return bool(self._extensions[1])

    @property
    def suffix(self) -> str:
        """The extension that says what the content is, under any compression."""
        return self._extensions[0]

    @cached_property
    def first_byte(self) -> bytes | None:
        """The first that is no white space or byte-order mark. None if it cannot be read twice."""
        if self.size is None:
            return None
        with self.open() as (content, _), suppress(Exception):  # Its reader reports any damage.
            return content.read(4096).lstrip(b"\xef\xbb\xbf\xff\xfe\0 \r\n")[:1]
        return None

    @contextmanager
    def open(self) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
        """The content, and the stored file beneath it."""
        with ExitStack() as stack:
            try:
                stored = stack.enter_context(self.open_stored())
            except Exception as error:  # Each file system has errors of its own.
                raise InputError(f"{self.name}: cannot be opened: {reason(error)}.") from error
            decompress = _DECOMPRESSORS.get(self._extensions[1])
            yield (stack.enter_context(decompress(stored)) if decompress else stored), stored


def find_files(location: str) -> list[File]:
    """List the files at a location, in an order that is the same on every machine."""
    if location == STANDARD_INPUT:
        return [File("standard input", None, lambda: nullcontext(sys.stdin.buffer))]
    found = _find_remote(location) if "://" in location else _find_local(location)
    files = [member for file in found for member in _members(file)]
    if not files:
        raise InputError(f"{without_credentials(location)} holds no files to read.")
    return files


def check_location(location: str) -> None:
    """Raise if a local location names nothing. This stops at its first file, and tries no URL."""
    if "://" not in location and not any(any(_walk(match)) for match in _matches(location)):
        find_files(location)


def _matches(location: str) -> Iterable[str]:
    # Not through fsspec, whose import alone would add a tenth to a small build.
    return [location] if Path(location).exists() else glob.iglob(location, recursive=True)  # noqa: PTH207


def _is_hidden(relative_path: str) -> bool:
    parts = relative_path.split("/")
    return any(part.startswith(".") or part in ("__MACOSX", "Thumbs.db") for part in parts)


def _find_local(location: str) -> Iterator[File]:
    matches = sorted(_matches(location))
    if not matches:
        path = Path(location)
        if glob.has_magic(location):
            raise InputError(f"no file matches {location}.")
        nearby = suggest(path.name, sorted(file.name for file in path.parent.glob("*")))
        raise InputError(f"{location} does not exist.", nearby if nearby.endswith("?") else "")
    here = str(Path.cwd())
    for path_name in dict.fromkeys(name for match in matches for name in _walk(match)):
        try:
            status = os.stat(path_name)  # noqa: PTH116
        except OSError as error:
            raise InputError(f"{path_name}: cannot be read: {reason(error)}.") from error
        # A cluster's workers have other working folders.
        open_stored = partial(open, os.path.join(here, path_name), "rb")  # noqa: PTH118
        if stat.S_ISREG(status.st_mode):
            version = f"{status.st_ino} {status.st_mtime_ns} {status.st_ctime_ns}"
            yield File(path_name, status.st_size, open_stored, version, can_seek=True)
        else:
            yield File(path_name, None, open_stored)


def _walk(path: str) -> Iterator[str]:
    try:
        entries = sorted(os.scandir(path), key=lambda entry: entry.name)
    except (NotADirectoryError, FileNotFoundError):
        yield path
        return
    except OSError as error:
        raise InputError(f"{path}: cannot be listed: {reason(error)}.") from error
    for entry in entries:
        if _is_hidden(entry.name):
            continue
        if not entry.is_dir():
            yield entry.path
        elif not Path(entry.path, RECORD).exists():
            yield from _walk(entry.path)


def _find_remote(url: str) -> list[File]:
    from tokspec.corpus.remote import find_remote

    return [
        File(remote.name, remote.size, remote.open, remote.version, remote.can_seek)
        for path, remote in find_remote(url)
        if not _is_hidden(path)
    ]


def _members(file: File) -> list[File]:
    """A zip archive stands for the files in it."""
    if file.suffix in (".tar", ".tgz"):
        raise InputError(f"{file.name} is a tar archive.", "Unpack it, and name the folder.")
    if file.suffix != ".zip":
        return [file]
    with _open_archive(file) as archive:
        return [
            File(
                f"{file.name}/{member.filename}",
                member.file_size,
                partial(_open_member, file, member),
                file.version,
            )
            for member in sorted(archive.infolist(), key=lambda member: member.filename)
            if not member.is_dir() and not _is_hidden(member.filename)
        ]


@contextmanager
def _open_archive(file: File) -> Iterator[zipfile.ZipFile]:
    with file.open() as (content, _):
        try:
            archive = zipfile.ZipFile(content)
        except (zipfile.BadZipFile, OSError, ValueError) as error:
            raise InputError(
                f"{file.name}: the zip archive is truncated or damaged: {reason(error)}.",
                "Its list of files is lost, so no part can be read. Fetch it again.",
            ) from error
        with archive:
            yield archive


@contextmanager
def _open_member(file: File, member: zipfile.ZipInfo) -> Iterator[IO[bytes]]:
    with _open_archive(file) as archive, archive.open(member) as content:
        yield content
