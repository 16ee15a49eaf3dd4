"""Parquet files: records, or words and their counts."""

from collections.abc import Iterator
from typing import IO, Any

from tokspec.corpus.blocks import BLOCK_BYTES
from tokspec.corpus.io.decoding import repair_value
from tokspec.corpus.readers.arrow import pack_until_damage
from tokspec.corpus.readers.open_file import OpenFile
from tokspec.corpus.records.survey import FieldChoice
from tokspec.errors import InputError, import_extra, reason, reported_as

COUNT_FILE_KEY = b"tokspec"  # In the metadata of a count file, which is no input for these readers.
_HEAD_ROWS, _MOST_BATCH_ROWS = 256, 4096


def open_parquet(content: IO[bytes], name: str) -> Any:
    parquet = import_extra("pyarrow.parquet", "parquet", "Reading Parquet")
    with reported_as(f"{name}: is truncated, or is not a Parquet file", "Fetch it again."):
        # Page by page: by default it reads ahead through the whole file, and keeps what it read.
        return parquet.ParquetFile(content, pre_buffer=False, buffer_size=BLOCK_BYTES)


def count_file_among_others(name: str) -> InputError:
    return InputError(
        f"{name} is a count file, among files that are not.",
        "Move it elsewhere, or list it as a source of its own.",
    )


def read_parquet(file: OpenFile) -> Iterator[bytes]:
    return file.with_newlines(_read_texts(file))


def _read_texts(file: OpenFile) -> Iterator[bytes]:
    with file.random_access() as content:
        table = _open_records(file, content)
        from tokspec.corpus.records.columns import columns_needed, unread_bytes

        if choice := _choose(file, table):
            file.reading.add_fields([], unread_bytes(table.schema_arrow, file.source.field or ()))
            columns = columns_needed(choice, table.schema_arrow.names)
            earlier = map(table.metadata.row_group, range(_row_groups(file, table).start))
            earlier_rows = sum(group.num_rows for group in earlier)
            yield from pack_until_damage(file, _batches(file, table, columns), choice, earlier_rows)


def _choose(file: OpenFile, table: Any) -> FieldChoice | None:
    """Choose the fields from the file's first rows, so that all its ranges agree."""
    from tokspec.corpus.records.columns import choose_columns, is_named_as_text

    wanted = file.source.field or ()
    # Other bytes may be large: pictures or sound.
    leaves = map(table.schema.column, range(len(table.schema)))
    texts = [
        leaf.path for leaf in leaves if not _is_binary(leaf) or is_named_as_text(leaf.path, wanted)
    ]
    groups = [n for n in range(table.num_row_groups) if table.metadata.row_group(n).num_rows]
    try:
        batches = table.iter_batches(_HEAD_ROWS, groups[:_HEAD_ROWS], texts, use_threads=False)
        head = next(batches, None)
    except (OSError, ValueError) as error:
        file.faults.truncated(file.name, reason(error))
        return None
    return None if head is None else choose_columns(head, wanted, file.name)


def _is_binary(leaf: Any) -> bool:
    return leaf.physical_type == "BYTE_ARRAY" and leaf.logical_type.type == "NONE"


def read_parquet_counts(file: OpenFile) -> Iterator[tuple[str, int]]:
    with file.random_access() as content:
        table, row = _open_records(file, content), 0
        try:
            for batch in _batches(file, table, _count_columns(file, table.schema_arrow)):
                words = batch[0].cast("large_binary").to_pylist()
                for word, count in zip(words, batch[1].to_pylist(), strict=True):
                    row += 1
                    place = f"{file.name}, row {row}"
                    if word is not None and count is not None and count >= 0:
                        yield repair_value(word, place, file.faults).decode(), count
                    else:
                        file.faults.broken_row(place, "this row is not a word and its count")
        except (OSError, ValueError) as error:
            file.faults.truncated(f"{file.name}, after row {row:,}", reason(error))


def _count_columns(file: OpenFile, schema: Any) -> list[str]:
    """Name the column of words and that of counts."""
    strings = [column.name for column in schema if "string" in str(column.type)]
    integers = [column.name for column in schema if "int" in str(column.type)[:4]]
    wanted = [name.casefold() for name in file.source.field or ("word", "text")]
    words = [name for name in strings if name.casefold() in wanted][:1]
    words = words or ([] if file.source.field else strings)
    counts = [name for name in integers if name.casefold() == "count"] or integers
    if len(words) != 1:
        raise InputError(
            f"{file.name}: it is not clear which column holds the words; those with text are: "
            f"{', '.join(strings) or 'none'}.",
            "Name it with `field:` on this source.",
        )
    if len(counts) != 1:
        raise InputError(f"{file.name}: needs one column of whole numbers, or one named count.")
    return words + counts


def _open_records(file: OpenFile, content: IO[bytes]) -> Any:
    table = open_parquet(content, file.name)
    if COUNT_FILE_KEY in (table.metadata.metadata or {}):
        raise count_file_among_others(file.name)
    return table


def _row_groups(file: OpenFile, table: Any) -> range:
    """Return the row groups that correspond to this byte range of the file."""
    if not file.span:
        return range(table.num_row_groups)
    ends = file.span.start, file.span.stop
    return range(*(table.num_row_groups * offset // file.size for offset in ends))


def _batches(file: OpenFile, table: Any, columns: list[str]) -> Iterator[Any]:
    """Yield batches of about a block each, as far as the size of the row groups tells."""
    numbers = _row_groups(file, table)
    groups = list(map(table.metadata.row_group, numbers))
    size = sum(group.total_byte_size for group in groups)
    rows = BLOCK_BYTES * sum(group.num_rows for group in groups) // max(1, size)
    rows = min(max(1, rows), _MOST_BATCH_ROWS)
    yield from table.iter_batches(rows, numbers, columns=columns, use_threads=False)
