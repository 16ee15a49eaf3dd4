"""Lay a comparison out as tables, for a terminal of 80 columns."""

import textwrap
from collections.abc import Callable
from itertools import zip_longest

from tokspec.analysis.compare.figures import ComparisonRow, TokenizerSummary, columns_of, in_full
from tokspec.analysis.compare.ranking import rank_language
from tokspec.terminal import WIDTH, clip, paragraph, table, visible, width_of

_NAME = 18
_DETAILS = (
    "characters_per_token bytes_per_token tokens_per_word whole_word_share unknown_share "
    "partial_share exact_share lost_share vocabulary_share"
)
_SHOWN_SCRIPTS = 6


class ComparisonTables:
    """A matrix has a row for each language, and a column for each tokenizer."""

    def __init__(
        self, rows: list[ComparisonRow], summaries: list[TokenizerSummary], names: dict[str, str]
    ) -> None:
        self._rows, self._summaries, self._names = rows, summaries, names
        self._columns = columns_of(rows)

    def sections(
        self, reference: str | None, context: int | None, price: float | None
    ) -> list[list[str]]:
        """Return the lines of each table, with the matrix of tokens first."""
        sections = [self._tokens(), *self.costs(context, price)]
        if reference:
            title = (
                f"The premium (parity): each tokenizer against its own tokens for "
                f"{self._names[reference]}. It does not tell which needs fewer tokens."
            )
            sections.append(self._figure(title, "premium"))
        return [*sections, self._details(), *map(self._about, self._summaries)]

    def costs(self, context: int | None, price: float | None) -> list[list[str]]:
        """Return the tables that a price and a context ask for."""
        sections = []
        if price is not None:
            title = f"What each text costs, at {in_full(price)} for a million tokens."
            sections.append(self._figure(title, "cost"))
        if context:
            title = f"The characters that fit in {context:,} tokens."
            sections.append(self._figure(title, "context_characters"))
        return sections

    def _tokens(self) -> list[str]:
        has_rivals, has_lossy = len(self._summaries) > 1, any(row.lossy for row in self._rows)

        def cell(row: ComparisonRow) -> str:
            sign = "*" if row.best and has_rivals else " "
            return f"{row.tokens:,}{'!' if row.lossy else sign}"

        columns, legend = self._by_tokenizer(cell), []
        if has_rivals:
            rankings = (rank_language(self._rows, *entry) for entry in self._names.items())
            columns.append(("saving", [ranking.saving or "-" for ranking in rankings]))
            legend.append("* fewest tokens without loss" if has_lossy else "* fewest tokens")
            legend.append("saving: how many fewer than the next best")
        if has_lossy:
            legend.append("! loses text")
        return ["Tokens.", *self._matrix(columns), *paragraph("   ".join(legend))]

    def _figure(self, title: str, key: str) -> list[str]:
        def cell(row: ComparisonRow) -> str:
            return self._cell(row, key) + ("!" if row.lossy else " ")

        return [*paragraph(title), *self._matrix(self._by_tokenizer(cell))]

    def _cell(self, row: ComparisonRow, key: str) -> str:
        return self._columns[key].cell(row) if key in self._columns else "-"

    def _by_tokenizer(self, cell: Callable[[ComparisonRow], str]) -> list[tuple[str, list[str]]]:
        return [
            (name, [cell(row) for row in self._rows if row.tokenizer == name])
            for name in (summary.tokenizer for summary in self._summaries)
        ]

    def _matrix(self, columns: list[tuple[str, list[str]]]) -> list[str]:
        """Wrap the headings so that the columns fit. Those that still do not go on below."""
        labels = [clip(visible(name), _NAME) for name in self._names.values()]
        room = WIDTH - max(map(width_of, labels))
        widest = max(len(cell) for _, cells in columns for cell in cells)
        amount = min(len(columns), max(1, room // (widest + 1)))
        width = room // amount - 1
        lines: list[str] = []
        for first in range(0, len(columns), amount):
            names, cells = zip(*columns[first : first + amount], strict=True)
            wrapped = (textwrap.wrap(visible(name), width)[::-1] for name in names)
            rows = [["", *line] for line in zip_longest(*wrapped, fillvalue="")][::-1]
            rows += map(list, zip(labels, *cells, strict=True))
            roomy = table(rows, "<" + ">" * len(names), 3)
            fits = max(map(width_of, roomy)) <= WIDTH
            lines += ["", *(roomy if fits else table(rows, "<" + ">" * len(names), 1))]
        return lines[1:]

    def _details(self) -> list[str]:
        keys = [key for key in _DETAILS.split() if key in self._columns]
        headings = (self._columns[key].heading.rpartition(" ")[::2] for key in keys)
        cells = [["", *line] for line in zip(*headings, strict=True)]
        rows = [row for code in self._names for row in self._rows if row.language == code]
        cells += [["", *(self._cell(row, key) for key in keys)] for row in rows]
        align = "<" + ">" * len(keys)
        room = WIDTH - max(map(len, table(cells, align, 1))) - 2
        for row, own in zip(rows, cells[2:], strict=True):
            # Paths and Hub ids differ at their ends, so the start is clipped.
            own[0] = "  " + clip(visible(row.tokenizer)[::-1], room)[::-1]
        first, second, *body = table(cells, align, 1)
        lines = ["In detail. Tokens for each word is the fertility.", first, second]
        for row, line in zip(rows, body, strict=True):
            if row.tokenizer == rows[0].tokenizer:
                name = self._names[row.language]
                label = name if row.language in name else f"{name} ({row.language})"
                lines.append(clip(visible(label), WIDTH))
            lines.append(line)
        return lines

    def _about(self, summary: TokenizerSummary) -> list[str]:
        about = f"{summary.tokenizer}: {summary.model}, {summary.vocab_size:,} ids."
        if summary.worst_language:
            language = self._names[summary.worst_language]
            about += f" Worst premium: {summary.worst_premium:.2f}, in {language}."
        largest = list(summary.scripts.items())[:_SHOWN_SCRIPTS]
        scripts = ", ".join(f"{name} {share:.1%}" for name, share in largest)
        return paragraph(f"{about} Vocabulary: {scripts}.")
