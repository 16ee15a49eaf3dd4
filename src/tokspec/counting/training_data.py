"""What a trainer learns from."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tokspec import bytelevel
from tokspec.corpus.blocks import Block
from tokspec.corpus.readings import Reading
from tokspec.corpus.sampling import Excerpts
from tokspec.counting.hash_table import HashTable
from tokspec.kernels.pieces import NO_CONTEXTS, Array, Pieces


@dataclass(frozen=True)
class WordCounts:
    """The distinct words that a model would be given, and how often.

    Words are UTF-8. With `byte_level` they are the bytes themselves, before the byte-to-Unicode
    mapping. Each count is `scale` times the true one.
    """

    words: Pieces
    seen_once: Array  # True for a word with one occurrence, whatever its weight.
    byte_level: bool = False
    scale: int = 1

    @classmethod
    def of(cls, signed: Pieces, byte_level: bool = False, scale: int = 1) -> "WordCounts":
        """Take a finished count, in which a minus sign marks a single occurrence."""
        words = signed._replace(counts=abs(signed.counts), contexts=NO_CONTEXTS)
        return cls(words, signed.counts < 0, byte_level, scale)

    def least_count(self, min_frequency: int) -> int:
        """Return the weighted count that `min_frequency` asks for. 2 asks only for a repeat."""
        return min_frequency * self.scale if min_frequency > 2 else 1

    def unscaled(self, count: int) -> float:
        return count / self.scale if count % self.scale else count // self.scale

    def as_token(self, word: bytes) -> str:
        """Write a word as a vocabulary would."""
        return bytelevel.to_unicode(word) if self.byte_level else word.decode()

    def to_dict(self) -> dict[bytes, int]:
        return dict(zip(self.words.texts(), self.words.counts.tolist(), strict=True))

    def plus(self, others: Sequence["WordCounts"]) -> "WordCounts":
        """Add counts of the same scale."""
        table = self._table()
        for other in others:
            table.add(other._signed())
        return WordCounts.of(table.pieces(), self.byte_level, self.scale)

    def minus(self, part: "WordCounts", weight: int) -> "WordCounts":
        """Take out the words of a part of the text, in which an occurrence counts for `weight`."""
        table, size = self._table(), self.words.size
        table.add(part.words)
        taken = abs(table.pieces().counts[:size]) - self.words.counts
        rest = self.words.counts - taken
        seen_once = self.seen_once | ((taken > 0) & (rest <= weight))
        words = self.words._replace(counts=rest).select(rest > 0)
        return replace(self, words=words, seen_once=seen_once[rest > 0])

    def _signed(self) -> Pieces:
        return self.words._replace(counts=np.where(self.seen_once, -1, 1) * self.words.counts)

    def _table(self) -> HashTable:
        table = HashTable(1 << (2 * self.words.size).bit_length(), len(self.words.data))
        table.add(self._signed())
        return table


class LanguageCounts(NamedTuple):
    """One language's words, with the `parallel` text or the `ratio` by which it is balanced."""

    language: str  # Empty for the sources that have none, and for all without `model.balance`.
    corpus: WordCounts
    parallel: WordCounts | None = None
    ratio: float = 1
    copies: WordCounts | None = None  # The occurrences that `dedup` took out of `corpus`.
    uncut: WordCounts | None = None  # With a base, `corpus` before runs were cut out of its words.


@dataclass(frozen=True)
class TrainingData:
    words: Sequence[LanguageCounts] = ()
    phrases: Sequence[LanguageCounts] = ()  # A sample, as a superword tokenizer splits it.
    # Some of the text, to compare sizes on: by language, and then by source.
    held_out: Sequence[list[list[Block]]] = ()
    sample_below: float | None = None  # The words rarer than this are only a sample.
    excerpts: Excerpts = field(default_factory=Excerpts)
    readings: Sequence[Reading] = ()  # What each source gave.

    @cached_property
    def pooled(self) -> WordCounts:
        """Add up the words of all the languages."""
        return _added_up(self.words)

    @property
    def balanced(self) -> Sequence[LanguageCounts]:
        return self.turns(self.words, 0)[0][0]

    @property
    def copies(self) -> list[WordCounts]:
        return [each.copies for each in self.words if each.copies and each.copies.words.size]

    def turns(
        self, languages: Sequence[LanguageCounts], warm_up: float
    ) -> list[tuple[Sequence[LanguageCounts], float]]:
        """List what is merged in turn, each with the share of the merges at which it ends."""
        balanced = [each for each in languages if each.language] or languages
        if not warm_up:
            return [(balanced, 1)]
        mix = self.pooled if languages is self.words else _added_up(languages)
        return [([LanguageCounts("", mix)], warm_up), (balanced, 1)]


def _added_up(languages: Sequence[LanguageCounts]) -> WordCounts:
    first, *others = (language.corpus for language in languages)
    return first.plus(others) if others else first
