"""A corpus, which is read as shards or as one stream of blocks."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from math import lcm
from typing import Any

from tokspec.corpus import count_files
from tokspec.corpus.blocks import Block, unpack
from tokspec.corpus.io.files import File
from tokspec.corpus.io.listing import find_files
from tokspec.corpus.left_out import LeftOut
from tokspec.corpus.readers.formats import FORMAT_KEYS, format_of, readers_for
from tokspec.corpus.readers.parquet import count_file_among_others
from tokspec.corpus.readings import Reading
from tokspec.corpus.shards import Shard
from tokspec.errors import InputError
from tokspec.holding.streams import kept
from tokspec.progress import Progress
from tokspec.spec.schema.sources import Source
from tokspec.spec.writing import to_data

_KEYS_OF_A_COUNT_FILE = {"path", "counts", "format", "weight", "share", "language"}


class Corpus:
    """Sources as shards, with a reading to fill in for each source.

    `default_split` is what one document of a text file is, where its source does not say.
    With `whole_lines` no `limit` splits a line, since `forbid` would miss a text that is split.
    """

    def __init__(
        self, sources: Sequence[Source], default_split: str = "file", whole_lines: bool = False
    ) -> None:
        self.sources = sources
        self.readings: list[Reading] = []
        shards = []
        for number, source in enumerate(sources):
            reading = Reading(source.name)
            found = _shards_of(source, number, default_split, reading.left_out)
            reading.options, reading.files = _options(found[0]), sum(len(s.files) for s in found)
            reading.stored_bytes = sum(shard.size for shard in found)
            self.readings.append(reading)
            shards += found
        weights = [
            Fraction(shard.source.weight).limit_denominator(1000)
            / (shard.header.scale if shard.header else 1)
            for shard in shards
        ]
        # Every count is multiplied by this, so that fractional weights stay exact.
        self.scale = lcm(*(weight.denominator for weight in weights))
        self.shards = [
            replace(shard, weight=int(weight * self.scale), whole_lines=whole_lines)
            for shard, weight in zip(shards, weights, strict=True)
        ]

    @property
    def names(self) -> str:
        return ", ".join(reading.name for reading in self.readings)

    @property
    def factors(self) -> dict[int, int]:
        """Return the factor by which each group's counts are multiplied, for `share`."""
        return {shard.group: self.readings[shard.number].factor for shard in self.shards}

    @property
    def size(self) -> int:
        """Add up the stored bytes, as far as they are known."""
        return sum(shard.size for shard in self.shards)

    def blocks(self, progress: Progress) -> Iterator[Block]:
        self.refuse_count_files("this job")
        with progress.stage("Reading", self.size or None) as advance:
            for shard in self.shards:
                yield from shard.blocks(self.readings[shard.number], advance)
        self.conclude(progress)

    def documents(self, progress: Progress) -> list[str]:
        """Read a small corpus whole."""
        text = kept((block.data for block in self.blocks(progress)), self.names)
        documents = list(map(bytes.decode, unpack(text)))
        self.note_left_out(progress)
        return documents

    def refuse_count_files(self, needer: str, tables_too: bool = False) -> None:
        for shard in self.shards:
            if shard.header or (tables_too and shard.source.counts):
                raise InputError(
                    f"{shard.files[0].name} holds only words and their counts, and {needer} needs "
                    "the text itself.",
                    "Give the text as the corpus.",
                )

    def conclude(self, progress: Progress) -> None:
        """Refuse an empty source and note any damage, once all the shards are read."""
        for source, reading in zip(self.sources, self.readings, strict=True):
            fields, empty = ", ".join(reading.fields), reading.empty_records
            if fields and not source.field and 2 * empty > reading.records:
                has_none = empty == reading.records and reading.unread_fields
                advised = next(iter(reading.unread_fields)) if has_none else fields
                with source.in_advice():
                    raise InputError(
                        f"{reading.name}: {empty:,} of {reading.records:,} records have no text in "
                        f"{fields}. Other fields: {', '.join(reading.unread_fields) or 'none'}.",
                        f"Add `field: [{advised}]` to this source to read it, or name another.",
                    )
            if not reading.has_text:
                raise _empty(reading.name)
            if reading.faults.amounts:
                progress.note(f"{reading.name}: {reading.faults}.")

    def note_left_out(self, progress: Progress) -> None:
        """Note what was not read, for a job whose summary has no row for each source."""
        for reading in self.readings:
            if left_out := str(reading.all_left_out()):
                progress.note(f"Left out of {reading.name}: {left_out}.")


def _empty(name: str) -> InputError:
    return InputError(f"{name}: is empty, so there is nothing to train on or measure.")


def _shards_of(source: Source, number: int, default_split: str, left_out: LeftOut) -> list[Shard]:
    if source.texts:
        return [Shard(number, source)]
    files = find_files(source.location, left_out)
    if all(file.size == 0 for file in files):
        raise _empty(source.name)
    if format_of(files[0], source) == "parquet" and count_files.read_header(files[0]):
        shards = [_count_file_shard(source, number, file, files[0]) for file in files]
        _refuse_parts_with_their_sum(shards)
        return shards
    _check_keys(source, files)
    # A limit on documents would mean nothing if the one file were the one document.
    by_line = source.limit and source.limit.documents and len(files) == 1
    return [Shard(number, source, files, source.split or ("line" if by_line else default_split))]


def _check_keys(source: Source, files: list[File]) -> None:
    """Refuse a source's key if it applies to none of the source's files."""
    readers, honoured = readers_for(source), set()
    for file in reversed(files):  # So that a message names the first.
        kind = format_of(file, source)
        if kind not in readers:
            raise InputError(
                f"{file.name} is read as {kind}, which holds no table of counts.",
                f"Save it in one of these formats, or name the right one: {', '.join(readers)}.",
            )
        honoured |= readers[kind].keys
    what = f"read as counts in {kind}" if source.counts else f"read as {kind}"
    fix = "Remove it, or name the right `format:`."
    _refuse_keys(source, (source.model_fields_set & FORMAT_KEYS) - honoured, file, what, fix)


def _refuse_keys(source: Source, keys: set[str], file: File, what: str, fix: str) -> None:
    if key := min(keys, default=None):
        cause = f"{source.origin(key)}: {key} does not apply to {file.name}, which is {what}."
        raise InputError(cause, fix)


def _count_file_shard(source: Source, number: int, file: File, first: File) -> Shard:
    unused = source.model_fields_set - _KEYS_OF_A_COUNT_FILE
    _refuse_keys(source, unused, file, "a count file", "Remove it.")
    header = count_files.read_header(file) if format_of(file, source) == "parquet" else None
    if not header:
        raise count_file_among_others(first.name)
    return Shard(number, source, [file], header=header)


def _refuse_parts_with_their_sum(shards: list[Shard]) -> None:
    """Refuse count files that were merged into their own folder: each word would count twice."""
    sizes = {shard.files[0].name: shard.header.totals()[:2] for shard in shards if shard.header}
    whole = tuple(map(sum, zip(*sizes.values(), strict=True)))
    for name, (documents, text_bytes) in sizes.items():
        if len(sizes) > 2 and (2 * documents, 2 * text_bytes) == whole:
            raise InputError(
                f"{name} counts exactly as much text as the other files in "
                f"{shards[0].source.name} together.",
                "If it merges them, name only that file. If not, list it as a source of its own.",
            )


def _options(shard: Shard) -> dict[str, Any]:
    source = shard.source
    options = to_data(source, set_only=True)
    if source.field and len(source.field) == 1:
        options["field"] = source.field[0]
    if source.path and any(format_of(file, source) == "text" for file in shard.files):
        options["split"] = shard.split
    return {key: value for key, value in options.items() if key not in ("path", "counts", "texts")}
