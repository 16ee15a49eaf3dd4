"""Repeatable samples: a source's `limit`, and the excerpts that a build checks itself on."""

import random
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from math import ceil

from tokspec.corpus.blocks import START, pack, unpack
from tokspec.corpus.text_sample import TextSample
from tokspec.errors import InputError
from tokspec.holding.records import hold_record
from tokspec.spec.schema.sources import Limit

_PASSAGE_BYTES = 4096
_EXCERPT_BYTES = 512
_EXCERPTS = 512

Read = Callable[[], Iterable[bytes]]


@contextmanager
def spooled(stream: Iterable[bytes], needer: str) -> Iterator[Read]:
    """Copy the data of blocks to a temporary file, and yield a function that rereads them."""
    with ExitStack() as stack:
        try:
            spool = stack.enter_context(tempfile.TemporaryFile())
            sizes = list(map(spool.write, stream))
            spool.flush()
        except OSError as error:
            with suppress(OSError):
                stack.close()
            raise InputError(
                f"{needer} needs a copy of this stream in {tempfile.gettempdir()}: "
                f"{error.strerror}.",
                "Free some space, or set TMPDIR to another folder.",
            ) from error

        def read() -> Iterable[bytes]:
            spool.seek(0)
            return map(spool.read, sizes)

        yield read


def sample(read: Read, limit: Limit, can_reread: bool, whole_lines: bool) -> Iterator[bytes]:
    """Draw documents from all over a source. One pass measures it, and one selects."""
    with nullcontext(read) if can_reread else spooled(read(), "`limit`") as read:
        if limit.documents:
            total = sum(1 for document in unpack(read()) if document)
            yield from pack(_select(unpack(read()), bool, limit.documents, total))
        elif limit.size:
            total = sum(len(data) - data.count(START) for data in read())
            size = max(1, min(_PASSAGE_BYTES, limit.size // 64))
            passages = _passages(read(), size, limit if whole_lines else None)
            chosen = _select(passages, len, limit.size, total)
            yield from read() if total <= limit.size else pack(chosen)


def _select(
    documents: Iterable[bytes], cost: Callable[[bytes], int], budget: int, total: int
) -> Iterator[bytes]:
    """Sample documents, each with the chance that spends the budget exactly by the end."""
    chance = random.Random(0).random
    for document in documents:
        price = cost(document)
        if 0 < price <= budget and chance() * total < budget:
            budget -= price
            yield document
        total -= price


def _passages(stream: Iterable[bytes], size: int, limit: Limit | None = None) -> Iterator[bytes]:
    """Yield documents, with the long ones split after a line, or failing that before a space.

    With a `limit`, no line is split, and one that exceeds it is refused.
    """
    ending = rb"[^\xff\n]{0,%d}(?:\n|(?=\xff)|\Z)|[^\xff ]{0,%d}[\x80-\xbf]*" % (size * 4, size)
    passage = re.compile(rb"[^\xff]{1,%d}(?:%s)" % (size, rb"[^\xff\n]*\n?" if limit else ending))
    held = b""
    for data in stream:
        data = held + data
        found = passage.findall(data)
        if limit and limit.size and (longest := max(map(len, found), default=0)) > limit.size:
            raise InputError(
                f"{limit.origin()}: with model.forbid, `limit` samples whole lines, and a line of "
                f"this source has {longest:,} bytes or more.",
                "Raise the limit, or divide the text into shorter lines.",
            )
        held = found.pop() if found and not data.endswith(START) else b""
        hold_record(len(held))
        yield from found
    yield held


class Excerpts(TextSample):
    """The small sample that a build checks itself on, as short texts."""

    _breaks = rb"[ \n\xff]", rb"[^\x80-\xbf]"

    def __init__(self, part: float = 1) -> None:
        """Keep fewer excerpts if the text is only a small `part` of its source."""
        count = _EXCERPTS if part > 1 / 8 else _EXCERPTS // 4
        super().__init__(count * _EXCERPT_BYTES, windows=count)

    def texts(self, most_bytes: int = _EXCERPTS * _EXCERPT_BYTES) -> list[str]:
        passages = list(_passages((block.data for block in self.blocks()), _EXCERPT_BYTES))
        step = max(1, ceil(sum(map(len, passages)) / most_bytes))
        return [passage.decode(errors="ignore") for passage in passages[::step] if passage.strip()]
