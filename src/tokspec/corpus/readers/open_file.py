"""What a reader gets: one file of a shard, or a range of it, with its source's options."""

import io
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import partial
from typing import IO

from tokspec.corpus import ranges
from tokspec.corpus.blocks import pack
from tokspec.corpus.faults import Faults, Place
from tokspec.corpus.io import decoding, files, signatures
from tokspec.corpus.io.files import File
from tokspec.corpus.readings import Reading
from tokspec.corpus.scans import is_surely_utf8
from tokspec.spec.schema.sources import Source


@dataclass
class OpenFile:
    stored: File
    name: str
    size: int
    format: str
    content: IO[bytes]
    source: Source
    reading: Reading  # Collects the faults, the fields, and what is left out.
    split: str
    span: range | None = None
    find_boundary: ranges.FindBoundary | None = None  # Within one document.
    start: int = 0  # Of `content`, in the stored file.

    @property
    def faults(self) -> Faults:
        return self.reading.faults

    @property
    def place(self) -> Place:
        """Return the place by which errors name a line of `content`."""
        if not self.start:
            return Place(self.name)
        return Place(self.name, ":", partial(ranges.lines_before, self.stored, self.start))

    def aligned(self, find_boundary: ranges.FindBoundary) -> "OpenFile | None":
        """Narrow the content to the span, with both ends at boundaries. None if that is empty."""
        if self.span is None:
            return self
        span = ranges.aligned(self.content, self.span, self.size, find_boundary)
        if not span:
            return None
        content = io.BufferedReader(ranges.RangeReader(self.content, span))
        return replace(self, content=content, span=span, start=span.start)

    def random_access(self) -> AbstractContextManager[IO[bytes]]:
        return files.random_access(self.stored, self.content)

    def _raw_parts(self) -> Iterator[bytes]:
        parts = decoding.read_bytes(self.content, self.name, self.faults, self.start)
        first, suffix = next(parts, b""), self.stored.suffix
        if not self.start:
            signatures.refuse_other_kinds(first, self.name, suffix)
            if self.source.format != "text":
                signatures.refuse_web_page(first, self.name, suffix)
            if self.format == "text" and not (self.source.format or self.source.counts):
                signatures.refuse_unnamed_records(first, self.name, suffix)
        if first:
            yield first
            yield from parts

    def utf8(self) -> Iterator[bytes]:
        parts, encoding = self._raw_parts(), self.source.encoding
        parts = decoding.to_utf8(
            parts, self.place, encoding, self.faults, self.start, is_surely_utf8
        )
        return self.with_newlines(parts)

    def packed(self, documents: Iterable[bytes]) -> Iterator[bytes]:
        """Join whole documents into the data of blocks."""
        return self.with_newlines(pack(documents))

    def with_newlines(self, parts: Iterator[bytes]) -> Iterator[bytes]:
        return parts if self.source.newlines == "keep" else decoding.with_lf(parts)
