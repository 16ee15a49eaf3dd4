"""JSON Lines, read as Python's `json` reads them."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain

from pydantic_core import from_json

from tokspec.corpus import ranges, scans
from tokspec.corpus.blocks import pack
from tokspec.corpus.faults import Faults, Place
from tokspec.corpus.io.decoding import split_lines, whole_lines
from tokspec.corpus.readers.open_file import OpenFile
from tokspec.corpus.readings import Reading
from tokspec.corpus.records.paths import with_fields
from tokspec.corpus.records.selection import Numbered, Selection, documents_of, survey_head
from tokspec.corpus.records.survey import FieldChoice


def read_json_lines(file: OpenFile) -> Iterator[bytes]:
    part = file.aligned(ranges.before_line_end)
    return iter(()) if part is None else part.with_newlines(_read_part(file, part))


def _read_part(file: OpenFile, part: OpenFile) -> Iterator[bytes]:
    stretches, choice = whole_lines(part.utf8()), None
    head = [next(stretches, b"")]
    is_large = len(head[0]) >= scans.KERNEL_BYTES
    if part.span:  # All the ranges of a file must agree.
        file.content.seek(0)
        start = replace(file, reading=Reading(faults=Faults("skip")))
        choice = _choose(whole_lines(start.utf8()), start)
    elif is_large:
        choice = _choose(chain(head[:1], _kept_in(head, stretches)), file)
    stretches = chain(head, stretches)
    if is_large and choice and len(choice.paths) == 1 and choice.paths[0]:
        yield from _extract(stretches, choice, part)
    else:
        records = _records(split_lines(stretches), 1, part.place, part.faults)
        wanted = part.source.field or ()
        yield from pack(documents_of(records, wanted, part.reading, part.place, choice))


def _kept_in(kept: list[bytes], stretches: Iterable[bytes]) -> Iterator[bytes]:
    for stretch in stretches:
        kept.append(stretch)
        yield stretch


def _choose(stretches: Iterable[bytes], file: OpenFile) -> FieldChoice | None:
    """Choose the fields from the first records. Their faults are counted when they are read."""
    records = _records(split_lines(stretches), 1, file.place, Faults(file.faults.policy))
    first = next(records, (0, None))
    if not isinstance(first[1], dict):
        return None
    survey, _ = survey_head(chain([first], records), file.source.field or ())
    return survey.choose(file.place.at(first[0]))


def _extract(stretches: Iterable[bytes], choice: FieldChoice, file: OpenFile) -> Iterator[bytes]:
    """Read with the kernel, and parse in Python only the lines that it leaves."""
    from tokspec.corpus.readers.json_kernel import FieldExtractor

    selection = Selection(choice, file.reading, file.place)
    extractor, expected = FieldExtractor(choice.paths[0]), 0
    for stretch in stretches:
        if expected < len(selection.known_keys):
            extractor.expect(selection.known_keys)
            expected = len(selection.known_keys)
        for found in extractor.read(stretch):
            if isinstance(found, bytes):
                yield found
            else:
                lines = split_lines([found.data])
                records = _records(lines, found.first_line, file.place, file.faults)
                yield from pack(selection.documents(records))


def _records(
    lines: Iterable[bytes], first_line: int, place: Place, faults: Faults
) -> Iterator[Numbered]:
    for number, line in enumerate(lines, first_line):
        try:
            record = from_json(line, cache_strings=False)
        except ValueError:  # That parser is the faster and the stricter.
            text = line[:-1].decode().lstrip("\ufeff")
            if not text.strip():
                continue
            try:
                record = json.loads(text)
            except (ValueError, RecursionError) as error:
                hint = " (an array needs `format: json`)" if text.startswith("[") else ""
                what = f"not valid JSON: {error}{hint}".replace("line 1 ", "")
                faults.broken_row(place.at(number), what)
                continue
        yield number, record if type(record) is dict else with_fields(record)
