"""Find a table's delimiter, title and header in its first rows, where they leave no doubt.

`id,text` is a header, as it has a known name. So is `review,stars` above `Too long,2`, as it has a
name above numbers. `1,Too long` above `2,Great fun` is data. For any other first row, ask.
"""

from collections.abc import Collection
from statistics import mode
from typing import NamedTuple

from tokspec.corpus.records.survey import NUMBER
from tokspec.errors import InputError

Cells = list[str]
Row = tuple[int, Cells]  # The number of its first line, and its cells.

_MOST_TITLE_ROWS = 8
_MOST_WORDS_IN_A_NAME = 3
_MISSING_NUMBERS = ("n/a", "#n/a", "na", "nan", "null", "none", "-", "?")


class Layout(NamedTuple):
    delimiter: str
    rows: list[Row]  # From the header, or from the first row if there is none.
    title: list[Row]
    has_header: bool | None  # None if it cannot be told.
    has_known_name: bool = False

    @property
    def top(self) -> Cells:
        return self.rows[0][1]

    @property
    def body(self) -> list[Cells]:
        """List the rows below any header that are as wide as the table."""
        return _as_wide_as(self.top, self.rows[1 if self.has_header else 0 :])

    def __str__(self) -> str:
        rows = (f"  {line}: {[cell[:40] for cell in cells[:8]]}" for line, cells in self.rows[:3])
        return "\n".join(["Its first rows are read as:", *rows])


def bare(cell: str) -> str:
    return cell.strip().strip('"').casefold()


def is_number(cell: str) -> bool:
    return bool(NUMBER.fullmatch(bare(cell)))


def numeric_columns(rows: list[Cells]) -> list[int]:
    """List the columns in which most cells are numbers."""
    columns = enumerate(zip(*rows, strict=False))
    return [n for n, cells in columns if 2 * sum(map(is_number, cells)) > len(rows)]


def choose_layout(
    tables: dict[str, list[Row]], names: Collection[str], header: bool | None, file: str
) -> Layout:
    """Choose among a file's first rows as each delimiter splits them, or ask.

    `names` are those that a header may have, in lower case. `header` is the source's key.
    """
    layouts = [_lay_out(delimiter, rows, names, header) for delimiter, rows in tables.items()]
    named = [layout for layout in layouts if layout.has_known_name]
    split = [each for each in layouts if len(each.top) > 1 and 2 * len(each.body) >= len(each.rows)]
    clear = [layout for layout in split if layout.has_header is not None]
    if not named and len(clear) > 1 and clear[0].delimiter != "\t":
        options = " or ".join(f'`delimiter: "{layout.delimiter}"`' for layout in clear)
        cause = f"{file}: it is not clear what separates the columns. {clear[0]}"
        raise InputError(cause, f"Add {options} to this source.")
    layout = [*(each for each in named if each in split), *named, *clear, *split, *layouts][0]
    if layout.has_header is None:
        raise InputError(
            f"{file}: it is not clear whether the table has a header. {layout}",
            "Add `header: true` or `header: false` to this source. If the columns are not split "
            'as they should be, add a line such as `delimiter: ":"` too.',
        )
    if header is None and layout.has_header and _has_a_second_header(layout, names):
        raise InputError(
            f"{file}:{layout.rows[1][0]}: this row may be a second header. {layout}",
            "Remove it. If it is data, add `header: true` to this source.",
        )
    return layout


def _lay_out(
    delimiter: str, rows: list[Row], names: Collection[str], header: bool | None
) -> Layout:
    if header is False:
        return Layout(delimiter, rows, [], has_header=False)
    named = [
        index
        for index, (_, cells) in enumerate(rows[:_MOST_TITLE_ROWS])
        if any(bare(cell) in names for cell in cells) and (header or _is_a_header(rows, index))
    ]
    if named:
        start = max(named, key=lambda index: len(rows[index][1]))  # A title may be such a name.
        return Layout(delimiter, rows[start:], rows[:start], has_header=True, has_known_name=True)
    width = mode(len(cells) for _, cells in reversed(rows))
    start = next((index for index, row in enumerate(rows) if _is_full(row[1], width)), 0)
    top = rows[start][1]
    numeric = numeric_columns(_as_wide_as(top, rows[start + 1 :] or rows))
    is_data = all(is_number(top[column]) for column in numeric)
    if header or (not is_data and _is_a_header(rows, start)):
        return Layout(delimiter, rows[start:], rows[:start], has_header=True)
    # pandas names columns by number, and `text` may stand beside a name such as 2024.
    is_data &= top != list(map(str, range(width))) and not any(bare(cell) in names for cell in top)
    start = start if rows[start - 1][0] + 1 < rows[start][0] else 0  # A blank row ends a title.
    return Layout(delimiter, rows[start:], rows[:start], False if numeric and is_data else None)


def _is_a_header(rows: list[Row], index: int) -> bool:
    """Tell whether a row can name the columns below it, and the rows above it can be a title."""
    top, above = rows[index][1], rows[:index]
    body = _as_wide_as(top, rows[index + 1 :])
    numeric = numeric_columns(body)
    if any(is_number(top[n]) or bare(top[n]) in _MISSING_NUMBERS for n in numeric):
        return False
    named = [n for n in numeric or range(len(top)) if top[n].strip()]
    is_repeated = any(row[n] == top[n] for row in body if row != top for n in named)
    if is_repeated or any(map(_is_too_long_for_a_name, top)):
        return False
    if not above:
        return True
    follows_a_gap = above[-1][0] + 1 < rows[index][0]
    if len(top) == 1:  # The name may also be one more entry in a list of short phrases.
        is_short = not any(_is_too_long_for_a_name(cell) for (cell,) in body)
        return follows_a_gap or (not is_short and index < _MOST_TITLE_ROWS // 2)
    is_apart = follows_a_gap or not _is_full(above[-1][1], len(top))
    has_data_above = any(is_number(row[n]) for row in _as_wide_as(top, above) for n in numeric)
    is_title = is_apart or (bool(numeric) and not has_data_above)
    return is_title and 2 * len(body) >= len(rows[index + 1 :]) > 0


def _is_too_long_for_a_name(cell: str) -> bool:
    return len(cell.split()) > _MOST_WORDS_IN_A_NAME


def _has_a_second_header(layout: Layout, names: Collection[str]) -> bool:
    """Tell whether the first row of the body has a known name, or no number above numbers."""
    first, *rest = layout.body or [[]]
    if any(map(is_number, first)):
        return False
    has_a_name = any(bare(cell) in names for cell in first)
    return has_a_name or any(bare(first[column]) for column in numeric_columns(rest))


def _as_wide_as(top: Cells, rows: list[Row]) -> list[Cells]:
    return [cells for _, cells in rows if len(cells) == len(top)]


def _is_full(row: Cells, width: int) -> bool:
    """Tell a table's row from a title, which is narrower or has blank cells after its first."""
    return len(row) == width and (width == 1 or any(row[1:]))
