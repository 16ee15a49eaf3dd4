"""Rows of delimited cells. Each delimiter is tried on the first lines, and the likeliest wins."""

import re
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator
from importlib.util import find_spec, module_from_spec
from itertools import chain, islice
from typing import Any

from tokspec.corpus.blocks import MAX_RECORD_BYTES
from tokspec.corpus.faults import Faults
from tokspec.corpus.io.decoding import split_lines, whole_lines
from tokspec.corpus.readers.layout import Layout, bare, count_layout, text_layout
from tokspec.corpus.readers.open_file import OpenFile
from tokspec.errors import InputError

Row = tuple[int, list[str]]  # The number of its first line, and its cells.

_DELIMITERS = {"csv": ",;\t", "tsv": "\t"}
_COUNT_DELIMITERS = {"csv": "\t;,", "tsv": "\t"}
_HEAD_LINES = 50
_MAX_HEAD_LINES = 10_000
_NO_DELIMITER = "\x1f"

# The limit on a cell's size belongs to the module, so a copy of it leaves the caller's as it is.
_csv_spec: Any = find_spec("_csv")
_csv = module_from_spec(_csv_spec)
_csv_spec.loader.exec_module(_csv)
_csv.field_size_limit(MAX_RECORD_BYTES)


class DelimitedTable:
    """A file's rows. `names` are those that its header may have for a column, in lower case.

    `is_entry` is for a list of words, whose entries can be told from all other rows. Each of its
    rows is one line, and its cells keep their quotes, as a word may well be a lone quote.
    """

    def __init__(
        self,
        file: OpenFile,
        names: Collection[str] = ("text",),
        is_entry: Callable[[list[str]], bool] | None = None,
    ) -> None:
        self._file, self._is_entry = file, is_entry
        self._names = {*names, *(name.casefold() for name in file.source.field or ())}
        self._lines = map(bytes.decode, split_lines(whole_lines(file.utf8())))
        self._head = list(islice(self._lines, _HEAD_LINES))
        if not is_entry:
            _read_to_closing_quote(self._head, self._lines)
        delimiters = self._delimiters()
        found = {delimiter: self._layout(delimiter) for delimiter in delimiters}
        delimiter = max(found, key=lambda delimiter: found[delimiter][0].likelihood)
        layout, rows = found[delimiter]
        self._refuse_doubts(layout, rows[layout.start][1], delimiter)
        self._above = [delimiter.join(row).strip(delimiter) for _, row in rows[: layout.start]]
        self.has_header, self.width = bool(layout.has_header), layout.width
        self.first_line = rows[layout.start][0]
        self.first_rows = [row for _, row in rows[layout.start :]]
        self.is_right_aligned = any(line.startswith(" ") for line in self._head)
        # With semicolons between columns, Excel does not quote commas.
        is_one_column = self.width == 1 and len(delimiters) > 1
        self._delimiter = _NO_DELIMITER if is_one_column else delimiter

    def _delimiters(self) -> str:
        source = self._file.source
        if source.delimiter:
            return source.delimiter
        if self._is_entry:  # An extension says little about such a list.
            return _COUNT_DELIMITERS.get(source.format or "", "\t;, ")
        return _DELIMITERS[self._file.format]

    def _refuse_doubts(self, layout: Layout, top: list[str], delimiter: str) -> None:
        file, place = self._file, self._file.name
        if (
            file.format == "tsv"
            and layout.width == 1
            and not (file.source.delimiter or self._is_entry)
        ):
            for other in ",;":
                if self._layout(other)[0].has_columns:
                    raise InputError(
                        f"{place} has no tabs, and every row has the same number of {other!r}.",
                        f'If that is its delimiter, set `delimiter: "{other}"` on this source. If '
                        "it has one column, set `delimiter: tab`.",
                    )
        if layout.has_header is None:
            raise InputError(
                f"{place}: it is not clear whether the first row, {delimiter.join(top)!r}, is a "
                "header.",
                "Set `header: true` or `header: false` on this source, as in --set "
                "corpus.header=false. If the table has several columns, set `delimiter` too.",
            )

    def body(self) -> Iterator[Row]:
        """Yield the rows below the header. One of another width is a fault."""
        file, width, first = self._file, self.width, self.first_line
        file.reading.left_out.add("title row", *self._above)
        if self.has_header:
            file.reading.left_out.add("header", ", ".join(self.first_rows[0]))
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

    def _layout(self, delimiter: str) -> tuple[Layout, list[Row]]:
        """Split the first lines at one delimiter, and find the layout of the result."""
        faults, header = Faults("skip"), self._file.source.header
        rows = list(self._rows(self._head, 1, delimiter, faults, False))
        if not rows:  # The body may yet hold something.
            return Layout((0,), 0, 1, False), [(1, [""])]
        cells = [row for _, row in rows]
        if self._is_entry:
            return count_layout(cells, self._names, header, self._is_entry), rows
        return text_layout(cells, self._names, header, sum(faults.amounts.values())), rows


def _read_to_closing_quote(head: list[str], lines: Iterator[str]) -> None:
    quotes = sum(line.count('"') for line in head)
    while quotes % 2 and len(head) < _MAX_HEAD_LINES and (line := next(lines, None)):
        head.append(line)
        quotes += line.count('"')


def _one_line_rows(lines: Iterable[str], first: int, delimiter: str) -> Iterator[Row]:
    """Yield each line that is not blank, without the blank cells at its end."""
    cell = re.compile(rf'( ?"(?:[^"]|"")+"|[^{re.escape(delimiter)}]*){re.escape(delimiter)}')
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


def _are_whole_rows(lines: list[str], width: int) -> bool:
    """Tell whether each of the lines that a quote joined has all the tabs of a row."""
    tabs = {line.count("\t") for line in lines if line.strip()}
    return len(tabs) == 1 and min(tabs) >= max(1, width - 1) and bool(lines[-1].strip('"\r\n'))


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
                if delimiter == "\t" and len(taken) > 1 and _are_whole_rows(taken, len(row)):
                    raise _csv.Error("the quote runs over several rows")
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
