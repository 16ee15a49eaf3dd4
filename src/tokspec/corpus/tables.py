"""CSV and TSV files, and tables of words with their counts."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator
from decimal import Decimal
from itertools import chain, islice
from typing import IO

from tokspec.corpus import records
from tokspec.corpus.blocks import MAX_RECORD_BYTES
from tokspec.corpus.decoding import lines_of
from tokspec.corpus.faults import Faults
from tokspec.errors import InputError

_HEAD_LINES = 50
_NUMBER = re.compile(r"\s*[-+]?[\d.,]*\s*")
_COUNT = re.compile(r"\d{1,18}(\.0{1,2})?|\d(\.\d+)?[eE]\+?\d{1,2}")
_QUOTED = re.compile(r'"((?:[^"]|"")+)"')


def _text_lines(parts: Iterable[bytes]) -> Iterator[str]:
    return (line.decode() + "\n" for line in chain.from_iterable(lines_of(parts)))


def _rows(
    lines: Iterable[str], delimiter: str, name: str, faults: Faults
) -> Iterator[tuple[int, list[str]]]:
    """Each row that is not blank, with the number of its first line."""
    csv.field_size_limit(MAX_RECORD_BYTES)
    source, again, taken, number = iter(lines), deque[str](), list[str](), 1

    def next_line() -> str:
        taken.append(again.popleft() if again else next(source, ""))
        return taken[-1]

    reader = csv.reader(iter(next_line, ""), delimiter=delimiter, strict=True)
    while True:
        try:
            row = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            again.extendleft(line for line in reversed(taken[1:]) if line)
            del taken[1:]
            reader = csv.reader(iter(next_line, ""), delimiter=delimiter, strict=True)
            if delimiter == "\t":  # Many TSV files have no quoting: a quote is only a quote.
                row = taken[0].rstrip("\r\n").split("\t")
            else:
                faults.broken_row(f"{name}:{number}", f"this row's quotes are wrong: {error}")
                row = []
        if any(cell.strip() for cell in row):
            yield number, row
        number += len(taken)
        taken.clear()


def _find_header(
    head: list[str], delimiters: str, wanted: str | None, name: str
) -> tuple[str, int, int, int]:
    """The delimiter, and the header's line, width and text column. A title may stand above it."""
    tables = {mark: list(_rows(head, mark, name, Faults("skip"))) for mark in delimiters}
    for mark, rows in tables.items():
        for line, row in rows:
            names = [cell.strip().casefold() for cell in row]
            if (wanted or "text").casefold() in names:
                field = records.choose_field(dict.fromkeys(row, True), wanted, f"{name}:{line}")
                return mark, line, len(row), row.index(field)

    def regularity(mark: str) -> tuple[bool, int]:
        widths = [len(row) for _, row in tables[mark]]
        return len(set(widths[len(widths) // 2 :])) == 1, min(widths[-2:], default=0)

    mark = max(delimiters, key=regularity)
    if not (rows := tables[mark]):
        return mark, len(head), 0, 0
    start = next((i for i, (_, row) in enumerate(rows) if all(map(str.strip, row[1:]))), 0)
    start = next(i for i, (_, row) in enumerate(rows) if i >= start and _fits(row, rows[-1][1]))
    (line, header), body = rows[start], rows[start + 1 :]
    is_text = {
        field: any(not _NUMBER.fullmatch("".join(row[column : column + 1])) for _, row in body)
        for column, field in enumerate(header)
    }
    field = records.choose_field(is_text, wanted, f"{name}:{line}")
    return mark, line, len(header), header.index(field)


def _fits(row: list[str], last: list[str]) -> bool:
    return len(row) > 1 or len(last) == 1


def table_texts(
    parts: Iterable[bytes], is_tsv: bool, name: str, field: str | None, faults: Faults
) -> Iterator[bytes]:
    lines = _text_lines(parts)
    head = list(islice(lines, _HEAD_LINES))
    mark, header_line, width, column = _find_header(head, "\t" if is_tsv else ",;\t", field, name)
    for line, row in _rows(chain(head, lines), mark, name, faults):
        if line <= header_line:
            continue
        if len(row) < width or any(cell.strip() for cell in row[width:]):
            what = f"this row has {len(row)} fields, but the header has {width}"
            faults.broken_row(f"{name}:{line}", what)
        else:
            yield row[column].encode()


def table_counts(parts: Iterable[bytes], name: str, faults: Faults) -> Iterator[tuple[str, int]]:
    """Rows of a word and its count. Any title and header come before the first count."""
    mark = None
    for number, line in enumerate(_text_lines(parts), 1):
        line = line.rstrip("\r\n")
        for candidate in mark or "\t;, ":
            word, found, count = line.rstrip(f"{candidate} ").rpartition(candidate)
            count = count.strip(' "')
            if found and _NUMBER.fullmatch(count.lower().replace("e+", "")) and count:
                break
        else:
            if line.strip('\t;," ') and (mark or number > _HEAD_LINES):
                faults.broken_row(f"{name}:{number}", "this row is not a word and its count")
            continue
        if not mark and candidate == " " and " " in word:
            continue  # A title that ends with a number.
        mark = candidate
        if not _COUNT.fullmatch(count) or Decimal(count) % 1:
            what = f"the count {count} is not a whole number in plain digits"
            faults.broken_row(f"{name}:{number}", what)
        elif quoted := _QUOTED.fullmatch(word):
            yield quoted[1].replace('""', '"'), int(Decimal(count))
        elif word and word != mark and mark in word:
            faults.broken_row(f"{name}:{number}", "this row has more than a word and its count")
        else:
            yield word, int(Decimal(count))


def parquet_counts(
    content: IO[bytes], name: str, field: str | None, faults: Faults
) -> Iterator[tuple[str, int]]:
    table = records.open_parquet(content, name)
    word = records.choose_field(records.text_columns(table), field, name)
    integers = [column.name for column in table.schema_arrow if "int" in str(column.type)[:4]]
    counts = [column for column in integers if column.casefold() == "count"] or integers
    if len(counts) != 1:
        raise InputError(f"{name}: needs one column of whole numbers, or one named count.")
    rows = 0
    for batch in records.parquet_batches(table, [word, *counts], name, faults):
        for text, count in zip(batch[0].to_pylist(), batch[1].to_pylist(), strict=True):
            rows += 1
            if text is None or count is None or count < 0:
                faults.broken_row(f"{name}, row {rows}", "this row is not a word and its count")
            else:
                yield text, count
