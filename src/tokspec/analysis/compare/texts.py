"""The texts that a comparison measures, in batches that fit in memory."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import accumulate, compress
from pathlib import Path, PurePosixPath
from typing import Any, AnyStr, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tokspec.analysis.subject import distinct_names
from tokspec.corpus.blocks import START
from tokspec.corpus.corpus import Corpus
from tokspec.corpus.credentials import without_credentials
from tokspec.corpus.files import STANDARD_INPUT, File
from tokspec.corpus.parallel import stem_of
from tokspec.errors import InputError
from tokspec.pipeline.spacing import is_unspaced
from tokspec.progress import Progress
from tokspec.spec.loading import load_sources
from tokspec.spec.schema.sources import Source

SAMPLE = Path(__file__).parent / "sample"

# The library needs some 300 bytes for each token of a text, so longer texts are cut. A source is
# measured in bytes, of which each may be a token. Parallel text is measured in characters, so that
# a set such as FLORES is one text in every script.
BATCH_SIZE = 500_000
_LAST_GAP = re.compile(rb".*\S(?= \S)|.*\n|.*(?=[^\x80-\xbf])", re.DOTALL)

Integers = NDArray[np.int64]


class Letters(NamedTuple):
    """Word i runs from its first letter or digit, `starts[i]`, to just after its last."""

    starts: Integers
    ends: Integers
    words: int  # All that stands between spaces, with or without a letter.
    total: int
    unspaced: int  # The letters of scripts that put no spaces between words.


@dataclass(frozen=True)
class Batch:
    """Documents, each of which is encoded whole, and the sentences or lines that they hold.

    Places in a batch count through its documents, with one character between each two.
    """

    documents: list[str]
    sentences: list[str]
    sentence_ends: list[int]
    is_parallel: bool = False

    @cached_property
    def letters(self) -> Letters:
        codes = np.frombuffer("\n".join(self.documents).encode("utf-32-le"), np.uint32)
        kinds = np.zeros((3, int(codes.max()) + 1), bool)
        found = np.flatnonzero(np.bincount(codes))
        kinds[:, found] = np.transpose([_kind_of(chr(code)) for code in found.tolist()])
        is_solid, is_letter, unspaced = kinds.take(codes, axis=1)
        word_numbers = np.cumsum(np.diff(is_solid.astype(np.int8), prepend=0) > 0)
        places = np.flatnonzero(is_letter)
        is_first = np.diff(word_numbers[places], prepend=0) > 0
        starts, ends = places[is_first], places[np.roll(is_first, -1)] + 1
        return Letters(starts, ends, int(word_numbers[-1]), len(places), int(unspaced.sum()))


@cache
def _kind_of(character: str) -> tuple[bool, bool, bool]:
    """Whether it is no space, whether it is a letter, and whether of a script without spaces."""
    is_letter = unicodedata.category(character)[0] in "LMN"
    return not character.isspace(), is_letter, is_letter and is_unspaced(character)


def parallel_batches(sentences: list[str]) -> Iterator[Batch]:
    """The sentences joined by one space, as Petrov et al. (2023) count them."""
    lead = ""
    for group in _groups(sentences):
        yield Batch([lead + " ".join(group)], group, _ends(group, len(lead)), is_parallel=True)
        lead = " "


def named_sources(texts: Sequence[Any], taken: Iterable[str]) -> dict[str, Source]:
    """Each corpus source by its file's stem, or by more of its path where that is `taken`."""
    sources = load_sources(texts, "--text")
    for source in sources:
        if source.counts or source.weight != 1:
            raise InputError(f"{source.location}: compare measures text, without counts or weight.")
    places = [without_credentials(source.location) for source in sources]
    kept = list(taken)
    names = distinct_names([*kept, *map(_short_name, places)], [*kept, *places])
    return dict(zip(names[len(kept) :], sources, strict=True))


def source_batches(source: Source) -> Iterator[Batch]:
    """The source's documents as they stand. A text file is one document."""
    blocks = (block.data for block in Corpus([source]).blocks(Progress()))
    for documents in _groups(_documents(blocks)):
        group = [document.decode() for document in documents]
        lines = "\n".join(group).split("\n")
        is_filled = [bool(line.strip()) for line in lines]
        yield Batch(group, [*compress(lines, is_filled)], [*compress(_ends(lines), is_filled)])


def _ends(lines: list[str], start: int = 0) -> list[int]:
    return [start + end - 1 for end in accumulate(len(line) + 1 for line in lines)]


def _short_name(place: str) -> str:
    if place == STANDARD_INPUT:
        return "stdin"
    path = PurePosixPath(place.replace("\\", "/"))
    if re.search(r"[*?]", path.name) or not path.name or Path(place).is_dir():
        return path.name or place
    return stem_of(File(place, None, bytes))


def _documents(stream: Iterable[bytes]) -> Iterator[bytes]:
    """Whole documents, but for very long ones, which are cut before a space."""
    held = b""
    for data in stream:
        for number, part in enumerate(data.split(START)):
            if number and held:
                yield held
                held = b""
            held += part
            while len(held) > BATCH_SIZE:
                gap = _LAST_GAP.match(held, BATCH_SIZE * 9 // 10, BATCH_SIZE)
                cut = gap.end() if gap else BATCH_SIZE
                yield held[:cut]
                held = held[cut:]
    if held:
        yield held


def _groups(texts: Iterable[AnyStr]) -> Iterator[list[AnyStr]]:
    group: list[AnyStr] = []
    size = 0
    for text in texts:
        if group and size + len(text) > BATCH_SIZE:
            yield group
            group, size = [], 0
        group.append(text)
        size += len(text) + 1
    if group:
        yield group
