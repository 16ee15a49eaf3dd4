"""Cut raw text into chunks that repeat, at places where no step could tell that it was cut.

Such a place lies before a space or a line end, or between an ASCII letter or digit and
punctuation. The steps are asked about each pair of neighbours once, when it first turns up.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from threading import Lock
from typing import NamedTuple

import numpy as np

from tokspec.corpus.blocks import START, Block
from tokspec.counting.pretokenize.step import Boundary, Step, Verdict
from tokspec.kernels import kernel, step
from tokspec.kernels.pieces import CODE_POINTS, NOTHING, PADDING, Array, Pieces, padded
from tokspec.kernels.steps import bytes_between, decode, lowest_bit

_START = START[0]
_NEW, _ASKED, _INEXACT, _EXACT = range(4)
# The table of verdicts has a place for each pair of ASCII characters, and then two for each
# other character: before a space, and before a line end.
_ASCII_PAIRS = 128 * 128
_CANDIDATE = re.compile(rb"(?:[!-\x7f]|[\xc2-\xf4][\x80-\xbf]+)[ \n]|\w[,;.(]")


class TextBatch(NamedTuple):
    """Text that can be counted apart from the rest. `data` is padded."""

    data: Array
    weight: int
    counts: Sequence[int] | None


class Chunker:
    def __init__(self, steps: Sequence[Step]) -> None:
        self._steps = steps
        self._verdicts = np.zeros(_ASCII_PAIRS + 2 * CODE_POINTS, np.uint8)
        self._lock = Lock()
        self.is_safe_boundary = cache(self._is_safe_boundary)

    def _is_safe_boundary(self, before: str, after: str) -> bool:
        verdict: Verdict = before, after
        for each in self._steps:
            if not isinstance(verdict, Boundary):
                verdict = each.is_safe_boundary(*verdict)
        return verdict is Boundary.SAFE

    def _answer(self, highest: int) -> None:
        with self._lock:
            places = np.flatnonzero(self._verdicts[: highest + 1] == _ASKED).tolist()
            pairs = [_neighbours(place) for place in places]
            for each in self._steps:
                each.learn("".join({before for before, _ in pairs}))
            self._verdicts[places] = [
                _EXACT if self.is_safe_boundary(*p) else _INEXACT for p in pairs
            ]

    def batches(self, blocks: Iterable[Block]) -> Iterator[TextBatch]:
        """The blocks, with their ends moved to places where the text may be cut."""
        held: list[memoryview] = []
        weight = 0
        for block in blocks:
            if held and (block.counts or block.weight != weight):
                yield TextBatch(padded(held), weight, None)
                held = []
            data, weight = memoryview(block.data), block.weight
            if cut := len(data) if block.counts else self.last_boundary(block.data):
                yield TextBatch(padded([*held, data[:cut]]), weight, block.counts)
                held = []
            held += [data[cut:]] if cut < len(data) else []
        if held:
            yield TextBatch(padded(held), weight, None)

    def last_boundary(self, data: bytes) -> int:
        """A late place at which the text may be cut, or 0."""
        start = max(0, data.rfind(START))
        for tail in (256, 16384):
            for found in _CANDIDATE.finditer(data, max(start, len(data) - tail)):
                if self.is_safe_boundary(*found[0].decode()):
                    return found.end() - 1
        return start

    def chunks(self, job: TextBatch) -> Pieces:
        """The job's text as chunks. One that starts a document begins with START."""
        bounds = np.empty(len(job.data), np.int64)
        while (size := _find_cuts(job.data, self._verdicts, bounds)) < 0:
            self._answer(-size)
        if job.counts:
            documents = np.cumsum(job.data[bounds[:size]] == _START) - 1
            counts = np.array(job.counts, np.int64)[documents] * job.weight
        else:
            counts = np.full(size, job.weight, np.int64)
        return Pieces.over(job.data, bounds[: size + 1], counts)


def strip_start_markers(chunks: Pieces) -> Pieces:
    """Chunks as plain text, with START turned into what it says."""
    is_first = chunks.data[chunks.starts] == _START
    preceded_by = is_first.astype(np.uint8) * np.uint8(NOTHING)
    return chunks._replace(starts=chunks.starts + is_first, preceded_by=preceded_by)


def _neighbours(place: int) -> tuple[str, str]:
    """The inverse of `_place`."""
    if place < _ASCII_PAIRS:
        return chr(place >> 7), chr(place & 127)
    return chr((place - _ASCII_PAIRS) >> 1), " \n"[place & 1]


@step
def _place(data: Array, index: int) -> int:
    """Where the verdict on a cut before `data[index]` is kept."""
    start = index - 1
    if data[start] < 0x80:
        return 128 * data[start] + data[index]
    while data[start] & 0xC0 == 0x80:
        start -= 1
    return _ASCII_PAIRS + 2 * decode(data, start)[0] + (data[index] == 10)


@step
def _alphanumerics(data: Array, index: int) -> int:
    letters = bytes_between(data, index, 65, 90) | bytes_between(data, index, 97, 122)
    return letters | bytes_between(data, index, 48, 57)


@kernel
def _find_cuts(data: Array, verdicts: Array, bounds: Array) -> int:
    """Fill in the chunks' bounds and return their number.

    If some verdicts are missing, mark them _ASKED and return the highest such place, negated.
    """
    end, size, asked = len(data) - PADDING, 0, 0
    bounds[0] = 0
    for base in range(1, end, 64):
        starts = bytes_between(data, base, _START, _START)
        gaps = bytes_between(data, base, 32, 32) | bytes_between(data, base, 10, 10)
        marks = bytes_between(data, base, 9, 126) & ~_alphanumerics(data, base)
        places = gaps & bytes_between(data, base - 1, 33, _START - 1) | starts
        places |= marks & _alphanumerics(data, base - 1)
        while places:
            index = base + lowest_bit(places)
            places &= places - 1
            verdict = _EXACT
            if data[index] != _START:
                place = _place(data, index)
                verdict = verdicts[place]
                if verdict <= _ASKED:
                    verdicts[place], asked = _ASKED, max(asked, place)
            bounds[size + 1] = index
            size += verdict == _EXACT
    bounds[size + 1] = end
    return -asked if asked else size + 1
