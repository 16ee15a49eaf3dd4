"""Let any number of threads read a sequence of streams, with the outcome of reading in order.

A stream is read by one thread at a time, and only for one item. So one large compressed file is
unpacked by one thread while the others count what it gave, and many files are unpacked at once.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import takewhile
from threading import Condition
from typing import Generic, TypeVar

Item = TypeVar("Item")


@dataclass(eq=False)
class Stream(Generic[Item]):
    items: Iterator[Item]
    conclude: Callable[[], None] = lambda: None  # Called once it and all before it have ended.
    is_busy: bool = False
    has_ended: bool = False
    error: BaseException | None = None


def in_order(streams: Iterable[Stream[Item]]) -> Iterator[Item]:
    """Read the streams on one thread."""
    for stream in streams:
        yield from stream.items
        stream.conclude()


class SharedStreams(Generic[Item]):
    """Each thread iterates over this. The first stream's error is the one that is raised.

    At most `most_ahead` streams have begun and are not yet concluded.
    """

    def __init__(self, streams: Iterable[Stream[Item]], most_ahead: int) -> None:
        self._waiting, self._most_ahead = iter(streams), most_ahead
        self._begun: deque[Stream[Item]] = deque()
        self._changed = Condition()
        self._is_closed = False

    def __iter__(self) -> Iterator[Item]:
        while stream := self._claim():
            try:
                item = next(stream.items)
            except BaseException as error:
                self._end(stream, None if isinstance(error, StopIteration) else error)
                continue
            with self._changed:
                stream.is_busy = False
                self._changed.notify()
            yield item

    def close(self) -> None:
        """Stop handing out items, and release the open files."""
        with self._changed:
            self._is_closed = True
            self._begun.clear()
            self._changed.notify_all()

    def _claim(self) -> Stream[Item] | None:
        """Take the first idle stream. A new one is begun only if all are busy."""
        with self._changed:
            while not self._is_closed:
                # What follows an error is of no use.
                useful = list(takewhile(lambda stream: not stream.error, self._begun))
                stream = next((s for s in useful if not (s.is_busy or s.has_ended)), None)
                if stream is None and len(useful) == len(self._begun) < self._most_ahead:
                    stream = next(self._waiting, None)
                    if stream:
                        self._begun.append(stream)
                if stream:
                    stream.is_busy = True
                    return stream
                if not self._begun:
                    break
                self._changed.wait()
        return None

    def _end(self, stream: Stream[Item], error: BaseException | None) -> None:
        with self._changed:
            stream.is_busy, stream.has_ended, stream.error = False, True, error
            self._changed.notify_all()
            while self._begun and self._begun[0].has_ended:
                if self._begun[0].error:
                    raise self._begun[0].error
                self._begun.popleft().conclude()
