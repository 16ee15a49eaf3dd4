"""Time whole processes, interleaved, with their peak memory."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from typing import NamedTuple


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    cpu_seconds: float  # On all cores together.

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:,.0f} MB"


def run_once(command: list[str], env: dict[str, str] | None = None, status: int = 0) -> Cost:
    with tempfile.TemporaryFile() as log:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=log, stderr=log, env=os.environ | (env or {}))
        _, wait_status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(wait_status)
        if process.returncode != status:
            log.seek(0)
            raise SystemExit(f"{' '.join(command)} failed:\n{log.read().decode()[-2000:]}")
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return Cost(seconds, megabytes, usage.ru_utime + usage.ru_stime)


def race(commands: dict[str, list[str]], repeats: int, patience: float = 12) -> dict[str, Cost]:
    """The median cost of each command. One that takes over `patience` seconds runs only once."""
    costs: dict[str, list[Cost]] = {name: [] for name in commands}
    for _ in range(repeats):
        for name, command in commands.items():
            if not costs[name] or costs[name][0].seconds < patience:
                costs[name].append(run_once(command))
    return {
        name: Cost(*map(statistics.median, zip(*runs, strict=True))) for name, runs in costs.items()
    }
