"""Tables of words with their counts, as text or as Parquet."""

import re
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal

from tokspec.corpus.faults import Faults
from tokspec.corpus.io.decoding import repaired
from tokspec.corpus.readers.delimited import DelimitedTable, Lines
from tokspec.corpus.readers.layout import Row, bare, numeric_columns
from tokspec.corpus.readers.open_file import OpenFile
from tokspec.corpus.readers.parquet import open_records, row_batches
from tokspec.corpus.records.survey import COUNT_NAMES
from tokspec.errors import InputError

_WORD_NAMES = ("word", "words", "token", "text", "term")
_DELIMITERS = {"csv": "\t;|,", "tsv": "\t", None: "\t;|, "}  # An extension says little here.
_COUNT = re.compile(r"\d{1,18}(\.0{1,2})?|\d(\.\d+)?[eE]\+?(0?\d|1[0-7])")
_QUOTED = re.compile(r'"((?:[^"]|"")+)"')
_UNSPACED = re.compile(r"[^ \t\r\n]+")  # A no-break space is part of its word.
_UNIQ_LINE = re.compile(r"[ \d]{6}\d ")  # `uniq -c` pads each count to seven places.


class _CountTable(DelimitedTable):
    def rows(self, lines: Lines, line: int, delimiter: str, faults: Faults) -> Iterator[Row]:
        """Yield each line that is not blank. Cells keep their quotes: a word may be a quote."""
        cell = re.compile(rf'( ?"(?:[^"]|"")+"|[^{re.escape(delimiter)}]*){re.escape(delimiter)}')
        padding = f"{delimiter} \r\n"
        if self._is_spaced and self.layout.has_header:  # Else a space may be part of the word.
            lines = (text.replace(f"{delimiter} ", delimiter) for text in lines)
        for number, text in enumerate(lines, line):
            if delimiter == " ":
                row = _UNSPACED.findall(text)
                row = row if len(row) > 1 else text.split()  # Chinese is typed with a wider space.
            elif '"' in text:
                row = cell.findall(text.rstrip(padding) + delimiter)
            else:
                row = text.rstrip(padding).split(delimiter)
            if (row and row[-1].isdigit()) or any(map(bare, row)):  # The first test is quicker.
                yield number, row


def read_count_table(file: OpenFile) -> Iterator[tuple[str, int]]:
    delimiters = _DELIMITERS.get(file.source.format, _DELIMITERS[None])
    table = _CountTable(file, COUNT_NAMES + _WORD_NAMES, delimiters)
    first_rows = table.layout.body
    numeric = unnamed = numeric_columns(first_rows)
    if all(map(_UNIQ_LINE.match, table.head)):
        unnamed = [0]
    elif table.layout.has_header or any(_numbers_the_rows(first_rows, n) for n in numeric):
        unnamed = []
    words, counts = _find_columns(file, table.columns, numeric, str(table.layout), unnamed)
    quotes_all = all(_QUOTED.fullmatch(row[words]) for row in first_rows)
    total = rows = 0
    held: list[tuple[str, int]] = []  # A row that is the table's sum, if it proves to be the last.
    for line, row in table.body():
        word, digits = _unquoted(row[words], quotes_all), row[counts].strip().strip(' "')
        count = Decimal(digits) if _COUNT.fullmatch(digits) else None
        if count is None or count % 1:
            what = f"the count {digits[:30]} is not a whole number in plain digits"
            file.faults.broken_row(f"{file.name}:{line}", what)
            continue
        yield from held
        held.clear()
        if word.casefold() == "total" and count == total and rows >= 2:
            held.append((word, int(count)))
        else:
            yield word, int(count)
        total, rows = total + int(count), rows + 1
    file.reading.left_out.add("total row", amount=len(held))
    if unnamed and rows > 10 and total == sum(range(rows)):  # As ids from 0 add up, in any order.
        _find_columns(file, table.columns, numeric, str(table.layout))  # Ask, if no `field` says.


def read_parquet_counts(file: OpenFile) -> Iterator[tuple[str, int]]:
    with file.random_access() as content, file.faults.until_damage(file.name):
        table = open_records(file, content)
        names, types = table.schema_arrow.names, table.schema_arrow.types
        numeric = [column for column, kind in enumerate(types) if "int" in str(kind)[:4]]
        seen = f"Its columns are: {', '.join(names)}."
        columns = [names[column] for column in _find_columns(file, names, numeric, seen)]
        row = 0
        for batch in row_batches(file, table, content, columns):
            words, counts = batch[0].cast("large_binary"), batch[1].cast("int64")
            for word, count in zip(words.to_pylist(), counts.to_pylist(), strict=True):
                row += 1
                place = f"{file.name}, row {row}"
                if word is not None and count is not None and count >= 0:
                    yield repaired(word, place, file.faults).decode(), count
                else:
                    file.faults.broken_row(place, "this row is not a word and its count")


def _numbers_the_rows(rows: list[list[str]], column: int) -> bool:
    """Tell whether a column rises by about one a row, as ids do, and ranks with some ties."""
    numbers = [int(row[column]) for row in rows if row[column].strip().isdecimal()]
    rises = len(numbers) > 2 and numbers == sorted(numbers)
    return rises and numbers[-1] - numbers[0] < len(numbers) < 4 / 3 * len(set(numbers))


def _find_columns(
    file: OpenFile, names: list[str], numeric: list[int], seen: str, unnamed: Sequence[int] = ()
) -> tuple[int, int]:
    """Find the column of words and that of counts. With no header, `unnamed` may hold counts."""
    wanted = [name.casefold() for name in file.source.field or ()]

    def named(candidates: Iterable[str]) -> list[int]:
        return [column for column, name in enumerate(names) if bare(name) in candidates]

    counts = named(wanted[1:]) if wanted[1:] else list(unnamed) or named(COUNT_NAMES)
    others = [column for column in range(len(names)) if column not in counts]
    texts = [column for column in others if unnamed or column not in numeric]
    words = named(wanted[:1]) if wanted else named(_WORD_NAMES) or texts
    if len(counts) != 1 or len(words) != 1 or counts == words:
        word, count = (names[found[-1]] if found else "NAME" for found in (texts, numeric))
        raise InputError(
            f"{file.name}: it is not clear which columns hold the word and its count. {seen}",
            f"If column {count} holds counts, and not ranks or ids, add `field: [{word}, {count}]` "
            "to this source. Else name another column, or give a list of words as a `path`.",
        )
    return words[0], counts[0]


def _unquoted(word: str, quotes_all: bool) -> str:
    """Remove a spreadsheet's quotes. Any others are part of the word."""
    quoted = word.startswith('"') and _QUOTED.fullmatch(word)
    if quoted and (quotes_all or re.search('[",;\t]', quoted[1])):
        return quoted[1].replace('""', '"')
    return word
