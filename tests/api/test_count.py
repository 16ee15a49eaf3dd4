import json
from collections import Counter

import pytest
from scaling import full_disk, run_after
from support import HF_FILES, SAMPLE, contents, need, read_json, run

import tokspec

LINES = SAMPLE.read_text("utf-8").split("\n")
SMALL = {"model.vocab_size": 700, "lossy": True}


@pytest.fixture(autouse=True)
def parquet():
    return need("pyarrow.parquet")


@pytest.fixture
def counts(tmp_path):
    return tokspec.count("gpt2", tmp_path / "counts.parquet", corpus=SAMPLE).path


def tokenizer_files(built):
    return [contents(built.path)[name] for name in HF_FILES]


@pytest.mark.parametrize(
    ("preset", "settings"),
    [
        ("gpt2", {}),
        ("gpt2", {"model.ties": "first_seen"}),
        ("llama2", {}),
        ("bert-uncased", {}),
        ("t5", {}),
        ("word", {}),
        ("gpt2", {"pre_tokenizer": ["ByteLevel", {"type": "FixedLength", "length": 3}]}),
    ],
)
def test_counts_give_the_tokenizer_that_the_text_gives(build, tmp_path, preset, settings):
    settings = SMALL | settings
    path = tokspec.count(preset, tmp_path / "c.parquet", corpus=SAMPLE, settings=settings).path
    expected = tokenizer_files(build(preset, SAMPLE, settings=settings))
    assert tokenizer_files(build(preset, path, settings=settings)) == expected


def test_weighted_count_files_and_text_add_up_as_their_texts_do(build, tmp_path):
    a, b, c = (tmp_path / f"{name}.txt" for name in "abc")
    for number, path in enumerate((a, b, c)):
        path.write_text("\n".join(LINES[number::3]), "utf-8")
    halved = [{"path": a, "weight": 0.5}, {"path": b}]
    first = tokspec.count("gpt2", tmp_path / "ab.parquet", corpus=halved).path
    second = tokspec.count("gpt2", tmp_path / "c.parquet", corpus=c).path
    saved = [{"counts": first, "weight": 3}, {"path": second, "weight": 0.2}, {"path": a}]
    weights = [(a, 1.5), (b, 3), (c, 0.2), (a, 1)]
    texts = [{"path": path, "weight": weight} for path, weight in weights]
    settings = {"model.min_frequency": 6}
    built, expected = (build("gpt2", corpus, settings=settings) for corpus in (saved, texts))
    assert tokenizer_files(built) == tokenizer_files(expected)
    record = read_json(built.path / "tokspec-build.json")
    assert record["merge_counts"] == read_json(expected.path / "tokspec-build.json")["merge_counts"]


def test_the_file_is_a_plain_table_of_words_with_their_pipeline(tmp_path, parquet):
    spec = {"extends": "word", "normalizer": "Lowercase", "pre_tokenizer": "WhitespaceSplit"}
    counted = tokspec.count(spec, tmp_path / "c.parquet", corpus=SAMPLE)
    table = parquet.read_table(counted.path)
    words = Counter(SAMPLE.read_text("utf-8").lower().split())
    rows = table.to_pylist()
    assert {row["word"]: row["count"] for row in rows} == words
    assert all(row["seen_once"] == (row["count"] == 1) for row in rows)
    assert counted.distinct_words == len(words)
    header = json.loads(table.schema.metadata[b"tokspec"])
    assert (header["format"], header["pipeline"]["normalizer"]) == (2, [{"type": "Lowercase"}])
    assert [source["name"] for source in header["sources"]] == ["sample.txt"]
    assert str(SAMPLE.parent) not in json.dumps(header)


def test_counts_of_another_pipeline_are_refused_with_the_difference(build, counts):
    settings = {"normalizer": "NFC", "special_tokens.mask_token": "<mask>"}
    with pytest.raises(tokspec.InputError) as refusal:
        build("gpt2", counts, settings=settings)
    message = str(refusal.value)
    assert "in the counts: none\n    in the spec:   [{type: NFC}]" in message
    assert "<mask>" in message
    assert "pre_tokenizer" not in message


def test_the_model_and_the_ids_may_differ_from_those_of_the_count(build, counts):
    settings = SMALL | {"special_tokens.position": "first", "model.max_token_length": 4}
    assert build("gpt2", counts, settings=settings).special_token_ids["<|endoftext|>"] == 0


def test_first_seen_ties_refuse_counts_that_lost_the_order(build, counts):
    with pytest.raises(tokspec.InputError, match="first_seen"):
        build("gpt2", counts, settings={"model.ties": "first_seen"})


@pytest.mark.parametrize("other", ["a.txt", "z.txt"])
def test_a_count_file_among_texts_is_never_read_as_text(build, counts, other):
    (counts.parent / other).write_text("some text")
    with pytest.raises(tokspec.InputError, match=r"counts\.parquet is a count file, but"):
        build("gpt2", counts.parent)


def test_options_for_text_are_refused_on_a_count_file(build, counts):
    with pytest.raises(tokspec.InputError, match="limit does not apply"):
        build("gpt2", {"path": counts, "limit": "1kB"})


def test_another_format_version_is_refused(build, counts, parquet):
    table = parquet.read_table(counts).replace_schema_metadata({"tokspec": '{"format": 3}'})
    parquet.write_table(table, counts)
    with pytest.raises(tokspec.InputError, match="of format 3"):
        build("gpt2", counts)


def test_a_flipped_bit_is_noticed(build, counts):
    data = bytearray(counts.read_bytes())
    data[2000] ^= 1
    counts.write_bytes(data)
    with pytest.raises(tokspec.InputError, match="count file is damaged"):
        build("gpt2", counts)


def test_a_file_that_is_no_count_is_not_overwritten(tmp_path, parquet):
    theirs = tmp_path / "texts.parquet"
    parquet.write_table(need("pyarrow").table({"text": LINES}), theirs)
    with pytest.raises(tokspec.InputError, match="exists, and is not a count file"):
        tokspec.count("gpt2", theirs, corpus=SAMPLE)
    assert parquet.read_table(theirs)["text"].to_pylist() == LINES


def test_lost_marks_are_caught_while_the_text_is_still_there(tmp_path):
    with pytest.raises(tokspec.CheckError, match="strip diacritics"):
        tokspec.count("bert-uncased", tmp_path / "c.parquet", corpus=["schön für Jürgen"])


def test_the_command_counts_standard_input(tmp_path):
    options = "--corpus", "-", "-o", "out/c.parquet", "--json"
    done = run("count", "gpt2", *options, cwd=tmp_path, stdin="a b b")
    assert json.loads(done.stdout)["distinct_words"] == 2
    assert list(contents(tmp_path)) == ["out/c.parquet"]


def test_a_full_disk_leaves_the_old_file_and_no_other(counts, tmp_path):
    before = contents(tmp_path)
    done = run_after(full_disk(5000), "count", "gpt2", "--corpus", SAMPLE, "-o", counts)
    assert done.returncode == 2
    assert done.stderr.startswith(f"{counts}: cannot be written: File too large.")
    assert contents(tmp_path) == before


def test_superwords_say_at_once_that_they_need_the_text(build, counts, tmp_path):
    settings = {"model.superwords": True}
    with pytest.raises(tokspec.InputError, match="needs the text itself"):
        build("gpt2", counts, settings=settings)
    with pytest.raises(tokspec.SpecError, match="needs the text itself"):
        tokspec.count("gpt2", tmp_path / "other.parquet", corpus=SAMPLE, settings=settings)


def test_languages_are_balanced_from_a_count_file_each(build, tmp_path):
    texts, saved = [], []
    for language, lines in (("en", LINES[:150]), ("de", LINES[150:])):
        (path := tmp_path / f"{language}.txt").write_text("\n".join(lines), "utf-8")
        texts.append({"path": path, "language": language})
        path = tokspec.count("gpt2", path.with_suffix(".parquet"), corpus=path).path
        saved.append({"counts": path, "language": language})
    settings = SMALL | {"model.balance": {"ratios": {"en": 1, "de": 1}}}
    found, expected = (build("gpt2", corpus, settings=settings) for corpus in (saved, texts))
    assert tokenizer_files(found) == tokenizer_files(expected)


def test_a_base_is_extended_from_counts_as_from_the_text(build, tmp_path):
    spec = {"base": str(build("gpt2", SAMPLE, settings=SMALL).path), "adapt": {"extend_by": 50}}
    path = tokspec.count(spec, tmp_path / "c.parquet", corpus=SAMPLE).path
    assert tokenizer_files(build(spec, path)) == tokenizer_files(build(spec, SAMPLE))


def test_count_files_are_not_read_together_with_their_sum(tmp_path):
    for name, text in (("a", "one cat"), ("b", "two dog")):
        tokspec.count("word", tmp_path / f"{name}.parquet", corpus=[text])
    tokspec.count("word", tmp_path / "all.parquet", corpus=tmp_path)
    with pytest.raises(tokspec.InputError, match=r"all\.parquet counts exactly as much"):
        tokspec.build("word", corpus=tmp_path, save=False)
