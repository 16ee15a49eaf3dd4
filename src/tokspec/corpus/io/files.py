"""One file of a corpus, wherever it is stored, and its bytes."""

import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import groupby
from math import inf
from os.path import splitext
from typing import IO, Any

from tokspec.corpus.io.compression import DECOMPRESSORS, decompressed
from tokspec.errors import InputError, reported_as

STANDARD_INPUT = "-"

COMPRESSED_TARS = {".tgz": ".gz", ".txz": ".xz", ".tbz": ".bz2", ".tbz2": ".bz2", ".tzst": ".zst"}
_LFS_POINTER = b"version https://git-lfs.github.com/spec/"
LFS_POINTER_BYTES = range(120, 200)


@dataclass(frozen=True, eq=False)
class Archive:
    """An archive. `open` returns an object from which its files are opened in turn."""

    open: Callable[[], Any] = field(repr=False)
    least_shard_bytes: float  # Opening it for fewer would cost more than reading them.


@dataclass
class File:
    """One stream of bytes. `name` is safe to show, and `size` is as stored, if known.

    `version` changes when the content does. It is None where that cannot be told, as in a pipe.
    In an `archive`, `open_stored` takes that archive, opened.
    """

    name: str
    size: int | None
    open_stored: Callable[..., Any] = field(repr=False)
    version: str | None = None
    can_seek: bool = False
    archive: Archive | None = None

    def __post_init__(self) -> None:
        # The extension that says what the content is, and that of any compression.
        stem, self.suffix = splitext(self.name.lower())  # noqa: PTH122
        self.compression, self.is_remote = "", "://" in self.name
        if self.suffix in DECOMPRESSORS:
            self.suffix, self.compression = splitext(stem)[1], self.suffix  # noqa: PTH122
        elif self.suffix in COMPRESSED_TARS:
            self.suffix, self.compression = ".tar", COMPRESSED_TARS[self.suffix]

    @property
    def is_pipe(self) -> bool:
        return self.size is None and not self.is_remote

    @property
    def is_cheap_to_reread(self) -> bool:
        is_streamed = self.archive and self.archive.least_shard_bytes == inf
        return not (self.size is None or is_streamed or self.is_remote)

    @property
    def has_random_access(self) -> bool:
        return self.can_seek and not self.compression

    @cached_property
    def first_byte(self) -> bytes | None:
        """Read the first byte after white space and any BOM. None if that is not cheap."""
        if self.is_pipe or self.archive:
            return None
        with self.open() as (content, _), suppress(Exception):  # Its reader reports any damage.
            return content.read(4096).lstrip(b"\xef\xbb\xbf\xff\xfe\0 \r\n")[:1]
        return None

    @contextmanager
    def open(
        self, open_archive: Any = None, salvages: bool = False
    ) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
        """Yield the decompressed content, and the stored file beneath it."""
        with ExitStack() as stack:
            if self.archive and open_archive is None:
                open_archive = stack.enter_context(self.archive.open())
            opener = partial(self.open_stored, open_archive) if self.archive else self.open_stored
            fix = "Unpack the archive, and name the folder." if self.archive else ""
            with reported_as(f"{self.name}: cannot be opened", fix):
                stored = stack.enter_context(opener())
                is_pointer = self.size in LFS_POINTER_BYTES and _LFS_POINTER in stored.peek(64)[:40]
            if is_pointer:
                raise InputError(
                    f"{self.name} is a Git LFS pointer, and not the real file.",
                    "Run `git lfs pull` in its repository.",
                )
            content = stored
            if self.compression:
                content = stack.enter_context(decompressed(stored, self.compression, salvages))
            yield content, stored


def with_open_archives(files: Iterable[File]) -> Iterator[tuple[File, Any]]:
    """Yield each file with what `File.open` takes. Neighbours share one opening of an archive."""
    for archive, neighbours in groupby(files, lambda file: file.archive):
        with archive.open() if archive else nullcontext() as opened:
            yield from ((file, opened) for file in neighbours)


@contextmanager
def random_access(file: File, content: IO[bytes]) -> Iterator[IO[bytes]]:
    """Yield the content as a seekable file, copying it to a temporary one if needed."""
    if file.has_random_access:
        yield content
        return
    fix = "If it is truncated, fetch it again. If the disk is full, set TMPDIR."
    with tempfile.TemporaryFile() as copy:
        with reported_as(f"{file.name}: cannot be copied to {tempfile.gettempdir()}", fix):
            shutil.copyfileobj(content, copy)
            copy.seek(0)
        yield copy
