"""The child process only serves a Python that has not imported transformers."""

import subprocess
import sys

import pytest
from foreign import save, stock

SCRIPT = """
import sys, tokspec
base, broken, output = sys.argv[1:]
print(tokspec.add(base, "<x>", output).bundle.tokenizer_class, tokspec.check(base).ok)
print("transformers" in sys.modules)

from tokspec.formats.huggingface import child
print(child.ask(eval, "__import__('transformers').utils.is_torch_available()"))
print(*(finding.cause for finding in tokspec.check(broken).findings))
"""


@pytest.mark.slow
def test_a_class_is_tried_without_torch_and_a_failure_is_still_explained(tmp_path):
    roles = {"bos_token": "<s>", "eos_token": "</s>", "unk_token": "</s>"}
    config = {"tokenizer_class": "GPT2Tokenizer", **roles}
    base = save(tmp_path / "base", stock("gpt2"), config)
    broken = save(tmp_path / "broken", stock("gpt2"), config | {"encode": True})
    command = [sys.executable, "-X", "dev", "-c", SCRIPT, base, broken, tmp_path / "added"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    kept, is_imported, has_torch, causes = done.stdout.splitlines()
    assert (kept, is_imported, has_torch) == ("GPT2Tokenizer True", "False", "False")
    assert "fails on it: encode conflicts" in causes
    assert "ResourceWarning" not in done.stderr
