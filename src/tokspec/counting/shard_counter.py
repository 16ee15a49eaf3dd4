"""Count shards. This process and a cluster's workers both do it with this code."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby

import numpy as np

from tokspec.corpus import count_files
from tokspec.corpus.blocks import START, Block
from tokspec.corpus.mix import MixSample
from tokspec.corpus.ranges import FindBoundary
from tokspec.corpus.readings import MAX_MASS, Reading, too_heavy
from tokspec.corpus.sampling import Excerpts
from tokspec.corpus.shards import Shard
from tokspec.counting.chunks import Chunker
from tokspec.counting.counter import add_words
from tokspec.counting.hash_table import HashTable
from tokspec.counting.memory import TableSizes
from tokspec.counting.pretokenize.fast_path import fast_steps
from tokspec.counting.pretokenize.step import Step
from tokspec.kernels.pieces import Pieces, padded
from tokspec.pipeline.pipeline import Pipeline
from tokspec.progress import Advance

_MADE_UP_WORDS = 4000


@dataclass
class ShardCounter:
    pipeline: Pipeline
    threads: int = 1
    tables: TableSizes = field(default_factory=TableSizes)
    samples: Sequence[MixSample] = ()
    advance: Advance = lambda amount: None
    excerpts: Excerpts = field(default_factory=Excerpts)

    @cached_property
    def steps(self) -> Sequence[Step] | None:
        return fast_steps(self.pipeline)

    def add(self, shards: Iterable[Shard], readings: Sequence[Reading], words: HashTable) -> None:
        """Add the shards' words to `words`, and fill in their sources' readings."""
        for is_text, group in groupby(shards, lambda shard: shard.header is None):
            if is_text:
                blocks = (block for s in group for block in self.blocks(s, readings[s.number]))
                add_words(
                    self._shown(blocks), self.pipeline, self.steps, words, self.threads, self.tables
                )
            else:
                for shard in group:
                    self._add_count_file(shard, readings[shard.number], words)

    def blocks(self, shard: Shard, reading: Reading) -> Iterator[Block]:
        for block in shard.blocks(
            reading, self.advance, self._find_boundary if shard.span else None
        ):
            for sample in self.samples:
                sample.groups[shard.group].show(block)
            yield block

    def _shown(self, blocks: Iterable[Block]) -> Iterator[Block]:
        for block in blocks:
            self.excerpts.show(block)
            yield block

    @cached_property
    def _find_boundary(self) -> FindBoundary | None:
        return None if self.steps is None else Chunker(self.steps).last_boundary

    def _add_count_file(self, shard: Shard, reading: Reading, words: HashTable) -> None:
        assert shard.header
        documents, text_bytes, mass = shard.header.totals()
        reading.documents += documents
        reading.text_bytes += text_bytes
        reading.mass += mass * shard.weight
        in_words = 0.0
        for text, bounds, counts in count_files.read_columns(shard.files[0]):
            in_words += (np.diff(bounds) * counts.astype(float)).sum()
            if max(1, in_words) * shard.weight > MAX_MASS:
                raise too_heavy(reading.name)
            pieces = Pieces.over(padded([text]), bounds, counts * shard.weight)
            pieces = pieces.select(counts > 0)
            words.add(pieces)
            reading.show_columns(text, bounds, counts)
            if pieces.size:
                reading.has_text = True
                made_up = Block(START + self._made_up_text(pieces))
                self.excerpts.show(made_up)
                reading.excerpts.show(made_up)
        self.advance(shard.size)

    def _made_up_text(self, words: Pieces) -> bytes:
        """Words drawn by their counts, for the build's checks: a count file quotes no text."""
        totals = np.cumsum(words.counts.astype(float))
        # Steps of the golden ratio spread evenly, and in no visible order.
        draws = np.arange(1, _MADE_UP_WORDS) * 0.6180339887498949 % 1 * totals[-1]
        drawn = words.select(np.searchsorted(totals, draws))
        drawn = drawn.select(drawn.ends - drawn.starts < 1000)
        spacing = self.pipeline.spacing
        text = (b" " if spacing.drops_spaces else b"").join(drawn.texts()).decode(errors="ignore")
        return (text.replace(spacing.marker, " ") if spacing.marker else text).encode()
