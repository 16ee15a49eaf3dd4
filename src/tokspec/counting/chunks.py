"""Cut raw text into chunks that repeat, at places where no step could tell that it was cut.

Such a place lies before a space or a line end, and the character before it decides. Each step
is asked about each character once, when it first turns up there.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from threading import Lock
from typing import NamedTuple

import numpy as np

from tokspec.corpus.blocks import START, Block
from tokspec.counting.pieces import CODE_POINTS, NOTHING, PADDING, Array, Pieces, padded
from tokspec.counting.step import Cut, Step, Verdict
from tokspec.jit import bytes_between, decode, kernel, lowest_bit, step

_START = START[0]
# What is known of a character: bits for a cut before a space and before a line end.
_BEFORE_SPACE, _BEFORE_LINE_END, _KNOWN, _ASKED = 1, 2, 4, 8
_FOLLOWERS = {" ": _BEFORE_SPACE, "\n": _BEFORE_LINE_END}
_CANDIDATE = re.compile(rb"(?:[!-\x7f]|[\xc2-\xf4][\x80-\xbf]+)[ \n]")


class Job(NamedTuple):
    """Text that can be counted apart from the rest. `data` is padded."""

    data: Array
    weight: int
    counts: Sequence[int] | None


class Chunker:
    def __init__(self, steps: Sequence[Step]) -> None:
        self._steps = steps
        self._cuts = np.zeros(CODE_POINTS, np.uint8)
        self._lock = Lock()
        self._learn("".join(map(chr, range(128))))

    def is_exact(self, before: str, after: str) -> bool:
        verdict: Verdict = before, after
        for each in self._steps:
            if not isinstance(verdict, Cut):
                verdict = each.judge(*verdict)
        return verdict is Cut.EXACT

    def _learn(self, characters: str) -> None:
        with self._lock:
            for each in self._steps:
                each.learn(characters)
            for before in characters:
                bits = (bit for after, bit in _FOLLOWERS.items() if self.is_exact(before, after))
                self._cuts[ord(before)] = _KNOWN + sum(bits)

    def jobs(self, blocks: Iterable[Block]) -> Iterator[Job]:
        """The blocks, with their ends moved to places where the text may be cut."""
        held: list[memoryview] = []
        weight = 0
        for block in blocks:
            if held and (block.counts or block.weight != weight):
                yield Job(padded(held), weight, None)
                held = []
            data, weight = memoryview(block.data), block.weight
            if cut := len(data) if block.counts else self.last_cut(block.data):
                yield Job(padded([*held, data[:cut]]), weight, block.counts)
                held = []
            held += [data[cut:]] if cut < len(data) else []
        if held:
            yield Job(padded(held), weight, None)

    def last_cut(self, data: bytes) -> int:
        """A late place at which the text may be cut, or 0."""
        start = max(0, data.rfind(START))
        for tail in (256, 16384):
            for found in _CANDIDATE.finditer(data, max(start, len(data) - tail)):
                if self.is_exact(*found[0].decode()):
                    return found.end() - 1
        return start

    def chunks(self, job: Job) -> Pieces:
        """The job's text as chunks. One that starts a document begins with START."""
        bounds = np.empty(len(job.data), np.int64)
        while (size := _find_cuts(job.data, self._cuts, bounds)) < 0:
            self._learn("".join(map(chr, np.flatnonzero(self._cuts == _ASKED).tolist())))
        if job.counts:
            documents = np.cumsum(job.data[bounds[:size]] == _START) - 1
            counts = np.array(job.counts, np.int64)[documents] * job.weight
        else:
            counts = np.full(size, job.weight, np.int64)
        return Pieces.over(job.data, bounds[: size + 1], counts)


def without_marks(chunks: Pieces) -> Pieces:
    """Chunks as plain text, with START turned into what it says."""
    is_first = chunks.data[chunks.starts] == _START
    preceded_by = is_first.astype(np.uint8) * np.uint8(NOTHING)
    return chunks._replace(starts=chunks.starts + is_first, preceded_by=preceded_by)


@step
def _code_before(data: Array, index: int) -> int:
    index -= 1
    while data[index] & 0xC0 == 0x80:
        index -= 1
    return decode(data, index)[0]


@kernel
def _find_cuts(data: Array, cuts: Array, bounds: Array) -> int:
    """Fill in the chunks' bounds and return their number, or -1 if a character was _ASKED about."""
    end, size, is_complete = len(data) - PADDING, 0, True
    bounds[0] = 0
    for base in range(1, end, 64):
        starts = bytes_between(data, base, _START, _START)
        spaces = bytes_between(data, base, 32, 32)
        places = spaces | bytes_between(data, base, 10, 10)
        places = places & bytes_between(data, base - 1, 33, _START - 1) | starts
        while places:
            bit = lowest_bit(places)
            places &= places - 1
            known = _KNOWN + _BEFORE_SPACE + _BEFORE_LINE_END
            if not starts >> bit & 1:
                code = _code_before(data, base + bit)
                known = cuts[code]
                if not known & _KNOWN:
                    cuts[code], is_complete = _ASKED, False
            bounds[size + 1] = base + bit
            size += known >> (~spaces >> bit & 1) & 1
    bounds[size + 1] = end
    return size + 1 if is_complete else -1
