"""Run kernels side by side."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from threading import Event
from typing import Any


def even_ranges(length: int, threads: int, least: int) -> list[range]:
    """Divide some work among the threads that would each get at least `least` of it.

    >>> even_ranges(10, 8, 3)
    [range(0, 3), range(3, 6), range(6, 10)]
    """
    parts = max(1, min(threads, length // least))
    return [range(*ends) for ends in pairwise(length * n // parts for n in range(parts + 1))]


def run_together(jobs: Sequence[Iterator[Any]]) -> None:
    """Run each generator on a thread. Where they yield, Ctrl-C or an error stops them."""
    stopped = Event()

    def run(job: Iterator[Any]) -> None:
        for _ in job:
            if stopped.is_set():
                return

    with ThreadPoolExecutor(len(jobs)) as pool:
        try:
            others = [pool.submit(run, job) for job in jobs[1:]]
            run(jobs[0])
            for other in others:
                other.result()
        finally:
            stopped.set()
