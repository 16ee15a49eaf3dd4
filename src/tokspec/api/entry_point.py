"""The context in which every public function runs."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

from tokspec.errors import out_of_memory, tokenizers_panics

YOUNG_OBJECTS = 200_000


@contextmanager
def entry_point() -> Iterator[None]:
    """Report crashes and lack of memory as errors, and run the garbage collector less often.

    A vocabulary is many small objects and no garbage, and the collector would keep walking it.
    """
    usual = gc.get_threshold()
    if 0 < usual[0] < YOUNG_OBJECTS:
        gc.set_threshold(YOUNG_OBJECTS)
    try:
        with tokenizers_panics():
            yield
    except (MemoryError, RuntimeError) as error:
        if isinstance(error, MemoryError) or "can't start new thread" in str(error):
            raise out_of_memory(error) from None
        raise
    finally:
        gc.set_threshold(*usual)
