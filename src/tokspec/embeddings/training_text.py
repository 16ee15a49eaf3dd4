"""The text that new rows are trained on, and the part of it that is held out."""

import random
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from tokspec.corpus.blocks import unpack
from tokspec.corpus.corpus import Corpus
from tokspec.corpus.mix import settle_mix
from tokspec.corpus.text_sample import TextSample
from tokspec.errors import InputError
from tokspec.pipeline.bundle import Bundle
from tokspec.progress import Progress

_SAMPLE_BYTES = 4 << 20
_SAMPLE_WINDOW_BYTES = 1024
_HELD_OUT_BYTES = 16_000
_HELD_OUT_PART = 0.1
# Up to 400 characters, which end before white space if they can.
_PASSAGE = re.compile(r".{1,400}(?=\s|\Z)|.{1,400}", re.DOTALL)


class EncodedPassage(NamedTuple):
    text: str
    ids: list[int]
    weight: float  # Brings its source to its share of the mix.


@dataclass(frozen=True)
class TrainingText:
    training: list[EncodedPassage]
    held_out: list[str]


def read_training_text(
    corpus: Corpus, tokenizer: Bundle, new_ids: Collection[int], progress: Progress
) -> TrainingText:
    """Sample the corpus and hold some out, first from the passages that have a new token."""
    weights = dict(_sample(corpus, progress))  # No passage can be on both sides.
    encodings = tokenizer.backend.encode_batch_fast(list(weights), add_special_tokens=False)
    with_new: list[EncodedPassage] = []
    without_new: list[EncodedPassage] = []
    for (text, weight), encoding in zip(weights.items(), encodings, strict=True):
        passage = EncodedPassage(text, encoding.ids, weight)
        if any(number in new_ids for number in passage.ids):
            with_new.append(passage)
        elif passage.ids:
            without_new.append(passage)
    if len(with_new) < 2:
        raise InputError(
            f"{corpus.names}: has too little text with the new tokens to train on some and hold "
            "some out.",
            "Give more text that uses them, or leave out --corpus. To train a chat's markers, "
            "first render the chats with apply_chat_template(chat, tokenize=False).",
        )
    held_out: dict[str, None] = {}
    size = 0
    for passage in [*_candidates(with_new), *_candidates(without_new)]:
        if size < _HELD_OUT_BYTES:
            held_out[passage.text] = None
            size += len(passage.text.encode())
    training = [passage for passage in with_new + without_new if passage.text not in held_out]
    return TrainingText(training, list(held_out))


def _sample(corpus: Corpus, progress: Progress) -> Iterator[tuple[str, float]]:
    """Yield passages from all over each source, with their weights."""
    corpus.refuse_count_files("training a model's rows", tables_too=True)
    size = _SAMPLE_BYTES // len(corpus.readings)
    windows = max(1, size // _SAMPLE_WINDOW_BYTES)
    samples = [TextSample(size, windows=windows) for _ in corpus.readings]
    with progress.stage("Reading", corpus.size or None) as advance:
        for shard in corpus.shards:
            for block in shard.blocks(corpus.readings[shard.number], advance):
                samples[shard.number].show(block)
    corpus.conclude(progress)
    corpus.note_left_out(progress)
    settle_mix([corpus])
    for sample, reading in zip(samples, corpus.readings, strict=True):
        documents = list(unpack(block.data for block in sample.blocks()))
        sampled_bytes = sum(map(len, documents))
        for document in documents:
            for text in _PASSAGE.findall(document.decode(errors="ignore")):
                yield text, reading.share / sampled_bytes


def _candidates(passages: list[EncodedPassage]) -> list[EncodedPassage]:
    """Draw the passages that may be held out, by weight and without replacement."""
    chance = random.Random(0)
    drawn = sorted(passages, key=lambda passage: chance.expovariate(passage.weight))
    return drawn[: max(1, round(len(drawn) * _HELD_OUT_PART))]
