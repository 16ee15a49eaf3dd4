"""No command replaces a model's tokenizer, its own input or someone's file, unless forced."""

import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import HF_FILES, SAMPLE, contents, need, read_json, run

import tokspec

SPEC = {"extends": "bert-cased", "model": {"vocab_size": 400}}
MARKER = {"special_tokens.additional_special_tokens": ["[E1]"]}
OTHER_TEXT = SAMPLE.with_name("turkish.txt")


@pytest.fixture
def checkpoint(tmp_path):
    folder = tokspec.build(SPEC, tmp_path / "run", corpus=SAMPLE).path
    (folder / "model.safetensors").write_bytes(b"weights")
    (folder / "config.json").write_text(json.dumps({"vocab_size": 402}))
    return folder


def unread():
    return iter(lambda: pytest.fail("the corpus was read"), None)


def tokenizer_files(folder):
    return {name: (folder / name).read_bytes() for name in HF_FILES}


@pytest.mark.parametrize("preset", ["bert-cased", "gpt2", "llama2", "t5"])
def test_a_build_with_required_terms_runs_again_beside_a_model(tmp_path, preset):
    terms = ["podcast", "C++", "中文", "<s>", "[CLS]", "x" * 120]
    spec = {"extends": preset, "model": {"vocab_size": 600, "require": terms}}
    tokspec.build(spec, tmp_path, corpus=SAMPLE)
    (tmp_path / "config.json").write_text("{}")
    assert tokspec.build(spec, tmp_path, corpus=SAMPLE).replaced.verdict == "identical"


def test_the_same_build_runs_again_beside_a_model(checkpoint):
    before = contents(checkpoint.parent)
    assert tokspec.build(SPEC, checkpoint, corpus=SAMPLE).replaced.verdict == "identical"
    assert contents(checkpoint.parent) == before


def test_a_plain_folder_is_replaced_and_the_summary_says_how_many_ids_moved(tmp_path):
    old = tokspec.build(SPEC, tmp_path / "out", corpus=SAMPLE).tokenizer.get_vocab()
    built = tokspec.build(SPEC, tmp_path / "out", corpus=SAMPLE, settings=MARKER)
    moved = sum(old.get(token, n) != n for token, n in built.tokenizer.get_vocab().items())
    assert built.to_dict()["replaced"]["moved"] == moved > 300
    assert f"{moved} ids moved" in str(built)
    assert [path.name for path in tmp_path.iterdir()] == ["out"]


@pytest.mark.parametrize(
    "settings",
    [MARKER, {"model.vocab_size": 300}, {"normalizer": "NFKC"}, {"model.require": ["podcast"]}],
)
def test_a_spec_that_must_break_the_model_is_refused_before_reading(checkpoint, settings):
    before = contents(checkpoint.parent)
    with pytest.raises(tokspec.InputError, match=r"holds a model(?s:.*)force=True"):
        tokspec.build(SPEC, checkpoint, corpus=unread(), settings=settings)
    assert contents(checkpoint.parent) == before


@pytest.mark.parametrize(
    "options",
    [{"corpus": OTHER_TEXT}, {"corpus": SAMPLE, "settings": ["model.vocab_size=410"]}],
    ids=["other ids", "too many ids"],
)
def test_a_result_that_breaks_the_model_is_kept_beside_it_until_forced(checkpoint, options):
    before, old = contents(checkpoint), tokenizer_files(checkpoint)
    with pytest.raises(tokspec.InputError, match=r"holds a model.*run\.new"):
        tokspec.build(SPEC, checkpoint, **options)
    assert contents(checkpoint) == before
    kept = tokenizer_files(checkpoint.with_name("run.new"))
    built = tokspec.build(SPEC, checkpoint, force=True, **options)
    assert "cannot use the new tokenizer" in str(built.notes)
    assert tokenizer_files(checkpoint) == kept
    assert tokenizer_files(checkpoint.with_name("run.backup-1")) == old
    assert not checkpoint.with_name("run.new").exists()


def test_a_result_that_the_model_can_use_needs_no_force(checkpoint):
    built = tokspec.build(SPEC, checkpoint, corpus=SAMPLE, settings=["model.vocab_size=402"])
    assert built.replaced[:4] == ("compatible", 2, 0, 0)


def test_a_spare_slot_may_be_put_to_use_beside_a_model(build, tmp_path):
    old = build(SPEC, SAMPLE, settings=["special_tokens.reserve=2"])
    folder = shutil.copytree(old.path, tmp_path / "run")
    (folder / "pytorch_model.bin").write_bytes(b"weights")
    spec = {"base": old.path, "special_tokens": {"rename": {"<|reserved_0|>": "[E1]"}}}
    assert "[E1]" in tokspec.build(spec, folder).special_token_ids


def test_a_tokenizer_that_is_new_to_a_model_and_does_not_fit_is_reported(tmp_path):
    (tmp_path / "config.json").write_text(json.dumps({"vocab_size": 10}))
    assert "would crash the model" in str(tokspec.build(SPEC, tmp_path, corpus=SAMPLE).notes)


def test_a_sweep_and_an_export_spare_a_model_too(checkpoint, base, tmp_path):
    sized = shutil.copytree(checkpoint, tmp_path / "sweep" / "400")
    with pytest.raises(tokspec.InputError, match="holds a model"):
        tokspec.build(SPEC, sized.parent, corpus=unread(), sizes=[400], settings=MARKER)
    tokspec.export(base("gpt2"), "transformers", tmp_path / "exported")
    (tmp_path / "exported" / "model.gguf").write_bytes(b"weights")
    with pytest.raises(tokspec.InputError, match="holds a model"):
        tokspec.export(base("t5"), "transformers", tmp_path / "exported")
    tokspec.export(base("t5"), "transformers", tmp_path / "exported", force=True)
    assert tokspec.diff(base("gpt2"), tmp_path / "exported.backup-1").verdict == "identical"


@pytest.mark.parametrize("part", ["", "tokenizer.json"])
def test_a_base_is_replaced_only_with_force_and_the_result_still_rebuilds(base, tmp_path, part):
    folder = shutil.copytree(base("roberta").path, tmp_path / "own")
    before = contents(folder)
    with pytest.raises(tokspec.InputError, match="holds the base"):
        tokspec.add(folder / part, "<x>", folder)
    with pytest.raises(tokspec.InputError, match="holds the base"):
        tokspec.build({"base": folder / part, "adapt": {"prune_to": 400}}, folder, corpus=unread())
    assert contents(folder) == before
    tokspec.add(folder / part, "<x>", folder, force=True)
    assert contents(tmp_path / "own.backup-1") == before
    again = tokspec.build(folder / "tokspec.yaml", tmp_path / "again")
    assert read_json(again.path / "tokspec-build.json")["base"]["vocab_size"] == 800
    assert tokenizer_files(again.path) == tokenizer_files(folder)


def test_a_good_tokenizer_under_the_name_of_a_failed_one_is_left_alone(tmp_path):
    before = contents(tokspec.build("word", tmp_path / "y.failed", corpus=["a b"]).path)
    with pytest.raises(tokspec.CheckError, match=r"y\.failed-2"):
        tokspec.build(
            "word",
            tmp_path / "y",
            corpus=["c"],
            settings={"expect": {"text": "a", "tokens": ["a"]}},
        )
    tokspec.build("word", tmp_path / "y", corpus=["c"])
    assert sorted(path.name for path in tmp_path.iterdir()) == ["y", "y.failed"]
    assert contents(tmp_path / "y.failed") == before


def test_a_page_replaces_only_an_earlier_page_that_is_not_being_read(base, tmp_path):
    page, tokenizer = tmp_path / "p.html", base("gpt2")
    page.write_text("<p>mine</p>")
    with pytest.raises(tokspec.InputError, match="not a page that tokspec wrote"):
        tokspec.explain(tokenizer, "a", html=page)
    tokspec.explain(tokenizer, "a", html=page, force=True)
    tokspec.compare(tokenizer, text=SAMPLE, html=page)
    before = contents(tmp_path)
    assert (before["p.html.backup-1"], len(before)) == (b"<p>mine</p>", 2)
    for text in (page, {"path": page}, str(tmp_path / "*.html")):
        with pytest.raises(tokspec.InputError, match="also an input"):
            tokspec.compare(tokenizer, text=text, html=page)
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    ("place", "written", "stored"),
    [
        ("project/bases/old", "bases/old", "../../bases/old"),
        ("bases/old", "../bases/old", "../old"),
        ("clients/acme-merger/old", "../clients/acme-merger/old", "../old"),
        ("home/alice/old", None, "../old"),
    ],
)
def test_a_stored_spec_names_no_folder_outside_its_specs(base, tmp_path, place, written, stored):
    old, spec = (
        shutil.copytree(base("gpt2").path, tmp_path / place),
        tmp_path / "project" / "a.yaml",
    )
    spec.parent.mkdir(exist_ok=True)
    spec.write_text(f"base: '{written or old}'")
    folder = tokspec.build(spec, spec.parent / "saved" / "new").path
    assert f"base: {stored}\n" in (folder / "tokspec.yaml").read_text()
    if written == "bases/old":
        tokspec.build(folder / "tokspec.yaml", folder)
        assert f"base: {stored}\n" in (folder / "tokspec.yaml").read_text()


def test_a_count_replaces_only_a_count_of_the_same_text(tmp_path):
    need("pyarrow")
    text, counts = tmp_path / "text.txt", tmp_path / "out" / "counts.parquet"
    text.write_text("one text")
    tokspec.count("bert-cased", counts, corpus=text)
    tokspec.count("gpt2", counts, corpus=text)
    before = contents(counts.parent)
    for corpus, cause in ((SAMPLE, "another corpus"), ([counts, counts], "also an input")):
        with pytest.raises(tokspec.InputError, match=cause):
            tokspec.count("gpt2", counts, corpus=corpus)
    assert contents(counts.parent) == before == {"counts.parquet": counts.read_bytes()}
    text.write_text("another text")
    with pytest.raises(tokspec.InputError, match=r"counts\.new\.parquet"):
        tokspec.count("gpt2", counts, corpus=text)
    assert run("count", "gpt2", "--corpus", text, "-o", counts, "--force").returncode == 0
    after = contents(counts.parent)
    assert after["counts.parquet.backup-1"] == before["counts.parquet"]
    assert after["counts.parquet"] == after["counts.new.parquet"] != before["counts.parquet"]


def test_a_stored_spec_that_is_being_extended_is_not_replaced(tmp_path):
    folder = tokspec.build("word", tmp_path / "out", corpus=["a b"]).path
    with pytest.raises(tokspec.InputError, match=r"tokspec\.yaml is also an input"):
        tokspec.build({"extends": folder, "model_max_length": 9}, folder, corpus=unread())


@pytest.mark.hub
def test_what_a_base_leaves_to_its_class_is_no_change(tmp_path):
    tokspec.add("openai-community/gpt2", ["<a>"], tmp_path / "out")
    again = tokspec.add("openai-community/gpt2", ["<a>", "<b>"], tmp_path / "out")
    assert again.replaced == ("compatible", 1, 0, 0, ())


@pytest.mark.skipif(os.name == "nt", reason="needs pipes and links")
def test_a_page_is_written_through_a_pipe_and_a_link(base, tmp_path):
    explanation, pipe, link = tokspec.explain(base("gpt2"), "a"), tmp_path / "p", tmp_path / "l"
    os.mkfifo(pipe)
    explanation.save_html(tmp_path / "target")
    link.symlink_to("target")
    explanation.save_html(link)
    with ThreadPoolExecutor() as pool:
        piped = pool.submit(pipe.read_bytes)
        explanation.save_html(pipe)
    assert piped.result() == (tmp_path / "target").read_bytes() and link.is_symlink()


@pytest.mark.parametrize("corpus", ["*.json", "**/*.json", "."])
def test_a_corpus_that_matches_the_output_builds_twice(tmp_path, monkeypatch, corpus):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.json").write_text('[{"text": "one two one two"}]')
    first = contents(tokspec.build("gpt2", "out", corpus=corpus).path)
    assert contents(tokspec.build("gpt2", "out", corpus=corpus).path) == first
    assert tokspec.build("gpt2", "out", corpus=corpus, check=True).ok


def test_a_count_that_cannot_be_written_moves_nothing(tmp_path, monkeypatch):
    parquet = need("pyarrow.parquet")
    counts = tokspec.count("gpt2", tmp_path / "counts.parquet", corpus=["one text"]).path
    before = contents(tmp_path)

    def fail(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(parquet.ParquetWriter, "write_table", fail)
    with pytest.raises(tokspec.InputError, match="No space"):
        tokspec.count("gpt2", counts, corpus=["another"], force=True)
    assert contents(tmp_path) == before


def test_a_second_refused_build_keeps_the_first(checkpoint):
    for size in (900, 1000, 1000):
        with pytest.raises(tokspec.InputError, match="the result is in"):
            tokspec.build(SPEC, checkpoint, corpus=SAMPLE, settings={"model.vocab_size": size})
    kept = sorted(checkpoint.parent.glob("*.new*"))
    assert [len(read_json(each / "tokenizer.json")["model"]["vocab"]) for each in kept] == [
        900,
        1000,
    ]


def test_a_second_replacement_names_the_backup_with_the_models_own_tokenizer(checkpoint):
    for corpus in (OTHER_TEXT, ["a third text"]):
        built = tokspec.build(SPEC, checkpoint, corpus=corpus, force=True)
        assert f"Its own tokenizer is in {checkpoint}.backup-1." in str(built.notes)
