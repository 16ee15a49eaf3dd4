"""List and open the files in a zip or tar archive."""

import tarfile
import zipfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from math import inf
from typing import Any

from tokspec.corpus.io.files import Archive, File, random_access
from tokspec.corpus.left_out import LeftOut
from tokspec.errors import InputError, reported_as

_UNPACK = "Unpack it, and name the folder."
_ZIP_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA)
_BYTES_PER_LISTED_FILE = 4096  # Reading them takes about as long as listing one file of a zip.


def zip_members(file: File) -> dict[str, File]:
    """Map each path in a zip archive to its file, sorted by path."""
    with _open_zip(file) as opened:
        members = sorted(opened.infolist(), key=lambda member: member.filename)
    least = len(members) * _BYTES_PER_LISTED_FILE if file.has_random_access else inf
    archive, found = Archive(partial(_open_zip, file), least), {}
    for member in members:
        name = f"{file.name}/{member.filename}"
        if member.flag_bits & 1:
            raise InputError(f"{name} is encrypted.", _UNPACK)
        if member.compress_type not in _ZIP_METHODS:
            method = "Deflate64" if member.compress_type == 9 else f"method {member.compress_type}"
            raise InputError(
                f"{name} is compressed by {method}, which Python cannot read.", _UNPACK
            )
        if not member.is_dir():
            opener = partial(zipfile.ZipFile.open, name=member)
            found[member.filename] = File(
                name, member.file_size, opener, file.version, False, archive
            )
    return found


def tar_members(file: File, left_out: LeftOut) -> dict[str, File]:
    """Map each path in a tar archive to its file, in the order in which they can be read."""
    with _open_tar(file) as opened, _damage_in_tar(file):
        members = opened.getmembers()
    archive = Archive(partial(_open_tar, file), 0 if file.has_random_access else inf)
    found: dict[str, File] = {}
    for member in members:
        path = member.name.removeprefix("./")
        if member.isfile():
            found.pop(path, None)  # As in unpacking, the later of two of one name wins.
            opener = partial(tarfile.TarFile.extractfile, member=member)
            name = f"{file.name}/{path}"
            found[path] = File(name, member.size, opener, file.version, False, archive)
        elif not member.isdir():
            left_out.add("link", path)
    return found


@contextmanager
def _open_zip(file: File) -> Iterator[zipfile.ZipFile]:
    fix = "Its list of files is lost, so no part can be read. Fetch it again."
    with file.open() as (content, _), random_access(file, content) as whole:
        with reported_as(f"{file.name}: the zip archive is truncated or damaged", fix):
            archive = zipfile.ZipFile(whole)
        with archive:
            yield archive


class _CheckedHeader(tarfile.TarInfo):
    """Raises at a damaged header, which `tarfile` would take for the archive's end."""

    @classmethod
    def fromtarfile(cls, archive: tarfile.TarFile) -> Any:
        try:
            return super().fromtarfile(archive)
        except tarfile.HeaderError as error:
            if type(error).__name__ in ("EOFHeaderError", "EmptyHeaderError"):
                raise
            raise tarfile.ReadError(str(error)) from error


@contextmanager
def _open_tar(file: File) -> Iterator[tarfile.TarFile]:
    if file.is_pipe:
        raise InputError(f"{file.name} is a tar archive in a pipe, which is read once.", _UNPACK)
    with file.open() as (content, _):
        with _damage_in_tar(file):
            # Archives that were joined have blocks of zeros between them.
            archive = tarfile.TarFile(fileobj=content, tarinfo=_CheckedHeader, ignore_zeros=True)
        with archive:
            yield archive


def _damage_in_tar(file: File) -> AbstractContextManager[None]:
    fix = "Fetch it again, or unpack what can be read and name that folder."
    return reported_as(f"{file.name}: the tar archive is truncated or damaged", fix)
