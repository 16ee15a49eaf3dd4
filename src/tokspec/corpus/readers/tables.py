"""The texts in CSV and TSV files, as spreadsheets save them."""

from collections.abc import Iterator
from itertools import pairwise

from tokspec.corpus.readers.delimited import DelimitedTable
from tokspec.corpus.readers.open_file import OpenFile
from tokspec.corpus.records.selection import documents_of
from tokspec.corpus.records.survey import word_counts_as_text


def read_table(file: OpenFile) -> Iterator[bytes]:
    table = DelimitedTable(file)
    if not (table.has_header or file.source.field) and _are_word_counts(table.first_rows):
        raise word_counts_as_text(file.name, "1")
    names = _column_names(table)
    records = ((line, dict(zip(names, row, strict=False))) for line, row in table.body())
    return file.packed(documents_of(records, file.source.field or (), file.reading, file.place))


def _column_names(table: DelimitedTable) -> list[str]:
    """Name each column by its header, or else by its number from 1."""
    names: list[str] = []
    header = table.first_rows[0] if table.has_header else [""] * table.width
    for number, cell in enumerate(header, 1):
        has_a_name = cell.strip() and cell.strip() not in names
        names.append(cell.strip() if has_a_name else str(number))
    return names


def _are_word_counts(rows: list[list[str]]) -> bool:
    """Tell whether the rows are words with counts, and not with serial numbers or labels."""
    if not all(len(row) == 2 and " " not in row[0] and row[1].strip().isdecimal() for row in rows):
        return False
    numbers = [float(row[1]) for row in rows]
    return max(numbers) > 1 and any(after != before + 1 for before, after in pairwise(numbers))
