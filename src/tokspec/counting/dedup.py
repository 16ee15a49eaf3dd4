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
from tokspec.kernels.pieces import Pieces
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

    @property
    def words(self) -> Pieces:
        """Return the copied words, each with the count that was taken from it."""
        return runs.joined(self._found)


def runs_counted_once(words: Pieces, once: int) -> Pieces:
    """Cut each copied run of letters out of all words but one, as a key out of its URLs."""
    table, found, first = HashTable(), [], 0
    for batch in words.batches(_BATCH_BYTES):
        inner = long_runs(batch)
        table.add(inner._replace(counts=np.full(inner.size, -1)))
        found.append(inner._replace(counts=inner.counts + first)[1:])
        first += batch.size
    known = table.pieces()
    is_copied = (known.contexts != VARIED) & (known.counts > 0)
    if not is_copied.any():
        return words
    inner = Pieces(words.data, *map(np.concatenate, zip(*found, strict=True)))
    entries = table.find(inner)
    is_of_a_copy = is_copied[entries]
    inner, entries = inner.select(is_of_a_copy), entries[is_of_a_copy]
    # That one word is chosen by its text, as the words' order depends on the threads.
    order = np.lexsort([runs.hashes(words.select(inner.counts)), entries])
    kept = order[np.unique(entries[order], return_index=True)[1]]
    counts, keepers = words.counts.copy(), inner.counts[kept]
    counts[keepers] = -np.minimum(abs(counts[keepers]), once)
    return _cut(words._replace(counts=counts), inner.select(np.delete(np.arange(inner.size), kept)))


def _cut(words: Pieces, parts: Pieces) -> Pieces:
    """Cut out the `parts`, whose counts are their words' indexes. The rest become words."""
    holders, places = np.unique(parts.counts, return_inverse=True)
    starts = np.insert(words.starts[holders], places + 1, parts.ends)
    ends = np.insert(words.ends[holders], places, parts.starts)
    owners = np.sort(np.concatenate([holders, parts.counts]))
    new = HashTable()
    new.add(words.select(owners)._replace(starts=starts, ends=ends))
    is_whole = np.ones(words.size, bool)
    is_whole[holders] = False
    is_repeated = is_whole & (new.find(words) >= 0)
    new.add(words.select(is_repeated))
    return runs.joined([words.select(is_whole & ~is_repeated), new.pieces()])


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
    # Here a run's context is what its phrase shows. That also finds one that `copied` lacks.
    cut_out = distinct.pieces()._replace(contexts=np.ones(len(distinct), np.uint32))
    cut_out = runs_counted_once(cut_out, int(counts.min()))
    return WordCounts.of(cut_out, phrases.byte_level, phrases.scale)


def _occurrences(
    wanted: Pieces, phrases: Pieces, pipeline: Pipeline
) -> Iterator[tuple[int, bytes]]:
    """Yield each wanted word in the phrases, after the number of its phrase."""
    table = HashTable()
    table.add(wanted)
    pipeline = replace(pipeline, normalizer=())  # The phrases are normalized already.
    chunker = Chunker(fast_steps(pipeline) or [LibraryStep(pipeline)])
    for batch in phrases._replace(counts=np.arange(phrases.size)).batches(_BATCH_BYTES):
        words = chunker.words(batch)
        words = words.select(words.ends - words.starts >= LONG_WORD)
        words = words.select(table.find(words) >= 0)
        yield from zip(words.counts.tolist(), words.texts(), strict=True)
