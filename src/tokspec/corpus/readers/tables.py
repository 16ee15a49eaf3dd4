"""CSV and TSV files, as spreadsheets save them."""

import csv
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple

from tokspec.corpus.blocks import MAX_RECORD_BYTES
from tokspec.corpus.decoding import text_lines
from tokspec.corpus.faults import Faults
from tokspec.corpus.readers import records

Rows = list[tuple[int, list[str]]]

_HEAD_LINES = 50
_MAX_HEAD_LINES = 10_000
_TITLE_ROWS = 4
_NO_DELIMITER = "\x1f"


def _rows(
    lines: Iterable[str],
    delimiter: str,
    name: str,
    faults: Faults,
    number: int = 1,
    is_spaced: bool = False,
) -> Iterator[tuple[int, list[str]]]:
    """Each row that is not blank, with the number of its first line."""
    csv.field_size_limit(MAX_RECORD_BYTES)
    source, again, taken = iter(lines), deque[str](), list[str]()

    def next_line() -> str:
        taken.append(again.popleft() if again else next(source, ""))
        return taken[-1]

    def start_reading() -> Iterator[list[str]]:
        return csv.reader(
            iter(next_line, ""), delimiter=delimiter, strict=True, skipinitialspace=is_spaced
        )

    reader = start_reading()
    while True:
        try:
            row = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            again.extendleft(line for line in reversed(taken[1:]) if line)
            del taken[1:]
            reader = start_reading()
            if delimiter == "\t":  # Many TSV files have no quoting: a quote is only a quote.
                row = taken[0].rstrip("\r\n").split("\t")
            else:
                faults.broken_row(f"{name}:{number}", f"this row's quotes are wrong: {error}")
                row = []
        if any(cell.strip() for cell in row):
            yield number, row
        number += len(taken)
        taken.clear()


class _Layout(NamedTuple):
    """A file's head as one delimiter cuts it."""

    is_named: bool  # The header has the field that is wanted.
    is_a_table: bool  # It has columns, and most rows are as wide as the header.
    fitting_lines: int
    header_line: int
    delimiter: str
    rows: list[list[str]]  # From the header on.

    @classmethod
    def of(cls, head: list[str], delimiter: str, wanted: str | None) -> "_Layout":
        faults = Faults("skip")
        rows = list(_rows(head, delimiter, "", faults))
        named = _named_header(rows, wanted)
        rows = rows[_first_full_row(rows) if named is None else named :] or [(len(head), ["text"])]
        line, header = rows[0]
        fitting = [row for _, row in rows if len(row) == len(header)]
        misfits = len(rows) - len(fitting) + faults.touched.total()
        is_a_table = len(header) > 1 and len(fitting) > max(1, misfits)
        lines = sum(1 + "".join(row).count("\n") for row in fitting)
        return cls(named is not None, is_a_table, lines, line, delimiter, [row for _, row in rows])

    @property
    def likelihood(self) -> tuple[bool, bool, int, int]:
        return self.is_a_table, self.is_named, self.fitting_lines, len(self.rows[0])


def _has_letters(cell: str) -> bool:
    return any(map(str.isalpha, cell))


def _is_a_name(cell: str) -> bool:
    """Whether a cell could head a column. A number or a sentence could not."""
    return _has_letters(cell) and len(cell) <= 60 and not cell.rstrip().endswith((".", "!", "。"))


def _named_header(rows: Rows, wanted: str | None) -> int | None:
    """The first row that names the field, unless that is only a value under an earlier header."""
    for index, (_, row) in enumerate(rows):
        if (wanted or "text").casefold() in (cell.strip().casefold() for cell in row):
            if len(row) == 1:
                return index if wanted or index < _TITLE_ROWS else None
            above = (other for _, other in rows[:index] if len(other) == len(row))
            return index if wanted or not any(all(map(_is_a_name, o)) for o in above) else None
    return None


def _first_full_row(rows: Rows) -> int:
    """A title is narrower than the table, or has blank cells after its first."""
    widths = Counter(len(row) for _, row in reversed(rows))
    width = max(widths, key=widths.__getitem__, default=0)
    is_full = (len(row) == width and (width == 1 or any(row[1:])) for _, row in rows)
    return next((index for index, full in enumerate(is_full) if full), 0)


def _head(lines: Iterator[str]) -> list[str]:
    """The first lines, up to the end of a quoted cell."""
    head = list(islice(lines, _HEAD_LINES))
    quotes = sum(line.count('"') for line in head)
    while quotes % 2 and len(head) < _MAX_HEAD_LINES and (line := next(lines, None)):
        head.append(line)
        quotes += line.count('"')
    return head


def table_texts(
    parts: Iterable[bytes], is_tsv: bool, name: str, wanted: str | None, faults: Faults
) -> Iterator[bytes]:
    lines = text_lines(parts)
    head = _head(lines)
    layouts = (_Layout.of(head, mark, wanted) for mark in ("\t" if is_tsv else ",;\t"))
    layout = max(layouts, key=lambda layout: layout.likelihood)
    first, (header, *body) = layout.header_line, layout.rows
    is_text = {
        field: any(_has_letters("".join(row[column : column + 1])) for row in body)
        for column, field in enumerate(header)
    }
    is_text = is_text if len(header) > 1 else {header[0]: True}
    column = header.index(records.choose_field(is_text, wanted, f"{name}:{first}"))
    is_header = layout.is_named or all(_is_a_name(cell) for cell in header if cell.strip())
    # Excel quotes no comma where it would part the columns with semicolons.
    delimiter = layout.delimiter if len(header) > 1 or is_tsv else _NO_DELIMITER
    is_spaced = len(header) > 1 and all(cell.startswith(" ") for cell in header[1:])
    rows = _rows(chain(head[first - 1 :], lines), delimiter, name, faults, first, is_spaced)
    for line, row in islice(rows, is_header, None):
        if len(row) < len(header) or any(cell.strip() for cell in row[len(header) :]):
            what = f"this row has {len(row)} fields, but the header has {len(header)}"
            faults.broken_row(f"{name}:{line}", what)
        else:
            yield row[column].encode()
