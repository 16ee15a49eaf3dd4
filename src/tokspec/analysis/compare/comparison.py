"""What each tokenizer costs, in each language."""

import csv
import io
import math
import os
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import asdict, astuple, dataclass, fields
from typing import Any

from tokspec.analysis.compare import texts
from tokspec.analysis.compare.figures import COLUMNS, Column, Row, row_of, with_best_marked
from tokspec.analysis.compare.measure import Totals, measure
from tokspec.analysis.compare.scripts import script_shares
from tokspec.analysis.compare.viewer import MOST_SENTENCES, viewer_data
from tokspec.analysis.report import Report, page_path
from tokspec.analysis.subject import Subject, Tokenizers, listed, load_subjects
from tokspec.corpus.parallel import read_parallel
from tokspec.errors import InputError, suggest
from tokspec.progress import Progress
from tokspec.spec.schema.language import find_language

# Each thread holds a batch's tokens, which can take 350 MB.
_MOST_THREADS = 4


@dataclass(frozen=True)
class Summary:
    """One tokenizer over all the texts."""

    tokenizer: str
    model: str
    vocab_size: int
    tokens: int
    worst_premium: float | None
    worst_language: str | None
    lossy_in: list[str]
    scripts: dict[str, float]


@dataclass(frozen=True, repr=False)
class Comparison(Report):
    page_name = "compare"

    rows: list[Row]
    tokenizers: list[Summary]
    reference: str | None
    is_sample: bool
    context: int | None
    price: float | None
    viewer: dict[str, Any]

    @property
    def best(self) -> str | None:
        """The tokenizer with the fewest tokens in all, of those that keep every text."""
        faithful = [summary for summary in self.tokenizers if not summary.lossy_in]
        return min(faithful, key=lambda summary: summary.tokens).tokenizer if faithful else None

    @property
    def columns(self) -> list[Column]:
        """Those that apply to any row."""
        rows = list(map(vars, self.rows))
        return [c for c in COLUMNS.values() if any(row[c.key] is not None for row in rows)]

    @property
    def remarks(self) -> list[str]:
        """What the figures come to, and what to keep in mind about them."""
        remarks = []
        if self.best and len(self.tokenizers) > 1:
            fewest = min(s.tokens for s in self.tokenizers if not s.lossy_in)
            names = [s.tokenizer for s in self.tokenizers if s.tokens == fewest and not s.lossy_in]
            others = any(summary.lossy_in for summary in self.tokenizers)
            among = ", of those that keep the text" if others else ""
            remarks.append(f"Fewest tokens in all{among}: {' and '.join(names)}.")
        for summary in (summary for summary in self.tokenizers if summary.lossy_in):
            remarks.append(
                f"{summary.tokenizer} drops text or makes it unknown, so it looks cheaper than it "
                f"is and is not ranked in: {', '.join(summary.lossy_in)}."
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
        writer.writerow(field.name for field in fields(Row))
        writer.writerows(map(_as_cell, astuple(row)) for row in self.rows)
        return text.getvalue()

    def page_data(self) -> dict[str, Any]:
        return self.to_dict() | self.viewer | {"columns": [c._asdict() for c in self.columns]}

    def __str__(self) -> str:
        from tokspec.analysis.compare.terminal_view import describe

        return describe(self)


def _as_cell(value: Any) -> Any:
    """A name that a spreadsheet would run as a formula gets the quote that makes it text."""
    if isinstance(value, str):
        return "'" * value.lstrip().startswith(("=", "+", "-", "@")) + value.replace("\r", " ")
    return round(value, 6) if isinstance(value, float) else value


def compare(
    *tokenizers: Tokenizers,
    parallel: str | os.PathLike[str] | None = None,
    text: Any = None,
    reference: str | None = None,
    context: int | None = None,
    price: float | None = None,
    html: str | os.PathLike[str] | None = None,
    progress: bool = False,
) -> Comparison:
    """Measure tokenizers on the same texts. With neither kind of text, on a small sample.

    Args:
        tokenizers: Folders, files, Hub ids, tiktoken names or results of `build`, or a list.
        parallel: A folder of line-aligned files, each named by its language.
        text: A corpus source, or a list of them: a path, or a mapping as in a spec's `corpus`.
        reference: The parallel language that premiums refer to. By default English.
        context: A context window in tokens, to tell how much text fits.
        price: The price of a million tokens, to tell what each text costs.
        html: Also write the comparison as a page, to this file.
        progress: Draw a progress bar on standard error.
    """
    _check_options(tokenizers, context, price)
    page = None if html is None else page_path(html)
    report, sources = Progress(bars=progress), listed([] if text is None else [text])
    is_sample = parallel is None and not sources
    folder = texts.SAMPLE if is_sample else parallel
    languages = {} if folder is None else read_parallel(folder, report)
    reference = _choose_reference(list(languages), reference)
    languages = dict(sorted(languages.items(), key=lambda item: item[0] != reference))
    streams = {name: texts.parallel_batches(lines) for name, lines in languages.items()}
    shown: dict[str, list[str]] = dict(languages)
    for name, source in texts.named_sources(sources, languages).items():
        streams[name] = _keeping_lines(texts.source_batches(source), shown.setdefault(name, []))

    subjects = load_subjects(tokenizers)
    total = sum(len(line) + 1 for lines in languages.values() for line in lines) * len(subjects)
    sums: dict[tuple[Subject, str], Totals] = {}
    with report.stage("Encoding", None if sources else total) as advance:
        for key, totals in _measure_all(subjects, streams):
            sums[key] = sums[key] + totals if key in sums else totals
            advance(totals.characters)

    rows = []
    for subject in subjects:
        for name in streams:
            base = sums[subject, reference] if reference and name in languages else None
            rows.append(row_of(subject, name, sums[subject, name], base, context, price))
    summaries = [_summarize(subject, rows) for subject in subjects]
    viewer = viewer_data(subjects, shown)
    comparison = Comparison(
        with_best_marked(rows), summaries, reference, is_sample, context, price, viewer
    )
    if page:
        comparison.save_html(page)
    return comparison


def _check_options(tokenizers: Sequence[Tokenizers], context: Any, price: Any) -> None:
    if not listed(tokenizers):
        raise InputError("compare needs at least one tokenizer.")
    if context is not None and not (isinstance(context, int) and 0 < context < 2**53):
        raise InputError(f"the context should be a number of tokens above 0, not {context!r}.")
    if price is not None and not (isinstance(price, int | float) and 0 <= price < math.inf):
        raise InputError(f"the price should be a number that is not negative, not {price!r}.")


def _choose_reference(languages: list[str], wanted: str | None) -> str | None:
    if not languages and wanted:
        raise InputError("--reference needs --parallel: a premium compares the same sentences.")
    if not languages or wanted in languages:
        return wanted
    matches = [name for name in languages if _full_name(name) == _full_name(wanted or "en")]
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise InputError(f"the reference could be {' or '.join(matches)}.", "Use --reference.")
    if wanted:
        raise InputError(f"no parallel file is named {wanted}.", f"{suggest(wanted, languages)}")
    raise InputError(
        "no parallel file is named as English, which is the default reference.",
        f"Choose one with --reference: {', '.join(languages)}.",
    )


def _full_name(stem: str) -> str:
    """One name for en, eng_Latn and English."""
    language = find_language(stem)
    return (language.name if language else stem).casefold()


def _keeping_lines(batches: Iterable[texts.Batch], kept: list[str]) -> Iterator[texts.Batch]:
    """The same batches. Some lines of each go to `kept`, for the page."""
    for batch in batches:
        kept += batch.sentences[:: 1 + len(batch.sentences) // (MOST_SENTENCES + 1)]
        yield batch


def _measure_all(
    subjects: list[Subject], streams: dict[str, Iterator[texts.Batch]]
) -> Iterator[tuple[tuple[Subject, str], Totals]]:
    """Each batch's totals, in order. Reading stays only a little ahead of the threads."""
    # One more than the cores, as each at times waits for the interpreter.
    threads = min(_MOST_THREADS, 1 + (os.cpu_count() or 1))
    jobs: deque[tuple[tuple[Subject, str], Future[Totals]]] = deque()
    batches = ((name, batch) for name, stream in streams.items() for batch in stream)
    with ThreadPoolExecutor(threads) as pool:
        for name, batch in batches:
            jobs += [((s, name), pool.submit(measure, s, batch)) for s in subjects]
            while len(jobs) > 2 * threads:
                key, job = jobs.popleft()
                yield key, job.result()
        yield from ((key, job.result()) for key, job in jobs)


def _summarize(subject: Subject, all_rows: list[Row]) -> Summary:
    rows = [row for row in all_rows if row.tokenizer == subject.name]
    worst = max(rows, key=lambda row: row.premium or 0)
    return Summary(
        tokenizer=subject.name,
        model=subject.kind,
        vocab_size=subject.size,
        tokens=sum(row.tokens for row in rows),
        worst_premium=worst.premium,
        worst_language=None if worst.premium is None else worst.language,
        lossy_in=[row.language for row in rows if row.lossy],
        scripts=script_shares(subject),
    )
