"""A vocabulary is many small objects and no garbage, and the collector would keep walking it."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_NEW_OBJECTS = 200_000


@contextmanager
def collecting_seldom() -> Iterator[None]:
    usual = gc.get_threshold()
    if not 0 < usual[0] < _NEW_OBJECTS:  # As in the command, or within another call.
        yield
        return
    gc.set_threshold(_NEW_OBJECTS)
    try:
        yield
    finally:
        gc.set_threshold(*usual)
