"""Steps that undo or misread an earlier one."""

import pytest
from support import SAMPLE, contents, shared

import tokspec

CORPUS = ["a 12 für a"] * 2
LOWER = {"type": "Lowercase"}


def replace(regex, content):
    return {"type": "Replace", "regex": regex, "content": content}


@pytest.mark.parametrize(
    "step",
    [
        *["Digits", "Punctuation", "Whitespace", "BertPreTokenizer", "UnicodeScripts"],
        {"type": "Split", "regex": r"\p{N}"},
    ],
    ids=str,
)
def test_a_step_that_would_split_a_characters_bytes_is_refused(build, step):
    with pytest.raises(tokspec.SpecError, match="before ByteLevel"):
        build({"model": "BPE", "pre_tokenizer": ["ByteLevel", step]}, CORPUS)


@pytest.mark.parametrize(
    "steps", [["Digits", "ByteLevel"], ["ByteLevel", {"type": "Split", "regex": "[0-9]"}]]
)
def test_an_order_that_keeps_characters_whole_builds(build, steps):
    built = build({"model": "BPE", "pre_tokenizer": steps}, CORPUS)
    assert len(built.bundle.backend.encode(" für")) == 1
    assert "step-order" not in str(built.notes)


def test_a_published_pipeline_with_that_order_can_be_trained_again(build):
    falcon = shared("tokenizers/falcon")
    assert build({"base": falcon, "adapt": {"retrain": 500}}, SAMPLE).vocab_size == 500


@pytest.mark.parametrize("preset", ["bert-cased", "gpt2", "llama2", "t5"])
@pytest.mark.parametrize("key", ["special_tokens.additional_special_tokens", "added_tokens"])
def test_a_token_that_the_normalizer_writes_is_found(build, preset, key):
    spec = {"extends": preset, "normalizer": [LOWER, replace(r"\d+", "<num>")]}
    built = build(spec, CORPUS, settings={key: ["<num>"]})
    assert built.tokenizer.tokenize("a 12")[-1] == "<num>"
    assert [token for token in built.bundle.model.ids if "nu" in token] == ["<num>"]
    assert contents(build(built.path, CORPUS).path) == contents(built.path)


def test_a_written_token_that_could_never_be_found_is_refused(build):
    spec = {"extends": "gpt2", "normalizer": [LOWER, replace(r"\d+", "[NUM]")]}
    with pytest.raises(tokspec.SpecError, match="never be found"):
        build(spec | {"special_tokens": {"additional_special_tokens": ["[NUM]"]}}, CORPUS)


@pytest.mark.parametrize(
    ("normalizer", "pre_tokenizer", "words"),
    [
        ([LOWER, replace("[A-Z]", "x")], [], "Replace finds nothing, as Lowercase"),
        ([LOWER], [{"type": "Split", "regex": "[A-Z]"}], "Split finds nothing, as Lowercase"),
        ([], ["Metaspace", {"type": "Split", "pattern": " "}], "nothing, as Metaspace"),
        ([], ["ByteLevel", "WhitespaceSplit"], "nothing, as ByteLevel"),
        ([], ["Metaspace", {"type": "Split", "named": "gpt2"}], "splits each ▁ from its word"),
        (["StripAccents"], [], "Put NFD"),
        (["NFD", "NFC", "StripAccents"], [], "Put NFD"),
        ([{"type": "Prepend", "prepend": " "}, "Strip"], [], "undoes what this Prepend"),
    ],
)
def test_a_wasted_step_gets_a_warning(build, normalizer, pre_tokenizer, words):
    spec = {"model": "BPE", "normalizer": normalizer, "pre_tokenizer": pre_tokenizer}
    assert words in str(build(spec, CORPUS).notes)


def test_a_regex_that_backtracks_without_end_is_named(build):
    spec = "model: BPE\npre_tokenizer: {type: Split, regex: '(\\w+\\s?)+$'}"
    with pytest.raises(tokspec.CheckError, match=r"regex \(\\w\+.* \(.*yaml:2\) backtracks"):
        build(spec, SAMPLE)
