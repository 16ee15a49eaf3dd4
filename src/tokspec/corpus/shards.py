"""A part of one source that can be read by itself, here or on a cluster's worker."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice, repeat
from typing import Any

from isal.isal_zlib import crc32

from tokspec.batching import batches
from tokspec.corpus import ranges
from tokspec.corpus.blocks import BLOCK_BYTES, START, Block, in_parts
from tokspec.corpus.count_files import Header
from tokspec.corpus.faults import Faults
from tokspec.corpus.io.files import File, with_open_archives
from tokspec.corpus.python_texts import read_python_texts
from tokspec.corpus.readers.formats import TEXT_READERS, format_of, readers_for
from tokspec.corpus.readers.open_file import OpenFile
from tokspec.corpus.readers.text import read_small_text_file
from tokspec.corpus.readings import Reading
from tokspec.corpus.sampling import sample
from tokspec.errors import InputError
from tokspec.holding.rule import named
from tokspec.progress import Advance
from tokspec.spec.schema.sources import Source

UNSHARED = -1  # The group of all the sources that have no `share`.
_CHECKED_ROWS = 1 << 16
_SMALL_FILE_BYTES, _FEW_FILES = 1 << 16, 64


@dataclass(frozen=True)
class Shard:
    """Whole `files` or a `span` of the one file's bytes. A source of `texts` has neither."""

    number: int  # Of its source, among the corpus's readings.
    source: Source = field(repr=False)
    files: Sequence[File] = field(default=(), repr=False)
    split: str = "file"
    weight: int = 1
    span: range | None = None
    header: Header | None = field(default=None, repr=False)  # Of a count file.
    whole_lines: bool = False  # Its `limit` splits no line.

    @property
    def group(self) -> int:
        """Return the group with which it is counted. Each group later gets its own factor."""
        return self.number if self.source.share else UNSHARED

    @property
    def size(self) -> int:
        """Add up the stored bytes, as far as they are known."""
        return len(self.span) if self.span else sum(file.size or 0 for file in self.files)

    @property
    def can_reread(self) -> bool:
        return bool(self.files) and all(file.version for file in self.files)

    @property
    def needs_one_reader(self) -> bool:
        """Tell whether the calling thread should read it, as it must an iterator or a pipe.

        Small local files are mostly work for the interpreter, over which threads would only fight.
        """
        if not self.files or any(file.is_pipe for file in self.files):
            return True
        are_small = len(self.files) > max(_FEW_FILES, self.size // _SMALL_FILE_BYTES)
        return are_small and not self.files[0].is_remote

    def blocks(
        self, reading: Reading, advance: Advance, find_boundary: ranges.FindBoundary | None = None
    ) -> Iterator[Block]:
        """Read the shard. Only a span within one document needs `find_boundary`."""
        source, last_pass, name = self.source, Reading(), self.source.name

        def read() -> Iterator[Any]:
            nonlocal last_pass, name  # A sample reads the files more than once.
            last_pass = Reading(faults=Faults(source.errors))
            if source.texts:
                yield from read_python_texts(source, last_pass)
            for file, archive in with_open_archives(self.files):
                name = file.name
                is_small = file.size and file.size <= _SMALL_FILE_BYTES and not self.span
                is_text = is_small and not source.counts and format_of(file, source) == "text"
                if is_text and (data := read_small_text_file(file, archive, source, self.split)):
                    advance(file.size or 0)
                    yield data
                else:
                    yield from self._read_file(file, archive, last_pass, advance, find_boundary)

        parts = _with_counts(read(), reading) if source.counts else self._text(read)
        with source.in_advice(), named(lambda: name):
            for data, counts in parts:
                reading.show(block := Block(data, self.weight, counts, name))
                yield block
        reading.extend(last_pass)

    def _text(self, read: Callable[[], Iterator[bytes]]) -> Iterator[tuple[bytes, None]]:
        def joined() -> Iterator[bytes]:
            for data in map(b"".join, batches(read(), BLOCK_BYTES // 2)):
                yield from in_parts(data) if len(data) > 3 * BLOCK_BYTES else [data]

        if limit := self.source.limit:
            return zip(sample(joined, limit, self.can_reread, self.whole_lines), repeat(None))
        return zip(joined(), repeat(None))

    def _read_file(
        self,
        file: File,
        archive: Any,
        reading: Reading,
        advance: Advance,
        find: ranges.FindBoundary | None,
    ) -> Iterator[Any]:
        """Yield what the reader of the file's format yields, and report the progress."""
        source, size, kind = self.source, file.size or 0, format_of(file, self.source)
        span = self.span or range(size)
        done = span.start
        with file.open(archive, salvages=source.errors != "strict") as (content, stored):
            if self.span:
                if stored.seek(0, 2) != size:
                    raise InputError(f"{file.name} changed its size while it was being read.")
                stored.seek(0)
            opened = OpenFile(
                file, file.name, size, kind, content, source, reading, self.split, self.span, find
            )
            try:
                for item in readers_for(source)[kind].read(opened):
                    yield item
                    if size > _SMALL_FILE_BYTES and isinstance(item, bytes):
                        with suppress(OSError):
                            position = stored.tell()
                            advance(position - done)
                            done = position
            except (OverflowError, RecursionError, UnicodeError) as error:
                raise InputError(f"{file.name}: {error}.") from error
        advance(span.stop - done)

    def divided(self, size: int, range_size: int, divides_documents: bool) -> Iterator["Shard"]:
        """Group small files up to `size` bytes, and divide large ones into `range_size` each.

        `divides_documents` is whether a range may end within a document.
        """
        if self.source.limit or self.source.counts or len(self.files) == 0 or self.header:
            yield self  # A sample is drawn from the whole source.
            return
        range_size += -range_size % ranges.WINDOW_BYTES
        held: list[File] = []
        total = 0
        for file in self.files:
            stored = file.size or 0
            archive = file.archive if held and held[-1].archive is file.archive else None
            if held and total + stored > max(size, archive.least_shard_bytes if archive else 0):
                yield replace(self, files=held)
                held, total = [], 0
            if stored > max(size, range_size) and self._has_ranges(file, divides_documents):
                for start in range(0, stored, range_size):
                    span = range(start, min(start + range_size, stored))
                    yield replace(self, files=[file], span=span)
            else:
                held.append(file)
                total += size if file.size is None else stored
        if held:
            yield replace(self, files=held)

    def _has_ranges(self, file: File, divides_documents: bool) -> bool:
        if not file.has_random_access or self.source.encoding not in (None, "utf-8"):
            return False
        kind = format_of(file, self.source)
        if kind != "text" or self.split == "line":
            return TEXT_READERS[kind].reads_ranges
        # A skipped line changes the text on either side of a boundary.
        return self.source.errors != "skip" and (divides_documents or self.split == "paragraph")


def _with_counts(rows: Iterator[Any], reading: Reading) -> Iterator[tuple[bytes, list[int]]]:
    """Join the words of a table into blocks. Counts enter the checksum after so many rows."""
    rows, counts = (row for row in rows if row[1]), [0]
    while counts:
        counts = []
        for batch in batches(islice(rows, _CHECKED_ROWS), BLOCK_BYTES, lambda row: len(row[0])):
            counts += (count for _, count in batch)
            yield b"".join(START + word.encode() for word, _ in batch), counts[-len(batch) :]
        reading.checksum = crc32(repr(counts).encode() if counts else b"", reading.checksum)
