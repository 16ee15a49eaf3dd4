"""Write a finished count as a count file."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO

import numpy as np

from tokspec.corpus.count_files import Columns, Header, write_counts
from tokspec.counting.identity import identity_of
from tokspec.counting.memory import Cost, show
from tokspec.counting.scale import runs
from tokspec.counting.scale.checkpoints import ResumableCount
from tokspec.counting.scale.rare_words import Census, gather
from tokspec.errors import InputError
from tokspec.kernels.pieces import Pieces

_BATCH_BYTES = 4 << 20
_ORDERING = Cost(per_word=200, per_byte=3, fixed=0)


def write_count_file(count: ResumableCount, target: Path | IO[bytes]) -> None:
    """Write the words sorted by hash, or in corpus order, so that one text gives one file."""
    pipeline, store = count.counter.pipeline, count.store
    sources = [
        {
            **reading.to_record(),
            "documents": reading.documents,
            "text_bytes": reading.text_bytes,
            "mass": reading.mass * reading.factor,
        }
        for reading in count.corpus.readings
    ]
    header = Header(identity_of(pipeline), count.corpus.scale, store.in_order, sources)
    if store.in_order:
        census = Census(((words, 1) for words, _ in store.partitions()), by_count=False)
        if store.memory.room(needed := _ORDERING.of(*census.kept(None)), store.held_bytes) < needed:
            raise InputError(
                f"`ties: first_seen` needs about {show(needed)} more memory to put the words in "
                "order.",
                "Raise --memory, or count without that key.",
            )
        parts: Iterable[Pieces] = [gather(store.partitions(), None, 1)]
    else:
        parts = (words.select(np.argsort(runs.hashes(words))) for words, _ in store.partitions())
    # A step that comes after ByteLevel may split within a character.
    is_text = all(
        step.type != "ByteLevel" for step in (*pipeline.normalizer, *pipeline.pre_tokenizer[:-1])
    )
    if not write_counts(target, header, is_text, _columns(parts)):
        raise InputError(f"{count.corpus.names}: the pipeline leaves no words to count.")


def _columns(parts: Iterable[Pieces]) -> Iterator[Columns]:
    for part in parts:
        for batch in part.batches(_BATCH_BYTES):
            words = runs.joined([batch])
            yield words.data, np.append(words.starts, words.ends[-1]), words.counts, words.contexts
