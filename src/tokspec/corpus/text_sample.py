"""A repeatable sample of a corpus's text, taken in the one pass that counts it."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from tokspec.corpus.blocks import START, Block

_SMALLEST_WINDOW = 256
_NEAR, _SEARCHED = 128, 2048  # In bytes: around a break, and for one at each end of a window.


class TextSample:
    """Windows of text at even steps: all of them if they fit `size`, else about half as many.

    The windows lie at fixed offsets in the text, so how it came in blocks does not matter.
    `step` is the least distance between them, in windows.
    """

    # Where a window's ends may be moved to, best first: a line end, a space, a character.
    _breaks: tuple[bytes, ...] = rb"[\n\xff]", rb" ", rb"[^\x80-\xbf]"

    def __init__(
        self,
        size: int,
        step: int = 1,
        windows: int = 1024,
        is_forbidden: Callable[[str], bool] | None = None,
    ) -> None:
        self._is_forbidden = is_forbidden
        self._width = max(_SEARCHED if is_forbidden else _SMALLEST_WINDOW, size // windows)
        self._most = max(1, size // self._width)
        self.step = step
        self._seen = 0
        self._kept: dict[int, list[Block]] = {}

    def show(self, block: Block) -> None:
        for number, offset in self._advance(len(block.data)):
            part = block.data[max(0, offset) : offset + self._width]
            self._kept.setdefault(number, []).append(Block(part, block.weight))

    def extend(self, other: "TextSample") -> None:
        """Append the text that `other` sampled, taking its nearest window at each step."""
        if other.step == 1:
            for block in other.blocks():
                self.show(block)
            return
        for number, offset in self._advance(other._seen):
            if offset >= 0:
                nearest = offset // other._width // other.step * other.step
                self._kept[number] = list(other._kept[nearest])

    def _advance(self, size: int) -> list[tuple[int, int]]:
        """Advance by `size` bytes, and list the windows to keep there, with their offsets."""
        start, self._seen = self._seen, self._seen + size
        windows = -(-self._seen // self._width)
        if windows > self._most * self.step:
            while windows > self._most * self.step:
                self.step *= 2
            self._kept = {n: parts for n, parts in self._kept.items() if n % self.step == 0}
        first = start // self._width
        numbers = range(first + -first % self.step, windows, self.step)
        return [(number, number * self._width - start) for number in numbers]

    def to_state(self) -> dict[str, Any]:
        """Return the sample so far as JSON data, which `restore` takes."""
        kept = [[n, part.data.hex(), part.weight] for n in self._kept for part in self._kept[n]]
        return {"step": self.step, "seen": self._seen, "kept": kept}

    def restore(self, state: dict[str, Any]) -> None:
        self.step, self._seen, self._kept = state["step"], state["seen"], {}
        for number, data, weight in state["kept"]:
            self._kept.setdefault(number, []).append(Block(bytes.fromhex(data), weight))

    def blocks(self) -> Iterator[Block]:
        for parts in self._kept.values():
            if self.step == 1:
                yield from parts
            else:
                data = b"".join(part.data for part in parts if part.weight == parts[0].weight)
                yield Block(START + self._trimmed(data), parts[0].weight)

    def _trimmed(self, data: bytes) -> bytes:
        for pattern in self._breaks:
            head, tail = re.search(pattern, data), re.search(pattern, data[::-1])
            if head and tail and head.start() + tail.end() <= len(data) // 4:
                if self._is_forbidden and pattern != self._breaks[0]:
                    return _between_safe_breaks(data, pattern, self._is_forbidden)
                return data[head.start() : len(data) - tail.end()]
        return b""


def _between_safe_breaks(data: bytes, pattern: bytes, is_forbidden: Callable[[str], bool]) -> bytes:
    """Trim both ends to breaks with no forbidden text near. `forbid` would miss a part of one."""

    def is_safe(at: int) -> bool:
        return not is_forbidden(data[at - _NEAR : at + _NEAR].decode(errors="ignore"))

    def breaks(start: int, end: int) -> list[int]:
        found = re.compile(pattern).finditer(data, max(start, _NEAR), min(end, len(data) - _NEAR))
        return [each.start() for each in found]

    first = next(filter(is_safe, breaks(0, _SEARCHED)), len(data))
    last = next(filter(is_safe, reversed(breaks(len(data) - _SEARCHED, len(data)))), 0)
    return data[first:last]
