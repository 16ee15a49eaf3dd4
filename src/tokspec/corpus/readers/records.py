"""The texts in files of records: JSON Lines, JSON arrays and Parquet."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import IO, Any

from pydantic_core import from_json

from tokspec.corpus.credentials import reason
from tokspec.corpus.decoding import lines_of
from tokspec.corpus.faults import Faults
from tokspec.errors import InputError, import_extra, suggest

_TEXT_TYPE = re.compile(r"(dictionary<values=)?(large_)?string")


def choose_field(is_text: Mapping[str, bool], wanted: str | None, place: str) -> str:
    """The field that was asked for, else `text`, else the only one that holds text."""
    name = wanted or "text"
    alike = [field for field in is_text if field.strip().casefold() == name.casefold()]
    texts = [field for field in is_text if is_text[field]]
    if name in is_text:
        return name
    if len(alike) == 1:
        return alike[0]
    if len(texts) == 1 and not wanted:
        return texts[0]
    fields = ", ".join(is_text) or "none"
    if wanted:
        raise InputError(
            f"{place}: there is no field {wanted}; the fields are: {fields}.\n"
            + suggest(wanted, is_text)
        )
    raise InputError(
        f"{place}: it is not clear which field holds the text; the fields are: {fields}.",
        "Name it with `field:` on this source, or --set corpus.field=NAME. It must hold a string.",
    )


def _texts_in(
    records: Iterable[tuple[int, Any]], where: str, wanted: str | None, faults: Faults
) -> Iterator[bytes]:
    """`where`, followed by a record's number, is that record's place."""
    field = None
    for number, record in records:
        text = record
        if isinstance(record, dict):
            if field is None:
                is_text = {key: isinstance(value, str) for key, value in record.items()}
                field = choose_field(is_text, wanted, f"{where}{number}")
            text = record.get(field, record)
            if field != "text" and not wanted and "text" in record:  # The first record misled.
                raise InputError(
                    f"{where}{number}: this record has a field text, but the first one has only "
                    f"{field}.",
                    "Name the right one with `field:` on this source.",
                )
        if isinstance(text, str):
            yield text.encode()
        elif text is not None:
            what = f"no text in its field {field}" if field else "no fields"
            faults.broken_row(f"{where}{number}", f"this record has {what}")


def jsonl_texts(
    parts: Iterable[bytes], name: str, field: str | None, faults: Faults
) -> Iterator[bytes]:
    def records() -> Iterator[tuple[int, Any]]:
        for number, line in enumerate(chain.from_iterable(lines_of(parts)), 1):
            try:
                yield number, from_json(line, cache_strings=False)
            except ValueError as error:
                if line.strip():
                    what = str(error).replace("line 1 ", "")
                    what += " (an array needs `format: json`)" * line.startswith(b"[")
                    faults.broken_row(f"{name}:{number}", f"not valid JSON: {what}")

    return _texts_in(records(), f"{name}:", field, faults)


def json_texts(
    parts: Iterable[bytes], name: str, field: str | None, faults: Faults
) -> Iterator[bytes]:
    """A top-level array, or records one after another: JSON Lines are often named .json."""
    import ijson

    def records() -> Iterator[tuple[int, Any]]:
        found, parser, number = ijson.sendable_list(), None, 0
        for data in chain(parts, [None]):
            if parser is None:
                if not data or data.isspace():
                    continue
                prefix = "item" if data.lstrip().startswith(b"[") else ""
                parser = ijson.items_coro(found, prefix, multiple_values=True)
            fault = None
            try:
                parser.close() if data is None else parser.send(data)
            except (ijson.JSONError, UnicodeError) as error:
                fault = reason(error).partition("\n")[0].rstrip(".")
            yield from enumerate(found, number + 1)
            number += len(found)
            found.clear()
            if fault:
                faults.cut_short(f"{name}, record {number + 1}", f"not valid JSON: {fault}")
                return

    return _texts_in(records(), f"{name}, record ", field, faults)


def open_parquet(content: IO[bytes], name: str) -> Any:
    parquet = import_extra("pyarrow.parquet", "parquet", "Reading Parquet")
    try:
        return parquet.ParquetFile(content)
    except (OSError, ValueError) as error:
        raise InputError(
            f"{name}: is truncated, or is not a Parquet file: {reason(error)}.", "Fetch it again."
        ) from error


def text_columns(table: Any) -> dict[str, bool]:
    """For each column of a Parquet file, whether it holds text."""
    kinds = {column.name: str(column.type) for column in table.schema_arrow}
    return {name: bool(_TEXT_TYPE.match(kind)) for name, kind in kinds.items()}


def parquet_batches(
    table: Any,
    columns: list[str],
    name: str,
    faults: Faults,
    row_groups: Sequence[int] | None = None,
) -> Iterator[Any]:
    rows = 0
    try:
        for batch in table.iter_batches(2048, row_groups, columns=columns, use_threads=False):
            batch.validate(full=True)
            yield batch
            rows += len(batch)
    except (OSError, ValueError) as error:
        faults.cut_short(f"{name}, after row {rows:,}", reason(error))


def parquet_texts(
    content: IO[bytes],
    name: str,
    wanted: str | None,
    faults: Faults,
    row_groups: Sequence[int] | None = None,
) -> Iterator[bytes]:
    table = open_parquet(content, name)
    is_text = text_columns(table)
    field = choose_field(is_text, wanted, name)
    if not is_text[field]:
        raise InputError(f"{name}: the column {field} does not hold text.")
    for batch in parquet_batches(table, [field], name, faults, row_groups):
        yield from batch[0].drop_null().cast("large_binary").to_pylist()
