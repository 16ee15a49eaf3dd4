"""A class is tried on a reduced vocabulary. The same trial on the real folder is the reference."""

import json

import numpy as np
import pytest
from foreign import BERT_ROLES, LINES, as_dict, save, stock
from support import need

import tokspec
from tokspec.formats.huggingface.auto_tokenizer import Framed
from tokspec.formats.huggingface.trial import Trial, reduced_files
from tokspec.formats.loader import load_tokenizer
from tokspec.formats.probes import TRIAL_TEXTS
from tokspec.formats.tokenizer_files import new_tokenizer_json
from tokspec.pipeline import reduced
from tokspec.pipeline.bundle import Bundle

TEXTS = [*TRIAL_TEXTS, LINES[3], "<s>The cat</s> sat<late>", Framed("A")]
GPT2 = {"tokenizer_class": "GPT2Tokenizer", "bos_token": "<s>", "eos_token": "</s>"}
GPT2 |= {"unk_token": "</s>"}
BERT = {"tokenizer_class": "BertTokenizer", **BERT_ROLES}


@pytest.fixture(autouse=True)
def few_ids_stay(monkeypatch):
    monkeypatch.setattr(reduced, "FIRST_IDS", 5)


def tried(folder):
    """Try a folder, and compare each outcome with that of its real files."""
    bundle = load_tokenizer(folder)
    trial = Trial.of(bundle, TEXTS)
    whole = Trial.on(folder, bundle, TEXTS).outcomes
    assert [each.in_file for each in trial.outcomes] == [each.in_file for each in whole]
    assert [each.departs for each in trial.outcomes] == [each.departs for each in whole]
    return trial, trial.bundle.size < bundle.size


def with_late_token(kind, **stages):
    tokenizer = stock(kind)
    tokenizer.add_special_tokens(["<late>"])
    return as_dict(tokenizer) | stages


@pytest.mark.parametrize("preset", ["gpt2", "llama2", "t5", "bert-uncased", "word"])
def test_a_reduced_vocabulary_gives_its_texts_the_same_tokens(base, preset):
    bundle = base(preset).bundle
    small, new_ids = reduced.reduced(bundle, TEXTS)
    assert small.size < bundle.size
    for text in TEXTS:
        whole = bundle.backend.encode(text, text)
        assert small.backend.encode(text, text).ids == [new_ids[number] for number in whole.ids]


@pytest.mark.parametrize("preset", ["gpt2", "llama2", "t5", "bert-uncased"])
def test_a_reduced_vocabulary_keeps_a_long_token(base, preset):
    word = "pneumonoultramicroscopic"
    bundle = tokspec.add(base(preset), word, require=True, save=False).bundle
    small, _ = reduced.reduced(bundle, [f"a {word}"])
    assert small.encode(f"a {word}").tokens[-1].endswith(word)


@pytest.mark.folder
@pytest.mark.parametrize(("kind", "config"), [("gpt2", GPT2), ("bert", BERT)])
def test_a_class_that_follows_the_file_gets_few_tokens(tmp_path, kind, config):
    trial, is_reduced = tried(save(tmp_path, with_late_token(kind), config))
    assert is_reduced
    assert not trial.departures


@pytest.mark.parametrize(
    ("kind", "stages", "config"),
    [
        ("gpt2", {"normalizer": {"type": "Lowercase"}}, GPT2),
        ("gpt2", {"normalizer": {"type": "NFKC"}}, GPT2),
        ("gpt2", {}, GPT2 | {"add_prefix_space": True}),
        ("bert", {}, BERT | {"do_lower_case": False}),
        ("bert", {}, BERT | {"strip_accents": False}),
        ("bert", {"pre_tokenizer": {"type": "WhitespaceSplit"}}, BERT),
        ("bert", {}, BERT | {"cls_token": "<late>"}),
    ],
)
def test_each_departure_shows_on_few_tokens(tmp_path, kind, stages, config):
    need("transformers", "5")
    trial, is_reduced = tried(save(tmp_path, with_late_token(kind, **stages), config))
    assert is_reduced
    assert trial.departures


def test_a_class_that_splits_elsewhere_finds_the_merges_that_the_file_never_uses(tmp_path):
    need("transformers", "5")
    content = with_late_token("gpt2")
    apart = {"type": "Split", "pattern": {"Regex": "."}, "behavior": "Isolated", "invert": False}
    steps = [apart, content["pre_tokenizer"]]
    content["pre_tokenizer"] = {"type": "Sequence", "pretokenizers": steps}
    trial, is_reduced = tried(save(tmp_path, content, GPT2))
    assert is_reduced
    assert trial.departures[0].in_class == stock("gpt2").encode(TEXTS[0]).tokens


@pytest.mark.parametrize(
    "config",
    [
        {"tokenizer_class": "GPT2Tokenizer"},  # It adds <|endoftext|>.
        GPT2 | {"fix_mistral_regex": True},
    ],
)
def test_a_class_that_depends_on_the_vocabulary_gets_all_of_it(tmp_path, config):
    _, is_reduced = tried(save(tmp_path, with_late_token("gpt2"), config))
    assert not is_reduced


SERIES = [f"<audio_{number}>" for number in range(400)]


def with_series(tmp_path, **config):
    tokenizer = stock("gpt2")
    tokenizer.add_special_tokens(SERIES)
    listed = {token["id"]: token for token in as_dict(tokenizer)["added_tokens"]}
    listed = {id: {key: t[key] for key in t if key != "id"} for id, t in listed.items()}
    usual = {"added_tokens_decoder": listed, "additional_special_tokens": SERIES}
    return load_tokenizer(save(tmp_path, tokenizer, GPT2 | usual | config))


def test_a_long_series_is_tried_by_its_ends_and_the_tokens_in_the_texts(tmp_path):
    trial = Trial.of(with_series(tmp_path), ["a<audio_350>b"])
    assert [text for text in SERIES[300:] if text in trial.auto.ids] == [SERIES[350], SERIES[-1]]
    assert trial.outcomes[0].in_class == trial.outcomes[0].in_file == ["a", SERIES[350], "b"]


def test_a_token_with_a_role_in_the_middle_of_a_series_keeps_its_id(tmp_path):
    bundle = with_series(tmp_path, pad_token=SERIES[350])
    trial = Trial.of(bundle, TEXTS)
    assert trial.auto.ids == trial.bundle.ids
    assert SERIES[350] in trial.auto.ids


def test_a_token_with_other_flags_in_the_middle_of_a_series_is_tried(tmp_path):
    tokenizer = stock("gpt2")
    tokenizer.add_special_tokens(SERIES)
    content = as_dict(tokenizer)
    content["added_tokens"][-50]["lstrip"] = True
    trial = Trial.of(load_tokenizer(save(tmp_path, content, GPT2)), TEXTS)
    assert [text for text in SERIES[300:] if text in trial.auto.ids] == [SERIES[350], SERIES[-1]]


def test_a_result_is_tried_with_the_scores_that_it_will_be_saved_with():
    scores = (-10 * np.random.default_rng(0).random(200, np.float32).astype(float)).tolist()
    rows = [(chr(0x4E00 + number), score) for number, score in enumerate(scores)]
    bundle = Bundle(new_tokenizer_json({"type": "Unigram", "vocab": rows, "unk_id": 0}, []))
    _, files = reduced_files(bundle, [], {})
    tried, saved = (json.loads(each["tokenizer.json"]) for each in (files, bundle.files()))
    assert tried["model"] == saved["model"]
