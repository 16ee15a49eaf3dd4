"""A new token is of a kind that its base has, and `model.keep_apart`, which says what kinds."""

import re
from functools import cache

import pytest
from support import SAMPLE, corpus_sample, flores, need, shared

import tokspec
from tokspec.adapt.base_rules import BaseRules
from tokspec.formats.loader import load_tokenizer

MISTRAL = "vocab/mistral_tokenizer_v1.model"
LINES = SAMPLE.read_text("utf-8").splitlines()
TEMPTING = ["In 1999 und so weiter, sagte er.\nabcЖук mp3 (x) e\u0301te\u0301."] * 300


@cache
def kept_apart(name):
    table = BaseRules(load_tokenizer(shared(name))).keep_apart()
    return {(left, right) for left, rights in table.items() for right in rights}


def learned(built, start=0):
    bundle, fixed = built.bundle, built.bundle.added_ids.keys() | {"<0x0A>"}
    ids = [n for token, n in bundle.model.ids.items() if n >= start and token not in fixed]
    return [bundle.bytes_of_id(number).decode(errors="ignore") for number in ids]


def matching(pattern, texts):
    return [text for text in texts if re.search(pattern, text)]


def test_a_sentencepiece_base_shows_the_rules_of_its_trainer():
    joins = {
        ("digit", "digit"),
        ("space", "digit"),
        ("letter", "punctuation"),
        ("letter", "letter"),
    }
    assert joins <= kept_apart(MISTRAL) & kept_apart("tokenizers/phi3")
    assert ("space", "letter") not in kept_apart(MISTRAL)


@pytest.mark.slow
def test_a_join_that_the_bases_corpus_merely_lacked_is_no_rule(base):
    assert kept_apart("vocab/r50k_base.tiktoken") == set()  # It has no indents, and no Persian.
    assert kept_apart("vocab/o200k_base.tiktoken") == {("letter", "letter")}
    for preset in ("gpt2", "llama2", "bert-cased"):
        assert BaseRules(base(preset).bundle).keep_apart() == {}


@pytest.mark.slow
@pytest.mark.parametrize("adapt", [{"extend_by": 500}, {"retrain": 3000}, None])
def test_extending_retraining_and_init_all_keep_apart_what_the_base_does(build, adapt, tmp_path):
    name, corpus = shared("tokenizers/phi3"), [*corpus_sample("de"), *TEMPTING]
    if adapt:
        built = build({"base": name, "adapt": adapt}, corpus)
    else:
        tokspec.init(output=tmp_path / "spec.yaml", from_tokenizer=name)
        built = build(tmp_path / "spec.yaml", corpus, settings={"model.vocab_size": 3000})
    texts = learned(built, 32_011 if "extend_by" in (adapt or ()) else 0)
    assert len(texts) >= 500
    assert matching(r"\S\s|\d.|.\d|[a-z][.,)]|\([a-z]|cЖ|\n.", texts) == []


@pytest.mark.slow
def test_an_extension_gives_no_number_and_little_english_other_ids(build):
    old = load_tokenizer(shared(MISTRAL)).backend
    built = build({"base": shared(MISTRAL), "adapt": {"extend_by": 500}}, corpus_sample("tr"))

    def changed(texts):
        pairs = zip(old.encode_batch(texts), built.bundle.backend.encode_batch(texts), strict=True)
        return sum(before.ids != after.ids for before, after in pairs) / len(texts)

    assert changed([f"{number}\n{number}." for number in range(3000)]) == 0
    assert changed(flores("eng_Latn")) < 0.02
    shares = built.to_dict()["adapt"]["other_ids"]
    assert (shares["numbers"], shares["en"], shares["zh"]) == (0, 0, 0) and shares["tr"] > 0.9
    assert re.search(r"other ids +for 0% of numbers.*\n.*en 0%, tr", str(built))


@pytest.mark.slow
def test_the_rule_can_be_turned_off_and_the_summary_then_shows_the_numbers(build):
    spec = {"base": shared(MISTRAL), "adapt": {"extend_by": 20}, "model": {"keep_apart": {}}}
    built = build(spec, TEMPTING)
    assert " 1999" in learned(built, 32_000)
    assert built.to_dict()["adapt"]["other_ids"]["numbers"] > 0
    again = build(built.path / "tokspec.yaml", TEMPTING, settings={"base": shared(MISTRAL)})
    assert tokspec.diff(built, again).verdict == "identical"


def test_a_small_sentencepiece_model_shows_its_rules_too(build, tmp_path):
    need("sentencepiece").SentencePieceTrainer.train(
        sentence_iterator=iter(LINES),
        model_prefix=str(tmp_path / "small"),
        vocab_size=600,
        split_digits=True,
        minloglevel=2,
    )
    built = build({"base": tmp_path / "small.model", "adapt": {"extend_by": 15}}, TEMPTING)
    assert matching(r"\d\d|[a-z][.,]", learned(built, 600)) == []


@pytest.mark.parametrize("preset", ["gpt2", "llama2", "bert-cased", "t5"])
def test_keep_apart_holds_under_each_model_type(build, preset):
    corpus = [*LINES, *["abcЖук mp3 1999 e\u0301Ж"] * 300]
    apart = {"letter": ["letter", "digit"], "digit": "digit"}
    plain, kept = (
        learned(build({"extends": preset, "model": {"vocab_size": 900, **model}}, corpus))
        for model in ({}, {"keep_apart": apart})
    )
    pattern = r"c[Ж]|p3|\d\d|e\u0301Ж|éЖ"
    assert matching(pattern, plain) and not matching(pattern, kept)
    assert matching("ук", kept)


@pytest.mark.slow
def test_superwords_cross_spaces_and_keep_the_rest_apart(build):
    spec = {"base": shared(MISTRAL), "adapt": {"retrain": 1500}, "model": {"superwords": True}}
    texts = learned(build(spec, [*LINES, *TEMPTING]))
    assert matching("[a-z] [a-z]", texts) and not matching(r"\d\d|[a-z][.,]", texts)


def test_japanese_scripts_and_a_scripts_own_signs_stay_joined(build):
    spec = {"base": shared(MISTRAL), "adapt": {"extend_by": 40}}
    texts = learned(build(spec, ["食べる", "བོད་ཡིག"] * 50), 32_000)
    assert matching("食べる", texts) and matching("ད་ཡ", texts)


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        (["digit"], "should map a kind of character"),
        ({"digits": "digit"}, "Did you mean digit"),
        ({"space": "space"}, "cannot keep space apart from itself"),
    ],
)
def test_a_wrong_keep_apart_is_refused(build, value, cause):
    with pytest.raises(tokspec.SpecError, match=cause):
        build({"extends": "gpt2", "model": {"keep_apart": value}}, LINES)


@pytest.mark.parametrize("preset", ["multilingual", "llama2"])
@pytest.mark.parametrize("how", ["extend_by", "retrain", "init", "retrain with superwords"])
def test_on_a_base_with_superwords_only_that_key_learns_more_of_them(build, tmp_path, preset, how):
    model, key = {"vocab_size": 1500, "superwords": True}, "qzxvJkwPlmrTbnYhgfDsaUioEr"
    old = build({"extends": preset, "model": model}, corpus_sample("en"))
    corpus = [*corpus_sample("de"), *(f"login by {key} from {line[:9]}" for line in LINES)]
    if how == "init":
        tokspec.init(from_tokenizer=old, output=tmp_path / "new.yaml")
        spec = tmp_path / "new.yaml"
    else:
        spec = {"base": old.path, "adapt": {how.split()[0]: 1500}}
        spec["model"] = {"superwords": True} if "superwords" in how else {}
    texts = learned(build(spec, corpus), old.vocab_size if how == "extend_by" else 0)
    assert matching(key[:6], texts) == []
    assert len(matching(r"\w $", texts)) < 15
    if how != "extend_by":  # It may lengthen the last word of one of the base's superwords.
        assert bool(matching(r"\w \w", texts)) == ("superwords" in how)
