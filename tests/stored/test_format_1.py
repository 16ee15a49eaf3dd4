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


def digest_of(built):
    canonical = json.dumps(read_json(built.path / "tokenizer.json"), sort_keys=True)
    return hashlib.sha256(canonical.encode()).hexdigest()


@pytest.mark.parametrize("name", DIGESTS)
def test_a_stored_spec_rebuilds_the_same_tokenizer(build, name):
    built = build(STORED / "specs" / f"{name}.yaml", SAMPLE)
    assert digest_of(built) == DIGESTS[name]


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


@pytest.mark.parametrize("name", ["wordpiece", "unigram"])
def test_a_stored_spec_adapts_by_the_rules_of_its_release(build, name):
    settings = {"base": STORED / "bert"}
    if name == "unigram":
        t5 = build(STORED / "specs" / "t5.yaml", SAMPLE, settings=["model.vocab_size=600"])
        settings["base"] = t5.path
    expected = read_json(STORED / "adapting" / "digests.json")[name]
    first = build(STORED / "adapting" / f"{name}.yaml", SAMPLE, settings=settings)
    again = build(first.path / "tokspec.yaml", SAMPLE, settings=settings)
    assert digest_of(first) == digest_of(again) == expected


@pytest.mark.parametrize("name", FOLDERS)
def test_a_folder_is_up_to_date_until_its_spec_or_corpus_changes(name):
    folder = STORED / name
    assert tokspec.build(folder / "tokspec.yaml", folder, check=True).ok
    assert tokspec.build(folder / "tokspec.yaml", folder, corpus=SAMPLE, check=True).ok
    for change in (
        {"settings": ["model_max_length=7"]},
        {"corpus": SAMPLE.with_name("turkish.txt")},
    ):
        with pytest.raises(tokspec.CheckError, match="out of date"):
            tokspec.build(folder / "tokspec.yaml", folder, check=True, **change)


def test_a_folder_is_up_to_date_with_the_spec_that_its_user_wrote():
    spec = {
        "base": STORED / "bert",
        "adapt": {"prune_to": 180, "extend_by": 10},
        "special_tokens": {"additional_special_tokens": ["[E1]"]},
    }
    verified = tokspec.build(spec, STORED / "adapted", corpus=SAMPLE, check=True)
    assert "earlier release's default" in verified.notes[0]
    spec = {"extends": "bert-cased", "model": {"vocab_size": 200}}
    assert tokspec.build(spec, STORED / "bert", corpus=SAMPLE, check=True).ok
    with pytest.raises(tokspec.CheckError, match="min_frequency is 3"):
        tokspec.build(spec, STORED / "bert", settings=["model.min_frequency=3"], check=True)
