"""`model.dedup`: count once what the corpus holds only in copies of one passage.

A key in a header that 150 files share occurs 150 times, which is enough to make it a token. But it
always follows the same two words, as contexts.py records, so here it counts as one occurrence.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from tokspec.counting.chunks import Chunker
from tokspec.counting.contexts import LONG_WORD, VARIED, are_long, long_runs
from tokspec.counting.general_path import LibraryStep
from tokspec.counting.hash_table import HashTable
from tokspec.counting.pretokenize.fast_path import fast_steps
from tokspec.counting.scale import runs
from tokspec.counting.scale.runs import Ranked
from tokspec.counting.training_data import WordCounts
from tokspec.kernels.pieces import NO_CONTEXTS, Pieces
from tokspec.pipeline.pipeline import Pipeline

_BATCH_BYTES = 1 << 19
_CUT = b"\xff"


class CopiedWords:
    """Lowers the count of each copied word to `once`, and keeps those of `least` or more."""

    def __init__(self, once: int, least: float) -> None:
        self._once, self._least = once, least
        self._found = [Pieces.of([], [])]

    def counted_once(self, parts: Iterable[Ranked]) -> Iterator[Ranked]:
        for words, ranks in parts:
            has_few_contexts = (words.contexts != 0) & (words.contexts != VARIED)
            copied = np.flatnonzero(has_few_contexts & (words.counts > 0))
            counts = words.counts.copy()
            counts[copied] = -np.minimum(counts[copied], self._once)
            excess = words._replace(counts=words.counts + counts)
            self._found.append(
                runs.joined([excess.select(copied[words.counts[copied] >= self._least])])
            )
            yield Ranked(words._replace(counts=counts), ranks)

    def cut_from(self, words: Pieces) -> Pieces:
        """Count once each copied run of letters that several words hold, as URLs hold a key."""
        table = HashTable()
        for batch in words.batches(_BATCH_BYTES):
            found = long_runs(batch)
            table.add(found._replace(counts=np.full(found.size, -1)))
        known = table.pieces()
        is_copied = (known.contexts != VARIED) & (known.counts > 0)
        if not is_copied.any():
            return words
        rest, taken = HashTable(), np.zeros(known.size, np.int64)
        for batch in words.batches(_BATCH_BYTES):
            found = long_runs(batch)
            found = found.select(is_copied[table.find(found)])
            np.add.at(taken, table.find(found), abs(batch.counts[found.counts]))
            rest.add(_without(found, batch))
        self._found.append(
            runs.joined([known._replace(counts=taken - self._once).select(is_copied)])
        )
        rest.add(known._replace(counts=np.full(known.size, -self._once)).select(is_copied))
        return rest.pieces()

    @property
    def words(self) -> Pieces:
        """Return the copied words, each with the count that was taken from it."""
        return runs.joined(self._found)


def joins_words(pipeline: Pipeline) -> bool:
    """Tell whether a pipeline leaves several runs of letters in one word, as T5's does."""
    return any(len(words) == 1 for words in map(pipeline.words_function(), ("a=b", "a b")))


def _without(parts: Pieces, words: Pieces) -> Pieces:
    """List what is left of the words around these parts, which have their word's index."""
    owners = np.sort(np.concatenate([np.arange(words.size), parts.counts]))
    starts = np.insert(words.starts, parts.counts + 1, parts.ends)
    ends = np.insert(words.ends, parts.counts, parts.starts)
    return words.select(owners)._replace(starts=starts, ends=ends)


def phrases_counted_once(phrases: WordCounts, copied: Pieces, pipeline: Pipeline) -> WordCounts:
    """Count each long phrase once, and cut each copied word out of all phrases but its first.

    A phrase is a line, or its part between two numbers. `pipeline` is the one that splits words.
    """
    pieces = phrases.words
    if not pieces.size:
        return phrases
    is_copy = are_long(pieces) & ~phrases.seen_once
    counts = np.where(is_copy, pieces.counts.min(), pieces.counts)
    pieces = pieces._replace(counts=np.where(phrases.seen_once | is_copy, -counts, counts))

    cut: dict[int, bytes] = {}
    met: set[bytes] = set()
    for number, word in _occurrences(copied, pieces, pipeline):
        if word in met:
            text = cut.get(number) or pieces.select(slice(number, number + 1)).texts()[0]
            cut[number] = text.replace(word, _CUT)
        met.add(word)
    parts = [(part, n) for n, text in cut.items() for part in text.split(_CUT) if part]
    distinct = HashTable()
    distinct.add(pieces.select(np.delete(np.arange(pieces.size), list(cut))))
    distinct.add(Pieces.of([part for part, _ in parts], pieces.counts[[n for _, n in parts]]))
    return WordCounts.of(distinct.pieces(), phrases.byte_level, phrases.scale)


def _occurrences(
    wanted: Pieces, phrases: Pieces, pipeline: Pipeline
) -> Iterator[tuple[int, bytes]]:
    """Yield each wanted word in the phrases, after the number of its phrase."""
    table = HashTable()
    table.add(wanted)
    has_runs = joins_words(pipeline)
    pipeline = replace(pipeline, normalizer=())  # The phrases are normalized already.
    chunker = Chunker(fast_steps(pipeline) or [LibraryStep(pipeline)])
    for batch in phrases._replace(counts=np.arange(phrases.size)).batches(_BATCH_BYTES):
        words = chunker.words(batch)
        words = words.select(words.ends - words.starts >= LONG_WORD)
        if has_runs:
            inner = long_runs(words._replace(contexts=np.ones(words.size, np.uint32)))
            inner = inner._replace(counts=words.counts[inner.counts], contexts=NO_CONTEXTS)
            words = runs.joined([words, inner])
        words = words.select(table.find(words) >= 0)
        yield from zip(words.counts.tolist(), words.texts(), strict=True)
