"""Count with Hugging Face `tokenizers` itself, for pipelines that have no exact fast form."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import compress, groupby, islice
from operator import attrgetter
from typing import Any

import tokenizers

from tokspec import bytelevel
from tokspec.batching import batches
from tokspec.corpus.blocks import START, Block, unpack
from tokspec.counting.memory import MAX_WORD_BYTES, TableSizes, word_too_long
from tokspec.counting.pretokenize.fast_path import segmenting_steps
from tokspec.counting.shared_table import SharedTable
from tokspec.kernels.pieces import Pieces
from tokspec.pipeline import hf
from tokspec.pipeline.pipeline import Pipeline

_LONG_DOCUMENT = 1 << 20
_BATCH_BYTES = 1 << 20
_PASSAGE = 1 << 15
_CONTEXT = 100
_AFTER_WORD = re.compile(r"(?<=\S)[ \n]|(?<=\w)[.,]")


def count_with_tokenizers(
    blocks: Iterable[Block], pipeline: Pipeline, words: SharedTable, sizes: TableSizes
) -> None:
    tokenizer = pipeline.word_splitter()
    split = hf.words_function(tokenizer)
    encode = bytelevel.to_bytes if pipeline.is_byte_level else str.encode
    segmenting = segmenting_steps(pipeline)

    def add(counts: dict[str, int], weight: int, repeats: int = 1) -> None:
        seen = {word: count * repeats for word, count in counts.items() if count > 0}
        signed = (-weight if count == 1 else count * weight for count in seen.values())
        pieces = Pieces.of(list(map(encode, seen)), signed)
        for batch in pieces.batches(_BATCH_BYTES):
            for step in segmenting:
                batch = step.apply(batch)
            words.add(batch)

    for (weight, counts), group in groupby(
        _measured(blocks, sizes), attrgetter("weight", "counts")
    ):
        documents = (text.decode() for text in unpack(block.data for block in group))
        if counts or pipeline.model.keeps_order:
            for number, document in enumerate(documents):
                found = _count_words(tokenizer, [document])
                order = dict.fromkeys(word for word in split(document) if word in found)
                add(order | found, weight, counts[number] if counts else 1)  # type: ignore[arg-type]
        else:
            passages = (part for document in documents for part in split_document(document, split))
            # In short lists, as the library's trainer holds all its words and ignores Ctrl-C.
            for batch in batches(passages, sizes.library_characters):
                add(_count_words(tokenizer, batch), weight)


def _measured(blocks: Iterable[Block], sizes: TableSizes) -> Iterator[Block]:
    """Pass the blocks on, and refuse a document that is too long to hold in memory."""
    unsplit = 0
    for block in blocks:
        unsplit = sizes.allow_unsplit(0 if START in block.data else unsplit + len(block.data))
        yield block


def _count_words(tokenizer: tokenizers.Tokenizer, texts: list[str]) -> dict[str, int]:
    """Count with the library's trainer, and subtract the added tokens that it counts too."""
    counts, normalizer = _count_with_trainer(tokenizer, texts), tokenizer.normalizer
    tokens = [token.content for token in tokenizer.get_added_tokens_decoder().values()]
    tokens += [normalizer.normalize_str(token) for token in tokens] if normalizer else []
    if not {token.strip() for token in tokens}.isdisjoint(map(str.strip, counts)):
        for encoding in tokenizer.encode_batch(texts):
            for token in compress(encoding.tokens, encoding.ids):  # Other words have id 0.
                counts[token] -= 1
    return counts


def _count_with_trainer(tokenizer: tokenizers.Tokenizer, texts: list[str]) -> dict[str, int]:
    trainer = tokenizers.trainers.WordLevelTrainer(vocab_size=1, show_progress=False)
    tokenizers.Tokenizer.from_str(tokenizer.to_str()).train_from_iterator(texts, trainer)
    return json.loads(trainer.__getstate__())["WordLevelTrainer"]["words"]


def split_document(document: str, split: Callable[[str], list[Any]]) -> Iterator[str]:
    """Split a long document, which would take one core and a hundred times its size.

    A part ends only where the pipeline, tried on the text around that place, splits the same.
    """
    start = 0
    while len(document) > _LONG_DOCUMENT and start + 2 * _PASSAGE < len(document):
        for found in islice(_AFTER_WORD.finditer(document, start + _PASSAGE), 1000):
            end = found.start()
            left, right = document[end - _CONTEXT : end], document[end : end + _CONTEXT]
            if all(split(left[i:] + right) == split(left[i:]) + split(right) for i in (0, 1)):
                yield document[start:end]
                start = end
                break
        else:
            break
    if len(document) - start > MAX_WORD_BYTES and len(split(document[-_PASSAGE:])) == 1:
        raise word_too_long(document[start : start + _CONTEXT].encode())
    yield document[start:]
