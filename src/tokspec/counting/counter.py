"""Count the words of a corpus.

Most text is repetition. Each thread first counts raw chunks, and then normalizes and
pre-tokenizes only the distinct ones, whenever its table of them is full.
"""

import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from queue import Empty, Queue, SimpleQueue
from threading import Event, Thread

from tokspec.corpus.blocks import Block
from tokspec.counting.chunks import Chunker, Scratch, TextBatch, strip_start_markers
from tokspec.counting.contexts import with_own_contexts
from tokspec.counting.general_path import count_with_tokenizers
from tokspec.counting.hash_table import HashTable
from tokspec.counting.memory import Memory, TableSizes
from tokspec.counting.pretokenize.fast_path import fast_steps
from tokspec.counting.shared_table import SharedTable, parts_for
from tokspec.counting.streams import SharedStreams, Stream, in_order
from tokspec.counting.training_data import WordCounts
from tokspec.kernels.pieces import Pieces
from tokspec.pipeline.pipeline import Pipeline

_GRACE_SECONDS = 0.5
_STREAMS_PER_THREAD = 8


def count_words(
    blocks: Iterable[Block],
    pipeline: Pipeline,
    workers: int | None = None,
    scale: int = 1,
    memory: Memory | None = None,
    with_contexts: bool = False,
) -> WordCounts:
    """Count the pipeline's words. All the words are held, and `memory` bounds only the rest."""
    memory = memory or Memory()
    threads = memory.threads(workers)
    counter = WordCounter(pipeline, threads, memory.tables(threads), with_contexts)
    words = SharedTable(counter.table_parts)
    counter.add([Stream(iter(blocks))], words, reads_here=True)
    return WordCounts.of(words.take_words(), pipeline.is_byte_level, scale)


class WordCounter:
    def __init__(
        self, pipeline: Pipeline, threads: int, tables: TableSizes, with_contexts: bool = False
    ) -> None:
        self.pipeline, self._threads, self._tables = pipeline, threads, tables
        self.with_contexts = with_contexts
        steps = fast_steps(pipeline)
        self.chunker = None if steps is None else Chunker(steps)  # None on the general path.

    @property
    def table_parts(self) -> int:
        is_alone = self.chunker is None or self.pipeline.model.keeps_order
        return 1 if is_alone or self._tables.is_tight else parts_for(self._threads)

    def add(self, streams: Iterable[Stream[Block]], words: SharedTable, reads_here: bool) -> None:
        """Count the streams. With `reads_here`, read them in order on the calling thread."""
        chunker, tables = self.chunker, self._tables
        if chunker is None:
            blocks = in_order(streams)
            count_with_tokenizers(blocks, self.pipeline, words, tables, self.with_contexts)
            return
        batches = (Stream(chunker.batches(s.items, tables), s.conclude) for s in streams)
        keeps_order = self.pipeline.model.keeps_order
        team = _Team(
            chunker, words, tables, 1 if keeps_order else self._threads, self.with_contexts
        )
        if reads_here or keeps_order or tables.is_tight:
            team.feed(in_order(batches))
        else:
            team.share(SharedStreams(batches, _STREAMS_PER_THREAD * self._threads))


class _Team:
    """Threads that add the words of some text to `words`. The first error stops them all."""

    def __init__(
        self,
        chunker: Chunker,
        words: SharedTable,
        tables: TableSizes,
        size: int,
        with_contexts: bool,
    ) -> None:
        self._chunker, self._words, self._tables, self._size = chunker, words, tables, size
        self._with_contexts = with_contexts
        self._stopped = Event()
        self._outcomes: SimpleQueue[BaseException | None] = SimpleQueue()

    def share(self, streams: SharedStreams[TextBatch]) -> None:
        """Let each thread read what it counts."""
        with self._running(lambda: self._count(streams), streams.close):
            self._wait()

    def feed(self, batches: Iterable[TextBatch]) -> None:
        """Read on this thread, which a database cursor or Ctrl-C may need, and count on others."""
        queue: Queue[TextBatch | None] = Queue(2 * self._size)
        ends = iter([None] * self._size)

        def count() -> None:
            jobs = iter(queue.get, None)
            try:
                self._count(jobs)
            except BaseException:
                self._stopped.set()
                raise
            finally:
                deque(jobs, maxlen=0)  # The reader must never wait for a thread that has failed.

        def close() -> None:
            for end in ends:
                queue.put(end)

        with self._running(count, close):
            for batch in batches:
                queue.put(batch)
                if self._stopped.is_set():
                    break
            close()
            self._wait()

    @contextmanager
    def _running(self, work: Callable[[], None], close: Callable[[], None]) -> Iterator[None]:
        def run() -> None:
            try:
                work()
            except BaseException as error:
                self._outcomes.put(error)
            else:
                self._outcomes.put(None)

        # Daemons, as one that waits for a silent server must not hold up an error or Ctrl-C.
        threads = [Thread(target=run, daemon=True) for _ in range(self._size)]
        try:
            for thread in threads:
                thread.start()
            yield
        except BaseException:
            self._stopped.set()
            self._words.abandon()
            raise
        finally:
            close()
            deadline = time.monotonic() + _GRACE_SECONDS
            for thread in filter(Thread.is_alive, threads):
                thread.join(deadline - time.monotonic())

    def _wait(self) -> None:
        running = self._size
        while running:
            with suppress(Empty):  # On Windows, Ctrl-C ends no wait.
                if error := self._outcomes.get(timeout=0.1):
                    raise error
                running -= 1

    def _count(self, batches: Iterable[TextBatch]) -> None:
        chunks = HashTable(self._tables.chunk_slots, self._tables.chunk_bytes, self._with_contexts)
        scratch = Scratch()
        for batch in batches:
            if self._stopped.is_set():
                return
            rest = chunks.add_what_fits(self._chunker.chunks(batch, scratch))
            if rest.size:
                self._add_words(chunks.pieces())
                chunks.clear()
                self._add_words(with_own_contexts(rest) if self._with_contexts else rest)
        self._add_words(chunks.pieces())

    def _add_words(self, chunks: Pieces) -> None:
        split = self._chunker.words_in_context if self._with_contexts else self._chunker.words
        for pieces in strip_start_markers(chunks).batches(self._tables.batch_bytes):
            if self._stopped.is_set():
                return
            self._words.add(split(pieces))
