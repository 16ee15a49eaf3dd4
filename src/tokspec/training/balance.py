"""Parity-aware merging: the languages as the merge engine takes them."""

from collections.abc import Callable, Sequence

from tokspec.counting.training_data import LanguageCounts, WordCounts
from tokspec.progress import Progress
from tokspec.training.merges.cells import Cells
from tokspec.training.merges.engine import BalancedCells, Engine


def lay_out_languages(
    languages: Sequence[LanguageCounts], lay_out: Callable[[WordCounts], Cells]
) -> Cells | BalancedCells:
    corpora = [lay_out(language.corpus) for language in languages]
    if len(corpora) == 1:
        return corpora[0]
    parallel = [lay_out(language.parallel) for language in languages if language.parallel]
    return BalancedCells(corpora, parallel, [language.ratio for language in languages])


def note_exhausted(engine: Engine, languages: Sequence[LanguageCounts], progress: Progress) -> None:
    if len(languages) > 1 and (names := [languages[i].language for i in engine.exhausted]):
        progress.note(
            "balance",
            f"{', '.join(names)} ran out of pairs and dropped out of the balance, so it may take "
            "more tokens than the other languages. Give it more text.",
        )
