"""The result of `compare`: what each tokenizer costs, in each language."""

import csv
import io
from dataclasses import asdict, astuple, dataclass, fields
from typing import Any

from tokspec.analysis.compare import figures
from tokspec.analysis.compare.figures import COLUMNS, ComparisonRow, TokenizerSummary
from tokspec.analysis.compare.measure import measure_texts
from tokspec.analysis.compare.terminal_view import comparison_tables, paragraph
from tokspec.analysis.compare.texts import ComparedTexts
from tokspec.analysis.compare.viewer import viewer_data
from tokspec.analysis.page_result import PageResult
from tokspec.pipeline.bundle import Bundle
from tokspec.progress import Progress


@dataclass(frozen=True, repr=False)
class Comparison(PageResult):
    page_name = "compare"

    rows: list[ComparisonRow]
    tokenizers: list[TokenizerSummary]
    reference: str | None
    is_sample: bool
    context: int | None
    price: float | None
    viewer: dict[str, Any]

    @property
    def _winners(self) -> list[str]:
        lossless = {s.tokenizer: s.tokens for s in self.tokenizers if not s.lossy_in}
        return [name for name, tokens in lossless.items() if tokens == min(lossless.values())]

    @property
    def best(self) -> str | None:
        """The tokenizer with the fewest tokens in all, of those that keep every text."""
        return next(iter(self._winners), None)

    @property
    def remarks(self) -> list[str]:
        """What the figures come to, and what to keep in mind about them."""
        remarks = []
        lossy = [summary for summary in self.tokenizers if summary.lossy_in]
        if self.best and len(self.tokenizers) > 1:
            among = ", of those that keep the text" if lossy else ""
            remarks.append(f"Fewest tokens in all{among}: {' and '.join(self._winners)}.")
        for summary in lossy:
            remarks.append(
                f"{summary.tokenizer} drops text or makes it unknown, so its token count is too "
                f"low and it is not ranked in: {', '.join(summary.lossy_in)}."
            )
        if self.is_sample:
            remarks.append(
                f"This is only a sample: {self.rows[0].sentences} model-written sentences in each "
                "language. For figures to rely on, give --parallel or --text."
            )
        return remarks

    def to_dict(self) -> dict[str, Any]:
        return {
            "reference": self.reference,
            "sample": self.is_sample,
            "context": self.context,
            "price": self.price,
            "best": self.best,
            "remarks": self.remarks,
            "tokenizers": list(map(asdict, self.tokenizers)),
            "rows": list(map(asdict, self.rows)),
        }

    def to_csv(self) -> str:
        text = io.StringIO()
        writer = csv.writer(text, lineterminator="\n")
        writer.writerow(field.name for field in fields(ComparisonRow))
        writer.writerows(map(_as_cell, astuple(row)) for row in self.rows)
        return text.getvalue()

    def page_data(self) -> dict[str, Any]:
        used = [c for c in COLUMNS.values() if any(vars(r)[c.key] is not None for r in self.rows)]
        return self.to_dict() | self.viewer | {"columns": [column._asdict() for column in used]}

    def __str__(self) -> str:
        options = self.reference, self.context, self.price
        sections = comparison_tables(self.rows, self.tokenizers, *options)
        sections += map(paragraph, self.remarks)
        return "\n\n".join("\n".join(section) for section in sections)


def _as_cell(value: Any) -> Any:
    """Round a figure, and quote a name that a spreadsheet would run as a formula."""
    if isinstance(value, str):
        quote = "'" if value.lstrip().startswith(("=", "+", "-", "@")) else ""
        return quote + value.replace("\r", " ")
    return round(value, 6) if isinstance(value, float) else value


def compare_bundles(
    bundles: list[Bundle],
    texts: ComparedTexts,
    context: int | None,
    price: float | None,
    progress: Progress,
) -> Comparison:
    """Measure tokenizers, whose names must differ, on the texts."""
    sums = measure_texts(bundles, texts, progress)
    rows, summaries = [], []
    for bundle in bundles:
        own = []
        reference = sums[bundle.name][texts.reference] if texts.reference else None
        for name, totals in sums[bundle.name].items():
            base = reference if name in texts.parallel else None
            own.append(figures.row_of(bundle, name, totals, base, context, price))
        rows += own
        summaries.append(figures.summary_of(bundle, own))
    rows, viewer = figures.with_best(rows), viewer_data(bundles, texts.lines)
    return Comparison(rows, summaries, texts.reference, texts.is_sample, context, price, viewer)
