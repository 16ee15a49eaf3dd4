from pathlib import Path

import pytest

from tokspec import SpecError, load_spec


def texts(spec):
    return [token.content for token in spec.named_tokens()]


def test_mappings_merge():
    spec = load_spec({"extends": "bert-uncased", "normalizer": {"strip_accents": False}})
    assert (spec.normalizer[0].lowercase, spec.normalizer[0].strip_accents) == (True, False)


def test_lists_replace():
    spec = load_spec({"extends": "t5", "normalizer": ["NFC"]})
    assert [step.type for step in spec.normalizer] == ["NFC"]


def test_null_removes():
    spec = load_spec({"extends": "gpt2", "post_processor": None}, ["special_tokens.pad_token=null"])
    assert (spec.post_processor, texts(spec)) == ((), ["<|endoftext|>"])


def test_additional_special_tokens_accumulate():
    spec = load_spec(
        {"extends": "chatml", "special_tokens": {"additional_special_tokens": ["<x>"]}},
        ["special_tokens.additional_special_tokens=[<y>, <x>]"],
    )
    assert texts(spec)[1:] == ["<|im_start|>", "<|im_end|>", "<|pad|>", "<x>", "<y>"]


def test_another_model_type_keeps_only_the_size():
    spec = load_spec("llama2", ["model.vocab_size=999", "model.type=Unigram"])
    model = spec.model
    assert (model.type, model.vocab_size, model.byte_fallback) == ("Unigram", 999, False)


def test_merges_and_vocab_size_displace_each_other():
    model = load_spec("gpt2", ["model.vocab_size=999", "model.merges=5"]).model
    assert (model.vocab_size, model.merges) == (None, 5)
    model = load_spec("gpt2", {"model.merges": 5, "model.vocab_size": 999}).model
    assert (model.vocab_size, model.merges) == (999, None)


def test_a_path_resolves_against_whatever_wrote_it(tmp_path):
    (tmp_path / "base").mkdir()
    (tmp_path / "base/a.yaml").write_text("model: BPE\ncorpus: text.txt")
    (tmp_path / "b.yaml").write_text("extends: base/a.yaml")
    assert Path(load_spec(tmp_path / "b.yaml").corpus[0].path) == tmp_path / "base/text.txt"
    assert load_spec(tmp_path / "b.yaml", ["corpus=text.txt"]).corpus[0].path == "text.txt"

    (source,) = load_spec(tmp_path / "b.yaml", ["corpus.limit=1KB"]).corpus
    assert (Path(source.path), source.limit.size) == (tmp_path / "base/text.txt", 1000)


def test_a_setting_reaches_into_a_list():
    assert load_spec("llama3", ["pre_tokenizer.0.named=o200k"]).pre_tokenizer[0].named == "o200k"


def test_a_setting_needs_no_quotes_for_what_yaml_would_misread():
    spec = load_spec(
        "bert-cased",
        [
            "model.continuing_subword_prefix=##",
            "special_tokens.mask_token=[M]",
            "post_processor.single=[CLS] $A",
        ],
    )
    assert (spec.model.prefix, texts(spec)[-1]) == ("##", "[M]")
    assert spec.post_processor[0].single == "[CLS] $A"


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ("model.vocab_sise=3", '"model.vocab_sise"]: .*\nDid you mean vocab_size'),
        ("model.vocab_size", "KEY=VALUE"),
        ("pre_tokenizer.2.named=gpt2", "a list of 2"),
    ],
)
def test_a_wrong_setting_is_named(setting, words):
    with pytest.raises(SpecError, match=words):
        load_spec("llama3", [setting])


def test_extends_can_be_set():
    spec = load_spec({"extends": "bert-cased"}, ["model.vocab_size=900", "extends=chatml"])
    assert spec == load_spec("chatml", ["model.vocab_size=900"])


def test_an_inherited_token_takes_an_id_or_a_flag_without_its_text():
    written = {"extends": "bert-cased", "special_tokens": {"pad_token": {"id": 7}}}
    tokens = load_spec(written, ["special_tokens.mask_token.lstrip=true"]).special_tokens
    assert (tokens.pad_token.content, tokens.pad_token.id) == ("[PAD]", 7)
    assert (tokens.mask_token.content, tokens.mask_token.lstrip) == ("[MASK]", True)
