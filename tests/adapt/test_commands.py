"""tokspec add and tokspec init."""

import json
import shutil
from pathlib import Path

import pytest
from support import HF_FILES, SAMPLE, contents, read_json, run

import tokspec


def test_add_prints_the_ids_of_the_new_tokens(base, tmp_path):
    done = run("add", base("bert-uncased").path, "[E1]", "[/E1]", "-o", tmp_path / "out", "--json")
    assert json.loads(done.stdout)["added"] == {"[E1]": 800, "[/E1]": 801}


@pytest.mark.parametrize("token", ["[CLS]", "a, b", "null", "{x}", "$A", "#", "Müller", "\n"])
def test_add_takes_a_token_as_it_is(base, tmp_path, token):
    built = tokspec.add(base("roberta"), token, tmp_path / "out")
    assert built.bundle.backend.encode(token, add_special_tokens=False).tokens == [token]
    assert token in built.special_token_ids
    assert tokspec.build(built.path, tmp_path / "again").bundle.files() == built.bundle.files()


@pytest.mark.parametrize("tokens", [[], [""]])
def test_add_writes_nothing_for_a_bad_request(base, tmp_path, tokens):
    with pytest.raises(tokspec.InputError, match="at least one token"):
        tokspec.add(base("roberta"), tokens, tmp_path / "out")
    assert not contents(tmp_path)


@pytest.mark.parametrize("preset", ["bert-uncased", "roberta", "chatml", "llama2", "t5", "word"])
def test_a_spec_from_a_tokenizer_trains_that_tokenizer_again(base, tmp_path, preset):
    lines = SAMPLE.read_text("utf-8").splitlines()
    tokspec.init(output=tmp_path / "spec.yaml", from_tokenizer=base(preset))
    built = tokspec.build(tmp_path / "spec.yaml", tmp_path / "out", corpus=lines[: len(lines) // 2])
    for name in HF_FILES:
        assert read_json(built.path / name) == read_json(base(preset).path / name)


def test_a_spec_from_a_tokenizer_writes_a_run_of_tokens_as_a_series(base):
    assert "count: 100, descending: true" in run("init", "--from", base("t5").path).stdout


def test_init_writes_a_spec_whose_corpus_is_found_from_anywhere(tmp_path):
    shutil.copy(SAMPLE, tmp_path / "my text.txt")
    options = ["--corpus", "my text.txt", "--language", "tur_Latn", "-o", "specs/a.yaml"]
    assert run("init", "bert-uncased", *options, cwd=tmp_path).returncode == 0
    built = tokspec.build(tmp_path / "specs" / "a.yaml", tmp_path / "out")
    assert built.bundle.backend.normalizer.normalize_str("IŞIK") == "ışık"


def test_init_overwrites_only_with_force_and_a_backup(tmp_path):
    (tmp_path / "a.yaml").write_text("mine")
    with pytest.raises(tokspec.InputError, match="force=True"):
        tokspec.init(output=tmp_path / "a.yaml")
    assert (tmp_path / "a.yaml").read_text() == "mine"
    for force in (True, False):
        text = tokspec.init(output=tmp_path / "a.yaml", force=force)
        assert contents(tmp_path) == {"a.yaml": text.encode(), "a.yaml.backup-1": b"mine"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"preset": "gtp2"}, "Did you mean gpt2"),
        ({"language": "Turkish"}, "Write its code: tr"),
        ({"preset": "gpt2", "from_tokenizer": "x"}, "takes no preset"),
    ],
)
def test_init_names_a_mistake(arguments, message):
    with pytest.raises(tokspec.InputError, match=message):
        tokspec.init(**arguments)


def test_init_keeps_paths_that_start_at_the_home_folder(tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    tokspec.init("gpt2", "~/specs/a.yaml", corpus="~/a.txt")
    spec = tokspec.load_spec(tmp_path / "specs" / "a.yaml")
    assert spec.corpus[0].path == str(tmp_path / "a.txt")


@pytest.mark.slow
@pytest.mark.folder
@pytest.mark.parametrize("preset", ["bert-cased", "roberta", "llama2", "t5", "chatml", "word"])
def test_init_keep_vocab_writes_a_spec_that_builds_the_same_and_can_be_edited(
    base, preset, tmp_path
):
    folder = shutil.copytree(base(preset).path, tmp_path / "theirs")
    (folder / "tokspec.yaml").unlink()
    options = ["--from", "theirs", "--keep-vocab", "-o", "specs/mine.yaml"]
    assert run("init", *options, cwd=tmp_path).returncode == 0
    spec = tmp_path / "specs" / "mine.yaml"
    built = tokspec.build(spec, tmp_path / "mine")
    assert read_json(built.path / "tokenizer.json") == read_json(folder / "tokenizer.json")
    assert tokspec.diff(folder, built).verdict == "identical"
    assert tokspec.build(spec, built.path, check=True).ok
    spec.write_text(spec.read_text("utf-8").replace("padding_side: right", "padding_side: left"))
    assert tokspec.build(spec, built.path).tokenizer.padding_side == "left"


def test_init_keep_vocab_needs_a_tokenizer_and_takes_no_corpus(base):
    with pytest.raises(tokspec.InputError, match="Add from_tokenizer="):
        tokspec.init(keep_vocab=True)
    with pytest.raises(tokspec.InputError, match="Leave out corpus="):
        tokspec.init(keep_vocab=True, from_tokenizer=base("gpt2"), corpus="a.txt")


def test_init_writes_several_sources_with_their_options(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    written = ["--corpus", "a.txt", "--corpus", "{path: b.txt, limit: 10KB, weight: 2}"]
    assert run("init", *written, "-o", "specs/a.yaml").returncode == 0
    first, second = tokspec.load_spec(tmp_path / "specs" / "a.yaml").corpus
    assert [Path(source.path).resolve().parent for source in (first, second)] == [tmp_path] * 2
    assert (first.limit, second.limit.size, second.weight) == (None, 10_000, 2)


def test_thousands_of_numbered_tokens_are_stored_as_a_series(base, tmp_path):
    tokens = ["<start>", *(f"<|s_{n}|>" for n in range(1200)), "<|s_007|>", "<{}1>"]
    (tmp_path / "a.txt").write_text("\n".join(tokens))
    added = tokspec.add(base("gpt2").path, [], tmp_path / "added", file=tmp_path / "a.txt")
    spec = {"base": base("gpt2").path, "special_tokens": {"additional_special_tokens": tokens}}
    listed = tokspec.build(spec, tmp_path / "listed")
    assert all(contents(added.path)[name] == contents(listed.path)[name] for name in HF_FILES)
    assert len(contents(added.path)["tokspec.yaml"].splitlines()) < 20
