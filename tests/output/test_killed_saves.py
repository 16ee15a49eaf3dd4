"""Every command that writes is killed at each of its renames, and then run again."""

import os
import shutil
from itertools import count

import pytest
from killing import run_until
from support import SAMPLE, contents, need

import tokspec

pytestmark = pytest.mark.skipif(os.name == "nt", reason="needs SIGKILL")

SMALL = "--corpus text.txt --set model.vocab_size=400"
COMMANDS = {
    "build": f"build gpt2 {SMALL} -o chat",
    "build over a model": f"build bert-cased {SMALL} -o model --force",
    "add": "add chat <x> -o new",
    "add --model": "add model <x> -o model --model --force",
    "resize": "resize model chat -o chat --force",
    "export in place": "export foreign --to transformers -o foreign --force",
    "export two files": "export chat --to vocab-merges -o foreign --force",
    "count": "count gpt2 --corpus text.txt -o counts.parquet --force",
    "page": "explain chat hello --html text.txt.html --force",
    "table and page": "inspect chat --tsv chat.tsv --html text.txt.html --force",
}


@pytest.fixture(scope="module")
def start(base, tmp_path_factory):
    """A folder with something in the way of each command."""
    need("torch"), need("pyarrow")
    import transformers

    folder = tmp_path_factory.mktemp("start")
    shutil.copy(SAMPLE, folder / "text.txt")
    (folder / "text.txt.html").write_text("someone's page")
    tokspec.count("gpt2", folder / "counts.parquet", corpus=["other text"])
    shutil.copytree(base("chatml").path, folder / "chat")
    base("chatml").tokenizer.save_pretrained(folder / "foreign")
    (folder / "foreign" / "vocab.json").write_text("{}")
    shutil.copytree(base("bert-cased").path, folder / "model")
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_attention_heads": 2}
    config = transformers.BertConfig(vocab_size=800, num_hidden_layers=1, **sizes)
    transformers.BertForMaskedLM(config).save_pretrained(folder / "model")
    return folder


def results_in(folder):
    """A run that had finished may be backed up by the next, which its records then name."""
    files = contents(folder).items()
    described = ("tokspec.yaml", "tokspec-build.json", "id_map.json")
    return {n: data for n, data in files if ".backup-" not in n and not n.endswith(described)}


@pytest.mark.parametrize("name", COMMANDS)
def test_a_killed_command_gives_the_same_result_when_it_is_run_again(name, start, tmp_path):
    arguments, whole = COMMANDS[name].split(), shutil.copytree(start, tmp_path / "whole")
    assert run_until(None, arguments, whole) == 0
    preserved = set(contents(start).values()) & set(contents(whole).values())
    for rename in count():
        folder = shutil.copytree(start, tmp_path / str(rename))
        if run_until(rename, arguments, folder) == 0:
            break
        assert run_until(None, arguments, folder) == 0, rename
        assert results_in(folder) == results_in(whole), rename
        assert preserved <= set(contents(folder).values()), rename
        assert not list(folder.rglob(".tokspec-*")), rename
    assert rename > 0
