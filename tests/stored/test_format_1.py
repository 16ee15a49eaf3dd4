"""What release 0.1.0 wrote still opens, rebuilds and serves as a base.

That release made format-1/ from pipelines/data/sample.txt. Never write those files again.
"""

import hashlib
import json
import shutil
from pathlib import Path

import pytest
from support import HF_FILES, SAMPLE, contents, need, read_json

import tokspec

STORED = Path(__file__).parent / "format-1"
FOLDERS = ["adapted", "bert", "chatml"]
DIGESTS = read_json(STORED / "specs" / "digests.json")


@pytest.mark.parametrize("name", DIGESTS)
def test_a_stored_spec_rebuilds_the_same_tokenizer(build, name):
    built = build(STORED / "specs" / f"{name}.yaml", SAMPLE)
    canonical = json.dumps(read_json(built.path / "tokenizer.json"), sort_keys=True)
    assert hashlib.sha256(canonical.encode()).hexdigest() == DIGESTS[name]


@pytest.mark.parametrize("name", FOLDERS)
def test_a_folder_opens_and_its_spec_rebuilds_it_in_place(name, tmp_path):
    folder = shutil.copytree(STORED, tmp_path / "copy") / name
    assert tokspec.check(folder).ok
    tokspec.build(folder / "tokspec.yaml", folder, corpus=SAMPLE)
    for file in HF_FILES:
        assert read_json(folder / file) == read_json(STORED / name / file)


def test_a_folder_still_tells_its_merge_counts():
    assert all(step.count for step in tokspec.explain(STORED / "chatml", "the other").steps)


@pytest.mark.parametrize("name", FOLDERS)
def test_a_folder_serves_as_a_base(build, name):
    old = read_json(STORED / name / "tokenizer.json")["model"]["vocab"]
    built = build({"base": STORED / name, "adapt": {"extend_by": 20}}, SAMPLE)
    assert old.items() <= built.bundle.model.ids.items()
    assert built.vocab_size == len(old) + 20


def test_a_count_file_builds_what_its_text_does(build):
    need("pyarrow")
    built = contents(build(STORED / "chatml" / "tokspec.yaml", STORED / "counts.parquet").path)
    assert json.loads(built["tokenizer.json"]) == read_json(STORED / "chatml" / "tokenizer.json")
