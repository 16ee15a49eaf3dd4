"""Rows of delimited cells, and the layout that their first lines show.

The layout is a delimiter, a title to pass over, and perhaps a header. Each delimiter is tried on
the head of the file, and the likeliest layout wins.
"""

import re
from collections import Counter, deque
from collections.abc import Callable, Collection, Iterable, Iterator
from importlib.util import find_spec, module_from_spec
from itertools import chain, islice
from typing import Any, NamedTuple

from tokspec.corpus.blocks import MAX_RECORD_BYTES
from tokspec.corpus.decoding import lines_of
from tokspec.corpus.faults import Faults
from tokspec.corpus.readers.open_file import OpenFile

Row = tuple[int, list[str]]  # The number of its first line, and its cells.

DELIMITERS = {"csv": ",;\t", "tsv": "\t"}
_HEAD_LINES = 50
_MAX_HEAD_LINES = 10_000
_TITLE_ROWS = 4
_NO_DELIMITER = "\x1f"

# The limit on a cell's size belongs to the module, so a copy of it leaves the caller's as it is.
_csv_spec: Any = find_spec("_csv")
_csv = module_from_spec(_csv_spec)
_csv_spec.loader.exec_module(_csv)
_csv.field_size_limit(MAX_RECORD_BYTES)


class _Layout(NamedTuple):
    likelihood: tuple[int, ...]
    delimiter: str
    has_header: bool
    rows: list[Row]  # Of the head, below any title.


class DelimitedTable:
    """A file's rows. `names` are those that its header may have for a column, in lower case.

    `is_entry` is for a list of words, whose entries can be told from all other rows. Each of its
    rows is one line, and its cells keep their quotes, as a word may well be a lone quote.
    """

    def __init__(
        self,
        file: OpenFile,
        delimiters: str,
        names: Collection[str],
        is_entry: Callable[[list[str]], bool] | None = None,
    ) -> None:
        self._file, self._names, self._is_entry = file, names, is_entry
        self._lines = (line.decode() + "\n" for line in lines_of(file.utf8()))
        self._head = list(islice(self._lines, _HEAD_LINES))
        if not is_entry:
            _read_to_closing_quote(self._head, self._lines)
        layout = max(map(self._layout, delimiters), key=lambda layout: layout.likelihood)
        self.has_header, self.first_line = layout.has_header, layout.rows[0][0]
        self.first_rows = [row for _, row in layout.rows]
        self.width = len(self.first_rows[0])
        # Excel quotes no comma where it would part the columns with semicolons.
        is_one_column = self.width == 1 and len(delimiters) > 1
        self._delimiter = _NO_DELIMITER if is_one_column else layout.delimiter

    def body(self) -> Iterator[Row]:
        """Yield the rows below the header. One of another width is a fault."""
        file, width, first = self._file, self.width, self.first_line
        lines = chain(self._head[first - 1 :], self._lines)
        is_spaced = width > 1 and all(cell.startswith(" ") for cell in self.first_rows[0][1:])
        rows = self._rows(lines, first, self._delimiter, file.faults, is_spaced)
        for line, row in islice(rows, 1 if self.has_header else 0, None):
            if len(row) == width or (len(row) > width and not any(map(str.strip, row[width:]))):
                yield line, row
            else:
                what = f"this row has {len(row)} field(s), but the table has {width}"
                file.faults.broken_row(f"{file.name}:{line}", what)

    def _rows(
        self, lines: Iterable[str], first: int, delimiter: str, faults: Faults, is_spaced: bool
    ) -> Iterator[Row]:
        if self._is_entry:
            return _one_line_rows(lines, first, delimiter)
        return _quoted_rows(iter(lines), first, delimiter, is_spaced, self._file.name, faults)

    def _layout(self, delimiter: str) -> _Layout:
        """Split the head by one delimiter, find where its table starts, and rate the result."""
        faults = Faults("skip")
        rows = list(self._rows(self._head, 1, delimiter, faults, False))
        cells = [row for _, row in rows]
        entries = list(filter(self._is_entry, cells)) if self._is_entry else []
        width = _usual_width(entries or cells)
        named = self._named_header(cells, width, entries)
        start = _first_full_row(cells, width) if named is None else named
        rows = rows[start:] or [(len(self._head), ["text"])]
        top = rows[0][1]
        if self._is_entry:
            return _Layout((len(entries),), delimiter, top not in entries, rows)

        fitting = [row for _, row in rows if len(row) == len(top)]
        misfits = len(rows) - len(fitting) + sum(faults.amounts.values())
        has_columns = len(top) > 1 and len(fitting) > max(1, misfits)
        lines = sum(1 + "".join(row).count("\n") for row in fitting)
        has_header = named is not None or all(map(_is_a_name, filter(str.strip, top)))
        likelihood = has_columns, named is not None, lines, len(top)
        return _Layout(likelihood, delimiter, has_header, rows)

    def _named_header(
        self, rows: list[list[str]], width: int, entries: list[list[str]]
    ) -> int | None:
        """Find the first row that names a column, unless that name is only a value."""
        for index, row in enumerate(rows):
            if entries and len(row) != width:
                continue
            if row in entries:
                return None
            if any(bare(cell) in self._names for cell in row):
                if entries or self._file.source.field:
                    return index
                if len(row) == 1:
                    return index if index < _TITLE_ROWS else None
                above = (other for other in rows[:index] if len(other) == len(row))
                return None if any(all(map(_is_a_name, other)) for other in above) else index
        return None


def bare(cell: str) -> str:
    return cell.strip().strip('"').casefold()


def has_letters(cell: str) -> bool:
    return any(map(str.isalpha, cell))


def _is_a_name(cell: str) -> bool:
    """Whether a cell could head a column. A number or a sentence could not."""
    return has_letters(cell) and len(cell) <= 60 and not cell.rstrip().endswith((".", "!", "。"))


def _usual_width(rows: list[list[str]]) -> int:
    widths = Counter(map(len, reversed(rows)))
    return max(widths, key=widths.__getitem__, default=0)


def _first_full_row(rows: list[list[str]], width: int) -> int:
    """Pass over a title, which is narrower than the table or has blank cells after its first."""
    is_full = (len(row) == width and (width == 1 or any(row[1:])) for row in rows)
    return next((index for index, full in enumerate(is_full) if full), 0)


def _read_to_closing_quote(head: list[str], lines: Iterator[str]) -> None:
    quotes = sum(line.count('"') for line in head)
    while quotes % 2 and len(head) < _MAX_HEAD_LINES and (line := next(lines, None)):
        head.append(line)
        quotes += line.count('"')


def _one_line_rows(lines: Iterable[str], first: int, delimiter: str) -> Iterator[Row]:
    """Yield each line that is not blank, less the blank cells at its end."""
    cell = re.compile(rf'( ?"(?:[^"]|"")+"|[^{delimiter}]*){delimiter}')
    padding = f"{delimiter} \r\n"
    for number, line in enumerate(lines, first):
        if delimiter == " ":
            row = line.split()
        elif '"' in line:
            row = cell.findall(line.rstrip(padding) + delimiter)
        else:
            row = line.rstrip(padding).split(delimiter)
        ends_in_count = row and row[-1].isdigit()  # The usual row, and quick to tell.
        if ends_in_count or any(map(bare, row)):
            yield number, row


def _quoted_rows(
    lines: Iterator[str], number: int, delimiter: str, is_spaced: bool, name: str, faults: Faults
) -> Iterator[Row]:
    """Yield each row that is not blank. After a wrong quote, go on from the next line."""
    again, taken = deque[str](), list[str]()

    def next_line() -> str:
        taken.append(again.popleft() if again else next(lines, ""))
        return taken[-1]

    options = {"delimiter": delimiter, "strict": True, "skipinitialspace": is_spaced}
    while True:
        try:
            for row in _csv.reader(iter(next_line, ""), **options):
                if any(map(str.strip, row)):
                    yield number, row
                number += len(taken)
                taken.clear()
            return
        except _csv.Error as error:
            if delimiter == "\t":  # Many TSV files have no quoting: a quote is only a quote.
                yield number, taken[0].rstrip("\r\n").split("\t")
            else:
                faults.broken_row(f"{name}:{number}", f"this row's quotes are wrong: {error}")
            again.extendleft(line for line in reversed(taken[1:]) if line)
            number += 1
            taken.clear()
