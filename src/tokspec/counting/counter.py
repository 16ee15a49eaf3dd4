"""Count the words of a corpus.

Most text is repetition. Each thread first counts raw chunks, and then normalizes and
pre-tokenizes only the distinct ones, whenever its table of them is full.
"""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from queue import Queue
from threading import Event, Lock

from tokspec.corpus.blocks import Block
from tokspec.counting.chunks import Chunker, TextBatch, strip_start_markers
from tokspec.counting.general_path import count_with_tokenizers
from tokspec.counting.hash_table import HashTable
from tokspec.counting.memory import Memory, TableSizes
from tokspec.counting.pretokenize.fast_path import fast_steps
from tokspec.counting.pretokenize.step import Step
from tokspec.counting.training_data import WordCounts
from tokspec.kernels.pieces import Pieces
from tokspec.pipeline.pipeline import Pipeline


def count_words(
    blocks: Iterable[Block],
    pipeline: Pipeline,
    workers: int | None = None,
    scale: int = 1,
    memory: Memory | None = None,
) -> WordCounts:
    """Count the pipeline's words. All the words are held, and `memory` bounds only the rest."""
    words, memory = HashTable(), memory or Memory()
    threads = memory.threads(workers)
    add_words(blocks, pipeline, fast_steps(pipeline), words, threads, memory.tables(threads))
    return WordCounts(words.pieces(), pipeline.is_byte_level, scale)


def add_words(
    blocks: Iterable[Block],
    pipeline: Pipeline,
    steps: Sequence[Step] | None,
    words: HashTable,
    workers: int,
    tables: TableSizes,
) -> None:
    """`steps` is the pipeline's fast form, if it has one."""
    if steps is None:
        count_with_tokenizers(blocks, pipeline, words, tables)
    else:
        _Counter(steps, words, tables).count(blocks, 1 if pipeline.model.keeps_order else workers)


class _Counter:
    """Adds the words that `steps` make of some text to `words`."""

    def __init__(self, steps: Sequence[Step], words: HashTable, tables: TableSizes) -> None:
        self._steps, self._words, self._tables = steps, words, tables
        self._unsplit = 0
        self._chunker = Chunker(steps)
        self._adding, self._stopped = Lock(), Event()

    def count(self, blocks: Iterable[Block], workers: int) -> None:
        """Read on this thread, which a database cursor or Ctrl-C may need, and count on others."""
        jobs: Queue[TextBatch | None] = Queue(2 * workers)
        with ThreadPoolExecutor(workers) as pool:
            outcomes = [pool.submit(self._work, jobs) for _ in range(workers)]
            try:
                for job in self._chunker.batches(self._measured(blocks)):
                    self._unsplit = 0
                    jobs.put(job)
                    if self._stopped.is_set():
                        break
            except BaseException:
                self._stopped.set()
                raise
            finally:
                for _ in outcomes:
                    jobs.put(None)
            try:
                for outcome in outcomes:
                    outcome.result()
            finally:
                self._stopped.set()

    def _measured(self, blocks: Iterable[Block]) -> Iterator[Block]:
        for block in blocks:
            self._unsplit = self._tables.allow_unsplit(self._unsplit) + len(block.data)
            yield block

    def _work(self, queue: Queue[TextBatch | None]) -> None:
        jobs = iter(queue.get, None)
        try:
            chunks = HashTable(self._tables.chunk_slots, self._tables.chunk_bytes)
            for job in jobs:
                rest = chunks.add_what_fits(self._chunker.chunks(job))
                if rest.size:
                    self._add_words(chunks.pieces())
                    chunks.clear()
                    self._add_words(rest)
            self._add_words(chunks.pieces())
        except BaseException:
            self._stopped.set()
            deque(jobs, maxlen=0)  # The reader must never wait for a thread that has failed.
            raise

    def _add_words(self, chunks: Pieces) -> None:
        for pieces in strip_start_markers(chunks).batches(self._tables.batch_bytes):
            if self._stopped.is_set():
                return
            for step in self._steps:
                pieces = step.apply(pieces)
            with self._adding:
                self._words.add(pieces)
