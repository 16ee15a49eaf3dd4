"""Find a table's delimiter, title and header from its first rows, or refuse to guess."""

import re
from collections import Counter
from collections.abc import Callable, Collection
from typing import NamedTuple

from tokspec.corpus.records.values import is_identifier

Cells = list[str]

_TITLE_ROWS = 4
_SENTENCE_END = (".", "!", "?", "。", "！", "？", "؟")
_COLUMN_WORDS = re.compile(
    r"(id|text|body|content|sentence|review|comment|title|label|word|name|smiles|sequence|message"
    r"|question|answer|prompt|response|tweet|description|summary|document|transcript|line)s?\d?"
)


class Layout(NamedTuple):
    likelihood: tuple[int, ...]
    start: int  # The rows above this one are a title.
    width: int
    has_header: bool | None  # None if it cannot be told.
    has_columns: bool = False  # Every row has the same several cells.


def bare(cell: str) -> str:
    return cell.strip().strip('"').casefold()


def text_layout(
    rows: list[Cells], names: Collection[str], header: bool | None, faults: int
) -> Layout:
    """Lay out a table of texts. `names` are those that its header may have, in lower case."""
    width = _usual_width(rows)
    named = None if header is False else _named_header(rows, names)
    if named is None:
        start = _first_full_row(rows, width)
        has_header = _is_a_header(rows[start], rows[start + 1 :]) if header is None else header
    else:
        start, has_header = named, True
    if has_header is False:  # A title stands only above a header.
        start = 0
    else:
        width = len(rows[start])
    fitting = [row for row in rows[start:] if len(row) == width]
    misfits = len(rows) - start - len(fitting) + faults
    has_columns = width > 1 and len(fitting) > max(1, misfits)
    lines = sum(1 + "".join(row).count("\n") for row in fitting)
    likelihood = has_columns, named is not None, lines, width
    return Layout(likelihood, start, width, has_header, has_columns and not misfits)


def count_layout(
    rows: list[Cells],
    names: Collection[str],
    header: bool | None,
    is_entry: Callable[[Cells], bool],
) -> Layout:
    """Lay out a list of words, whose entries can be told from all other rows."""
    entries = list(filter(is_entry, rows))
    width = _usual_width(entries or rows)
    start = 0 if header is False else _first_full_row(rows, width)
    for index, row in enumerate(rows):
        if len(row) == width and (header is False or row in entries):
            break
        if len(row) == width and any(bare(cell) in names for cell in row):
            start = index
            break
    has_header = rows[start] not in entries if header is None else header
    return Layout((len(entries),), start, width, has_header)


def _named_header(rows: list[Cells], names: Collection[str]) -> int | None:
    """Find the first row that names a column, unless that name is only a value."""
    for index, row in enumerate(rows):
        if not any(bare(cell) in names for cell in row):
            continue
        if index == 0:
            return None if _has_a_value(row, rows[1:]) else 0
        if len(row) == 1:
            sentences = sum(_is_a_sentence(",".join(above)) for above in rows[:index])
            is_under_a_title = index < _TITLE_ROWS and sentences <= 1
            return index if is_under_a_title and rows[index + 1 :] else None
        is_under_a_title = not any(_is_full(above, len(row)) for above in rows[index - 1 : index])
        if is_under_a_title or (index < _TITLE_ROWS and _heads_numbers(row, rows[index + 1 :])):
            return None if _has_a_value(row, rows[index + 1 :]) else index
        return None
    return None


def _is_a_header(top: Cells, body: list[Cells]) -> bool | None:
    cells = [cell.strip() for cell in top if cell.strip()]
    if _has_a_value(top, body) or any(len(cell) > 60 or _is_number(cell) for cell in cells):
        return False
    if _heads_numbers(top, body):
        return True
    if any(map(_is_a_sentence, cells)) or _has_a_label(top, body):
        return False
    words = [word for cell in cells for word in re.split(r"[\W_]+", cell.casefold())]
    if len(top) > 1 or any(map(_COLUMN_WORDS.fullmatch, words)):
        return True
    is_over_sentences = 2 * sum(_is_a_sentence(",".join(row)) for row in body) > len(body)
    return True if is_over_sentences and " " not in cells[0] else None


def _is_number(cell: str) -> bool:
    return not any(map(str.isalpha, cell))


def _is_a_sentence(cell: str) -> bool:
    return cell.rstrip().endswith(_SENTENCE_END) or len(cell.split()) > 3 or ", " in cell


def _id_columns(width: int, body: list[Cells]) -> list[int]:
    """List the columns that hold only numbers or ids."""
    rows = [row for row in body if len(row) == width]
    columns = ([cell for cell in column if cell.strip()] for column in zip(*rows, strict=True))
    return [n for n, cells in enumerate(columns) if cells and all(map(is_identifier, cells))]


def _has_a_value(row: Cells, body: list[Cells]) -> bool:
    """Tell whether a row has a number or an id in a column that has them below too."""
    cells = (row[column] for column in _id_columns(len(row), body))
    return any(is_identifier(cell) and not cell.strip().isidentifier() for cell in cells)


def _has_a_label(row: Cells, body: list[Cells]) -> bool:
    """Tell whether one of a row's cells repeats in its column, as a class label does."""
    others = [other for other in body if len(other) == len(row) and other != row]
    return any(cell.strip() and cell == other[n] for other in others for n, cell in enumerate(row))


def _heads_numbers(row: Cells, body: list[Cells]) -> bool:
    return any(not is_identifier(row[column]) for column in _id_columns(len(row), body))


def _usual_width(rows: list[Cells]) -> int:
    widths = Counter(map(len, reversed(rows)))
    return max(widths, key=widths.__getitem__)


def _is_full(row: Cells, width: int) -> bool:
    """Tell a table's row from a title, which is narrower or has blank cells after its first."""
    return len(row) == width and (width == 1 or any(row[1:]))


def _first_full_row(rows: list[Cells], width: int) -> int:
    return next((index for index, row in enumerate(rows) if _is_full(row, width)), 0)
