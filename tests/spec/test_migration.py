"""A stored spec keeps the defaults of the release that wrote it."""

import pytest
from support import ROOT, SAMPLE

import tokspec

STORED = ROOT / "tests" / "stored" / "format-1"
ADAPTED = (STORED / "adapted" / "tokspec.yaml").read_text("utf-8")
UNIGRAM = (STORED / "specs" / "t5.yaml").read_text("utf-8")


def loaded(text, tmp_path):
    (tmp_path / "any-name.yaml").write_bytes(text.encode())
    return tokspec.load_spec(tmp_path / "any-name.yaml")


@pytest.mark.parametrize(
    "text",
    [
        UNIGRAM,
        "\ufeff" + UNIGRAM.replace("\n", "\r\n"),
        ADAPTED,
        ADAPTED.replace("prune_to: 180, extend_by: 10", "retrain: 300"),
    ],
    ids=["unigram", "saved on Windows", "extend_by", "retrain"],
)
def test_format_1_learns_from_single_occurrences(text, tmp_path):
    assert loaded(text, tmp_path).model.min_frequency == 0


def test_a_spec_that_learns_no_merge_gets_no_training_key(tmp_path):
    spec = loaded(ADAPTED.replace(", extend_by: 10", ""), tmp_path)
    assert not spec.model.is_set("min_frequency")


def test_a_new_stored_spec_is_not_migrated(build):
    built = build({"base": STORED / "bert", "adapt": {"extend_by": 10}}, SAMPLE)
    assert tokspec.load_spec(built.path).model.min_frequency == 2


def test_format_1_may_have_a_step_after_byte_level(build):
    text = (STORED / "specs" / "gpt2.yaml").read_text("utf-8")
    built = build(text.replace("\nmodel:", "\n- {type: Digits}\nmodel:"), ["für"])
    assert built.bundle.backend.encode("für").tokens == ["fÃ", "¼", "r"]


def test_format_1_leaves_a_token_that_the_normalizer_writes_as_text(build):
    text = ADAPTED.replace("../bert", str(STORED / "bert"))
    text += "normalizer:\n- {type: Replace, regex: '[0-9]+', content: '[E1]'}\n"
    text = text.replace("[E1]", "<num>")
    assert "<num>" not in build(text, SAMPLE).bundle.backend.encode("12").tokens
    assert "<num>" in build(text.partition("\n")[2], SAMPLE).bundle.backend.encode("12").tokens


def test_format_1_compares_a_min_frequency_of_2_with_weighted_counts(build, tmp_path):
    (tmp_path / "a.txt").write_text("once")
    text = (STORED / "specs" / "gpt2.yaml").read_text("utf-8")
    source = {"path": tmp_path / "a.txt", "weight": 2}
    built = build(text.replace("min_frequency: 0", "min_frequency: 2"), source)
    assert built.bundle.backend.encode("once").tokens == ["once"]
    assert build(built.path / "tokspec.yaml", source).bundle == built.bundle
    assert len(build("gpt2", source).bundle.backend.encode("once")) == 4


def test_a_stored_template_with_a_marker_in_a_rare_branch_still_builds(build):
    template = 'chat_template: "{{ messages }}{% if tools %}<|undeclared|>{% endif %}"\n'
    stored = (STORED / "specs" / "gpt2.yaml").read_text("utf-8") + template
    assert "<|undeclared|>" in build(stored, SAMPLE).notes[-1]
    with pytest.raises(tokspec.CheckError, match="undeclared"):
        build(f"extends: gpt2\n{template}", SAMPLE)


def stored_over(base, lines):
    return f"{ADAPTED.splitlines()[0]}\nbase: {base.path}\n{lines}\n"


@pytest.mark.parametrize(
    ("preset", "step", "stage"),
    [
        ("roberta", "{type: ByteLevel, add_prefix_space: true}", "post_processor"),
        ("bert-cased", "{type: Metaspace}", "decoder"),
    ],
)
def test_format_1_replaces_a_stage_and_no_other(base, build, preset, step, stage):
    text = stored_over(base(preset), f"pre_tokenizer: [{step}]")
    built, old = build(text), base(preset).bundle.steps(stage)
    assert built.bundle.steps(stage) == old
    assert build(built.path / "tokspec.yaml").bundle == built.bundle
    assert build(text.partition("\n")[2]).bundle.steps(stage) != old


def test_reserved_slots_come_first_in_a_retrained_vocabulary(base, build):
    text = stored_over(base("gpt2"), "adapt: {retrain: 400}\nspecial_tokens: {reserve: 2}")
    assert build(text, SAMPLE).special_token_ids["<|reserved_0|>"] == 0
