"""How much memory there is, and how counting and training share it."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tokspec.errors import InputError
from tokspec.spec.fields import parse_size
from tokspec.spec.root import Spec

MB = 10**6
# Python and the libraries. It is a constant, so that a limit gives the same rule on every run.
_RESERVED = 150 * MB
_LEAST_ROOM = 100 * MB
# Below this nobody asks the system how much is free, as that costs an import.
_SURELY_FREE = 256 * MB
_THREAD_BYTES = 40 * MB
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
        return Cost(400, 60, 0)
    if spec.model.type in ("WordLevel", "Character"):
        return Cost(80, 2, 0)
    in_order = getattr(spec.model, "ties", None) == "first_seen"
    times = 2.5 if getattr(spec.model, "balance", None) else 1
    sample = getattr(getattr(spec.model, "superwords", None), "sample", None) or 0
    return Cost(60 * times, (21 if in_order else 13) * times, 700 * size + 16 * sample)


class Tables(NamedTuple):
    """The sizes that each counting thread works with."""

    chunk_slots: int = 1 << 20
    chunk_bytes: int = 16 << 20
    batch_bytes: int = 1 << 18
    stock_bytes: int = 1 << 28  # The text given to the stock library in one call.
    most_uncut: int | None = None

    def allow_uncut(self, size: int) -> int:
        """Text with no place to cut it must be held all at once, and at many times its size."""
        if self.most_uncut and size > self.most_uncut:
            raise InputError(
                f"the corpus has over {show(self.most_uncut)} of text that this pipeline must see "
                "at once, which is too much for --memory.\nRaise --memory, or read the text with "
                "`split: line` or `split: paragraph`."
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

    def measure(self, words_bytes: int = 0, least_room: int = _LEAST_ROOM) -> None:
        """Take note of what the process holds besides words, as that is not there to share out."""
        if self.limit is None:
            return
        import psutil

        held = psutil.Process().memory_info().rss - words_bytes + 30 * MB
        reserved = max(_RESERVED, held + -held % (25 * MB))
        self._room = self.limit - reserved
        if self._room < least_room:
            raise InputError(
                f"--memory is {show(self.limit)}, which leaves no room to work in.\n"
                f"Raise it to {show(reserved + _LEAST_ROOM).replace(' ', '')} or more."
            )

    def room(self, wanted: float, held: int = 0) -> float:
        """How many of the `wanted` bytes there is room for, if `held` are in use already."""
        if self.limit is not None:
            return min(wanted, self._room)
        return wanted if wanted <= _SURELY_FREE else min(wanted, available() + held)

    def threads(self, wanted: int) -> int:
        return min(wanted, self._room // 2 // _THREAD_BYTES) if self.limit else wanted

    def tables(self, threads: int) -> Tables:
        if self.limit is None:
            return Tables()
        is_tight = self._room // 2 < threads * 5 * _THREAD_BYTES
        tables = Tables(1 << 18, 4 << 20, 1 << 17) if is_tight else Tables()
        return tables._replace(
            stock_bytes=self._room // 200, most_uncut=self._room // 50 // threads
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
