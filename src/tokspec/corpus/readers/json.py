"""JSON Lines, and JSON arrays."""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from typing import Any

from pydantic_core import from_json

from tokspec.corpus import ranges
from tokspec.corpus.credentials import reason
from tokspec.corpus.decoding import lines_of
from tokspec.corpus.readers.fields import choose_field
from tokspec.corpus.readers.open_file import OpenFile
from tokspec.errors import InputError

Record = tuple[int, Any]  # Its number, and its value.


def read_json_lines(file: OpenFile) -> Iterator[bytes]:
    part = file.aligned(ranges.before_line_end)
    if part is None:
        return iter(())
    field = _first_field(file) if part.start else None
    return part.packed(_texts(_line_records(part), part, f"{part.name}:", field))


def read_json_array(file: OpenFile) -> Iterator[bytes]:
    """Read a top-level array, or records one after another: JSON Lines are often named .json."""
    return file.packed(_texts(_array_records(file), file, f"{file.name}, record "))


def _line_records(file: OpenFile) -> Iterator[Record]:
    for number, line in enumerate(lines_of(file.utf8()), 1):
        try:
            yield number, from_json(line, cache_strings=False)
        except ValueError as error:
            what = str(error).replace("line 1 ", "")
            if line.startswith(b"["):
                what += " (an array needs `format: json`)"
            if line.strip():
                file.faults.broken_row(f"{file.name}:{number}", f"not valid JSON: {what}")


def _array_records(file: OpenFile) -> Iterator[Record]:
    import ijson

    found, parser, number = ijson.sendable_list(), None, 0
    for data in chain(file.utf8(), [None]):
        if parser is None:
            if not data or data.isspace():
                continue
            prefix = "item" if data.lstrip().startswith(b"[") else ""
            parser = ijson.items_coro(found, prefix, multiple_values=True)
        fault = None
        try:
            parser.close() if data is None else parser.send(data)
        except (ijson.JSONError, UnicodeError) as error:
            fault = reason(error).partition("\n")[0].rstrip(".")  # The rest draws the place.
        yield from enumerate(found, number + 1)
        number += len(found)
        found.clear()
        if fault:
            file.faults.truncated(f"{file.name}, record {number + 1}", f"not valid JSON: {fault}")
            return


def _texts(
    records: Iterable[Record], file: OpenFile, where: str, field: str | None = None
) -> Iterator[bytes]:
    """Yield each record's text. `where`, followed by a record's number, is that record's place."""
    wanted = file.source.field
    for number, record in records:
        text = record
        if isinstance(record, dict):
            if field is None:
                field = _field_of(record, wanted, f"{where}{number}")
            text = record.get(field, record)
            if field != "text" and not wanted and "text" in record:  # The first record misled.
                raise InputError(
                    f"{where}{number}: this record has a field text, but the first one has only "
                    f"{field}.",
                    "Name the right one with `field:` on this source.",
                )
        elif wanted and field is None and isinstance(record, str):
            cause = f"{where}{number}: this record is a plain string, with no field {wanted}."
            raise InputError(cause, "Remove `field:` from this source.")
        if isinstance(text, str):
            yield text.encode()
        elif text is not None:
            what = f"no text in its field {field}" if field else "no fields"
            file.faults.broken_row(f"{where}{number}", f"this record has {what}")


def _field_of(record: dict[str, Any], wanted: str | None, place: str) -> str:
    is_text = {key: isinstance(value, str) for key, value in record.items()}
    return choose_field(is_text, wanted, place)


def _first_field(file: OpenFile) -> str | None:
    """Find the field that the file's first record settles on, for a range that starts later."""
    file.content.seek(0)
    for number, line in enumerate(file.content, 1):
        with suppress(ValueError):
            record = json.loads(line.decode("utf-8-sig", "replace"))
            if not isinstance(record, dict):
                return None
            return _field_of(record, file.source.field, f"{file.name}:{number}")
    return None
