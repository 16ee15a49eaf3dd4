"""CSV and TSV files, as spreadsheets save them."""

from collections import deque
from collections.abc import Collection, Iterator
from importlib.util import find_spec, module_from_spec
from itertools import chain, islice
from typing import Any

from tokspec.corpus.blocks import BLOCK_BYTES, MAX_RECORD_BYTES
from tokspec.corpus.faults import Faults
from tokspec.corpus.io.decoding import split_lines, whole_lines
from tokspec.corpus.readers.layout import Row, choose_layout
from tokspec.corpus.readers.open_file import OpenFile
from tokspec.holding.records import hold_row

Lines = Iterator[str]

_HEAD_ROWS = 50
_LINE_BYTES = 8  # So that empty lines count too.
_NO_DELIMITER = "\x1f"

# The limit on a cell's size belongs to the module, so a copy of it leaves the caller's as it is.
_csv_spec: Any = find_spec("_csv")
_csv = module_from_spec(_csv_spec)
_csv_spec.loader.exec_module(_csv)
_csv.field_size_limit(MAX_RECORD_BYTES)


def read_table(file: OpenFile) -> Iterator[bytes]:
    table = DelimitedTable(file, ["text"], "\t;|,")
    records = ((line, dict(zip(table.columns, row))) for line, row in table.body())  # noqa: B905
    return file.with_newlines(file.texts_of(records, file.place))


class DelimitedTable:
    """A file's rows. `names` are those that its header may have for a column, in lower case."""

    def __init__(self, file: OpenFile, names: Collection[str], delimiters: str) -> None:
        self._file, self._is_spaced, source = file, False, file.source
        stretches = whole_lines(file.utf8())
        self.head = list(map(bytes.decode, split_lines([next(stretches, b"")])))
        self._lines = map(bytes.decode, split_lines(stretches))
        tables = {}
        for delimiter in source.delimiter or delimiters:
            rows = self.rows(iter(self.head), 1, delimiter, Faults("skip"))
            tables[delimiter] = list(islice(rows, _HEAD_ROWS)) or [(1, [""])]
        known = {*names, *(name.casefold() for name in source.field or () if not name.isdigit())}
        is_blank = not any(map(str.strip, self.head))
        self.layout = choose_layout(tables, known, False if is_blank else source.header, file.name)
        self.columns: list[str] = []  # Each one's name, or else its number from 1.
        for number, name in enumerate(map(str.strip, self.layout.top), 1):
            has_a_name = self.layout.has_header and name and name not in self.columns
            self.columns.append(name if has_a_name else str(number))

    def body(self) -> Iterator[Row]:
        """Yield the rows below the header. One of another width is a fault."""
        file, delimiter, (first, top) = self._file, self.layout.delimiter, self.layout.rows[0]
        title = (delimiter.join(cells).strip(delimiter) for _, cells in self.layout.title)
        file.reading.left_out.add("title row", *title)
        width, header = len(top), top if self.layout.has_header else None
        if width == 1 and file.format == "csv" and not file.source.delimiter:
            delimiter = _NO_DELIMITER  # With semicolons between columns, Excel quotes no commas.
        self._is_spaced = width > 1 and all(cell.startswith(" ") for cell in top[1:])
        lines = chain(self.head[first - 1 :], self._lines)
        order = None  # Of the columns, where a later header lists them differently.
        for line, row in self.rows(lines, first, delimiter, file.faults):
            # Tables that were joined repeat their header.
            if header and (line == first or (width > 1 and _has_names_of(header, row))):
                file.reading.left_out.add("header", ", ".join(header))
                order = None if line == first or row == header else list(map(row.index, header))
            elif len(row) == width or (len(row) > width and not any(map(str.strip, row[width:]))):
                yield line, [row[column] for column in order] if order else row
            else:
                what = f"this row has {len(row)} field(s), but the table has {width}"
                file.faults.broken_row(f"{file.name}:{line}", what)

    def rows(self, lines: Lines, line: int, delimiter: str, faults: Faults) -> Iterator[Row]:
        """Yield each row that is not blank. After a wrong quote, go on from the next line."""
        again, taken, size = deque[str](), list[str](), 0

        def next_line() -> str:
            nonlocal size
            before = size if taken else 0
            taken.append(again.popleft() if again else next(lines, ""))
            if (size := before + len(taken[-1]) + _LINE_BYTES) > BLOCK_BYTES:
                if 0 < before <= BLOCK_BYTES and _are_whole_rows(taken, delimiter):
                    raise _csv.Error("the quote runs over many rows")
                hold_row(size, self._file.place.at(line))
            return taken[-1]

        options = {"delimiter": delimiter, "strict": True, "skipinitialspace": self._is_spaced}
        while True:
            try:
                for row in _csv.reader(iter(next_line, ""), **options):
                    if len(taken) > 1 and _are_whole_rows(taken, delimiter, len(row)):
                        raise _csv.Error("the quote runs over several rows")
                    if any(map(str.strip, row)):
                        yield line, row
                    line += len(taken)
                    taken.clear()
                return
            except _csv.Error as error:
                if delimiter == "\t":  # Many TSV files have no quoting: a quote is only a quote.
                    yield line, taken[0].rstrip("\r\n").split("\t")
                else:
                    faults.broken_row(self._file.place.at(line), f"its quotes are wrong: {error}")
                again.extendleft(filter(None, reversed(taken[1:])))
                line += 1
                taken.clear()


def _has_names_of(header: list[str], row: list[str]) -> bool:
    """Tell whether a row has just the header's names, in any order."""
    return row[0] in header and sorted(row) == sorted(header)


def _are_whole_rows(lines: list[str], delimiter: str, width: int = 0) -> bool:
    """Tell whether each of the lines that a quote joined has all the tabs of a row."""
    tabs = {line.count("\t") for line in lines if line.strip()} if delimiter == "\t" else ()
    return len(tabs) == 1 and min(tabs) >= max(1, width - 1) and bool(lines[-1].strip('"\r\n'))
