"""What a trainer learns from."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from tokspec import bytelevel
from tokspec.corpus.blocks import Block
from tokspec.corpus.readings import Reading
from tokspec.corpus.sampling import Excerpts
from tokspec.counting.hash_table import HashTable
from tokspec.kernels.pieces import Pieces


@dataclass(frozen=True)
class WordCounts:
    """The distinct words that a model would be given, and how often.

    Words are UTF-8. With `byte_level` they are the bytes themselves, before the byte-to-Unicode
    mapping. Each count is `scale` times the true one.
    """

    words: Pieces
    byte_level: bool = False
    scale: int = 1
    single_counts: frozenset[int] = frozenset()  # What one occurrence counts for, in any source.

    def unscaled(self, count: int) -> float:
        return count / self.scale if count % self.scale else count // self.scale

    def as_token(self, word: bytes) -> str:
        """A word as a vocabulary writes it."""
        return bytelevel.to_unicode(word) if self.byte_level else word.decode()

    def to_dict(self) -> dict[bytes, int]:
        return dict(zip(self.words.texts(), self.words.counts.tolist(), strict=True))

    def plus(self, others: Sequence[Pieces]) -> "WordCounts":
        """Add counts of the same scale, which may be negative."""
        table = HashTable(1 << (2 * self.words.size).bit_length(), len(self.words.data))
        for words in (self.words, *others):
            table.add(words)
        total = table.pieces()
        return replace(self, words=total.select(total.counts > 0))


class LanguageCounts(NamedTuple):
    """One language's words, with the `parallel` text or the `ratio` by which it is balanced."""

    language: str  # Empty without `model.balance`: the whole corpus is then one.
    corpus: WordCounts
    parallel: WordCounts | None = None
    ratio: float = 1


@dataclass(frozen=True)
class TrainingData:
    words: Sequence[LanguageCounts] = ()
    phrases: Sequence[LanguageCounts] = ()  # A sample, as a superword tokenizer splits it.
    held_out: Sequence[list[Block]] = ()  # Some of each language's text, to compare sizes on.
    sample_below: float | None = None  # The words rarer than this are only a sample.
    excerpts: Excerpts = field(default_factory=Excerpts)
    readings: Sequence[Reading] = ()  # What each source gave.

    @cached_property
    def pooled(self) -> WordCounts:
        """The words of all the languages together."""
        first, *others = (language.corpus for language in self.words)
        return first.plus([counts.words for counts in others]) if others else first
