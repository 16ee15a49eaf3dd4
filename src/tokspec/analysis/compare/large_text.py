"""Count how often a large text uses each token, without encoding all of it.

The counting kernels give its distinct words, and the tokenizer's own model encodes each once.
"""

from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np

from tokspec.analysis.compare.texts import BATCH_SIZE, Integers, LargeText, documents_in
from tokspec.analysis.tokens import encoding_errors
from tokspec.batching import batches
from tokspec.corpus.blocks import Block
from tokspec.counting.counter import WordCounter
from tokspec.counting.memory import TableSizes
from tokspec.counting.shared_table import SharedTable
from tokspec.counting.streams import Stream
from tokspec.counting.training_data import WordCounts
from tokspec.errors import InputError
from tokspec.machine import available_cores
from tokspec.pipeline import hf
from tokspec.pipeline.bundle import Bundle
from tokspec.pipeline.describe import spec_of
from tokspec.pipeline.pipeline import Pipeline
from tokspec.pipeline.spacing import spans_words, word_regex
from tokspec.progress import Progress
from tokspec.spec.schema.components import Split
from tokspec.spec.schema.tokens import SpecialTokens, Token
from tokspec.training.encoding import Encoder


def token_uses(bundle: Bundle, text: LargeText) -> Integers:
    """Count by words where the pipeline allows it, and else encode every document."""
    uses = _uses_by_words(bundle, text.read)
    return _uses_by_documents(bundle, text.read()) if uses is None else uses


def _uses_by_documents(bundle: Bundle, blocks: Iterable[bytes]) -> Integers:
    uses = np.zeros(bundle.size, np.int64)
    for documents in batches(map(bytes.decode, documents_in(blocks)), 4 * BATCH_SIZE):
        with encoding_errors(bundle):
            uses += np.bincount(np.array(bundle.ids_of(documents), np.int64), minlength=bundle.size)
    return uses


def _uses_by_words(bundle: Bundle, read: Callable[[], Iterable[bytes]]) -> Integers | None:
    """Encode each distinct word once. Return None if that is no faster, or a word is huge."""
    try:
        pipeline = _word_pipeline(bundle)
        counter = WordCounter(pipeline, available_cores(), TableSizes(most_unsplit=16 * BATCH_SIZE))
        if not (counter.chunker and counter.chunker.is_safe_boundary("a", " ")):
            return None
        table = SharedTable(counter.table_parts)
        counter.add([Stream(map(Block, read()))], table, reads_here=True)
    except InputError:
        return None
    words = table.take_words()
    if (words.ends - words.starts > BATCH_SIZE).any():
        return None
    encoder = Encoder(bundle.backend.model, bundle.size, Progress())
    with encoding_errors(bundle):
        uses = encoder.usage(WordCounts.of(words, pipeline.is_byte_level)).astype(np.int64)
    for number, count in counter.chunker.dropped_tokens.items():
        uses[number] += count
    return uses


def _word_pipeline(bundle: Bundle) -> Pipeline:
    """Make the tokenizer's pipeline, with every added token treated as a special one."""
    tokens = (Token(content=t.content, id=t.id, **hf.flags_of(t)) for t in bundle.added_tokens)
    pipeline = replace(
        Pipeline.of(spec_of(bundle)),
        special_tokens=SpecialTokens(additional_special_tokens=tuple(tokens)),
        added_tokens=(),
    )
    return replace(pipeline, pre_tokenizer=(*pipeline.pre_tokenizer, *_free_splits(bundle)))


def _free_splits(bundle: Bundle) -> list[Split]:
    """Return a split before each word, if the pipeline has none and no merge crosses one."""
    model, marker = bundle.model, bundle.spacing.marker
    if not marker or bundle.spacing.byte_level or model.type != "BPE":
        return []
    if model.prefix or model.suffix or model.ignore_merges or marker not in model.ids:
        return []
    merged = map("".join, model.merges)
    return [] if spans_words(merged, marker) else [Split(regex=word_regex(marker))]
