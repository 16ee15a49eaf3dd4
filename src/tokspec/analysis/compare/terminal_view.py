"""A comparison as a terminal of 80 columns shows it."""

import textwrap
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from rich.cells import cell_len

from tokspec.analysis.compare.figures import COLUMNS, Row
from tokspec.terminal import WIDTH, clip, table, visible

if TYPE_CHECKING:
    from tokspec.analysis.compare.comparison import Comparison, Summary

_NAME = 14
_DETAILS = (
    "characters_per_token bytes_per_token tokens_per_word whole_word_share unknown_share "
    "partial_share exact_share lost_share vocabulary_share"
)
_SHOWN_SCRIPTS = 6


def describe(comparison: "Comparison") -> str:
    sections = [_details(comparison, summary) for summary in comparison.tokenizers]
    if comparison.context:
        title = f"What fits in {comparison.context:,} tokens."
        sections += _side_by_side(comparison, title, ["context_characters", "context_sentences"])
    if comparison.price is not None:
        title = f"What each text costs, at {comparison.price:g} for a million tokens."
        sections += _side_by_side(comparison, title, ["cost"])
    title, keys = "Tokens.", ["tokens"]
    if comparison.reference:
        title = (
            f"Tokens, and the premium over {comparison.reference} for the same sentences. "
            "The spread holds the premiums of eight sentences in ten."
        )
        keys += ["premium", "spread"]
    sections += _side_by_side(comparison, title, keys)
    marks = ["* fewest tokens"] * (len(comparison.tokenizers) > 1)
    marks += ["! loses text"] * any(row.lossy for row in comparison.rows)
    sections[-1] += ["   ".join(marks)] if marks else []
    sections += map(_paragraph, comparison.remarks)
    return "\n\n".join("\n".join(section) for section in sections)


def _details(comparison: "Comparison", summary: "Summary") -> list[str]:
    about = f"{summary.tokenizer}: {summary.model}, {summary.vocab_size:,} tokens."
    if summary.worst_language:
        about += f" Worst premium: {summary.worst_premium:.2f}, in {summary.worst_language}."
    largest = list(summary.scripts.items())[:_SHOWN_SCRIPTS]
    scripts = ", ".join(f"{name} {share:.1%}" for name, share in largest)
    keys = _DETAILS.split()
    rows = [row for row in comparison.rows if row.tokenizer == summary.tokenizer]
    cells = _headings(keys) + [[_cell(comparison, row, key) for key in keys] for row in rows]
    names = ["", "", *(_name(row) for row in rows)]
    lines = table([[n, *c] for n, c in zip(names, cells, strict=True)], "<" + ">" * len(keys), 1)
    return [*_paragraph(about), *_paragraph(f"Vocabulary: {scripts}."), *lines]


def _side_by_side(comparison: "Comparison", title: str, keys: list[str]) -> Iterator[list[str]]:
    """Tables with a block of columns for each tokenizer, and as many blocks in each as fit."""
    headings = [line for line in _headings(keys) if any(line)]
    blocks = []
    for name in (summary.tokenizer for summary in comparison.tokenizers):
        rows = [row for row in comparison.rows if row.tokenizer == name]
        cells = [[_cell(comparison, row, key) for key in keys] for row in rows]
        lines = table(headings + cells, ">" * len(keys), 1, strip=False)
        blocks.append([clip(visible(name, " "), WIDTH - _NAME - 3), *lines])
    names = ["", *("" for _ in headings), *map(_name, rows)]
    lead = _paragraph(title)
    while blocks:
        tables = (_join(names, blocks[:amount]) for amount in range(len(blocks), 0, -1))
        amount = next((len(blocks) - i for i, t in enumerate(tables) if _fits(t)), 1)
        yield lead + _join(names, blocks[:amount])
        blocks, lead = blocks[amount:], []


def _join(names: list[str], blocks: list[list[str]]) -> list[str]:
    return table(list(zip(names, *blocks, strict=True)), "<" + ">" * len(blocks), 3)


def _fits(lines: list[str]) -> bool:
    return max(map(cell_len, lines)) <= WIDTH


def _headings(keys: Sequence[str]) -> list[list[str]]:
    """Two lines, with a heading's first word above the rest."""
    headings = [COLUMNS[key].heading if key in COLUMNS else key for key in keys]
    parts = [heading.split(" ", 1) if " " in heading else ["", heading] for heading in headings]
    lines = [list(line) for line in zip(*parts, strict=True)]
    lines[1] = [f"{name} " if name == "tokens" else name for name in lines[1]]
    return lines


def _cell(comparison: "Comparison", row: Row, key: str) -> str:
    if key == "spread":
        return "-" if row.premium_low is None else f"{row.premium_low:.1f}-{row.premium_high:.1f}"
    is_best = row.best and len(comparison.tokenizers) > 1
    mark = "!" if row.lossy else "*" if is_best else " "
    return COLUMNS[key].write(row) + mark * (key == "tokens")


def _name(row: Row) -> str:
    return clip(visible(row.language, " "), _NAME)


def _paragraph(text: str) -> list[str]:
    return textwrap.wrap(visible(text, " "), WIDTH, break_on_hyphens=False)
