"""Count with Hugging Face `tokenizers` itself, for pipelines that have no exact fast form."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import compress, groupby, islice, product
from operator import attrgetter
from typing import Any

import numpy as np
import tokenizers

from tokspec import bytelevel
from tokspec.batching import batches
from tokspec.corpus.blocks import START, Block, unpack
from tokspec.counting.chunks import Chunker, Scratch, TextBatch, strip_start_markers
from tokspec.counting.contexts import LONG_WORD, VARIED, are_long
from tokspec.counting.hash_table import HashTable
from tokspec.counting.memory import MAX_WORD_BYTES, TableSizes, word_too_long
from tokspec.counting.pretokenize.fast_path import head_and_fast_tail
from tokspec.counting.pretokenize.step import Boundary, Step
from tokspec.counting.shared_table import SharedTable
from tokspec.holding.rule import named
from tokspec.kernels.pieces import Array, Pieces, padded
from tokspec.pipeline import hf
from tokspec.pipeline.pipeline import Pipeline

_LONG_DOCUMENT = 1 << 20
_BATCH_BYTES = 1 << 20
_PASSAGE = 1 << 15
_CONTEXT = 100
_LIBRARY_FACTOR = 2.5  # Its memory for a byte of text, over that of the kernels.
_AFTER_WORD = re.compile(r"(?<=\S)[ \n]|(?<=\w)[.,]")


def count_with_tokenizers(
    blocks: Iterable[Block],
    pipeline: Pipeline,
    words: SharedTable,
    sizes: TableSizes,
    with_contexts: bool = False,
) -> None:
    head, tail = head_and_fast_tail(pipeline)
    tokenizer, split = head.word_splitter(), hf.words_function(pipeline.word_splitter())
    contexts = _Contexts([LibraryStep(head), *tail], words, sizes) if with_contexts else None

    def cut_out(text: str) -> list[int]:
        return list(filter(None, tokenizer.encode(text).ids))  # Other words have id 0.

    def divide(text: str, longest: int | None = None) -> Iterator[str]:
        return split_document(text, split, cut_out, longest=longest)

    def add(counts: dict[str, int], weight: int, repeats: int, is_table: bool) -> None:
        seen = np.fromiter(counts.values(), np.int64) * repeats
        pieces = _as_pieces(list(counts), np.where(seen == 1, -1, seen) * weight, head)
        for batch in pieces.select(seen > 0).batches(sizes.batch_bytes):
            for step in tail:
                batch = step.apply(batch)
            known = VARIED if is_table else 0  # A table of counts shows no copies.
            words.add(batch._replace(contexts=np.full(batch.size, known, np.uint32)))

    for (weight, counts), group in groupby(blocks, attrgetter("weight", "counts")):
        documents = _Documents(group, sizes)
        if counts or pipeline.model.keeps_order:
            for number, document in enumerate(map(documents.measured, documents)):
                found = _count_words(tokenizer, [document])
                # A word that a cut token leaves comes last. The library lists them in any order.
                order = (word for word in (*split(document), *sorted(found)) if word in found)
                repeats = counts[number] if counts else 1
                add({word: found[word] for word in order}, weight, repeats, bool(counts))
                if contexts and not counts:
                    contexts.read([document])
                    contexts.flush()  # At once, so that the order of the words is always the same.
        else:
            passages = (part for text in documents for part in divide(text))
            # In short lists, as the library's trainer holds all its words and ignores Ctrl-C.
            longest = sizes.library_characters // 2
            for batch in batches(passages, sizes.library_characters):
                parts = (part for text in batch for part in divide(text, longest))
                add(_count_words(tokenizer, list(map(documents.measured, parts))), weight, 1, False)
                if contexts:  # Not of the parts, whose ends depend on the memory limit.
                    contexts.read(batch)
    if contexts:
        contexts.flush()


class LibraryStep(Step):
    """Runs a whole pipeline in `tokenizers`, on chunks that are split at white space."""

    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline, self._split = pipeline, pipeline.words_function()

    def apply(self, pieces: Pieces) -> Pieces:
        rows = [self._split(text.decode()) for text in pieces.texts()]
        counts = np.repeat(pieces.counts, list(map(len, rows)))
        return _as_pieces([word for row in rows for word in row], counts, self._pipeline)

    def is_safe_boundary(self, before: str, after: str) -> Boundary:
        return Boundary.SAFE if after.isspace() else Boundary.UNSAFE


class _Contexts:
    """Finds the contexts of long words, which the library's trainer does not tell.

    Each long run between spaces is split alone. That may give a word which the whole text does
    not, so the words are added with a count of 0.
    """

    def __init__(self, steps: list[Step], words: SharedTable, sizes: TableSizes) -> None:
        self._chunker = Chunker(steps)
        self._chunks, self._scratch = HashTable(1 << 10, reads_contexts=True), Scratch()
        self._words, self._most_bytes = words, sizes.chunk_bytes

    def read(self, texts: list[str]) -> None:
        data = padded([START.join([b"", *map(str.encode, texts)])])
        chunks = self._chunker.chunks(TextBatch(data, 0, None), self._scratch)
        lengths = chunks.ends - chunks.starts
        self._chunks.add(chunks.select((lengths >= LONG_WORD) & (lengths <= _PASSAGE)))
        if self._chunks.memory > 2 * self._most_bytes:
            self.flush()

    def flush(self) -> None:
        chunks = self._chunks.pieces()
        for batch in strip_start_markers(chunks.select(are_long(chunks))).batches(_BATCH_BYTES):
            words = self._chunker.words_in_context(batch)
            self._words.add(words.select(words.contexts != 0))
        self._chunks = HashTable(1 << 10, reads_contexts=True)


def _as_pieces(words: list[str], counts: Array, pipeline: Pipeline) -> Pieces:
    if not pipeline.is_byte_level:
        return Pieces.of(list(map(str.encode, words)), counts)
    bounds = np.cumsum([0, *map(len, words)], dtype=np.int64)  # One character is one byte.
    return Pieces.over(padded([bytelevel.to_bytes("".join(words))]), bounds, counts)


class _Documents:
    """Takes whole documents from blocks, and refuses a text that the library could not hold."""

    def __init__(self, blocks: Iterable[Block], sizes: TableSizes) -> None:
        self._blocks, self._sizes, self._name = blocks, sizes, ""

    def __iter__(self) -> Iterator[str]:
        with named(lambda: self._name):
            yield from map(bytes.decode, unpack(map(self._data, self._blocks)))

    def _data(self, block: Block) -> bytes:
        self._name = block.name
        return block.data

    def measured(self, text: str) -> str:
        if len(text) > 2 * _PASSAGE:
            self._sizes.hold_unsplit(_LIBRARY_FACTOR * len(text.encode()), self._name)
        return text


def _count_words(tokenizer: tokenizers.Tokenizer, texts: list[str]) -> dict[str, int]:
    """Count with the library's trainer, and subtract the added tokens that it counts too."""
    counts, normalizer = _count_with_trainer(tokenizer, texts), tokenizer.normalizer
    tokens = [token.content for token in tokenizer.get_added_tokens_decoder().values()]
    tokens += [normalizer.normalize_str(token) for token in tokens] if normalizer else []
    if not {token.strip() for token in tokens}.isdisjoint(map(str.strip, counts)):
        for encoding in tokenizer.encode_batch(texts):
            for token in compress(encoding.tokens, encoding.ids):  # Other words have id 0.
                counts[token] -= 1
        return {word: count for word, count in counts.items() if count > 0}
    return counts


def _count_with_trainer(tokenizer: tokenizers.Tokenizer, texts: list[str]) -> dict[str, int]:
    trainer = tokenizers.trainers.WordLevelTrainer(vocab_size=1, show_progress=False)
    tokenizers.Tokenizer.from_str(tokenizer.to_str()).train_from_iterator(texts, trainer)
    return json.loads(trainer.__getstate__())["WordLevelTrainer"]["words"]


def split_document(
    document: str, *splits: Callable[[str], list[Any]], longest: int | None = None
) -> Iterator[str]:
    """Split a long document, which would take one core and a hundred times its size.

    A part ends only where all the `splits`, tried on the text around that place, give the same.
    """
    start = 0
    while len(document) > (longest or _LONG_DOCUMENT) and start + 2 * _PASSAGE < len(document):
        for found in islice(_AFTER_WORD.finditer(document, start + _PASSAGE), 1000):
            end = found.start()
            left, right = document[end - _CONTEXT : end], document[end : end + _CONTEXT]
            trials = product(splits, (left, left[1:]))
            if all(split(head + right) == split(head) + split(right) for split, head in trials):
                yield document[start:end]
                start = end
                break
        else:
            break
    if len(document) - start > MAX_WORD_BYTES and len(splits[0](document[-_PASSAGE:])) == 1:
        raise word_too_long(document[start : start + _CONTEXT].encode())
    yield document[start:]
