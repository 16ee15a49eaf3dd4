"""Tables of words with their counts. A row is one line: a word may well be a lone quote."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from decimal import Decimal
from itertools import chain, islice
from typing import IO, NamedTuple

from tokspec.corpus.decoding import text_lines
from tokspec.corpus.faults import Faults
from tokspec.corpus.readers import records
from tokspec.errors import InputError

_HEAD_LINES = 50
_COUNT_NAMES = ("count", "counts", "frequency", "freq", "occurrences")
_WORD_NAMES = ("word", "words", "token", "text", "term")
_NUMBER = re.compile(r"[-+]?\d[\d.,' \xa0\u202f]*([eE]\+?\d+)?")
_COUNT = re.compile(r"\d{1,18}(\.0{1,2})?|\d(\.\d+)?[eE]\+?(0?\d|1[0-7])")
_QUOTED = re.compile(r'"((?:[^"]|"")+)"')


def _cells(line: str, delimiter: str) -> list[str]:
    """A line's cells with their quotes, less the blank ones at its end."""
    if delimiter == " ":
        return line.split()
    line = line.rstrip(f"{delimiter} \r\n")
    if '"' not in line:
        return line.split(delimiter) if line else []
    cell = rf'( ?"(?:[^"]|"")+"|[^{delimiter}]*){delimiter}'
    return re.findall(cell, line + delimiter)


def _bare(cell: str) -> str:
    return cell.strip().strip('"').casefold()


def _numbers_in(row: list[str]) -> list[int]:
    return [column for column, cell in enumerate(row) if _NUMBER.fullmatch(_bare(cell))]


class _Layout(NamedTuple):
    delimiter: str
    start: int  # The lines of title and header.
    width: int
    word_column: int
    count_column: int
    quotes_all: bool


def _find_layout(head: list[str], name: str, wanted: str | None) -> _Layout:
    def counted_rows(delimiter: str) -> list[list[str]]:
        rows = (_cells(line, delimiter) for line in head)
        return [row for row in rows if len(row) > 1 and _numbers_in(row)]

    delimiter = max("\t;, ", key=lambda mark: len(counted_rows(mark)))
    if not (data := counted_rows(delimiter)):
        raise InputError(f"{name}: has no row with a word and its count.", "Write them as: the 120")
    width = Counter(map(len, reversed(data))).most_common(1)[0][0]
    data = [row for row in data if len(row) == width]
    rows = [_cells(line, delimiter) for line in head]
    start, names = _find_header(rows[: rows.index(data[0])], width)

    numbers = Counter(column for row in data for column in _numbers_in(row))
    counts = [column for column in range(width) if 2 * numbers[column] > len(data)]
    counts = _called(_COUNT_NAMES, names) or (counts[-1:] if width == 2 else counts)
    words = [c for c in range(width) if c not in counts and (width == 2 or numbers[c] < len(data))]
    words = _called([wanted.casefold()], names) if wanted else _called(_WORD_NAMES, names) or words
    if len(counts) != 1 or len(words) != 1 or counts == words:
        raise InputError(
            f"{name}: it is not clear which columns hold the {wanted or 'word'} and its count.",
            "Name them in a header, as word and count, or keep only those two.",
        )
    quotes_all = all(_QUOTED.fullmatch(row[words[0]]) for row in data)
    return _Layout(delimiter, start, width, words[0], counts[0], quotes_all)


def _find_header(above: list[list[str]], width: int) -> tuple[int, list[str]]:
    """Of the rows above the first count, the header is the last that is not a row gone wrong."""
    full = {line: [*map(_bare, row)] for line, row in enumerate(above, 1) if len(row) == width}
    named = (line for line, names in full.items() if _called(_COUNT_NAMES + _WORD_NAMES, names))
    line = next(named, min(full, default=len(above)))
    return line, full.get(line, [])


def _called(wanted: Iterable[str], names: list[str]) -> list[int]:
    return [names.index(name) for name in wanted if name in names][:1]


def table_counts(
    parts: Iterable[bytes], name: str, faults: Faults, wanted: str | None = None
) -> Iterator[tuple[str, int]]:
    lines = text_lines(parts)
    head = list(islice(lines, _HEAD_LINES))
    layout, total = _find_layout(head, name, wanted), 0
    for number, line in enumerate(chain(head[layout.start :], lines), layout.start + 1):
        row = _cells(line, layout.delimiter)
        if len(row) != layout.width:
            if any(map(_bare, row)):
                faults.broken_row(f"{name}:{number}", "this row is not a word and its count")
            continue
        word, digits = (
            _unquoted(row[layout.word_column], layout),
            row[layout.count_column].strip(' "'),
        )
        if not _COUNT.fullmatch(digits) or (count := Decimal(digits)) % 1:
            what = f"the count {digits[:30]} is not a whole number in plain digits"
            faults.broken_row(f"{name}:{number}", what)
        elif word.casefold() != "total" or count != total or number < layout.start + 3:
            total += int(count)
            yield word, int(count)


def _unquoted(word: str, layout: _Layout) -> str:
    """Quotes that no spreadsheet would have written are part of the word."""
    quoted = word.startswith('"') and _QUOTED.fullmatch(word)
    if quoted and (layout.quotes_all or re.search('[",;\t]', quoted[1])):
        return quoted[1].replace('""', '"')
    return word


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
