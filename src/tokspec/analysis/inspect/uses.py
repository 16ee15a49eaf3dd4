"""Count each token's uses in a corpus, and the documents that hold it, and keep a passage of it.

Uses alone do not show that a token is common: one log may repeat it, or a copied file header. So
its support is counted too: in how many places it occurs, and after how many different tokens.
"""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np

from tokspec.analysis.encoding import CorpusEncoder, Encoded
from tokspec.analysis.inspect.passages import passages_of
from tokspec.analysis.loading import distinct_names
from tokspec.corpus.blocks import START_BYTE
from tokspec.corpus.corpus import Corpus
from tokspec.corpus.mix import settle_mix
from tokspec.corpus.readings import Reading, published_name
from tokspec.corpus.shards import Shard
from tokspec.counting.identity import identity_of
from tokspec.counting.shard_counter import ShardCounter
from tokspec.counting.shared_table import SharedTable
from tokspec.errors import InputError
from tokspec.kernels import Record, Records, kernel
from tokspec.kernels.pieces import Array, Pieces
from tokspec.kernels.steps import scramble
from tokspec.pipeline.bundle import Bundle
from tokspec.pipeline.describe import spec_of
from tokspec.pipeline.pipeline import Pipeline
from tokspec.pipeline.token_texts import TokenTexts
from tokspec.progress import Advance, Progress

UNKNOWN = -1
_WORD_BYTES = 1 << 20  # Of a count file, at a time.
_PLACE_TOKENS = 20_000  # A place is a document, or this many tokens of a longer one.
_CONTEXT_BITS = 63


@dataclass(frozen=True)
class Uses:
    """Each array has an entry for each id."""

    readings: Sequence[Reading]
    by_source: Array  # A row for each source.
    weights: list[float]  # What one use in each source counts for in the mix.
    has_text: list[bool]  # False for a source that holds only words and their counts.
    in_documents: Array  # Among the sources of text.
    support: Array  # The lesser of its places and its contexts. Each use in counts adds one.
    sources: Array  # The source of the token's passage, or else the first that uses it, or UNKNOWN.
    passages: list[str]
    passage_offsets: list[int]  # Where the token starts in its passage, or near it.

    @cached_property
    def total(self) -> Array:
        return self.by_source.sum(axis=0)

    @cached_property
    def names(self) -> list[str]:
        """Name each source without its folders, unless they tell it from another."""
        places = [reading.name for reading in self.readings]
        return distinct_names([published_name(place) or place for place in places], places)

    @property
    def is_weighted(self) -> bool:
        return set(self.weights) != {1}

    @cached_property
    def weighted(self) -> Array:
        return np.dot(self.weights, self.by_source) if self.is_weighted else self.total

    @cached_property
    def documents(self) -> Array:
        """Count the documents that hold each token: UNKNOWN if a source of counts uses it."""
        is_counted = self.by_source[np.logical_not(self.has_text)].any(axis=0)
        return np.where(is_counted, UNKNOWN, self.in_documents)

    @property
    def all_documents(self) -> int:
        pairs = zip(self.readings, self.has_text, strict=True)
        return sum(reading.documents for reading, has_text in pairs if has_text)

    def source_rows(self) -> list[dict[str, Any]]:
        return [
            {
                "name": self.names[number],
                "documents": reading.documents if self.has_text[number] else None,
                "bytes": reading.text_bytes,
                "tokens": int(self.by_source[number].sum()),
                "share": round(reading.share, 6),
                "weight": self.weights[number],
            }
            for number, reading in enumerate(self.readings)
        ]


class _Tally(Record):
    """What is known of one token."""

    uses: int  # In the shard that is being read.
    documents: int
    last_document: int
    places: int
    last_place: int
    contexts: int  # A bit for each hash of the two tokens before it.
    first_piece: int  # Of the batch in which it was first used.
    first_offset: np.uint32  # The bytes of the tokens before it in that piece.
    length: np.uint32  # Its own bytes.


class _Position(Record):
    """Where the count is in the corpus. Documents and places are numbered from 1."""

    document: int
    place: int
    tokens_in_place: int
    last_two: int  # The ids, in one integer.


def count_uses(tokens: TokenTexts, corpus: Corpus, progress: Progress) -> Uses:
    """Read the corpus once."""
    bundle = tokens.bundle
    for shard in corpus.shards:
        if shard.header:
            _check_count_file(shard, bundle, progress)
    counter = _UseCounter(tokens)
    by_source = np.zeros((len(corpus.sources), bundle.size), np.int64)
    has_text = [True] * len(corpus.sources)
    with progress.stage("Counting", corpus.size or None) as advance:
        for shard in corpus.shards:
            count = counter.of_count_file if shard.header else counter.of_blocks
            by_source[shard.number] += count(shard, corpus.readings[shard.number], advance)
            has_text[shard.number] = not (shard.header or shard.source.counts)
    corpus.conclude(progress)
    corpus.note_left_out(progress)
    for reading in compress(corpus.readings, np.logical_not(has_text)):
        progress.note(
            f"{reading.name} holds counts and no text, so it gives no documents or passages."
        )

    # A share becomes a weight only now, when each source's size is known.
    scale = corpus.scale
    settle_mix([corpus])
    pairs = zip(corpus.sources, corpus.readings, strict=True)
    weights = [s.weight * (reading.factor * scale / corpus.scale) for s, reading in pairs]
    first_user = np.where(by_source.any(axis=0), (by_source > 0).argmax(axis=0), UNKNOWN)
    sources = np.where(counter.sources == UNKNOWN, first_user, counter.sources)
    tallies = counter.tallies
    contexts = [bits.bit_count() for bits in tallies["contexts"].tolist()]
    in_counts = by_source[np.logical_not(has_text)].sum(axis=0)
    return Uses(
        readings=corpus.readings,
        by_source=by_source,
        weights=weights,
        has_text=has_text,
        in_documents=tallies["documents"],
        support=np.minimum(tallies["places"], contexts) + in_counts,
        sources=sources,
        passages=counter.passages,
        passage_offsets=counter.passage_offsets,
    )


class _UseCounter:
    def __init__(self, tokens: TokenTexts) -> None:
        self._tokens = tokens
        self._bundle = bundle = tokens.bundle
        self._encoder = CorpusEncoder(tokens)
        self.tallies = _Tally.zeros(bundle.size)
        self.tallies["length"] = list(map(len, tokens.data))
        self.sources, self.passages = np.full(bundle.size, UNKNOWN), [""] * bundle.size
        self.passage_offsets = [0] * bundle.size
        self._position = _Position.zeros(1)
        self._new_ids = np.empty(bundle.size, np.int64)

    def of_blocks(self, shard: Shard, reading: Reading, advance: Advance) -> Array:
        """Count text, or a table of counts, whose rows are neither documents nor passages."""
        tallies = _Tally.zeros(self._bundle.size) if shard.source.counts else self.tallies
        tallies["uses"] = 0
        blocks = (block._replace(weight=1) for block in shard.blocks(reading, advance))

        def add(pieces: Pieces, encoded: Encoded) -> None:
            new = self._new_ids[: _tally(pieces, encoded, tallies, self._position, self._new_ids)]
            if len(new) and not shard.source.counts:
                self.sources[new] = shard.number
                holders = pieces.select(tallies["first_piece"][new])
                found = passages_of(new, holders, tallies["first_offset"][new], self._tokens)
                for number, passage in zip(new.tolist(), found, strict=True):
                    self.passages[number], self.passage_offsets[number] = passage

        with ThreadPoolExecutor(1) as pool:  # It adds one batch while the next is encoded.
            adding = pool.submit(lambda: None)
            for batch in self._encoder.encode(blocks):
                adding.result()
                adding = pool.submit(add, *batch)
            adding.result()
        return tallies["uses"]

    def of_count_file(self, shard: Shard, reading: Reading, advance: Advance) -> Array:
        assert shard.header
        counter, table = ShardCounter(Pipeline.of(spec_of(self._bundle))), SharedTable()
        counter.advance = advance
        counter.add([shard], [reading] * (shard.number + 1), table)
        uses = np.zeros(self._bundle.size, np.int64)
        for words in table.take_words().batches(_WORD_BYTES):
            ids, lengths = self._encoder.words.encode(words).flat()
            np.add.at(uses, ids, np.repeat(abs(words.counts), lengths))
        return -(-uses // (shard.weight * shard.header.scale))  # Unweighted, and rounded up.


@kernel
def _tally(pieces: Pieces, encoded: Encoded, tallies: Records, where: Records, new: Array) -> int:
    """Count the pieces' tokens. Write those seen for the first time to `new`; return how many."""
    ids, bounds, entries = encoded
    at, size = where[0], 0
    for i in range(len(entries)):
        if pieces.data[pieces.starts[i]] == START_BYTE:
            at.document += 1
            at.tokens_in_place, at.last_two = 0, 0
        offset = 0
        for index in range(bounds[entries[i]], bounds[entries[i] + 1]):
            number = ids[index]
            tally = tallies[number]
            if not tally.documents:
                tally.first_piece, tally.first_offset, new[size] = i, offset, number
                size += 1
            offset += tally.length
            at.place += at.tokens_in_place == 0
            at.tokens_in_place = (at.tokens_in_place + 1) % _PLACE_TOKENS
            tally.uses += abs(pieces.counts[i])
            tally.documents += tally.last_document != at.document
            tally.places += tally.last_place != at.place
            tally.last_document, tally.last_place = at.document, at.place
            tally.contexts |= 1 << (scramble(at.last_two) % _CONTEXT_BITS)
            at.last_two = at.last_two << 32 | number
    return size


def _check_count_file(shard: Shard, bundle: Bundle, progress: Progress) -> None:
    """Refuse words that another pipeline split, and say what cannot be known from the rest."""
    assert shard.header
    name, theirs = shard.source.name, shard.header.pipeline
    ours = identity_of(Pipeline.of(spec_of(bundle)))
    splits_more = "segmenter" in theirs
    for stage in ("normalizer", "pre_tokenizer"):
        saved = [step for step in theirs.get(stage, []) if not step.get("training_only")]
        splits_more |= saved != theirs.get(stage, [])
        if saved != ours[stage]:
            raise InputError(
                f"{name} was counted with a different {stage}, so its words do not match the "
                f"words that {bundle.name} encodes.",
                "Give the text itself as the corpus.",
            )
    progress.note(f"{name} is a count file, which leaves out the special and added tokens.")
    if splits_more:
        progress.note(
            f"The words of {name} were split for training, and more finely than {bundle.name} "
            "splits them. The uses may differ a little from those in the text."
        )
