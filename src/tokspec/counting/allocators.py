"""glibc and Arrow keep freed memory for later, and that counts against a limit on the process."""

import ctypes
import os
import platform
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_ARROW_POOL = "ARROW_DEFAULT_MEMORY_POOL"


def give_back_freed_memory() -> None:
    if arrow := sys.modules.get("pyarrow"):
        arrow.default_memory_pool().release_unused()
    if libc := _glibc():
        libc.malloc_trim(0)


@contextmanager
def giving_back_at_once() -> Iterator[None]:
    """Have large blocks unmapped as they are freed. glibc would keep up to 32 MB each.

    Afterwards its thresholds are those that it sets by itself once such a block is freed.
    """
    with ExitStack() as restoring:
        if _ARROW_POOL not in os.environ:  # Arrow reads it once, when it is first imported.
            os.environ[_ARROW_POOL] = "system"
            restoring.callback(os.environ.pop, _ARROW_POOL, None)
        is_tuned = {"MALLOC_MMAP_THRESHOLD_", "GLIBC_TUNABLES"} & os.environ.keys()
        if (libc := _glibc()) and not is_tuned:
            libc.mallopt(_M_MMAP_THRESHOLD, 1 << 20)
            libc.mallopt(_M_TRIM_THRESHOLD, 2 << 20)
            restoring.callback(libc.mallopt, _M_MMAP_THRESHOLD, 32 << 20)
            restoring.callback(libc.mallopt, _M_TRIM_THRESHOLD, 64 << 20)
        yield


def _glibc() -> ctypes.CDLL | None:
    return ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
