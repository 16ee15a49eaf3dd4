"""A repeatable sample of a corpus's text, taken in the one pass that counts it."""

import re
from collections.abc import Iterator

from tokspec.corpus.blocks import START, Block
from tokspec.errors import InputError

_WINDOWS = 1024
_SMALLEST_WINDOW = 256
_BREAKS = [re.compile(pattern) for pattern in (rb"[\n\xff]", rb" ", rb"[^\x80-\xbf]")]


class TextSample:
    """Windows of text at even steps: all of them if they fit `size`, else about half as many.

    The windows lie at fixed offsets in the text, so how it came in blocks does not matter.
    `step` is the least distance between them, in windows.
    """

    def __init__(self, size: int, step: int = 1) -> None:
        self._width = max(_SMALLEST_WINDOW, size // _WINDOWS)
        self._most = max(1, size // self._width)
        self._step = step
        self._seen = 0
        self._kept: dict[int, list[Block]] = {}

    def show(self, block: Block) -> None:
        if block.counts:
            raise InputError(
                "a table of counts does not say which words follow which, and this needs the text "
                "itself (model.superwords, or --sizes without --held-back)."
            )
        start, self._seen = self._seen, self._seen + len(block.data)
        windows = -(-self._seen // self._width)
        while windows > self._most * self._step:
            self._step *= 2
            self._kept = {n: parts for n, parts in self._kept.items() if n % self._step == 0}
        first = start // self._width
        for number in range(first + -first % self._step, windows, self._step):
            offset = number * self._width - start
            part = block.data[max(0, offset) : offset + self._width]
            self._kept.setdefault(number, []).append(Block(part, block.weight))

    def blocks(self) -> Iterator[Block]:
        for parts in self._kept.values():
            if self._step == 1:
                yield from parts
            else:
                data = b"".join(part.data for part in parts if part.weight == parts[0].weight)
                yield Block(START + _trimmed(data), parts[0].weight)


def _trimmed(data: bytes) -> bytes:
    """From the first break to the last: line ends if they are near, else spaces or characters."""
    for pattern in _BREAKS:
        head, tail = pattern.search(data), pattern.search(data[::-1])
        if head and tail and head.start() + tail.end() <= len(data) // 4:
            return data[head.start() : len(data) - tail.end()]
    return b""
