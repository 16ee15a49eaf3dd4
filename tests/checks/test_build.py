"""What a build points out in its corpus and in its result."""

import re

import pytest
import yaml
from support import contents, corpus_sample, need

import tokspec

SIZE = {"vocab_size": 4000}


def test_the_summary_gives_a_line_that_helps_hindi(build):
    built = build({"extends": "gpt2", "model": SIZE}, corpus_sample("hi"))
    bound, line = re.search(r"pass ([\d.]+) bytes .* `(.*)`", str(built)).groups()
    better = build({"extends": "gpt2", "model": SIZE, **yaml.safe_load(line)}, corpus_sample("hi"))
    assert built.to_dict()["bytes_per_token"] == pytest.approx(float(bound), rel=0.1)
    assert better.to_dict()["bytes_per_token"] > 1.5 * float(bound)
    assert not better.notes


@pytest.mark.parametrize("language", ["en", "de", "zh"])
def test_other_scripts_get_no_hint(build, language):
    assert "combining marks" not in str(build("gpt2", corpus_sample(language)))


def test_a_note_says_whether_its_fault_is_the_bases(build):
    same = {"special_tokens": {"pad_token": "<|endoftext|>"}}
    sound, faulty = (build({"extends": "gpt2", **more}, ["a"]) for more in ({}, same))
    (inherited,) = build({"base": faulty.path, "added_tokens": ["<x>"]}).notes
    assert inherited.startswith("pad-is-eos") and f"from the base, {faulty.path.name}." in inherited
    (own,) = build({"base": sound.path, **same}).notes
    assert own.startswith("pad-is-eos") and "base" not in own


def test_a_word_that_the_model_in_the_folder_would_decode_wrongly_is_refused(build):
    need("transformers", "5")
    folder = build("chatml", ["a"]).path
    (folder / "config.json").write_text('{"model_type": "qwen2"}')
    before = contents(folder)
    with pytest.raises(tokspec.CheckError, match="'Müllerstraße' decodes as"):
        tokspec.add(folder, ["Müllerstraße"], output=folder, force=True)
    assert contents(folder) == before
    assert "北京" in tokspec.add(folder, ["北京"], output=folder, force=True).tokenizer.get_vocab()


@pytest.mark.parametrize(("count", "is_slow"), [(20, False), (200, True)])
def test_added_words_that_slow_the_decoder_are_noted(base, build, count, is_slow):
    words = [f"término{number}" for number in range(count)]
    built = build({"base": str(base("gpt2").path), "added_tokens": words})
    assert any("makes decoding many times slower" in note for note in built.notes) == is_slow
    assert built.tokenizer.decode(built.tokenizer.encode(words[-1])) == words[-1]
