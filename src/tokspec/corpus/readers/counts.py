"""Tables of words with their counts."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from decimal import Decimal

from tokspec.corpus.readers.delimited import DelimitedTable
from tokspec.corpus.readers.layout import bare
from tokspec.corpus.readers.open_file import OpenFile
from tokspec.corpus.records.survey import COUNT_NAMES
from tokspec.errors import InputError

_WORD_NAMES = ("word", "words", "token", "text", "term")
_NUMBER = re.compile(r"[-+]?\d[\d.,' \xa0\u202f]*([eE]\+?\d+)?")
_COUNT = re.compile(r"\d{1,18}(\.0{1,2})?|\d(\.\d+)?[eE]\+?(0?\d|1[0-7])")
_QUOTED = re.compile(r'"((?:[^"]|"")+)"')


def read_count_table(file: OpenFile) -> Iterator[tuple[str, int]]:
    table = DelimitedTable(file, COUNT_NAMES + _WORD_NAMES, _is_entry)
    entries = [row for row in table.first_rows if len(row) == table.width and _is_entry(row)]
    if not entries:
        fix = "Write them as: the 120"
        if file.source.format in ("csv", "tsv"):
            fix = f"Remove `format: {file.source.format}`, if the file has another delimiter."
        raise InputError(f"{file.name}: has no row with a word and its count.", fix)
    words, counts = _find_columns(file, table, entries)
    quotes_all = all(_QUOTED.fullmatch(row[words]) for row in entries)
    total = rows = 0
    held: list[tuple[str, int]] = []  # A row that is the table's sum, if it proves to be the last.
    for line, row in table.body():
        word, digits = _unquoted(row[words], quotes_all), row[counts].strip(' "')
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


def _numbers_in(row: list[str]) -> list[int]:
    return [column for column, cell in enumerate(row) if _NUMBER.fullmatch(bare(cell))]


def _is_entry(row: list[str]) -> bool:
    return len(row) > 1 and bool(_numbers_in(row))


def _find_columns(
    file: OpenFile, table: DelimitedTable, entries: list[list[str]]
) -> tuple[int, int]:
    """Find the column of words and that of counts, by their names or else by their numbers."""
    names = list(map(bare, table.first_rows[0])) if table.has_header else []
    wanted, is_pair = ", ".join(file.source.field or ()), table.width == 2

    def named(candidates: Iterable[str]) -> list[int]:
        return [names.index(name) for name in candidates if name in names][:1]

    numbers = Counter(column for row in entries for column in _numbers_in(row))
    counts = [column for column in range(table.width) if 2 * numbers[column] > len(entries)]
    if is_pair and len(counts) == 2:  # The words are numbers too. `uniq -c` pads its counts.
        is_first = numbers[0] > numbers[1] or (table.is_right_aligned and numbers[0] == numbers[1])
        counts = [0] if is_first else [1]
    counts = named(COUNT_NAMES) or counts
    others = [column for column in range(table.width) if column not in counts]
    words = [column for column in others if is_pair or numbers[column] < len(entries)]
    words = named([wanted.casefold()]) if wanted else named(_WORD_NAMES) or words
    if len(counts) != 1 or len(words) != 1 or counts == words:
        raise InputError(
            f"{file.name}: it is not clear which columns hold the {wanted or 'word'} and its "
            "count.",
            "Name them in a header, as word and count, or keep only those two.",
        )
    return words[0], counts[0]


def _unquoted(word: str, quotes_all: bool) -> str:
    """Remove a spreadsheet's quotes. Any others are part of the word."""
    quoted = word.startswith('"') and _QUOTED.fullmatch(word)
    if quoted and (quotes_all or re.search('[",;\t]', quoted[1])):
        return quoted[1].replace('""', '"')
    return word
