import gc
import subprocess
import sys

import pytest

import tokspec
from tokspec.training.merges.engine import Engine


def test_a_call_that_fails_leaves_the_collector_as_it_was(build):
    before, during = gc.get_threshold(), []

    def texts():
        during.append(gc.get_threshold())
        yield ""

    with pytest.raises(tokspec.InputError, match="is empty"):
        build("gpt2", texts())
    assert during[0] > before == gc.get_threshold()


@pytest.mark.skipif(sys.platform != "linux", reason="needs a limit on the address space")
def test_running_out_of_threads_gives_a_message(tmp_path):
    limit = "import resource; resource.setrlimit(resource.RLIMIT_AS, (2 * 10**9,) * 2)"
    command = [sys.executable, "-c", f"{limit}; from tokspec.cli import main; main()", "build"]
    arguments = ["gpt2", "--corpus=-", "--workers=1000", f"--output={tmp_path}"]
    done = subprocess.run([*command, *arguments], input="a b", capture_output=True, text=True)
    assert done.returncode == 2 and "Traceback" not in done.stderr
    assert "ran out of memory or threads" in done.stderr


def test_running_out_of_memory_gives_a_message(build, monkeypatch):
    monkeypatch.setattr(Engine, "run", lambda *_: bytearray(2**60))
    with pytest.raises(tokspec.InputError, match="ran out of memory"):
        build("gpt2", ["a b"])
