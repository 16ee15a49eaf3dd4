"""The result of `inspect`: what a vocabulary holds, and how a corpus uses it."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from tokspec.analysis.inspect import terminal_view
from tokspec.analysis.inspect.columns import token_columns
from tokspec.analysis.inspect.make_up import MakeUp
from tokspec.analysis.inspect.page import packed_columns, unusual_pieces
from tokspec.analysis.inspect.tsv import as_tsv
from tokspec.analysis.inspect.wording import in_plain_words, missing_groups
from tokspec.analysis.page_result import PageResult, report_destination
from tokspec.output.contents import TokenTable
from tokspec.output.save import save
from tokspec.pipeline.conventions import Conventions
from tokspec.progress import Progress

if TYPE_CHECKING:
    from tokspec.analysis.inspect.usage import TokenUsage

_LONGEST, _LONGEST_OF_A_SCRIPT = 50, 20


@dataclass(frozen=True, repr=False)
class Inspection(PageResult):
    """What a vocabulary holds. It prints as one screen, or as the `chosen` tokens in full."""

    page_name = "inspect"

    make_up: MakeUp
    usage: "TokenUsage | None"
    notes: Sequence[str] = ()
    chosen: Sequence[int] = ()

    @cached_property
    def conventions(self) -> Conventions:
        return Conventions.of(self.make_up.tokens)

    def token(self, number: int) -> dict[str, Any]:
        """Return what is known of the token with this id: its row of the TSV."""
        return self._rows([self.make_up.checked_id(number)])[0]

    def to_dict(self) -> dict[str, Any]:
        make_up, bundle = self.make_up, self.make_up.tokens.bundle
        scripts = make_up.by_script()
        summary = {
            "tokenizer": bundle.name,
            "model": bundle.model.type,
            "size": bundle.size,
            "kinds": make_up.by_kind(),
            "scripts": scripts,
            "numbers": {str(n): len(found) for n, found in self.conventions.numbers.items()},
            "conventions": self._conventions_data(),
            "longest": self._named(make_up.longest(_LONGEST)),
            "longest_by_script": {
                script: self._named(make_up.longest(_LONGEST_OF_A_SCRIPT, script))
                for script in scripts
            },
        }
        if usage := self.usage:
            example = usage.example_step
            summary |= {
                "sources": usage.uses.source_rows(),
                "usage": usage.counts(),
                "rare_below": usage.rare_below,
                "steps": usage.steps,
                "example_step": None if example is None else self.token(example),
                "suspects": self._rows(usage.suspects),
                "spec_lines": usage.spec_lines(usage.suspects),
            }
        if self.chosen:
            summary["tokens"] = self._rows(self.chosen)
        return summary | {"notes": list(self.notes)}

    def __str__(self) -> str:
        if self.chosen:
            return terminal_view.token_cards(self._rows(self.chosen), self.make_up)
        return terminal_view.overview(self.to_dict(), self.make_up, self.usage)

    def to_tsv(self) -> str:
        """Return a heading, and a row for each id."""
        return as_tsv(token_columns(self._ids, self.make_up, self.usage))

    def save_tsv(
        self, path: str | os.PathLike[str], *, force: bool = False, inputs: Sequence[str] = ()
    ) -> None:
        """Write the table. Only `force` replaces an input, or anything but an earlier table."""
        destination = report_destination("--tsv", path, force, inputs)
        save(TokenTable(self.to_tsv().encode()), destination, Progress())

    def page_data(self) -> dict[str, Any]:
        usage = self.usage
        return self.to_dict() | {
            "columns": packed_columns(token_columns(self._ids, self.make_up, usage)),
            "pieces": unusual_pieces(self.make_up.tokens),
            "passage_offsets": usage.uses.passage_offsets if usage else [],
            "spec_entries": list(map(usage.spec_entries, usage.suspects)) if usage else [],
        }

    @property
    def _ids(self) -> range:
        return range(self.make_up.tokens.bundle.size)

    def _rows(self, ids: Sequence[int]) -> list[dict[str, Any]]:
        columns = token_columns(ids, self.make_up, self.usage)
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]

    def _named(self, ids: Iterable[int]) -> list[dict[str, Any]]:
        return [{"id": number, "text": self.make_up.text(number)} for number in ids]

    def _conventions_data(self) -> dict[str, Any]:
        conventions = self.conventions
        return {
            "in_words": in_plain_words(conventions, self.make_up.tokens),
            "missing_numbers": missing_groups(conventions),
            "indents": conventions.indents,
            "tabs": conventions.tabs,
            "crlf": conventions.has_crlf,
            "joins": [
                {
                    "left": left,
                    "right": right,
                    "tokens": join.tokens,
                    "usual": join.is_usual,
                    "example": self.make_up.text(join.example),
                }
                for (left, right), join in conventions.joins.items()
            ],
        }
