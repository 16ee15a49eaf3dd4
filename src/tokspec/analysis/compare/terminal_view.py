"""Lay a comparison out as tables, for a terminal of 80 columns."""

import textwrap
from collections.abc import Iterator, Sequence

from tokspec.analysis.compare.figures import COLUMNS, ComparisonRow, TokenizerSummary
from tokspec.terminal import WIDTH, clip, table, visible, width_of

_NAME = 14
_DETAILS = (
    "characters_per_token bytes_per_token tokens_per_word whole_word_share unknown_share "
    "partial_share exact_share lost_share vocabulary_share"
)
_SHOWN_SCRIPTS = 6


def comparison_tables(
    rows: list[ComparisonRow],
    summaries: list[TokenizerSummary],
    reference: str | None,
    context: int | None,
    price: float | None,
) -> list[list[str]]:
    """Return the lines of each table: one for each tokenizer, then those that compare them."""
    groups = {s.tokenizer: [row for row in rows if row.tokenizer == s.tokenizer] for s in summaries}
    sections = [_details(summary, groups[summary.tokenizer]) for summary in summaries]
    if context:
        title = f"What fits in {context:,} tokens."
        sections += _side_by_side(groups, title, ["context_characters", "context_sentences"])
    if price is not None:
        title = f"What each text costs, at {price:g} for a million tokens."
        sections += _side_by_side(groups, title, ["cost"])
    title, keys = "Tokens.", ["tokens"]
    if reference:
        title = (
            f"Tokens, and the premium over {reference} for the same sentences. "
            "The spread holds the premiums of eight sentences in ten."
        )
        keys += ["premium", "spread"]
    sections += _side_by_side(groups, title, keys)
    legend = {"* fewest tokens": len(groups) > 1, "! loses text": any(row.lossy for row in rows)}
    if any(legend.values()):
        sections[-1].append("   ".join(entry for entry, applies in legend.items() if applies))
    return sections


def _details(summary: TokenizerSummary, rows: list[ComparisonRow]) -> list[str]:
    about = f"{summary.tokenizer}: {summary.model}, {summary.vocab_size:,} tokens."
    if summary.worst_language:
        about += f" Worst premium: {summary.worst_premium:.2f}, in {summary.worst_language}."
    largest = list(summary.scripts.items())[:_SHOWN_SCRIPTS]
    scripts = ", ".join(f"{name} {share:.1%}" for name, share in largest)
    keys = _DETAILS.split()
    cells = [["", *line] for line in _headings(keys)]
    cells += [[_name(row), *(_cell(row, key) for key in keys)] for row in rows]
    lines = table(cells, "<" + ">" * len(keys), 1)
    return [*paragraph(about), *paragraph(f"Vocabulary: {scripts}."), *lines]


def _side_by_side(
    groups: dict[str, list[ComparisonRow]], title: str, keys: list[str]
) -> Iterator[list[str]]:
    """Yield tables with a block of columns for each tokenizer, and as many blocks as fit."""
    headings = [line for line in _headings(keys) if any(line)]
    blocks = []
    for name, rows in groups.items():
        cells = [[_cell(row, key, has_rivals=len(groups) > 1) for key in keys] for row in rows]
        lines = table(headings + cells, ">" * len(keys), 1, strip=False)
        blocks.append([clip(visible(name, " "), WIDTH - _NAME - 3), *lines])
    names = ["", *("" for _ in headings), *map(_name, rows)]
    lead = paragraph(title)
    while blocks:
        amount = len(blocks)
        while amount > 1 and max(map(width_of, _join(names, blocks[:amount]))) > WIDTH:
            amount -= 1
        yield lead + _join(names, blocks[:amount])
        blocks, lead = blocks[amount:], []


def _join(names: list[str], blocks: list[list[str]]) -> list[str]:
    return table(list(zip(names, *blocks, strict=True)), "<" + ">" * len(blocks), 3)


def _headings(keys: Sequence[str]) -> list[list[str]]:
    """Write the headings on two lines, with each one's first word above the rest."""
    headings = [COLUMNS[key].heading if key in COLUMNS else key for key in keys]
    parts = [heading.split(" ", 1) if " " in heading else ["", heading] for heading in headings]
    lines = [list(line) for line in zip(*parts, strict=True)]
    lines[1] = [f"{name} " if name == "tokens" else name for name in lines[1]]
    return lines


def _cell(row: ComparisonRow, key: str, has_rivals: bool = False) -> str:
    if key == "spread":
        return "-" if row.premium_low is None else f"{row.premium_low:.1f}-{row.premium_high:.1f}"
    if key == "tokens":
        sign = "*" if row.best and has_rivals else " "
        return f"{row.tokens:,}{'!' if row.lossy else sign}"
    value = getattr(row, key)
    return "-" if value is None else format(value, COLUMNS[key].style)


def _name(row: ComparisonRow) -> str:
    return clip(visible(row.language, " "), _NAME)


def paragraph(text: str) -> list[str]:
    return textwrap.wrap(visible(text, " "), WIDTH, break_on_hyphens=False)
