"""How much memory there is, and how counting and training share it."""

import ctypes
import os
import platform
import sys
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tokspec.errors import InputError
from tokspec.spec.schema.fields import parse_size
from tokspec.spec.schema.root import Spec

MB = 10**6
# Training keeps the positions in the distinct words as 32-bit integers.
MAX_SYMBOLS = 2**31 - 1024
# Python and the libraries. They take less, so that a limit gives the same rule on every run.
_LEAST_RESERVED, _RESERVED = 150 * MB, 200 * MB
_LEAST_ROOM = 100 * MB
# Below this nobody asks the system how much is free, as that costs an import.
_SURELY_FREE = 256 * MB
_THREAD_BYTES = 40 * MB
_M_MMAP_THRESHOLD = -3
_CONTAINER_FILES = (
    ("memory.max", "memory.stat", "anon"),
    ("memory/memory.limit_in_bytes", "memory/memory.stat", "total_rss"),
)


class Cost(NamedTuple):
    """The bytes that training takes."""

    per_word: float
    per_byte: float
    fixed: int

    def of(self, words: float, size: float) -> float:
        return self.per_word * words + self.per_byte * size + self.fixed


def training_cost(spec: Spec) -> Cost:
    """An upper estimate, the words themselves included. benchmarks/scale.py measures it."""
    size = spec.model.vocab_size or getattr(spec.model, "merges", None) or 0
    if spec.model.type == "Unigram":
        size *= 4  # It starts from the tokens of a larger BPE.
    if spec.model.type in ("WordLevel", "Character"):
        return Cost(50, 2, 700 * size if spec.model.type == "WordLevel" else 0)
    times = 2 if spec.model.balance_settings else 1
    sample = superwords.sample if (superwords := spec.model.superword_settings) else 0
    return Cost(
        40 * times, (22 if spec.model.keeps_order else 14) * times, 700 * size + 16 * sample
    )


class TableSizes(NamedTuple):
    """The sizes that each counting thread works with."""

    chunk_slots: int = 1 << 19
    chunk_bytes: int = 16 << 20
    batch_bytes: int = 1 << 18
    stock_characters: int = 1 << 21  # The text given to the stock library in one call.
    most_uncut: int | None = None

    def allow_uncut(self, size: int) -> int:
        """Text with no place to cut it must be held all at once, and at many times its size."""
        if self.most_uncut and size > self.most_uncut:
            raise InputError(
                f"the corpus has over {show(self.most_uncut)} of text that this pipeline must see "
                "at once, which is too much for --memory.",
                "Raise --memory, or read the text with `split: line` or `split: paragraph`.",
            )
        return size


class Memory:
    """With a `limit` on the whole process, or else with whatever is free."""

    def __init__(self, limit: str | int | None = None) -> None:
        try:
            self.limit = None if limit is None else parse_size(limit)
        except ValueError as error:
            raise InputError(f"--memory {error}") from error
        self._room = 0
        self.measure()

    @property
    def usual_room(self) -> int:
        """What the limit leaves in a process that holds nothing but tokspec.

        A tenth of a large limit is kept back for the error of the estimate.
        """
        limit = self.limit or sys.maxsize
        return limit - max(min(limit // 2, _RESERVED), _LEAST_RESERVED, limit // 10)

    def measure(self, words_bytes: int = 0, least_room: int = _LEAST_ROOM) -> None:
        """Take note of what the process holds besides words, as that is not there to share out."""
        if self.limit is None:
            return
        import psutil

        _give_back_what_is_freed()
        held = psutil.Process().memory_info().rss - words_bytes + 30 * MB
        reserved = max(self.limit - self.usual_room, held + -held % (25 * MB))
        self._room = self.limit - reserved
        if self._room < least_room:
            enough = max(reserved + least_room, min(2 * least_room, _RESERVED + least_room))
            raise InputError(
                f"--memory is {show(self.limit)}, which leaves too little room to work in.",
                f"Raise it to {-(-enough // MB)}MB or more.",
            )

    def require(self, cost: Cost) -> None:
        """Refuse at once a limit that the vocabulary alone would take up."""
        self.measure(least_room=max(_LEAST_ROOM, cost.fixed + _LEAST_ROOM // 2))

    def room(self, wanted: float, held: int = 0) -> float:
        """How many of the `wanted` bytes there is room for, if `held` are in use already."""
        if self.limit is not None:
            return min(wanted, self._room)
        return wanted if wanted <= _SURELY_FREE else min(wanted, available() + held)

    def threads(self, wanted: int | None) -> int:
        """By default, one for each core."""
        wanted = wanted or available_cores()
        return min(wanted, max(1, self._room // 2 // _THREAD_BYTES)) if self.limit else wanted

    def tables(self, threads: int) -> TableSizes:
        if self.limit is None:
            return TableSizes()
        is_tight = self._room // 2 < threads * 5 * _THREAD_BYTES
        tables = TableSizes(1 << 18, 4 << 20, 1 << 17) if is_tight else TableSizes()
        return tables._replace(
            stock_characters=min(tables.stock_characters, self._room // 400),
            most_uncut=self._room // 50 // threads,
        )

    def lets_grow(self, table_bytes: int) -> bool:
        """A table doubles beside its old self, and has half of the room."""
        return self.room(8 * table_bytes) == 8 * table_bytes

    @property
    def table_text(self) -> int:
        return min(self._room // 12, 64 * MB) if self.limit else 1 << 20

    @property
    def partition_bytes(self) -> int:
        """How many bytes of runs are added up at a time."""
        return min(self._room // 32, 16 * MB) if self.limit else 16 * MB


def _give_back_what_is_freed() -> None:
    """Left to itself, glibc keeps freed blocks of up to 32 MB, and they count as the process's."""
    if platform.libc_ver()[0] == "glibc":
        library = ctypes.CDLL(None)
        library.mallopt(_M_MMAP_THRESHOLD, 1 << 20)
        library.malloc_trim(0)


def available_cores() -> int:
    affinity = getattr(os, "sched_getaffinity", None)
    return len(affinity(0)) if affinity else os.cpu_count() or 1


def available() -> int:
    """The free memory of the machine, or of the container if that is less."""
    import psutil

    free, groups = psutil.virtual_memory().available, Path("/sys/fs/cgroup")
    for limit, usage, key in _CONTAINER_FILES:
        with suppress(OSError, ValueError):
            words = (groups / usage).read_text().split()
            free = min(free, int((groups / limit).read_text()) - int(words[words.index(key) + 1]))
    return free


def show(size: float) -> str:
    return f"{size / 10**9:.1f} GB" if size >= 10**9 else f"{size / MB:.3g} MB"
