"""A base with special tokens, added words and renamed slots."""

import json
import shutil
from base64 import b64encode

import pytest
from support import HF_FILES, SAMPLE, contents, read_json

import tokspec

PRESETS = ["bert-uncased", "roberta", "chatml", "llama2", "t5"]


def extra(*tokens):
    return {"special_tokens": {"additional_special_tokens": list(tokens)}}


def encode(built, text):
    return built.bundle.backend.encode(text, add_special_tokens=False)


@pytest.mark.parametrize("preset", [*PRESETS, "word", "character"])
def test_a_base_alone_gives_the_same_files(build, base, preset):
    built = build({"base": base(preset).path})
    for name in HF_FILES:
        assert read_json(built.path / name) == read_json(base(preset).path / name)


@pytest.mark.folder
@pytest.mark.parametrize("preset", PRESETS)
def test_special_tokens_go_after_the_last_id_and_accumulate(build, base, preset):
    """Pitfalls S2 and S3."""
    old = base(preset)
    first = build({"base": old.path, **extra("<x>")})
    tokenizer = build({"base": first.path, **extra("<y>")}).tokenizer
    size = old.vocab_size
    assert tokenizer.get_vocab() == old.tokenizer.get_vocab() | {"<x>": size, "<y>": size + 1}
    assert set(tokenizer.all_special_tokens) == {*old.tokenizer.all_special_tokens, "<x>", "<y>"}
    assert tokenizer.encode("<y><x>", add_special_tokens=False) == [size + 1, size]
    assert tokenizer.chat_template == old.tokenizer.chat_template
    assert tokenizer.model_max_length == old.tokenizer.model_max_length


@pytest.mark.folder
def test_a_token_that_loses_its_role_stays_special(build, base):
    old = base("chatml")
    tokenizer = build({"base": old.path, "special_tokens": {"eos_token": "<stop>"}}).tokenizer
    assert tokenizer.eos_token_id == old.vocab_size
    assert "<|im_end|>" in tokenizer.all_special_tokens


def test_a_token_that_the_base_has_keeps_its_id_and_flags(build, base):
    old = base("roberta")
    built = build({"base": old.path, **extra("<mask>")})
    assert built.bundle.tokenizer_json["added_tokens"] == old.bundle.tokenizer_json["added_tokens"]


@pytest.mark.folder
@pytest.mark.parametrize("preset", ["roberta", "llama2", "t5"])
def test_added_words_decode_as_they_were_written(build, base, preset):
    """Pitfall S10."""
    built = build({"base": base(preset).path, "added_tokens": ["için", "Müller", "zork"]})
    text = "the zork, Müller için a river"
    ids = built.tokenizer.encode(text)
    assert set(range(base(preset).vocab_size, built.vocab_size)) <= set(ids)
    assert built.tokenizer.decode(ids, skip_special_tokens=True) == text


def test_an_added_letter_that_would_stand_for_a_byte_becomes_a_merge(build, base):
    """Pitfall S10."""
    built = build({"base": base("roberta").path, "added_tokens": ["ð"]})
    assert encode(built, "ð").ids == [base("roberta").vocab_size]
    assert built.bundle.backend.decode(encode(built, "ð 🐈").ids) == "ð 🐈"


@pytest.mark.parametrize("preset", PRESETS)
def test_an_added_word_leaves_longer_words_alone(build, base, preset):
    """Pitfall S11."""
    built = build({"base": base(preset).path, "added_tokens": ["rto", "carto"]})
    assert encode(built, "a cartoon").ids == encode(base(preset), "a cartoon").ids
    assert encode(built, "rto").tokens == ["rto"]


def test_an_added_word_of_an_unspaced_script_matches_anywhere(build, base):
    built = build({"base": base("roberta").path, "added_tokens": ["北京"]})
    assert "北京" in encode(built, "在北京住").tokens


def test_unigram_keeps_its_scores_and_never_spells_a_new_special_token(build, base):
    """Pitfall S12."""
    old = base("t5")
    built = build({"base": old.path, **extra("<the>")})
    rows = read_json(built.path / "tokenizer.json")["model"]["vocab"]
    assert rows[:-1] == read_json(old.path / "tokenizer.json")["model"]["vocab"]
    assert "<the>" not in encode(built, "a＜the＞").tokens


@pytest.mark.folder
def test_a_renamed_token_keeps_its_id_its_role_and_its_place_in_templates(build, base):
    old = base("chatml")
    built = build({"base": old.path, "special_tokens": {"rename": {"<|im_end|>": "<end>"}}})
    assert built.vocab_size == old.vocab_size
    assert built.tokenizer.eos_token == "<end>"
    chat = [{"role": "user", "content": "hi"}]
    new_text, old_text = (
        each.tokenizer.apply_chat_template(chat, tokenize=False) for each in (built, old)
    )
    assert encode(built, new_text).ids == encode(old, old_text).ids


@pytest.mark.parametrize("preset", ["bert-uncased", "roberta", "t5"])
def test_every_special_token_can_be_renamed(build, base, preset):
    old = base(preset)
    names = {text: f"<new{number}>" for text, number in old.special_token_ids.items()}
    built = build({"base": old.path, "special_tokens": {"rename": names}})
    before, after = (each.bundle.backend.encode("the ⌘", "river") for each in (old, built))
    assert after.ids == before.ids
    assert after.tokens[-1] == f"<new{before.ids[-1]}>"


def test_pinned_ids_and_rounding_are_filled_with_reserved_tokens(build, base):
    spec = {"base": base("roberta").path, "model": {"pad_to_multiple_of": 64}}
    built = build(spec | extra({"content": "<x>", "id": 803}, "<y>"))
    assert (built.special_token_ids["<y>"], built.special_token_ids["<x>"]) == (800, 803)
    assert built.vocab_size == 832
    again = build({"base": built.path, **extra({"content": "<z>", "id": 801})})
    assert (again.special_token_ids["<z>"], again.vocab_size) == (801, 832)


@pytest.mark.folder
def test_stated_stages_and_settings_replace_those_of_the_base(build, base):
    template = {"type": "TemplateProcessing", "single": "<x> $A $eos_token"}
    spec = {"base": base("chatml").path, "post_processor": template, "padding_side": "left"}
    tokenizer = build(spec | extra("<x>")).tokenizer
    assert tokenizer.encode("") == [800, tokenizer.eos_token_id]
    assert tokenizer.padding_side == "left"


def test_a_base_without_a_decoder_gets_one(build, base, tmp_path):
    path = tmp_path / "bare.json"
    path.write_text(json.dumps(base("roberta").bundle.tokenizer_json | {"decoder": None}))
    built = build({"base": path})
    assert built.bundle.backend.decode(encode(built, "a cat").ids) == "a cat"


def test_a_fault_that_the_base_had_already_is_only_noted(build, base, tmp_path):
    tokenizer = base("character").bundle.tokenizer_json
    model = tokenizer["model"] | {"unk_token": None, "byte_fallback": False}
    path = tmp_path / "lossy.json"
    path.write_text(json.dumps(tokenizer | {"model": model}))
    built = build({"base": path, "normalizer": "NFC", **extra("<x>")})
    assert built.vocab_size == base("character").vocab_size + 1
    assert any("characters-lost" in note for note in built.notes)


def test_a_folder_repeats_its_build_after_it_moves_with_its_base(base, tmp_path, monkeypatch):
    shutil.copytree(base("roberta").path, tmp_path / "project" / "old")
    spec = tmp_path / "project" / "spec.yaml"
    spec.write_text("base: old\nadapt: {prune_to: 600, extend_by: 50}\nadded_tokens: [zork]")
    tokspec.build(spec, tmp_path / "project" / "built" / "new", corpus=SAMPLE)
    moved = (tmp_path / "project").rename(tmp_path / "moved") / "built"
    monkeypatch.chdir(tmp_path)
    tokspec.build(moved / "new" / "tokspec.yaml", moved / "again", corpus=SAMPLE)
    assert contents(moved / "again") == contents(moved / "new")
    assert not [name for name, data in contents(moved).items() if tmp_path.name.encode() in data]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("special_tokens: {rename: {<maks>: <x>}}", "does not have.\nDid you mean <mask>"),
        ("special_tokens: {rename: {a: <x>}}", "needs it to encode other text"),
        ("special_tokens: {rename: {<mask>: <pad>}}", "two ids the text <pad>"),
        ("special_tokens: {rename: [<mask>]}", "old: new"),
        ("special_tokens: {eos_token: {content: <x>, id: 1}}", "asks for id 1, which is <pad>"),
        ("special_tokens: {eos_token: {content: <pad>, id: 900}}", "has id 1 already"),
        ("special_tokens: {eos_token: é}", "stands for other bytes"),
        ("special_tokens: {unk_token: <what>}", "Rename it instead"),
        ("special_tokens: {position: first}", "position cannot be first"),
        ("added_tokens: [<pad>]", "is the base's pad_token"),
        ("model: WordPiece", "the base is BPE"),
        ("model: {vocab_size: 9000}", "Set adapt.extend_by"),
        ("model: {min_frequency: 2}", "applies only to adapt.extend_by or retrain"),
        ("extends: gpt2", "each brings its own pipeline"),
        ("language: tr", "a base keeps its own"),
        ("adapt: {extend_by: 5}", "no corpus"),
        ("adapt: {extend_by: 5, retrain: 500}", "Keep retrain alone"),
        ("adapt: 500", "extend_by: 8000"),
        ("post_processor: {type: TemplateProcessing, single: <x> $A}", "not a special token"),
        ("expect: [{messages: [{role: user, content: a}], max_tokens: 9}]", "no chat_template"),
    ],
)
def test_a_mistake_names_its_cause(build, base, keys, message):
    with pytest.raises(tokspec.SpecError, match=message):
        build(f"base: '{base('roberta').path}'\n{keys}")


@pytest.mark.parametrize("keys", ["adapt: {prune_to: 5}", "special_tokens: {rename: {a: b}}"])
def test_adapting_needs_a_base(build, keys):
    with pytest.raises(tokspec.SpecError, match="Add `base: TOKENIZER`"):
        build(f"extends: gpt2\n{keys}", corpus=["a"])


def test_a_base_is_not_looked_for_in_the_working_folder(build, base, monkeypatch):
    monkeypatch.chdir(base("roberta").path.parent)
    with pytest.raises(tokspec.InputError, match="no such file or folder"):
        build(f"base: {base('roberta').path.name}")


@pytest.mark.parametrize(
    "word", ["model", "type", "content", "corpus", "vocab", "right", "decoder"]
)
def test_a_token_that_is_also_a_word_of_the_spec_is_renamed_like_any_other(build, word):
    old = build("word", [f"{word} merges"])
    built = build({"base": old.path, "special_tokens": {"rename": {word: "[X]", "merges": "[Y]"}}})
    assert built.special_token_ids["[X]"] == old.bundle.model.ids[word]
    assert built.special_token_ids["[Y]"] == old.bundle.model.ids["merges"]
    assert built.bundle.config["padding_side"] == "right"


def test_a_rank_file_brings_no_note_about_another_model(build, tmp_path, caplog):
    path = tmp_path / "bytes.tiktoken"
    path.write_bytes(b"".join(b"%b %d\n" % (b64encode(bytes([n])), n) for n in range(256)))
    built = build({"base": path, "pre_tokenizer": {"type": "Split", "named": "cl100k"}})
    assert (built.notes, caplog.messages) == ([], [])


def test_null_removes_a_role_of_the_base_and_keeps_its_token(build, base):
    old = base("bert-cased")
    spec = {"base": old.path, "special_tokens": {"mask_token": None}}
    built = build(spec)
    assert built.tokenizer.mask_token is None
    assert built.bundle.special_ids == old.bundle.special_ids
    assert "mask_token: null" in (built.path / "tokspec.yaml").read_text()
    tokspec.build(spec, built.path, check=True)
    with pytest.raises(tokspec.CheckError, match="mask_token"):
        tokspec.build(spec | {"special_tokens": {"pad_token": None}}, built.path, check=True)


def test_a_token_of_the_base_that_becomes_special_is_noted(base, build):
    old = build({"base": base("llama2").path, "added_tokens": ["<think>", "<unused0>"]})
    [note] = build({"base": old.path} | extra("<think>", "<unused0>", "<new>")).notes
    assert note.startswith("The base has '<think>' already.")
    assert not build({"base": old.path} | extra("<s>")).notes


def test_add_refuses_the_mapping_that_transformers_takes(base):
    with pytest.raises(tokspec.InputError, match="not a mapping"):
        tokspec.add(base("gpt2"), {"pad_token": "<p>"}, save=False)


@pytest.mark.parametrize("token", ["<|im_start|>", "<|im_end|>"])
def test_a_renamed_token_that_a_written_out_spec_still_uses_is_refused(
    base, build, tmp_path, token
):
    tokspec.init(from_tokenizer=base("chatml"), output=tmp_path / "kept.yaml", keep_vocab=True)
    assert not build(tmp_path / "kept.yaml").notes
    with pytest.raises(tokspec.SpecError, match="Write <new> in its place"):
        build(tmp_path / "kept.yaml", settings={"special_tokens.rename": {token: "<new>"}})


def test_the_text_of_a_renamed_token_may_be_added_again(base, build):
    special = {"rename": {"<|endoftext|>": "<end>"}, "pad_token": "<|endoftext|>"}
    built = build({"base": base("gpt2").path, "special_tokens": special})
    assert built.tokenizer.pad_token_id == 800 and "already" not in str(built.notes)


def test_a_null_stage_is_not_taken_for_its_removal(base, build):
    kept, bare = (build({"base": base("bert-uncased").path, "normalizer": n}) for n in (None, []))
    assert "the base's normalizer" in str(kept.notes) and kept.bundle.backend.normalizer
    assert "keeps the base" not in str(bare.notes) and not bare.bundle.backend.normalizer


def test_repairing_an_added_word_of_the_base_is_compatible(base, tmp_path):
    old = base("gpt2").tokenizer.backend_tokenizer
    old = type(old).from_str(old.to_str())
    old.add_tokens(["Müller"])
    new = tokspec.add(old, "<x>", tmp_path)
    assert tokspec.diff(old, new.path / "tokenizer.json").verdict == "compatible"
    assert "decoder" in [each.part for each in tokspec.diff(new, old).changes if each.breaks_model]


@pytest.mark.parametrize(("preset", "word"), [("gpt2", "GizliÇözüm"), ("t5", "SECRETADDED")])
def test_a_removed_token_leaves_no_text_in_the_decoder(build, base, preset, word):
    first = build({"base": base(preset).path, "added_tokens": [word, "Müller"]})
    built = build({"base": first.path, "adapt": {"remove": [word]}})
    assert word not in (built.path / "tokenizer.json").read_text("utf-8")
    assert built.bundle.backend.decode(encode(built, "a Müller").ids) == "a Müller"


@pytest.mark.folder
def test_a_removed_token_loses_its_name_in_the_config(build, base, tmp_path):
    old = build({"base": base("gpt2").path, **extra("<image>", "<audio>")}).path
    named = {"extra_special_tokens": {"image_token": "<image>", "audio_token": "<audio>"}}
    config = old / "tokenizer_config.json"
    config.write_text(json.dumps(read_json(config) | named))
    built = build({"base": old, "adapt": {"remove": ["<image>"]}})
    assert len(built.tokenizer) == built.vocab_size
    assert built.tokenizer.audio_token == "<audio>"


def test_pruning_keeps_the_words_of_the_chat_template(build):
    old = build("chatml", ["the assistant and user", "zebras graze near rivers daily"] * 9)
    spec = {"base": old.path, "adapt": {"prune_to": old.vocab_size - 15}}
    built = build(spec, ["zebras graze near rivers daily"] * 9)
    chat = "<|im_start|>assistant\n"
    assert encode(built, chat).tokens == encode(old, chat).tokens


def test_an_extension_relearns_nothing_that_went_with_a_removed_token(build):
    corpus = ["abc abc ab ab ab"] * 9
    old = build("gpt2", corpus)
    built = build({"base": old.path, "adapt": {"remove": ["ab"], "extend_by": 9}}, corpus)
    assert "abc" in old.bundle.ids
    assert not {"ab", "abc"} & built.bundle.ids.keys()


def test_stored_ids_are_not_removed_from_another_vocabulary(build, base):
    built = build({"base": base("gpt2").path, "adapt": {"remove": [" the"]}})
    with pytest.raises(tokspec.SpecError, match="another vocabulary"):
        build(built.path / "tokspec.yaml", settings={"base": base("roberta").path})


def test_another_tokenizers_tokens_give_a_line_end_no_new_id(build, base):
    old = base("llama2")
    built = build({"base": old.path, "model": {"require": [{"tokenizer": base("gpt2").path}]}})
    assert encode(built, "\t\n").ids == encode(old, "\t\n").ids
    assert (built.path / "tokenizer.model").exists()


def test_a_stored_spec_that_renames_and_removes_is_built_again_without_a_note(build, base):
    spec = {"special_tokens": {"rename": {"<|pad|>": "<p>"}}, "adapt": {"remove": [" the"]}}
    built = build({"base": base("gpt2").path, **spec})
    again = build(built.path / "tokspec.yaml", settings={"base": base("gpt2").path})
    assert again.bundle.tokenizer_json == built.bundle.tokenizer_json
    assert not any("was stored" in note for note in again.notes)


def test_a_stored_spec_says_that_its_base_has_changed(build, base):
    built = build({"base": base("gpt2").path, **extra("<x>")})
    changed = build({"base": base("gpt2").path, "normalizer": "NFC"})
    again = build(built.path / "tokspec.yaml", settings={"base": changed.path})
    assert any("another pipeline than when this spec was stored" in note for note in again.notes)
