"""What a trainer learns from: word counts, for each language if they are balanced."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from tokspec.counting.hash_table import HashTable
from tokspec.kernels.pieces import Pieces, WordCounts
from tokspec.training.merges.cells import Cells
from tokspec.training.merges.engine import BalancedCells


@dataclass(frozen=True)
class Portions:
    """One language's counts, or several with their `parallel` text or their `ratios`."""

    languages: Sequence[WordCounts]
    parallel: Sequence[WordCounts] = ()
    ratios: Sequence[float] = ()

    def pooled(self) -> WordCounts:
        first, *others = self.languages
        return _sum(first, [counts.words for counts in others]) if others else first

    def to_cells(self, lay_out: Callable[[WordCounts], Cells]) -> Cells | BalancedCells:
        languages = [lay_out(counts) for counts in self.languages]
        if len(languages) == 1:
            return languages[0]
        return BalancedCells(languages, [lay_out(counts) for counts in self.parallel], self.ratios)

    def without(self, held: "Portions") -> "Portions":
        pairs = zip(self.languages, held.languages, strict=True)
        rest = [
            _sum(all_, [some.words._replace(counts=-some.words.counts)]) for all_, some in pairs
        ]
        return replace(self, languages=rest)


@dataclass(frozen=True)
class Material:
    words: Portions
    phrases: Portions | None = None  # The text as a superword tokenizer cuts it.
    names: Sequence[str] = ()  # Those of the languages.

    @classmethod
    def of(cls, counts: WordCounts) -> "Material":
        return cls(Portions([counts]))

    def without(self, held: "Material") -> "Material":
        phrases = self.phrases and held.phrases and self.phrases.without(held.phrases)
        return Material(self.words.without(held.words), phrases, self.names)


def _sum(first: WordCounts, others: Sequence[Pieces]) -> WordCounts:
    tally = HashTable(1 << (2 * first.words.size).bit_length(), len(first.words.data))
    for words in (first.words, *others):
        tally.add(words)
    total = tally.pieces()
    return replace(first, words=total.select(total.counts > 0))
