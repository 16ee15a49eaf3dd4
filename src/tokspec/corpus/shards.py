"""A part of one source that can be read by itself, here or on a cluster's worker."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, islice
from typing import IO, Any

from tokspec.batching import batches
from tokspec.corpus import count_files, decoding, ranges
from tokspec.corpus.blocks import BLOCK_BYTES, START, Block, pack
from tokspec.corpus.faults import Faults
from tokspec.corpus.files import File
from tokspec.corpus.ranges import FindCut
from tokspec.corpus.readers import records, tables, word_tables
from tokspec.corpus.readers.text import split_text
from tokspec.corpus.readings import Reading
from tokspec.corpus.sampling import sample
from tokspec.errors import InputError
from tokspec.progress import Advance
from tokspec.spec.schema.sources import Source

_FORMATS = {
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "json",
    ".csv": "csv",
    ".tsv": "tsv",
    ".parquet": "parquet",
}


def format_of(file: File, source: Source) -> str:
    return source.format or _FORMATS.get(file.suffix, "text")


@dataclass(frozen=True)
class Shard:
    """Whole `files` or a `span` of the one file's bytes; or else a caller's `texts`."""

    number: int  # Of its source, among the corpus's readings.
    source: Source = field(repr=False)
    files: Sequence[File] = field(default=(), repr=False)
    split: str = "file"
    weight: int = 1
    span: range | None = None
    header: count_files.Header | None = field(default=None, repr=False)  # Of a count file.
    texts: Iterable[Any] | None = field(default=None, repr=False)

    @property
    def size(self) -> int:
        """As stored, and as far as it is known."""
        return len(self.span) if self.span else sum(file.size or 0 for file in self.files)

    def blocks(
        self, reading: Reading, advance: Advance, find_cut: FindCut | None = None
    ) -> Iterator[Block]:
        """`find_cut` says where one document may be cut. Only a span of such a file needs it."""
        reader = _Reader(self, advance, find_cut)
        for block in reader.blocks():
            reading.show(block)
            yield block
        reading.add_faults(reader.faults.touched, reader.faults.first_place)

    def divided(self, size: int, range_size: int, cuts_documents: bool) -> Iterator["Shard"]:
        """Small files in groups of about `size` bytes, and large ones in ranges of `range_size`.

        `cuts_documents` is whether a range may end within a document.
        """
        if self.source.limit or self.source.counts or len(self.files) == 0 or self.header:
            yield self  # A sample is drawn from the whole source.
            return
        range_size += -range_size % ranges.WINDOW_BYTES
        held: list[File] = []
        total = 0
        for file in self.files:
            stored = file.size or 0
            if held and total + stored > size:
                yield replace(self, files=held)
                held, total = [], 0
            if stored > max(size, range_size) and self._has_ranges(file, cuts_documents):
                for start in range(0, stored, range_size):
                    span = range(start, min(start + range_size, stored))
                    yield replace(self, files=[file], span=span)
            else:
                held.append(file)
                total += size if file.size is None else stored
        if held:
            yield replace(self, files=held)

    def _has_ranges(self, file: File, cuts_documents: bool) -> bool:
        if file.is_compressed or not file.can_seek or self.source.encoding not in (None, "utf-8"):
            return False
        if (kind := format_of(file, self.source)) != "text" or self.split == "line":
            return kind in ("text", "jsonl", "parquet")
        # A skipped line changes what stands on either side of a cut.
        return self.source.errors != "skip" and (cuts_documents or self.split == "paragraph")


def _python_texts(texts: Iterable[Any]) -> Iterator[bytes]:
    for number, item in enumerate(texts):
        try:
            if isinstance(item, str):
                yield item.encode()
            elif isinstance(item, dict | bytes):
                raise TypeError
            elif item is not None:
                yield from [str.encode(text) for text in item if text is not None]
        except TypeError as error:
            raise InputError(
                f"corpus item {number} ({type(item).__name__}) is not a string or a batch of them.",
                'For a dataset, pass its column: dataset["text"].',
            ) from error
        except UnicodeError as error:
            raise InputError(f"corpus item {number} is not valid Unicode: {error}.") from error


class _Reader:
    def __init__(self, shard: Shard, advance: Advance, find_cut: FindCut | None) -> None:
        self.shard, self.source, self.advance, self.find_cut = (
            shard,
            shard.source,
            advance,
            find_cut,
        )
        self.faults = Faults(self.source.errors)

    def blocks(self) -> Iterator[Block]:
        files, weight, limit = self.shard.files, self.shard.weight, self.source.limit
        if self.shard.texts is not None:
            yield from map(Block, pack(_python_texts(self.shard.texts)))
        elif self.source.counts:
            rows = (row for file in files for row in self.read(file, self.counts) if row[1])
            while batch := list(islice(rows, 1 << 16)):
                data = b"".join(START + word.encode() for word, _ in batch)
                yield Block(data, weight, [count for _, count in batch])
        else:
            can_reread = all(file.version for file in files)
            for data in sample(self.stream, limit, can_reread) if limit else self.stream():
                yield Block(data, weight)

    def stream(self) -> Iterator[bytes]:
        """The data of all the files, with small parts joined."""
        self.faults = Faults(self.source.errors)
        parts = (data for file in self.shard.files for data in self.read(file, self.documents))
        return map(b"".join, batches(parts, BLOCK_BYTES // 2))

    def read(self, file: File, parse: Any) -> Iterator[Any]:
        span = self.shard.span or range(file.size or 0)
        done = span.start
        with file.open() as (content, stored):
            if self.shard.span:
                if stored.seek(0, 2) != file.size:
                    raise InputError(f"{file.name} changed its size while it was being read.")
                stored.seek(0)
            try:
                for item in parse(file, content):
                    yield item
                    if file.size and isinstance(item, bytes):
                        with suppress(OSError):
                            self.advance(-done + (done := stored.tell()))
            except OverflowError as error:
                raise InputError(f"{file.name}: {error}.") from error
        self.advance(span.stop - done)

    def utf8(self, content: IO[bytes], name: str, lead: bytes = b"") -> Iterator[bytes]:
        """`lead` comes out first. It keeps a range's start from being taken for the file's."""
        parts = decoding.read_bytes(content, name, self.faults)
        parts = chain([lead], parts) if lead else parts
        parts = decoding.to_utf8(parts, name, self.source.encoding, self.faults)
        return self.with_newlines(parts)

    def with_newlines(self, parts: Iterator[bytes]) -> Iterator[bytes]:
        return parts if self.source.newlines == "keep" else decoding.with_lf(parts)

    def counts(self, file: File, content: IO[bytes]) -> Iterator[tuple[str, int]]:
        if format_of(file, self.source) == "parquet":
            self.open_parquet(file, content)
            return word_tables.parquet_counts(content, file.name, self.source.field, self.faults)
        parts = self.utf8(content, file.name)
        return word_tables.table_counts(parts, file.name, self.faults, self.source.field)

    def documents(self, file: File, content: IO[bytes]) -> Iterator[bytes]:
        span, kind = self.shard.span, format_of(file, self.source)
        parts, about = self.utf8(content, file.name), (file.name, self.source.field, self.faults)
        match kind:
            case "text" if span:
                return self.text_range(file, content, span)
            case "text":
                return split_text(parts, self.shard.split, self.source.keep_line_ends)
            case "jsonl" if span:
                texts = self.jsonl_range(file, content, span)
            case "jsonl":
                texts = records.jsonl_texts(parts, *about)
            case "json":
                texts = records.json_texts(parts, *about)
            case "parquet":
                table = self.open_parquet(file, content)
                groups = span and ranges.row_groups_in(table, span, file.size or 0)
                texts = records.parquet_texts(content, *about, groups)
            case _:
                texts = tables.table_texts(parts, kind == "tsv", *about)
        return self.with_newlines(pack(texts))

    def open_parquet(self, file: File, content: IO[bytes]) -> Any:
        table = records.open_parquet(content, file.name)
        if count_files.is_count_file(table):
            raise count_files.among_others(file)
        return table

    def text_range(self, file: File, content: IO[bytes], span: range) -> Iterator[bytes]:
        split, size = self.shard.split, file.size or 0
        if split == "file" and self.find_cut:
            find_cut: FindCut = partial(ranges.in_valid_text, self.find_cut)
        else:
            find_cut = ranges.after_line_end if split == "line" else ranges.before_paragraph
        span = ranges.moved_to_cuts(content, span, size, find_cut)
        if not span:
            return iter(())
        lead = b" " if span.start else b""
        parts = self.utf8(ranges.open_range(content, span), _name(file, span), lead)
        parts = islice(parts, len(lead), None)
        if split == "file" and span.start:
            return parts
        stream = split_text(parts, split, self.source.keep_line_ends)
        return ranges.without_last_start(stream) if span.stop < size else stream

    def jsonl_range(self, file: File, content: IO[bytes], span: range) -> Iterator[bytes]:
        span = ranges.moved_to_cuts(content, span, file.size or 0, ranges.before_line_end)
        if not span:
            return iter(())
        name, wanted = _name(file, span), self.source.field
        lead = ranges.first_record(content, wanted, file.name) if span.start else b""
        parts = self.utf8(ranges.open_range(content, span), name, lead)
        return islice(records.jsonl_texts(parts, name, wanted, self.faults), bool(lead), None)


def _name(file: File, span: range) -> str:
    """Lines are numbered from the start of the range."""
    return f"{file.name} (from byte {span.start:,})" if span.start else file.name
