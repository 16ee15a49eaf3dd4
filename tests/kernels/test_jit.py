"""Kernels are compiled once, and never run from a stale or damaged file."""

import os
import subprocess
import sys

import numpy as np
import pytest

from tokspec import kernels

PROGRAM = """
import sys, numpy
from tokspec.jit import kernel, step
FACTOR = int(sys.argv[1])

@step
def scaled(value):
    return value * FACTOR

@kernel
def total(values):
    return scaled(values[0]) + scaled(values[1])

print(total(numpy.array([1, 2])), "numba" in sys.modules)
"""


def test_machine_code_is_kept_until_a_step_changes_or_the_file_is_damaged(tmp_path):
    def run(factor):
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path), "NUMBA_BOUNDSCHECK": "0"}
        command = [sys.executable, "-c", PROGRAM, str(factor)]
        done = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
        return done.stdout.split(), "Compiling" in done.stderr

    assert run(2) == (["6", "True"], True)
    assert run(2) == (["6", "False"], False)
    [kept] = tmp_path.rglob("*.bin")
    assert run(3) == (["9", "True"], True)
    kept.write_bytes(kept.read_bytes()[:-9])
    assert run(2) == (["6", "True"], True)


@kernels.kernel
def operate(data, index, out):
    out[0] = kernels.load_word(data, index)
    out[1] = kernels.bytes_between(data, index, 40, 200)
    out[2] = kernels.lowest_bit(out[1])
    kernels.prefetch(data, 10**9)
    kernels.store_word(data, index + 1, out[1])


@pytest.mark.parametrize("index", [0, 3, 61])
def test_the_machine_operations_do_what_their_python_says(index):
    data = np.random.default_rng(index).integers(0, 256, 128, np.uint8)
    plain, expected, found = bytearray(data), [0, 0, 0], np.zeros(3, np.int64)
    operate.__wrapped__(plain, index, expected)
    operate(data, index, found)
    assert (found.tolist(), data.tobytes()) == (expected, plain)
