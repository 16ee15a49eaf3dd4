"""Parquet files: a column of text, or words and their counts."""

import re
from collections.abc import Iterator
from typing import IO, Any

from tokspec.corpus.credentials import reason
from tokspec.corpus.decoding import repair_value
from tokspec.corpus.readers.fields import choose_field
from tokspec.corpus.readers.open_file import OpenFile
from tokspec.errors import InputError, import_extra

COUNT_FILE_KEY = b"tokspec"  # In the metadata of a count file, which is no input for these readers.
_TEXT_TYPE = re.compile(r"(dictionary<values=)?(large_)?string")


def open_parquet(content: IO[bytes], name: str) -> Any:
    parquet = import_extra("pyarrow.parquet", "parquet", "Reading Parquet")
    try:
        return parquet.ParquetFile(content)
    except (OSError, ValueError) as error:
        raise InputError(
            f"{name}: is truncated, or is not a Parquet file: {reason(error)}.", "Fetch it again."
        ) from error


def count_file_among_others(name: str) -> InputError:
    return InputError(
        f"{name} is a count file, among files that are not.",
        "Move it elsewhere, or list it as a source of its own.",
    )


def read_parquet(file: OpenFile) -> Iterator[bytes]:
    table, field = _open_with_text(file)
    batches = _batches(file, table, [field])
    return file.packed(text for texts, _ in batches for text in texts if text is not None)


def read_parquet_counts(file: OpenFile) -> Iterator[tuple[str, int]]:
    table, field = _open_with_text(file)
    integers = [column.name for column in table.schema_arrow if "int" in str(column.type)[:4]]
    counts = [column for column in integers if column.casefold() == "count"] or integers
    if len(counts) != 1:
        raise InputError(f"{file.name}: needs one column of whole numbers, or one named count.")
    row = 0
    for words, batch in _batches(file, table, [field, *counts]):
        for word, count in zip(words, batch[1].to_pylist(), strict=True):
            row += 1
            if word is not None and count is not None and count >= 0:
                yield word.decode(), count
            else:
                what = "this row is not a word and its count"
                file.faults.broken_row(f"{file.name}, row {row}", what)


def _open_with_text(file: OpenFile) -> tuple[Any, str]:
    """Open the table, and name its column of text."""
    table = open_parquet(file.content, file.name)
    if COUNT_FILE_KEY in (table.metadata.metadata or {}):
        raise count_file_among_others(file.name)
    is_text = {col.name: bool(_TEXT_TYPE.match(str(col.type))) for col in table.schema_arrow}
    field = choose_field(is_text, file.source.field, file.name)
    if not is_text[field]:
        raise InputError(f"{file.name}: the column {field} does not hold text.")
    return table, field


def _batches(file: OpenFile, table: Any, columns: list[str]) -> Iterator[tuple[list[Any], Any]]:
    """Yield each batch of rows, after the values of its first column as valid UTF-8."""
    groups, rows = None, 0
    if file.span:  # A range stands for its share of the row groups.
        ends = file.span.start, file.span.stop
        groups = range(*(table.num_row_groups * offset // file.size for offset in ends))
    try:
        for batch in table.iter_batches(2048, groups, columns=columns, use_threads=False):
            texts = batch[0].cast("large_binary").to_pylist()
            try:
                batch.validate(full=True)
            except ValueError:
                if file.faults.policy == "strict":
                    raise
                texts = [
                    text and repair_value(text, f"{file.name}, row {number}", file.faults)
                    for number, text in enumerate(texts, rows + 1)
                ]
            yield texts, batch
            rows += len(batch)
    except (OSError, ValueError) as error:
        file.faults.truncated(f"{file.name}, after row {rows:,}", reason(error))
