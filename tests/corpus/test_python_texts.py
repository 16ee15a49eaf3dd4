"""Datasets and tables, from Python and as `datasets` saves them."""

from pathlib import Path

import pytest
from support import SAMPLE, contents, need

import tokspec

LINES = [line for line in SAMPLE.read_text("utf-8").splitlines() if line]
RECORDS = [{"id": f"row-{number}", "body": line} for number, line in enumerate(LINES)]
SMALL = {"model.vocab_size": 400}


def dataset(records=RECORDS):
    return need("datasets").Dataset.from_list(records)


def splits():
    return need("datasets").DatasetDict(
        train=dataset(), test=dataset([{"id": "a", "body": "zz " * 999}])
    )


FORMS = {
    "Dataset": dataset,
    "a selection": lambda: dataset(RECORDS * 2).filter(
        lambda _, n: n < len(LINES), with_indices=True
    ),
    "a transform": lambda: (
        dataset(RECORDS[:1] * len(LINES))
        .add_column("n", range(len(LINES)))
        .with_transform(lambda batch: {"text": [LINES[n] for n in batch["n"]]})
    ),
    "a column": lambda: dataset()["body"],
    "batches": lambda: dataset().iter(7),
    "IterableDataset": lambda: dataset().to_iterable_dataset(),
    "DatasetDict": splits,
    "IterableDatasetDict": lambda: need("datasets").IterableDatasetDict(
        train=dataset().to_iterable_dataset()
    ),
    "DataFrame": lambda: need("pandas").DataFrame([*RECORDS, {"id": "none"}]),
    "Series": lambda: need("pandas").Series([*LINES, None], dtype="string"),
    "chats in a DataFrame": lambda: dataset(
        [{"messages": [{"role": "user", "content": line}]} for line in LINES]
    ).to_pandas(),
    "Arrow": lambda: dataset().data.table,
    "an Arrow column": lambda: dataset().data.table["body"],
    "records": lambda: RECORDS,
    "a slice": lambda: dataset()[:],
    "named tuples": lambda: need("pandas").DataFrame(RECORDS).itertuples(),
    "Arrow batches": lambda: dataset().with_format("arrow").iter(7),
    "two datasets": lambda: [dataset(RECORDS[:9]), dataset(RECORDS[9:]).to_iterable_dataset()],
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_any_form_gives_the_tokenizer_of_its_text(build, form):
    assert (
        build("gpt2", form(), settings=SMALL).bundle == build("gpt2", LINES, settings=SMALL).bundle
    )


def test_a_saved_dataset_gives_its_train_split_and_names_the_rest(build, tmp_path):
    splits().save_to_disk(tmp_path / "saved")
    need("datasets").load_from_disk(tmp_path / "saved").map(lambda row: {"body": "cached"})
    built = build("gpt2", tmp_path / "saved", settings=SMALL)
    assert built.bundle == build("gpt2", LINES, settings=SMALL).bundle
    assert "1 other split (test); 1 unlisted shard (cache-" in str(built)


def test_a_saved_dataset_is_read_as_its_index_lists_it(documents_in, tmp_path):
    for rows, shards in (100, 4), (10, 2):
        saved = need("datasets").Dataset.from_dict({"text": ["a"] * rows})
        saved.save_to_disk(tmp_path / "saved", num_shards=shards)
    assert len(documents_in("saved")) == 10
    (tmp_path / "saved/data-00001-of-00002.arrow").unlink()
    with pytest.raises(tokspec.InputError, match=r"00001-of-00002\.arrow, which is missing"):
        documents_in("saved")


def test_a_saved_dataset_with_no_split_named_train_is_a_question(documents_in, tmp_path):
    saved = need("datasets").DatasetDict(train_sft=dataset(), test_sft=dataset())
    saved.save_to_disk(tmp_path / "saved")
    with pytest.raises(tokspec.InputError, match="path: 'saved/train_sft'"):
        documents_in("saved")
    assert documents_in("saved/train_sft") == LINES


def test_chats_of_mixed_types_are_read_from_a_dataset(build):
    contents = [LINES[0], [{"type": "text", "text": LINES[1]}]]
    records = [{"messages": [{"role": "user", "content": content}]} for content in contents]
    mixed = need("datasets").Dataset.from_list(records, on_mixed_types="use_json")
    assert build("word", mixed).bundle == build("word", LINES[:2]).bundle


def test_texts_mix_with_paths_and_reach_no_file(build, tmp_path):
    (tmp_path / "a.txt").write_text("one two")
    limited = {"texts": (line for line in LINES), "limit": {"documents": 5}, "share": 0.25}
    built = build("word", [tmp_path / "a.txt", dataset()["body"], limited])
    rows = built.to_dict()["sources"]
    assert [row["documents"] for row in rows] == [1, len(LINES), 5]
    assert (rows[2]["name"], rows[2]["share"]) == ("corpus[2]", 0.25)
    assert LINES[0].encode() not in b"".join(contents(built.path).values())


def test_texts_may_stand_in_a_spec_from_python_only(build):
    spec = tokspec.load_spec({"extends": "word", "corpus": [{"texts": LINES}]})
    assert spec.corpus[0].texts.items is LINES
    assert build(spec, settings={"lossy": True}).sources[0]["documents"] == len(LINES)
    with pytest.raises(tokspec.SpecError, match="only from Python"):
        build("extends: word\ncorpus: {texts: [a, b]}")


@pytest.mark.parametrize(
    "names", [["en", "de"], ["en/*"], ["en/a.txt", "en/b.tx"], ["nope.jsonl"], ["https://a/b"]]
)
def test_a_list_of_names_is_not_taken_for_text(build, tmp_path, monkeypatch, names):
    monkeypatch.chdir(tmp_path)
    for folder in map(Path, ("en", "de")):
        folder.mkdir()
        (folder / "a.txt").write_text("text")
    with pytest.raises(tokspec.InputError, match="is a file's name"):
        build("word", names)


def test_a_dataset_saved_over_one_with_splits_is_refused(documents_in, tmp_path):
    need("datasets").DatasetDict(train=dataset()).save_to_disk(tmp_path / "saved")
    dataset().save_to_disk(tmp_path / "saved")
    with pytest.raises(tokspec.InputError, match="holds two saves"):
        documents_in("saved")
