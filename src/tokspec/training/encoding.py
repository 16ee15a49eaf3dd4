"""Encode a corpus's words with an existing vocabulary."""

import json
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np
import tokenizers

from tokspec.counting.training_data import WordCounts
from tokspec.errors import reported_as
from tokspec.kernels.pieces import Array
from tokspec.pipeline.assemble import model_json
from tokspec.pipeline.vocabulary import Vocabulary
from tokspec.progress import Progress
from tokspec.spec.schema.models import Model
from tokspec.training.merges import cells

_BATCH_BYTES, _ROW = 1 << 18, 256


class Segmented(NamedTuple):
    """Word i is the next `lengths[i]` of `ids`, and was seen `counts[i]` times."""

    ids: Array
    lengths: Array
    counts: Array

    def usage(self, size: int) -> Array:
        """Count how often each id is used."""
        return np.bincount(self.ids, np.repeat(self.counts, self.lengths), size)


class Encoder:
    """The `tokenizers` model alone, which takes each text for one finished word."""

    def __init__(self, model: tokenizers.models.Model, size: int, progress: Progress) -> None:
        self._tokenizer, self._size, self._progress = tokenizers.Tokenizer(model), size, progress

    @classmethod
    def of(cls, vocabulary: Vocabulary, model: Model, progress: Progress) -> "Encoder":
        steady = model_json(model, vocabulary) | {"dropout": None}
        tokenizer = tokenizers.Tokenizer.from_str(json.dumps({"model": steady}))
        return cls(tokenizer.model, len(vocabulary.tokens), progress)

    def segment(self, counts: WordCounts) -> Segmented:
        ids, lengths = [np.empty(0, np.int32)], [np.empty(0, np.int64)]
        for _, words in self._batches(counts):
            batch = self.encode(words)
            ids.append(batch[0])
            lengths.append(batch[1])
        return Segmented(np.concatenate(ids), np.concatenate(lengths), counts.words.counts)

    def usage(self, counts: WordCounts) -> Array:
        """Count how often each id is used, holding only one batch of words at a time."""
        total = np.zeros(self._size)
        by_count = counts.words.select(np.argsort(counts.words.counts, kind="stable"))
        for seen, words in self._batches(replace(counts, words=by_count)):
            # Words of one count go in as one text, as each text has a cost of its own.
            firsts = np.union1d(np.flatnonzero(np.diff(seen)) + 1, np.arange(0, len(seen), _ROW))
            rows = [words[first:end] for first, end in pairwise([*firsts.tolist(), len(words)])]
            total += Segmented(*self.encode(rows), seen[firsts]).usage(self._size)
        return total

    def _batches(self, counts: WordCounts) -> Iterator[tuple[Array, list[str]]]:
        with self._progress.stage("Encoding the words", counts.words.size) as advance:
            for words in counts.words.batches(_BATCH_BYTES):
                yield words.counts, list(map(counts.as_token, words.texts()))
                advance(words.size)

    def encode(self, texts: list[str] | list[list[str]]) -> tuple[Array, Array]:
        """Encode words, or lists of words. Return all their ids, and how many each has."""
        fix = "Give it an unknown token: special_tokens.unk_token."
        with reported_as("the base cannot encode the corpus", fix):
            encodings = self._tokenizer.encode_batch_fast(texts, isinstance(texts[0], list))
        rows = [encoding.ids for encoding in encodings]
        ids = np.fromiter(chain.from_iterable(rows), np.int32)
        return ids, np.fromiter(map(len, rows), np.int64)


def to_cells(words: Segmented, seen_once: Array, symbols: Array, in_order: bool) -> cells.Cells:
    """Lay out one cell for each token, holding `symbols[id]`."""
    layout, positions = cells.make_room(words.lengths, words.counts, seen_once, in_order)
    shifts = positions - (np.cumsum(words.lengths, dtype=np.int64) - words.lengths)
    places = np.arange(len(words.ids)) + np.repeat(shifts, words.lengths)
    layout.symbols[places] = symbols[words.ids]
    return layout
