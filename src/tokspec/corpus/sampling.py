"""Repeatable samples: a source's `limit`, and the excerpts that a build checks itself on."""

import random
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from functools import partial

from tokspec.corpus.blocks import BLOCK_BYTES, START, Block, pack, unpack
from tokspec.errors import InputError
from tokspec.spec.schema.sources import Limit

_PASSAGE_BYTES = 4096
_EXCERPT_BYTES = 512
_MAX_EXCERPTS = 512


def sample(read: Callable[[], Iterable[bytes]], limit: Limit, can_reread: bool) -> Iterator[bytes]:
    """Documents from all over a source, up to the limit. One pass measures, and one selects."""
    with ExitStack() as stack:
        if not can_reread:
            try:
                spool = stack.enter_context(tempfile.TemporaryFile())
                spool.writelines(read())
                spool.flush()
            except OSError as error:
                with suppress(OSError):
                    stack.close()
                raise InputError(
                    f"`limit` needs a copy of this stream in {tempfile.gettempdir()}: "
                    f"{error.strerror}.",
                    "Free some space, or set TMPDIR to another folder.",
                ) from error

            def read() -> Iterable[bytes]:
                spool.seek(0)
                return iter(partial(spool.read, BLOCK_BYTES), b"")

        if limit.documents:
            total = sum(1 for document in unpack(read()) if document)
            yield from pack(_select(unpack(read()), bool, limit.documents, total))
        elif limit.size:
            total = sum(len(data) - data.count(START) for data in read())
            passages = _passages(read(), max(1, min(_PASSAGE_BYTES, limit.size // 64)))
            chosen = _select(passages, len, limit.size, total)
            yield from read() if total <= limit.size else pack(chosen)


def _select(
    documents: Iterable[bytes], cost: Callable[[bytes], int], budget: int, total: int
) -> Iterator[bytes]:
    """Selection sampling: take each with the chance that spends the budget by the end."""
    chance = random.Random(0).random
    for document in documents:
        price = cost(document)
        if 0 < price <= budget and chance() * total < budget:
            budget -= price
            yield document
        total -= price


def _passages(stream: Iterable[bytes], size: int) -> Iterator[bytes]:
    """Documents, with the long ones cut after a line, or failing that before a space."""
    passage = re.compile(
        rb"[^\xff]{1,%d}(?:[^\xff\n]{0,%d}(?:\n|(?=\xff)|\Z)|[^\xff ]{0,%d}[\x80-\xbf]*)"
        % (size, size * 4, size)
    )
    held = b""
    for data in stream:
        data = held + data
        found = passage.findall(data)
        held = found.pop() if found and not data.endswith(START) else b""
        yield from found
    yield held


@dataclass
class Excerpts:
    """Short texts at even steps through all the blocks it is shown, however many there are."""

    kept: list[bytes] = field(default_factory=list, repr=False)
    step: int = _EXCERPT_BYTES
    seen: int = 0

    def show(self, block: Block) -> None:
        self._take(len(block.data), partial(_excerpt, block.data))

    def extend(self, other: "Excerpts") -> None:
        """Go on through the text that `other` was shown, with its nearest excerpt at each step."""
        self._take(other.seen, lambda start: other.kept[start // other.step])

    def _take(self, size: int, excerpt_at: Callable[[int], bytes]) -> None:
        while (self.seen + size) // self.step > _MAX_EXCERPTS:
            self.kept, self.step = self.kept[::2], self.step * 2
        self.kept += map(excerpt_at, range(-self.seen % self.step, size, self.step))
        self.seen += size

    def texts(self, most_bytes: int = _MAX_EXCERPTS * _EXCERPT_BYTES) -> list[str]:
        kept = self.kept[:: max(1, -(-len(self.kept) * _EXCERPT_BYTES // most_bytes))]
        documents = (document for excerpt in kept for document in excerpt.split(START))
        return [document.decode(errors="ignore") for document in documents if document.strip()]


_BREAK = re.compile(rb"[ \n\xff]")


def _excerpt(data: bytes, start: int) -> bytes:
    """From the first break after `start` to the first after one excerpt's length."""

    def next_break(position: int) -> int:
        found = _BREAK.search(data, position, position + 64) if position else None
        return found.end() if found else position

    return data[next_break(start) : next_break(start + _EXCERPT_BYTES)]
