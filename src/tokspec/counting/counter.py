"""Count the words of a corpus.

Most text is repetition. Each thread first counts raw chunks, and then normalizes and
pre-tokenizes only the distinct ones, whenever its table of them is full.
"""

import os
from collections import deque
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from queue import Queue
from threading import Event, Lock

from tokspec.corpus.blocks import Block
from tokspec.counting.chunks import Chunker, Job, without_marks
from tokspec.counting.pieces import Pieces, WordCounts
from tokspec.counting.plan import plan
from tokspec.counting.slow import count_slowly
from tokspec.counting.step import Step
from tokspec.counting.tally import Tally
from tokspec.spec.root import Spec

_CHUNK_SLOTS = 1 << 20
_CHUNK_BYTES = 16 << 20
_BATCH_BYTES = 1 << 20


def available_cores() -> int:
    affinity = getattr(os, "sched_getaffinity", None)
    return len(affinity(0)) if affinity else os.cpu_count() or 1


def count_words(
    blocks: Iterable[Block], spec: Spec, workers: int | None = None, scale: int = 1
) -> WordCounts:
    """Count as a resolved spec cuts. With `ties: first_seen`, the words keep the corpus's order."""
    in_order = getattr(spec.model, "ties", None) == "first_seen"
    words = Tally()
    if (steps := plan(spec)) is None:
        count_slowly(blocks, spec, words, in_order)
    else:
        Counter(steps, words).count(blocks, 1 if in_order else workers or available_cores())
    return WordCounts(words.pieces(), spec.is_byte_level, scale)


class Counter:
    """Adds the words that `steps` make of some text to `words`."""

    def __init__(self, steps: Sequence[Step], words: Tally) -> None:
        self._steps, self._words = steps, words
        self._chunker = Chunker(steps)
        self._adding, self._stopped = Lock(), Event()

    def count(self, blocks: Iterable[Block], workers: int) -> None:
        """Read on this thread, which a database cursor or Ctrl-C may need, and count on others."""
        jobs: Queue[Job | None] = Queue(2 * workers)
        with ThreadPoolExecutor(workers) as pool:
            outcomes = [pool.submit(self._work, jobs) for _ in range(workers)]
            try:
                for job in self._chunker.jobs(blocks):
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

    def _work(self, queue: Queue[Job | None]) -> None:
        jobs = iter(queue.get, None)
        try:
            chunks = Tally(_CHUNK_SLOTS, _CHUNK_BYTES)
            for job in jobs:
                rest = chunks.add_what_fits(self._chunker.chunks(job))
                if rest.size:
                    self._add_words(chunks.pieces())
                    chunks.clear()
                    self._add_words(chunks.add_what_fits(rest))
            self._add_words(chunks.pieces())
        except BaseException:
            self._stopped.set()
            deque(jobs, maxlen=0)  # The reader must never wait for a thread that has failed.
            raise

    def _add_words(self, chunks: Pieces) -> None:
        for pieces in without_marks(chunks).batches(_BATCH_BYTES):
            if self._stopped.is_set():
                return
            for step in self._steps:
                pieces = step.apply(pieces)
            with self._adding:
                self._words.add(pieces)
