"""What a build may use: threads, memory and a cluster."""

from dataclasses import dataclass
from typing import Any

from tokspec.counting.memory import Memory
from tokspec.errors import InputError, import_extra


@dataclass(frozen=True)
class Resources:
    memory: Memory
    workers: int | None = None
    scheduler: Any = None  # A Dask scheduler's address, or a `distributed.Client`.

    def __post_init__(self) -> None:
        if self.workers is not None and not (type(self.workers) is int and self.workers > 0):
            raise InputError(f"workers should be a whole number above 0, not {self.workers!r}.")
        if self.scheduler is None:
            return
        if self.workers:
            raise InputError(
                "--workers sets the threads here, but a cluster counts.", "Pass just one."
            )
        client = import_extra("distributed", "cluster", "Counting on a cluster").Client
        is_address = isinstance(self.scheduler, str) and self.scheduler.strip()
        if not (is_address or isinstance(self.scheduler, client)):
            raise InputError(
                "the scheduler should be an address such as tcp://host:8786, or a Client."
            )

    @property
    def threads(self) -> int:
        return self.memory.threads(self.workers)
