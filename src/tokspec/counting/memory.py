"""How much memory there is, and how counting and training share it."""

import ctypes
import os
import platform
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import NamedTuple

from tokspec.errors import InputError
from tokspec.holding.rule import MARGIN, MB, hold, limited_to, resident_bytes, sharing, show
from tokspec.machine import available_cores, available_memory
from tokspec.pipeline.plan import Extend, Keep, Plan, Prune
from tokspec.spec.schema.fields import parse_size

# Training keeps the positions in the distinct words as 32-bit integers.
MAX_SYMBOLS = 2**31 - 1024
MAX_WORD_BYTES = 1 << 28  # The longest human chromosome fits.
# Python and the libraries. They take less, so that a limit gives the same rule on every run.
_LEAST_RESERVED, _RESERVED = 150 * MB, 200 * MB
_LEAST_ROOM = 100 * MB
# Below this, free memory is not checked, since that costs an import.
_SURELY_FREE = 256 * MB
_THREAD_BYTES = 40 * MB
_TOKEN_BYTES, _NAMED_TOKEN_BYTES = 700, 3000
_SAMPLED_BYTE = 16  # What the second stage of superwords takes for each byte of its sample.
_UNSPLIT_BYTE = 30
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_ARROW_POOL = "ARROW_DEFAULT_MEMORY_POOL"


class Cost(NamedTuple):
    """The bytes that training takes."""

    per_word: float
    per_byte: float
    fixed: int

    def of(self, words: float, size: float) -> float:
        return self.per_word * words + self.per_byte * size + self.fixed


def training_cost(plan: Plan) -> Cost:
    """Estimate an upper bound, with the words themselves. benchmarks/scale.py measures it."""
    model, vocabulary = plan.pipeline.model, _vocabulary_bytes(plan)
    if not plan.needs_counts:
        return Cost(0, 0, vocabulary)
    if model.type in ("WordLevel", "Character") and not plan.keeps_base_tokens:
        return Cost(50, 2, vocabulary if model.type == "WordLevel" else 0)
    # A sweep trains a second time meanwhile, without the text that it holds out.
    trainers = 2 if plan.holds_out else 1
    copies = trainers * (2 if model.balance_settings else 1)
    per_byte = 26 if model.keeps_order else 18
    sample = model.superword_settings.sample if model.superword_settings else 0
    return Cost(40 * copies, per_byte * copies, trainers * vocabulary + _SAMPLED_BYTE * sample)


def _vocabulary_bytes(plan: Plan) -> int:
    """Estimate what it takes to make, check and save the vocabulary, beside any loaded base."""
    model, method, start = plan.pipeline.model, plan.method, plan.start
    if isinstance(start, Keep | Prune):
        kept = start.vocabulary if isinstance(start, Keep) else start.base.vocabulary
        learned = method.count if isinstance(method, Extend) else 0
        # A required word may need a token for each of its letters.
        tokens = max(len(kept.tokens), (len(kept.tokens) + len(kept.merges)) // 2)
        tokens += learned + sum(map(len, plan.required))
        tokens *= 3 if model.type == "Unigram" else 1  # For the library's trie.
    else:
        tokens = model.vocab_size or model.merges_wanted or 0
        tokens *= 4 if model.type == "Unigram" else 1  # It starts from a larger BPE.
    return _TOKEN_BYTES * tokens + _NAMED_TOKEN_BYTES * len(plan.pipeline.matched_tokens)


class TableSizes(NamedTuple):
    """The sizes that each counting thread works with."""

    chunk_slots: int = 1 << 19
    chunk_bytes: int = 16 << 20
    batch_bytes: int = 1 << 19
    library_characters: int = 1 << 21  # The text of one call to `tokenizers`.
    readers: int = 1
    counters: int = 1  # The threads that count what one reader gives.
    is_tight: bool = False  # Then one thread reads, as each would hold a file's buffers.

    def hold_unsplit(self, size: float, name: str) -> None:
        """Refuse too much text with no safe boundary, which is held at many times its size."""
        thing = "a text in which this pipeline finds no place to split"
        way_out = "divide it into shorter documents (in a text file, with `split: line`)"
        hold(_UNSPLIT_BYTE * self.counters * size, thing, way_out, name)


class Memory:
    """The memory budget: a `limit` on the whole process, or else whatever is free."""

    def __init__(self, limit: str | int | None = None) -> None:
        try:
            self.limit = None if limit is None else parse_size(limit)
        except ValueError as error:
            raise InputError(f"--memory {error}") from error
        self._room = 0
        self.measure()

    @contextmanager
    def in_force(self) -> Iterator[None]:
        with limited_to(self.limit), _giving_back_at_once():
            yield

    def reading(self, tables: TableSizes) -> AbstractContextManager[None]:
        """Divide half of the room among the threads that read. The words take the other half."""
        return sharing(self._room // 2 // tables.readers)

    @property
    def superword_sample(self) -> int:
        """Return the most text for the second stage of superwords: half of the room."""
        return self._room // 2 // _SAMPLED_BYTE if self.limit else sys.maxsize

    def measure(
        self, words_bytes: int = 0, least_room: int = _LEAST_ROOM, purpose: str = "to work in"
    ) -> None:
        """Measure what the process holds besides words, and subtract it from the room."""
        if self.limit is None:
            return
        import llvmlite.binding  # noqa: F401  The kernels will load it, and it is large.

        _give_back_freed_memory()
        held = resident_bytes() - words_bytes + MARGIN
        # A tenth of a large limit is kept back for the error of the estimate.
        usual = max(min(self.limit // 2, _RESERVED), _LEAST_RESERVED, self.limit // 10)
        reserved = max(usual, held + -held % (25 * MB))
        self._room = self.limit - reserved
        if self._room < least_room:
            enough = max(reserved + least_room, min(2 * least_room, _RESERVED + least_room))
            raise InputError(
                f"--memory is {show(self.limit)}, which leaves too little room {purpose}. "
                f"The process holds {show(held - MARGIN)} already.",
                f"Raise it to {-(-enough // MB)}MB or more.",
            )

    def require(self, plan: Plan) -> None:
        """Refuse at once a limit that the vocabulary alone would exceed."""
        if self.limit:
            needed = max(_LEAST_ROOM, training_cost(plan).fixed + _LEAST_ROOM // 4)
            base = f" and that of the base {plan.spec.base}" if plan.base else ""
            self.measure(least_room=needed, purpose=f"for this vocabulary{base}")

    def room(self, wanted: float, held: int = 0) -> float:
        """Return how many of the `wanted` bytes fit, if `held` of them are in use already."""
        if self.limit is not None:
            return min(wanted, self._room)
        return wanted if wanted <= _SURELY_FREE else min(wanted, available_memory() + held)

    def threads(self, wanted: int | None) -> int:
        """Choose the number of threads: by default one for each core, as memory allows."""
        wanted = wanted or available_cores()
        return min(wanted, max(1, self._room // 2 // _THREAD_BYTES)) if self.limit else wanted

    def tables(self, threads: int) -> TableSizes:
        if self.limit is None:
            return TableSizes()
        is_tight = self._room // 2 < threads * 5 * _THREAD_BYTES
        tables = TableSizes(1 << 18, 4 << 20, 1 << 17) if is_tight else TableSizes()
        return tables._replace(
            library_characters=min(tables.library_characters, self._room // 400),
            readers=1 if is_tight else threads,
            counters=threads if is_tight else 1,
            is_tight=is_tight,
        )

    def lets_grow(self, table_bytes: int) -> bool:
        """Tell whether a table may double. The old and new ones share half of the room."""
        return self.room(8 * table_bytes) == 8 * table_bytes

    @property
    def table_text(self) -> int:
        return min(self._room // 12, 64 * MB) if self.limit else 1 << 20

    @property
    def partition_bytes(self) -> int:
        """Return how many bytes of runs are added up at a time."""
        return min(self._room // 32, 16 * MB) if self.limit else 16 * MB


def word_too_long(word: bytes | memoryview) -> InputError:
    part = bytes(word[:60]).decode(errors="ignore")[:20]
    return InputError(
        f"the corpus has a word of over {MAX_WORD_BYTES >> 20} MiB, which is the limit for one "
        f"word. A part of it is {part!r}.",
        "Check that this is text. If it is, divide it into lines and set `split: line`, or use a "
        "pre_tokenizer that splits it.",
    )


def _give_back_freed_memory() -> None:
    if arrow := sys.modules.get("pyarrow"):
        arrow.default_memory_pool().release_unused()
    if libc := _glibc():
        libc.malloc_trim(0)


@contextmanager
def _giving_back_at_once() -> Iterator[None]:
    """Make glibc unmap large blocks as they are freed. It would keep up to 32 MB each.

    Afterwards its thresholds are those that it sets by itself once such a block is freed.
    """
    with ExitStack() as restoring:
        if _ARROW_POOL not in os.environ:  # Arrow reads it once, when it is first imported.
            os.environ[_ARROW_POOL] = "system"
            restoring.callback(os.environ.pop, _ARROW_POOL, None)
        is_tuned = {"MALLOC_MMAP_THRESHOLD_", "GLIBC_TUNABLES"} & os.environ.keys()
        if (libc := _glibc()) and not is_tuned:
            libc.mallopt(_M_MMAP_THRESHOLD, 1 << 20)
            libc.mallopt(_M_TRIM_THRESHOLD, 2 << 20)
            restoring.callback(libc.mallopt, _M_MMAP_THRESHOLD, 32 << 20)
            restoring.callback(libc.mallopt, _M_TRIM_THRESHOLD, 64 << 20)
        yield


def _glibc() -> ctypes.CDLL | None:
    return ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
