"""A corpus as one stream of blocks."""

import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from itertools import islice
from math import lcm
from pathlib import PurePosixPath
from typing import IO, Any

from tokspec.corpus import decoding, records, tables
from tokspec.corpus.blocks import BLOCK_BYTES, START, Block, pack
from tokspec.corpus.faults import Faults
from tokspec.corpus.files import STANDARD_INPUT, File, find_files, without_credentials
from tokspec.corpus.sampling import sample
from tokspec.corpus.text import split_text
from tokspec.errors import InputError
from tokspec.progress import Advance, Progress
from tokspec.spec.sources import Source
from tokspec.spec.writing import to_data

_FORMATS = {
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "json",
    ".csv": "csv",
    ".tsv": "tsv",
    ".parquet": "parquet",
}


@dataclass
class Reading:
    """What one source turned out to hold."""

    name: str
    options: dict[str, Any]
    size: int = 0
    checksum: int = 0

    def to_record(self) -> dict[str, Any]:
        return {
            "name": PurePosixPath(self.name.replace("\\", "/")).name,
            "options": self.options,
            "bytes": self.size,
            "digest": f"crc32:{self.checksum:08x}",
        }


class Corpus:
    """Sources, or else Python `texts`. Reading fills in `readings`.

    `default_split` is what one document of a text file is, where its source does not say.
    """

    def __init__(
        self,
        sources: Sequence[Source],
        texts: Iterable[Any] | None = None,
        default_split: str = "file",
    ) -> None:
        self.sources = sources
        self.texts = texts
        self.default_split = default_split
        self.readings: list[Reading] = []
        weights = [Fraction(source.weight).limit_denominator(1000) for source in sources]
        # Every count is multiplied by this, so that fractional weights stay exact.
        self.scale = lcm(*(weight.denominator for weight in weights))
        self._weights = [int(weight * self.scale) for weight in weights]

    @property
    def names(self) -> str:
        return ", ".join(reading.name for reading in self.readings)

    def blocks(self, progress: Progress) -> Iterator[Block]:
        files = [find_files(source.location) for source in self.sources]
        total = sum(file.size or 0 for found in files for file in found)
        with progress.stage("Reading and counting", total or None) as advance:
            if self.texts is not None:
                blocks = map(Block, pack(_python_texts(self.texts)))
                yield from self._recorded(blocks, Reading("the given texts", {}))
            for source, found, weight in zip(self.sources, files, self._weights, strict=True):
                reader = _SourceReader(source, found, self.default_split, advance)
                reading = Reading(without_credentials(source.location), reader.options())
                yield from self._recorded(reader.blocks(weight), reading)
                if reader.faults.touched:
                    progress.note(f"{reading.name}: {reader.faults}.")

    def _recorded(self, blocks: Iterable[Block], reading: Reading) -> Iterator[Block]:
        self.readings.append(reading)
        has_text = False
        for block in blocks:
            has_text = has_text or bool(block.data.strip(START + b" \t\r\n"))
            reading.size += len(block.data)
            reading.checksum = zlib.crc32(block.data, reading.checksum)
            if block.counts:
                reading.checksum = zlib.crc32(repr(block.counts).encode(), reading.checksum)
            yield block
        if not has_text:
            raise InputError(f"{reading.name}: is empty, so there is nothing to train on.")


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
                f"corpus item {number} ({type(item).__name__}) is not a string or a batch of them."
                '\nFor a dataset, pass its column: dataset["text"].'
            ) from error
        except UnicodeError as error:
            raise InputError(f"corpus item {number} is not valid Unicode: {error}.") from error


class _SourceReader:
    def __init__(self, source: Source, files: list[File], split: str, advance: Advance) -> None:
        self.source, self.files, self.advance = source, files, advance
        self.faults = Faults(source.errors)
        # A limit on documents would mean nothing if the one file were the one document.
        by_line = source.limit and source.limit.documents and len(files) == 1
        self.split = source.split or ("line" if by_line else split)
        formats = {self.format_of(file) for file in files}
        unused = {"field": formats == {"text"}, "split": "text" not in formats}
        for key in (key for key in unused if unused[key] and source.states(key)):
            raise InputError(
                f"{source.origin(key)}: {key} does not apply to {files[0].name}, which is read as "
                f"{min(formats)}.\nRemove it, or name the right `format:`."
            )

    def format_of(self, file: File) -> str:
        return self.source.format or _FORMATS.get(file.suffix, "text")

    def options(self) -> dict[str, Any]:
        options = to_data(self.source, stated_only=True)
        is_text = self.source.path and any(self.format_of(file) == "text" for file in self.files)
        options |= {"split": self.split} if is_text else {}
        return {key: value for key, value in options.items() if key not in ("path", "counts")}

    def blocks(self, weight: int) -> Iterator[Block]:
        if self.source.counts:
            rows = (row for file in self.files for row in self.read(file, self.counts) if row[1])
            while batch := list(islice(rows, 1 << 16)):
                data = b"".join(START + word.encode() for word, _ in batch)
                yield Block(data, weight, [count for _, count in batch])
            return
        can_reread = all(file.size for file in self.files) and self.source.path != STANDARD_INPUT
        limit = self.source.limit
        for data in sample(self.stream, limit, can_reread) if limit else self.stream():
            yield Block(data, weight)

    def stream(self) -> Iterator[bytes]:
        """The data of all the files, with small parts joined."""
        self.faults = Faults(self.source.errors)
        held, size = [], 0
        for file in self.files:
            for data in self.read(file, self.documents):
                held.append(data)
                size += len(data)
                if size >= BLOCK_BYTES // 2:
                    yield b"".join(held)
                    held, size = [], 0
        yield b"".join(held)

    def read(self, file: File, parse: Any) -> Iterator[Any]:
        done = 0
        with file.open() as (content, stored):
            try:
                for item in parse(file, content):
                    yield item
                    if file.size and isinstance(item, bytes):
                        with suppress(OSError):
                            self.advance(-done + (done := stored.tell()))
            except OverflowError as error:
                raise InputError(f"{file.name}: {error}.") from error
        self.advance((file.size or 0) - done)

    def utf8(self, file: File, content: IO[bytes]) -> Iterator[bytes]:
        parts = decoding.read_bytes(content, file.name, self.faults)
        parts = decoding.to_utf8(parts, file.name, self.source.encoding, self.faults)
        return parts if self.source.newlines == "keep" else decoding.with_lf(parts)

    def counts(self, file: File, content: IO[bytes]) -> Iterator[tuple[str, int]]:
        if self.format_of(file) == "parquet":
            return tables.parquet_counts(content, file.name, self.source.field, self.faults)
        return tables.table_counts(self.utf8(file, content), file.name, self.faults)

    def documents(self, file: File, content: IO[bytes]) -> Iterator[bytes]:
        parts, about = self.utf8(file, content), (file.name, self.source.field, self.faults)
        match self.format_of(file):
            case "text":
                return split_text(parts, self.split, self.source.keep_line_ends)
            case "jsonl":
                texts = records.jsonl_texts(parts, *about)
            case "json":
                texts = records.json_texts(parts, *about)
            case "parquet":
                texts = records.parquet_texts(content, *about)
            case kind:
                texts = tables.table_texts(parts, kind == "tsv", *about)
        return pack(texts) if self.source.newlines == "keep" else decoding.with_lf(pack(texts))
