"""The texts in CSV and TSV files, as spreadsheets save them."""

from collections.abc import Iterator

from tokspec.corpus.readers.delimited import DELIMITERS, DelimitedTable, has_letters
from tokspec.corpus.readers.fields import choose_field
from tokspec.corpus.readers.open_file import OpenFile


def read_table(file: OpenFile) -> Iterator[bytes]:
    wanted = file.source.field
    table = DelimitedTable(file, DELIMITERS[file.format], [(wanted or "text").casefold()])
    header, *rows = table.first_rows
    is_text = {
        field: table.width == 1 or any(has_letters(row[i]) for row in rows if i < len(row))
        for i, field in enumerate(header)
    }
    column = header.index(choose_field(is_text, wanted, f"{file.name}:{table.first_line}"))
    return file.packed(row[column].encode() for _, row in table.body())
