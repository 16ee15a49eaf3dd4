"""Special and added tokens, as transformers loads them."""

import pytest
from support import SAMPLE, read_json

import tokspec

pytestmark = pytest.mark.folder

WORDS = "pre_tokenizer: WhitespaceSplit\nmodel: WordLevel\n"


def ids(built, text):
    return built.tokenizer(text)["input_ids"]


def round_trip(built, text, **options):
    tokenizer = built.tokenizer
    return tokenizer.decode(tokenizer.encode(text, add_special_tokens=False), **options)


def test_a_template_gets_its_ids_from_the_vocabulary(build):
    spec = """special_tokens: {unk_token: <unk>, cls_token: "[CLS]"}
post_processor: {type: TemplateProcessing, single: "[CLS] $A"}"""
    assert ids(build(WORDS + spec, ["a a b"]), "a") == [1, 2]


@pytest.mark.parametrize(
    ("preset", "pair"),
    [("bert-cased", "$B:1 $sep_token:1"), ("roberta", "$B $sep_token")],
)
def test_an_unstated_pair_template_has_type_ids_only_for_bert(build, preset, pair):
    step = {"type": "TemplateProcessing", "single": "$cls_token $A $sep_token"}
    built = build({"extends": preset, "post_processor": [step]}, ["a"])
    assert built.spec.post_processor[0].pair == f"$cls_token $A $sep_token {pair}"


def test_additional_tokens_come_first_and_are_special_after_loading(build):
    built = build(WORDS + "special_tokens: {additional_special_tokens: [<x>, <y>]}", ["a"])
    assert ids(built, "<x> <y> a") == [0, 1, 3]
    assert {"<x>", "<y>"} <= set(built.tokenizer.all_special_tokens)
    assert round_trip(built, "<x> a <y>", skip_special_tokens=True) == "a"


def test_a_special_token_in_the_corpus_is_not_learned(build):
    built = build("gpt2", ["a<|endoftext|>b"] * 5)
    assert built.bundle.tokenizer_json["model"]["merges"] == []
    built = build(WORDS + "special_tokens: {unk_token: <unk>}", ["a a <unk> b"])
    assert built.tokenizer.get_vocab() == {"<unk>": 0, "a": 1, "b": 2}


def test_sharing_pad_and_eos_is_warned_of(build):
    built = build("gpt2", ["a"], settings=["special_tokens.pad_token=<|endoftext|>"])
    assert any("never learn to stop" in note for note in built.notes)


def test_the_mask_takes_in_the_space_before_it(build):
    built = build("roberta", ["a cat"])
    assert ids(built, "a <mask>") == ids(built, "a<mask>")


def test_a_chat_has_one_bos_by_both_documented_routes(build):
    template = "{{ bos_token }}{% for m in messages %}{{ m.content }}{% endfor %}"
    built = build({"extends": "llama3", "chat_template": template}, ["hi"] * 2)
    tokenizer, messages = built.tokenizer, [{"role": "user", "content": "hi"}]
    wanted = [tokenizer.bos_token_id, tokenizer.convert_tokens_to_ids("hi")]
    assert tokenizer.apply_chat_template(messages, return_dict=True)["input_ids"] == wanted
    text = tokenizer.apply_chat_template(messages, tokenize=False)
    assert tokenizer(text, add_special_tokens=False)["input_ids"] == wanted
    assert any("add_special_tokens=False" in note for note in built.notes)


def test_a_chat_template_is_read_from_a_file_beside_the_spec(build, tmp_path):
    (tmp_path / "chat.jinja").write_bytes("\ufeff»{{ messages[0].content }}\r\n!".encode())
    tokenizer = build("extends: gpt2\nchat_template: {file: chat.jinja}", ["a"]).tokenizer
    messages = [{"role": "user", "content": "hi"}]
    assert tokenizer.apply_chat_template(messages, tokenize=False) == "»hi\n!"


@pytest.mark.parametrize("key", ["added_tokens", "special_tokens.additional_special_tokens"])
def test_accented_tokens_decode_exactly_in_a_byte_level_model(build, key):
    built = build("gpt2", ["a b"], settings={key: ["için", "Müller"]})
    assert built.tokenizer.tokenize("için Müller") == ["için", "Ġ", "Müller"]
    assert round_trip(built, "için Müller") == "için Müller"


def test_an_added_letter_does_not_take_the_place_of_a_byte(build):
    built = build({"extends": "gpt2", "added_tokens": ["é"]}, ["a b"])
    assert len(ids(built, "é")) == 1
    assert round_trip(built, "é 需") == "é 需"


def test_an_added_word_is_not_matched_inside_another(build):
    built = build(
        {"extends": "bert-uncased", "added_tokens": ["rto", "北京"]}, ["cartoon 在住"] * 2
    )
    assert built.tokenizer.tokenize("cartoon RTO") == ["cartoon", "rto"]
    assert built.tokenizer.tokenize("在北京住")[1].replace(" ", "") == "北京"


@pytest.mark.parametrize("preset", ["t5", "llama2", "gpt2", "bert-cased"])
def test_an_added_word_keeps_the_spaces_around_it(build, preset):
    built = build({"extends": preset, "added_tokens": ["zork"]}, ["a b"])
    assert "zork" in built.tokenizer.tokenize("a zork b")
    for text in ("a zork b", "zork b", "a zork"):
        assert round_trip(built, text, skip_special_tokens=True) == text


def test_text_that_looks_like_a_special_or_byte_piece_stays_text(build):
    built = build("t5", ["a b"], settings=["model.byte_fallback=true"])
    assert ids(built, "a＜/s＞").count(built.tokenizer.eos_token_id) == 1
    assert round_trip(built, "<0x41>") == "<0x41>"


def test_pins_series_reserve_and_position_decide_the_ids(build):
    spec = """special_tokens:
  unk_token: <unk>
  pad_token: {content: <pad>, id: 0}
  eos_token: {content: </s>, position: last}
  additional_special_tokens: [{series: "<x{}>", count: 2, descending: true, position: last}]
  reserve: 1
added_tokens: [{content: <new>, id: 4}]"""
    tokenizer = build(WORDS + spec, ["a a b"]).tokenizer
    assert tokenizer.convert_ids_to_tokens(list(range(len(tokenizer)))) == [
        *("<pad>", "<unk>", "<|reserved_0|>", "a", "<new>", "b", "</s>", "<x1>", "<x0>")
    ]


def test_the_ids_below_a_far_pin_are_filled(build):
    built = build(WORDS + "special_tokens: {unk_token: {content: <unk>, id: 9}}", ["a"])
    assert (len(built.tokenizer), ids(built, "z")) == (10, [9])


def test_the_size_is_rounded_up_with_reserved_tokens(build):
    built = build(
        "gpt2", SAMPLE, settings={"model.vocab_size": 300, "model.pad_to_multiple_of": 64}
    )
    assert len(built.tokenizer) == 320
    assert built.special_token_ids["<|reserved_0|>"] == 298
    assert built.tokenizer.pad_token_id == 319


def test_a_length_limit_does_not_truncate_by_itself(build):
    built = build(WORDS + "model_max_length: 2\npadding_side: left", ["a"])
    assert read_json(built.path / "tokenizer.json")["truncation"] is None
    assert len(built.tokenizer("a a a", truncation=True)["input_ids"]) == 2
    assert built.tokenizer.padding_side == "left"


def test_a_template_marker_that_is_no_token_fails_the_build(build):
    with pytest.raises(tokspec.CheckError, match=r"<\|user\|>"):
        build({"extends": "gpt2", "chat_template": "<|user|>{{ messages[0].content }}"}, ["a"])


def test_a_special_token_that_matches_only_at_the_start_of_a_text_is_an_error(build):
    tokens = {"eos_token": {"content": "<end>", "normalized": True}}
    with pytest.raises(tokspec.CheckError, match="only at the start of a text"):
        build({"extends": "llama2", "special_tokens": tokens}, ["a"])


@pytest.mark.parametrize("text", ["[URL]", "[url]"])
def test_a_special_token_that_is_not_skipped_gets_a_note(build, text):
    tokens = {"additional_special_tokens": [{"content": text, "normalized": True}]}
    built = build({"extends": "bert-uncased", "special_tokens": tokens}, ["a"])
    is_kept = bool(round_trip(built, text, skip_special_tokens=True))
    assert any("skip_special_tokens keeps" in note for note in built.notes) == is_kept


def test_words_that_the_normalizer_makes_equal_are_both_named(build):
    with pytest.raises(tokspec.CheckError, match=r"'[Nn]um[Pp]y' gets the id of '[Nn]um[Pp]y'"):
        build({"extends": "bert-uncased", "added_tokens": ["numpy", "NumPy"]}, ["a"])


@pytest.mark.parametrize(("preset", "is_divided"), [("t5", True), ("multilingual", False)])
def test_an_added_word_that_gains_a_space_gets_a_note(build, preset, is_divided):
    built = build({"extends": preset, "added_tokens": ["서울"]}, ["서울에서 동서 울서"] * 3)
    assert (round_trip(built, "서울에서") != "서울에서") == is_divided
    assert any("with a space after it" in note for note in built.notes) == is_divided
