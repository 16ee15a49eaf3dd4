"""A corpus's words as an existing vocabulary encodes them."""

import json
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np
import tokenizers

from tokspec.counting.training_data import WordCounts
from tokspec.errors import InputError
from tokspec.kernels.pieces import Array
from tokspec.pipeline.assemble import model_json
from tokspec.pipeline.vocabulary import Vocabulary
from tokspec.progress import Progress
from tokspec.spec.schema.models import Model
from tokspec.training.merges import cells

_BATCH_BYTES = 1 << 18


class Segmented(NamedTuple):
    """Word i is the next `lengths[i]` of `ids`, and was seen `counts[i]` times."""

    ids: Array
    lengths: Array
    counts: Array

    def usage(self, size: int) -> Array:
        """How often each id is used."""
        return np.bincount(self.ids, np.repeat(self.counts, self.lengths), size)


class Encoder:
    """The `tokenizers` model alone, which takes each text for one finished word."""

    def __init__(self, vocabulary: Vocabulary, model: Model, progress: Progress) -> None:
        steady = model_json(model, vocabulary) | {"dropout": None}
        self._tokenizer = tokenizers.Tokenizer.from_str(json.dumps({"model": steady}))
        self._size, self._progress = len(vocabulary.tokens), progress

    def segment(self, counts: WordCounts) -> Segmented:
        ids, lengths = [np.empty(0, np.int32)], [np.empty(0, np.int64)]
        for batch in self._batches(counts):
            ids.append(batch.ids)
            lengths.append(batch.lengths)
        return Segmented(np.concatenate(ids), np.concatenate(lengths), counts.words.counts)

    def usage(self, counts: WordCounts) -> Array:
        """How often each id is used. Only one batch of words is held at a time."""
        total = np.zeros(self._size)
        for batch in self._batches(counts):
            total += batch.usage(self._size)
        return total

    def _batches(self, counts: WordCounts) -> Iterator[Segmented]:
        with self._progress.stage("Encoding the words", counts.words.size) as advance:
            for words in counts.words.batches(_BATCH_BYTES):
                rows = self._encode(list(map(counts.as_token, words.texts())))
                ids = np.fromiter(chain.from_iterable(rows), np.int32)
                yield Segmented(ids, np.fromiter(map(len, rows), np.int64), words.counts)
                advance(words.size)

    def _encode(self, words: list[str]) -> list[list[int]]:
        try:
            return [encoding.ids for encoding in self._tokenizer.encode_batch_fast(words)]
        except Exception as error:  # The library has no narrower type.
            raise InputError(
                f"the base cannot encode the corpus: {error}.",
                "Give it an unknown token: special_tokens.unk_token.",
            ) from error


def to_cells(words: Segmented, symbols: Array, in_order: bool) -> cells.Cells:
    """One cell for each token, holding `symbols[id]`."""
    layout, positions = cells.make_room(words.lengths, words.counts, in_order)
    shifts = positions - (np.cumsum(words.lengths, dtype=np.int64) - words.lengths)
    places = np.arange(len(words.ids)) + np.repeat(shifts, words.lengths)
    layout.symbols[places] = symbols[words.ids]
    return layout
