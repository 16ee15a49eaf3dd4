"""Helpers for all the tests."""

import importlib.metadata
import json
import lzma
import os
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest
from packaging.version import Version

import tokspec
from tokspec.corpus.blocks import START, Block
from tokspec.counting.counter import count_words
from tokspec.counting.training_data import LanguageCounts, TrainingData
from tokspec.pipeline.plan import Plan, Train
from tokspec.pipeline.resolve import resolve
from tokspec.progress import Progress
from tokspec.spec.loading import validated_spec
from tokspec.training.trainer import Trainer

ROOT = Path(__file__).parent.parent
SAMPLE = ROOT / "pipelines" / "data" / "sample.txt"
HF_FILES = ("tokenizer.json", "tokenizer_config.json", "special_tokens_map.json")
CORPORA = ("en", "de", "tr", "fa", "zh", "ru", "hi", "code")
IN_CI = os.environ.get("CI") == "true"


def unavailable(what):
    """Skip the test, except in CI, which has everything."""
    (pytest.fail if IN_CI else pytest.skip)(f"needs {what}")


def need(module, version=None):
    """Import an extra's module, in that version or a later one."""
    try:
        found = importlib.import_module(module)
    except ImportError:
        unavailable(f"the package {module}")
    if version and Version(importlib.metadata.version(module)) < Version(version):
        unavailable(f"{module} {version} or later")
    return found


def shared(path=""):
    """A path in the shared data."""
    folder = Path(os.environ.get("TOKSPEC_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        unavailable("the shared data, in ../shared/data or $TOKSPEC_DATA")
    return folder / path


@cache
def flores(language):
    return shared(f"flores/{language}.txt").read_text("utf-8").rstrip("\n").split("\n")


@cache
def corpus_sample(name, size=200_000):
    """The first documents of one of the CORPORA: lines of text, or whole source files."""
    path = shared("corpus/code.jsonl.xz" if name == "code" else f"corpus/{name}.txt.xz")
    with lzma.open(path, "rt", encoding="utf-8", newline="\n") as file:
        lines = file.readlines(size)
    return [json.loads(line)["text"] if name == "code" else line for line in lines]


def resolved(spec):
    return resolve(validated_spec(spec), Progress())


def plan_of(pipeline):
    return Plan(tokspec.Spec(), Train(), pipeline, pipeline)


def train(counts, pipeline, threads=2):
    plan = plan_of(pipeline)
    return Trainer(TrainingData([LanguageCounts("", counts)]), plan, threads).train(
        plan, Progress()
    )


def as_blocks(documents, size=1 << 20):
    """Blocks of about `size` bytes that end anywhere between characters."""
    data = b"".join(START + document.encode() for document in documents)
    start = 0
    while start < len(data):
        end = start + size
        while end < len(data) and data[end] & 0xC0 == 0x80:
            end += 1
        yield Block(data[start:end])
        start = end


def counted(spec, documents, block_size=1 << 20, workers=1):
    return count_words(as_blocks(documents, block_size), spec, workers)


def run(*arguments, cwd=None, env=None, stdin=None):
    """Run the command in a process of its own."""
    return subprocess.run(
        [sys.executable, "-m", "tokspec", *map(str, arguments)],
        cwd=cwd,
        env={**os.environ, **(env or {})},
        input=stdin,
        capture_output=True,
        encoding="utf-8",
    )


def read_json(path):
    return json.loads(Path(path).read_text("utf-8"))


def contents(folder):
    """Every file under a folder, with its bytes."""
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def merge_in(word, pair, joined):
    """One step of BPE on a tuple of tokens."""
    result, index = [], 0
    while index < len(word):
        is_pair = word[index : index + 2] == pair
        result.append(joined if is_pair else word[index])
        index += 1 + is_pair
    return tuple(result)
