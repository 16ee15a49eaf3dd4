"""A result holds its own tokenizer, and a live tokenizer is taken wherever a folder is."""

import gc
import os
import pickle
import shutil
import tempfile
from pathlib import Path

import numpy as np
import pytest
import yaml
from support import SAMPLE, contents, need, read_json
from tokenizers import Tokenizer, models, normalizers, processors

import tokspec

pytestmark = pytest.mark.folder
TEXT = "The river runs past the mill."


@pytest.fixture(autouse=True)
def temporary(tmp_path, monkeypatch):
    """Work in an empty folder, and return the one that gets the temporary files."""
    for name in ("here", "temporary"):
        (tmp_path / name).mkdir()
    monkeypatch.chdir(tmp_path / "here")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temporary"))
    return tmp_path / "temporary"


def small(size=400, preset="gpt2", **options):
    return tokspec.build(preset, corpus=SAMPLE, settings={"model.vocab_size": size}, **options)


@pytest.fixture(params=["unsaved", "deleted", "transformers", "tokenizers"])
def held(request):
    """The tokenizer of the folder `reference`, as each kind of object that has no folder."""
    built = small(output="gpt2")
    Path("gpt2").rename("reference")
    if request.param == "unsaved":
        return small(save=False)
    if request.param == "deleted":
        return built
    return built.tokenizer if request.param == "transformers" else built.tokenizer._tokenizer


def test_two_builds_into_one_folder_each_keep_their_own():
    a, b = [small(size) for size in (400, 500)]
    assert a.path == b.path
    assert (len(a.tokenizer), len(b.tokenizer)) == (400, 500)
    assert tokspec.diff(a, b).verdict == "incompatible"
    assert repr(a) == f"Built(model='BPE', vocab_size=400, path={str(a.path)!r})"


def test_every_result_outlives_its_folder_and_the_working_folder(monkeypatch, tmp_path):
    built = small(output="a")
    results = {
        401: tokspec.add(built, "<x>", "b"),
        400: tokspec.export(built, "transformers", "c"),
        300: small(output="d", sizes=[300, 350])[0],
    }
    monkeypatch.chdir(tmp_path)
    assert tokspec.check(built).ok
    shutil.rmtree("here")
    for size, result in results.items():
        assert len(result.tokenizer) == tokspec.inspect(result).to_dict()["size"] == size


@pytest.mark.skipif(os.name == "nt", reason="Windows cannot delete the working folder")
def test_a_result_needs_no_working_folder():
    built = small(output="a")
    shutil.rmtree(Path.cwd())
    assert tokspec.diff(built, built).verdict == "identical"


def test_a_file_that_is_put_beside_a_result_is_not_part_of_it():
    built = small(output="a")
    Path("a/chat_template.jinja").write_text("{{ messages }}")
    assert built.tokenizer.chat_template is None


def test_every_function_takes_it_and_names_no_temporary_file(held, temporary):
    ids = tokspec.explain("reference", TEXT).ids
    assert tokspec.explain(held, TEXT).ids == ids
    difference, added = tokspec.diff("reference", held), tokspec.add(held, "<x>", "added")
    assert difference.verdict == "identical"
    assert added.tokenizer(TEXT + "<x>")["input_ids"] == [*ids, 400]
    compared = tokspec.compare(held, "reference", string=TEXT)
    inspected = tokspec.inspect(held)
    assert inspected.to_dict()["size"] == 400
    exported = tokspec.export(held, "transformers", "exported")
    assert exported.tokenizer(TEXT)["input_ids"] == ids
    Path("kept.yaml").write_text(tokspec.init(from_tokenizer=held, keep_vocab=True))
    kept = tokspec.build("kept.yaml", settings={"base": held})
    assert kept.tokenizer(TEXT)["input_ids"] == ids
    checked = tokspec.check(held)
    assert checked.findings == []
    results = [difference, added, compared, inspected, exported, kept, checked]
    said = [f"{each} {each!r} {each.to_dict()}" for each in results]
    said += [tokspec.init(from_tokenizer=held), repr(added.tokenizer), repr(contents("."))]
    assert str(temporary) not in " ".join(said)


def test_a_spec_that_keeps_its_vocabulary_says_how_to_build_it(held):
    with pytest.raises(tokspec.InputError, match="as from_tokenizer="):
        tokspec.init(held, keep_vocab=True)
    text = tokspec.init(output="kept.yaml", from_tokenizer=held, keep_vocab=True)
    command = text.splitlines()[1].removeprefix("# Build it with: ")
    built = eval(command, {"tokspec": tokspec, "tokenizer": held})
    assert tokspec.diff(held, built).verdict == "identical"


def test_a_stored_spec_says_that_its_base_was_in_memory(held):
    spec = {"base": held, "special_tokens": {"additional_special_tokens": ["<x>"]}}
    built = tokspec.build(spec, "out")
    assert yaml.safe_load(Path("out/tokspec.yaml").read_text())["base"].endswith(" (in memory)")
    assert read_json("out/tokspec-build.json")["base"]["vocab_size"] == 400
    assert tokspec.build(spec, "out", check=True).ok
    assert tokspec.diff(built, tokspec.build(built.spec, save=False)).verdict == "identical"
    with pytest.raises(tokspec.InputError, match="its files were not stored"):
        tokspec.build("out/tokspec.yaml", "again")
    again = tokspec.build("out/tokspec.yaml", "again", settings={"base": "reference"})
    assert again.tokenizer.get_vocab() == built.tokenizer.get_vocab()


def test_its_tokens_can_be_required(held, temporary):
    spec = {"extends": "gpt2", "model": {"vocab_size": 450, "require": {"tokenizer": held}}}
    built = tokspec.build(spec, "out", corpus=["xyz xyz"])
    assert "Ġthe" in built.tokenizer.get_vocab()
    assert str(temporary) not in repr(contents("out"))


def test_a_result_that_is_still_in_its_folder_is_a_base_under_that_name():
    built = small(output="a")
    tokspec.build({"base": built}, "b")
    assert yaml.safe_load(Path("b/tokspec.yaml").read_text())["base"] == "../a"
    with pytest.raises(tokspec.InputError, match="holds the base"):
        tokspec.add(built, "<x>", "a")


def test_a_live_tokenizer_is_read_as_it_is_now_without_its_last_calls_padding():
    built = small(save=False)
    live = built.tokenizer
    live(["a", TEXT], padding=True, truncation=True, max_length=3)
    assert tokspec.diff(built, live).verdict == "identical"
    assert live.backend_tokenizer.truncation
    live.add_tokens(["Kubernetes"])
    assert tokspec.diff(built, live).added == 1


def test_a_live_tokenizer_keeps_a_pipeline_that_its_class_would_undo(base):
    live = need("transformers").AutoTokenizer.from_pretrained(base("gpt2").path)
    assert type(tokspec.add(live, "<x>", save=False).tokenizer) is type(live)
    live.backend_tokenizer.normalizer = normalizers.Replace("k8s", "river")
    added = tokspec.add(live, "<x>", save=False)
    assert added.tokenizer.encode("k8s") == live.encode("river")
    assert tokspec.diff(live, added).verdict == "compatible"
    assert tokspec.diff(base("gpt2"), live).verdict == "incompatible"


def test_a_live_tokenizer_keeps_the_settings_that_were_changed_after_loading():
    live = small(save=False).tokenizer
    changed = {
        "padding_side": "left",
        "truncation_side": "left",
        "model_input_names": ["input_ids"],
        "split_special_tokens": True,
        "clean_up_tokenization_spaces": True,
    }
    for key, value in changed.items():
        setattr(live, key, value)
    added = tokspec.add(live, ["<x>"], save=False).tokenizer
    assert {key: getattr(added, key) for key in changed} == changed


def test_check_finds_a_fault_of_a_live_tokenizer():
    live = small(preset="bert-cased", save=False).tokenizer
    wrong = processors.TemplateProcessing("[CLS] $A", special_tokens=[("[CLS]", 77)])
    live.backend_tokenizer.post_processor = wrong
    assert "77" in str(checked := tokspec.check(live)) and not checked.ok


def test_an_export_to_another_format_holds_its_tokenizer_too():
    built = small(preset="bert-cased", save=False)
    exported = tokspec.export(built, "vocab.txt", "words.txt")
    Path("words.txt").unlink()
    assert tokspec.explain(exported, "river").ids == tokspec.explain(built, "river").ids


def test_an_object_that_cannot_be_read_is_refused_by_name(temporary):
    custom = Tokenizer(models.BPE())
    custom.normalizer = normalizers.Normalizer.custom(object())
    for value, message in ((custom, "Tokenizer cannot be saved"), (3, "type int is not")):
        with pytest.raises(tokspec.InputError, match=message):
            tokspec.check(value)
    for spec in ({"base": 3}, custom):
        with pytest.raises(tokspec.SpecError, match="should be a"):
            tokspec.build(spec)
    with pytest.raises(tokspec.InputError, match=r"^Tokenizer\.json: "):
        tokspec.explain(Tokenizer(models.BPE()), TEXT)


def test_a_copy_lasts_as_long_as_what_reads_it(temporary):
    built = pickle.loads(pickle.dumps(small(save=False)))
    tokenizer = built.tokenizer
    del built
    gc.collect()
    assert contents(temporary)
    del tokenizer
    gc.collect()
    assert not contents(temporary)


def test_an_unsaved_build_writes_nothing_and_then_saves_the_same_folder(temporary):
    Path("saved_tokenizers/gpt2").mkdir(parents=True)
    Path("saved_tokenizers/gpt2/vocab.txt").write_text("mine")
    built, sweep = small(save=False), small(save=False, sizes=[300, 400])
    added = tokspec.add(built, "<x>", save=False)
    assert list(contents(".")) == ["saved_tokenizers/gpt2/vocab.txt"]
    assert (built.path, added.vocab_size) == (None, 401)
    assert str(built).startswith("Built gpt2 (in memory)") and "300" in str(sweep)
    assert len(tokspec.compare(sweep, string=TEXT).to_dict()["tokenizers"]) == 2
    assert built.save("a").path == Path("a")
    sweep.save("sizes")
    assert contents("a") == contents(small(output="b").path) == contents("sizes/400")
    with pytest.raises(tokspec.InputError, match="did not write"):
        built.save("saved_tokenizers/gpt2")
    built.save("saved_tokenizers/gpt2", force=True)
    assert Path("saved_tokenizers/gpt2.backup-1/vocab.txt").read_text() == "mine"


def test_a_later_save_still_finds_and_spares_the_base(monkeypatch, tmp_path):
    small(output="a")
    added = tokspec.add("a", "<x>", save=False)
    monkeypatch.chdir(tmp_path)
    with pytest.raises(tokspec.InputError, match="holds the base"):
        added.save("here/a")
    for output in ("here/b", "here/a", "here/c"):
        added.save(output, force=True)
        assert tokspec.build(f"{output}/tokspec.yaml", save=False).vocab_size == 401
        assert tokspec.build(f"{output}/tokspec.yaml", output, check=True).ok


def test_a_failed_check_writes_nothing_without_a_save():
    spec = {"extends": "gpt2", "expect": {"text": TEXT, "max_tokens": 1}}
    with pytest.raises(tokspec.CheckError):
        tokspec.build(spec, corpus=["a b"], save=False)
    assert not contents(".")


@pytest.mark.parametrize("option", [{"output": "a"}, {"force": True}, {"check": True}])
def test_what_only_a_save_uses_is_refused_without_one(option):
    with pytest.raises(tokspec.InputError, match="cannot apply"):
        small(save=False, **option)


def test_an_unsaved_sweep_takes_its_sizes_as_an_array():
    sweep = tokspec.build("gpt2", corpus=SAMPLE, sizes=np.array([300, 400]), save=False)
    assert [built.vocab_size for built in sweep] == [300, 400]


@pytest.mark.parametrize("name", ["ByT5Tokenizer", "CanineTokenizer"])
def test_a_class_without_a_vocabulary_is_refused_by_name(name):
    with pytest.raises(tokspec.InputError, match=f"{name} computes its ids"):
        tokspec.check(getattr(need("transformers"), name)())


def test_a_folder_given_as_save_is_refused_before_anything_is_written():
    with pytest.raises(tokspec.InputError, match="Give the folder as output="):
        tokspec.build("gpt2", corpus=["a b"], save="folder")
    assert not contents(".")
