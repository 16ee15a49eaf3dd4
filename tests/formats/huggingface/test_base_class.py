"""What worked with the base in transformers works with the result."""

import json
import shutil
import subprocess
import sys

import pytest
import transformers
from foreign import LINES, save, stock
from support import SAMPLE, need, read_json, shared
from transformers import AutoProcessor, AutoTokenizer

import tokspec
from tokspec.bytelevel import FALLBACK_TOKENS
from tokspec.formats.loader import load_tokenizer

TEXTS = ["The cat lives here.", " two  spaces,\nDon't: 3.14 Müller 北京", LINES[3]]
CHAT = [{"role": "user", "content": "Hello there"}, {"role": "assistant", "content": "Hi"}]
PLAIN = "PreTrainedTokenizerFast"
WHISPER = {"tokenizer_class": "WhisperTokenizer"}
HUB = {
    "openai/whisper-tiny": {"language": "de", "task": "transcribe"},
    "FacebookAI/roberta-base": {"add_prefix_space": True},
    "facebook/bart-large-cnn": {"add_prefix_space": True},
    "google-t5/t5-small": {},
    "sentence-transformers/all-mpnet-base-v2": {"do_lower_case": False},
}


def outcome(call):
    try:
        return call()
    except Exception as error:
        return type(error)


def calls(tokenizer, texts):
    """What a user's calls give. A class that wants other input must fail in the same way."""
    words, boxes = ["The", "cat", "lives"], [[1, 2, 3, 4]] * 3
    tokenizer.backend_tokenizer.no_padding()
    encode = tokenizer.backend_tokenizer.encode
    ids = [encode(text).ids for text in texts]
    tried = {
        "texts": lambda: dict(tokenizer(texts, return_offsets_mapping=True)),
        "pair": lambda: dict(tokenizer(*texts[:2])),
        "padded": lambda: dict(tokenizer(texts, padding=True, truncation=True, max_length=12)),
        "target": lambda: dict(tokenizer(text_target=texts)),
        "words": lambda: dict(tokenizer(words, is_split_into_words=True)),
        "boxes": lambda: dict(tokenizer(words, boxes=boxes)),
        "chat": lambda: tokenizer.apply_chat_template(CHAT, return_dict=False),
        "decoded": lambda: tokenizer.batch_decode(ids),
        "plain": lambda: tokenizer.batch_decode(ids, skip_special_tokens=True),
    }
    return {"ids": ids} | {name: outcome(call) for name, call in tried.items()}


def assert_works_alike(base, result, **arguments):
    old, new = (AutoTokenizer.from_pretrained(each, **arguments) for each in (base, result))
    texts = [*TEXTS, *(f"a {token} b{token}\nc" for token in old.all_special_tokens[:3])]
    assert type(new) is type(old)
    assert calls(new, texts) == calls(old, texts)
    assert set(new.all_special_tokens) >= set(old.all_special_tokens)
    assert new.get_vocab().items() >= old.get_vocab().items()
    return old, new


def fast_classes():
    """Every class of the installed transformers that can be made without files."""
    from transformers.models.auto import tokenization_auto as auto

    names = {name for name in auto.TOKENIZER_MAPPING_NAMES.values() if isinstance(name, str)}
    kinds = {outcome(lambda name=name: auto.tokenizer_class_from_name(name)) for name in names}
    fast = transformers.PreTrainedTokenizerFast
    return [kind for kind in kinds - {None, fast} if issubclass(kind, fast)]


def small(kind, folder):
    """Train a class's own pipeline on the sample. Return whether transformers could."""
    try:
        kind().train_new_from_iterator(LINES[:60], 450, show_progress=False).save_pretrained(folder)
        content = read_json(folder / "tokenizer.json")
        if content["model"].get("byte_fallback") and content["model"]["type"] == "BPE":
            vocab = content["model"]["vocab"]
            for token in FALLBACK_TOKENS:  # No trainer adds them.
                vocab.setdefault(token, len(vocab))
            save(folder, content)
        first = AutoTokenizer.from_pretrained(folder)
        ids = sorted(first.get_vocab().values())
        first.backend_tokenizer.encode(TEXTS[1])
        frame = first.backend_tokenizer.encode("")  # A class may count on its published ids.
        first.save_pretrained(folder)
    except Exception:
        return False
    is_framed_right = first.convert_ids_to_tokens(frame.ids) == frame.tokens
    return ids == list(range(len(ids))) and is_framed_right


@pytest.mark.slow
def test_every_family_works_after_an_addition_and_an_export(tmp_path, subtests):
    need("transformers", "5")
    made = [kind for kind in fast_classes() if small(kind, tmp_path / kind.__name__)]
    assert len(made) > 40
    for kind in made:
        with subtests.test(kind.__name__):
            base = tmp_path / kind.__name__
            added = tokspec.add(base, "<new>", f"{base}-added")
            _, new = assert_works_alike(base, added.path)
            assert new.convert_tokens_to_ids("<new>") == added.vocab_size - 1
            tokspec.export(base, "transformers", f"{base}-exported")
            assert_works_alike(base, f"{base}-exported")
            assert tokspec.check(added).ok, tokspec.check(added)


@pytest.mark.hub
@pytest.mark.folder
@pytest.mark.parametrize("name", HUB)
def test_a_hub_tokenizer_keeps_its_arguments(name, tmp_path):
    added = tokspec.add(name, "<e1>", tmp_path / "added")
    assert_works_alike(name, added.path)
    _, new = assert_works_alike(name, added.path, **HUB[name])
    assert "<e1>" in new.tokenize("a<e1>")
    assert tokspec.check(name).ok
    assert tokspec.check(added).ok


@pytest.mark.hub
@pytest.mark.folder
def test_whisper_keeps_its_prefix_its_times_and_its_spelling(tmp_path):
    name = "openai/whisper-tiny"
    added = tokspec.add(name, "<|xx|>", tmp_path / "added")
    old, new = assert_works_alike(name, added.path, language="de", task="transcribe")
    new.set_prefix_tokens(language="de")  # Version 4.57 does nothing with it on loading.
    assert new.decode(new("a").input_ids).startswith("<|startoftranscript|><|de|><|transcribe|>")
    ids = new.encode("<|0.00|> Hallo<|1.50|>")
    for options in ({"decode_with_timestamps": True}, {"output_offsets": True}):
        assert new.decode(ids, **options) == old.decode(ids, **options)
    assert new.normalize("The Colour") == "the color"
    assert type(AutoProcessor.from_pretrained(added.path)).__name__ == "WhisperProcessor"


@pytest.mark.slow
@pytest.mark.folder
@pytest.mark.parametrize("name", ["phi3", "falcon", "latex"])
def test_a_shared_tokenizer_gives_the_ids_of_its_base(name, tmp_path):
    base = shutil.copytree(shared(f"tokenizers/{name}"), tmp_path / name)
    if name != "phi3":
        save(base, config={"tokenizer_class": PLAIN})
    added = tokspec.add(base, "<e1>", tmp_path / "added")
    if name == "phi3":
        assert_works_alike(base, added.path)
        assert tokspec.check(base).ok
        disagree = [note for note in added.notes if "Readers disagree" in note]
        assert len(disagree) == transformers.__version__.startswith("5")
    old, new = (AutoTokenizer.from_pretrained(each) for each in (base, added.path))
    assert new(TEXTS).input_ids == old(TEXTS).input_ids


@pytest.fixture
def gpt2(tmp_path):
    """A folder of GPT-2's class, with the files of the slow one."""
    roles = {"bos_token": "<s>", "eos_token": "</s>", "unk_token": "</s>"}
    folder = save(tmp_path / "base", stock("gpt2"), {"tokenizer_class": "GPT2Tokenizer", **roles})
    stock("gpt2").model.save(str(folder))
    (folder / "old.model").write_bytes(b"a vocabulary")
    return folder


@pytest.mark.folder
@pytest.mark.parametrize(
    "change",
    [
        {"adapt": {"extend_by": 30}},
        {"adapt": {"prune_to": 400}},
        {"adapt": {"retrain": 500}},
        {"special_tokens": {"rename": {"<s>": "<go>"}}},
    ],
    ids=["extend_by", "prune_to", "retrain", "rename"],
)
def test_no_file_of_a_kept_class_contradicts_a_changed_vocabulary(gpt2, build, change):
    built = build({"base": gpt2, **change}, SAMPLE)
    wanted = [built.bundle.backend.encode(text).ids for text in TEXTS]
    assert AutoTokenizer.from_pretrained(built.path)(TEXTS).input_ids == wanted
    assert built.bundle.tokenizer_class == "GPT2Tokenizer", built.notes
    assert not (built.path / "old.model").exists()
    (built.path / "tokenizer.json").unlink()
    slow = AutoTokenizer.from_pretrained(built.path, use_fast=False)
    assert (type(slow).__name__, slow(TEXTS).input_ids) == ("GPT2Tokenizer", wanted)


@pytest.mark.folder
@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"normalizer": {"type": "Replace", "pattern": "zork", "content": "a"}}, "normalizer"),
        ({"post_processor": {"type": "TemplateProcessing", "single": "<s> $A"}}, "post_processor"),
        ({"added_tokens": ["Müller"]}, "decoder"),
    ],
)
def test_a_class_that_would_ignore_the_spec_gives_way(gpt2, build, change, cause):
    built, text = build({"base": gpt2, **change}), "zork Müller"
    assert any("cannot keep the class GPT2Tokenizer" in n and cause in n for n in built.notes)
    assert not (built.path / "vocab.json").exists()
    tokenizer, ids = (
        AutoTokenizer.from_pretrained(built.path),
        built.bundle.backend.encode(text).ids,
    )
    assert tokenizer.encode(text) == ids
    assert tokenizer.decode(ids).endswith(" Müller")


def test_a_class_that_would_frame_a_text_wrongly_gives_way(build, tmp_path):
    need("transformers", "5")
    assert small(transformers.T5Tokenizer, tmp_path / "t5")
    built = build({"base": tmp_path / "t5", "special_tokens": {"eos_token": "<stop>"}})
    assert any("would encode ''" in note for note in built.notes)
    wanted = built.bundle.backend.encode("a").ids
    assert AutoTokenizer.from_pretrained(built.path).encode("a") == wanted


@pytest.mark.parametrize("file", ["chat_template.jinja", "chat_template.json", "several"])
def test_a_processor_keeps_its_chat_templates_through_a_rename(gpt2, build, file):
    need("PIL")
    template = "{% for m in messages %}<pad>{{ m.content }}{% endfor %}"
    images = {"image_processor_type": "CLIPImageProcessor", "processor_class": "LlavaProcessor"}
    save(gpt2, preprocessor_config_json=images, processor_config_json={"image_token": "<pad>"})
    if file == "chat_template.json":
        save(gpt2, chat_template_json={"chat_template": template})
    else:
        save(gpt2, chat_template_jinja=template)
    if file == "several":
        save(gpt2 / "additional_chat_templates", short_jinja="<pad>")
    spec = {"base": gpt2, "special_tokens": {"rename": {"<pad>": "<image>"}}}
    built = build(spec)
    tokspec.build(spec, built.path)
    assert tokspec.build(spec, built.path, check=True).ok
    processor = AutoProcessor.from_pretrained(built.path)
    assert processor.apply_chat_template(CHAT) == "<image>Hello there<image>Hi"
    assert processor.image_token == "<image>"
    if file == "several":
        assert processor.apply_chat_template(CHAT, chat_template="short") == "<image>"


@pytest.mark.slow
@pytest.mark.parametrize("preset", ["llama2", "gpt2", "roberta"])
def test_our_own_folder_is_changed_and_checked_without_transformers(base, preset, tmp_path):
    tokspec.add(base(preset), "<x>", tmp_path)  # The class's defaults are asked for once, and kept.
    script = (
        "import sys, tokspec; b = tokspec.add(sys.argv[1], '<x>', sys.argv[2]); tokspec.check(b); "
        "tokspec.explain(b, 'a'); assert 'transformers' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script, base(preset).path, tmp_path], check=True)
    assert_works_alike(base(preset).path, tmp_path, add_prefix_space=True)


@pytest.mark.parametrize(
    ("preset", "pre_tokenizer", "first"),
    [
        ("gpt2", "Metaspace", "the cat"),
        ("t5", {"type": "Metaspace", "prepend_scheme": "never"}, "the cat"),
        ("roberta", {"type": "ByteLevel", "add_prefix_space": True}, " the cat"),
    ],
)
def test_a_new_pre_tokenizer_takes_the_decoder_and_the_offsets_along(
    base, build, preset, pre_tokenizer, first
):
    spec = {"base": base(preset).path, "pre_tokenizer": pre_tokenizer, "adapt": {"retrain": 600}}
    spec |= {"special_tokens": {"unk_token": "<unk>"}} if preset == "gpt2" else {}
    backend = build(spec, SAMPLE).bundle.backend
    encoding = backend.encode("the cat")
    assert backend.decode(encoding.ids) == first
    assert encoding.char_to_token(0) is not None


def character_folder(folder, kind):
    if kind == "esm":
        tokens = ["<cls>", "<pad>", "<eos>", "<unk>", *"LAGVSERTMK.-", "<null_1>", "<mask>"]
        return save(folder, None, {"tokenizer_class": "EsmTokenizer"}, vocab_txt="\n".join(tokens))
    tokens = ["<pad>", "<s>", "</s>", "<unk>", "|", *"ETAONIHSRDLMK'"]
    ids = {token: number for number, token in enumerate(tokens)}
    config = {"do_lower_case": kind == "lowercase wav2vec2"}
    return save(folder, None, config, vocab_json=ids, config_json={"model_type": "wav2vec2"})


@pytest.mark.folder
@pytest.mark.parametrize("kind", ["esm", "wav2vec2", "lowercase wav2vec2"])
def test_a_folder_of_a_character_class_gives_the_ids_of_transformers(kind, tmp_path):
    base = character_folder(tmp_path / "base", kind)
    texts = [
        "MKTAL",
        "HELLO  THERE ",
        "it's all",
        "L A\tG",
        "MK<mask>L <null_1>",
        "A <unk> ??B",
        "",
    ]
    wanted = AutoTokenizer.from_pretrained(base)(texts).input_ids
    assert [load_tokenizer(base).backend.encode(text).ids for text in texts] == wanted
    assert tokspec.check(base).ok, tokspec.check(base)
    added = tokspec.add(base, "<x>", tmp_path / "added")
    old, new = (AutoTokenizer.from_pretrained(each) for each in (base, added.path))
    assert (type(new), new(texts).input_ids) == (type(old), wanted)
    assert new.batch_decode(wanted) == old.batch_decode(wanted)
    assert new.encode("<x>", add_special_tokens=False) == [len(old)]


@pytest.mark.parametrize(
    "model_type", ["qwen3_5_moe_text", "qwen4_exp", "siglip2", "hyperclovax_vision_v2"]
)
def test_check_asks_transformers_what_it_does_beside_a_model(model_type, tmp_path):
    need("transformers", "5")
    content = json.loads(stock("gpt2").to_str()) | {"normalizer": {"type": "Lowercase"}}
    save(tmp_path, content, {"tokenizer_class": PLAIN}, config_json={"model_type": model_type})
    theirs = outcome(lambda: AutoTokenizer.from_pretrained(tmp_path).tokenize("The cat sat."))
    assert theirs != load_tokenizer(tmp_path).backend.encode("The cat sat.").tokens
    found = [f.cause for f in tokspec.check(tmp_path).findings if f.check == "rebuilt-pipeline"]
    assert ("an error" if theirs is Exception else f"gives {theirs}") in found[0]


def test_an_export_leaves_a_checkpoints_own_processor(gpt2, tmp_path):
    save(gpt2, preprocessor_config_json={"size": 1})
    checkpoint = save(tmp_path / "checkpoint", preprocessor_config_json={"size": 2})
    tokspec.export(gpt2, "transformers", checkpoint)
    assert read_json(checkpoint / "preprocessor_config.json") == {"size": 2}


def test_a_word_that_whisper_would_read_as_a_time_is_refused(gpt2, build):
    save(gpt2, config=read_json(gpt2 / "tokenizer_config.json") | WHISPER)
    assert build({"base": gpt2, "special_tokens": {"additional_special_tokens": ["<x>"]}})
    for change in ({"added_tokens": ["tokspec"]}, {"adapt": {"extend_by": 5}}):
        with pytest.raises(tokspec.SpecError, match="after its timestamps"):
            build({"base": gpt2, **change}, SAMPLE)
    accepted = build({"base": gpt2, "added_tokens": ["tokspec"], "lossy": True})
    assert "would drop that text" in str(accepted.notes)


def test_a_model_keeps_its_processor_when_its_tokenizer_is_replaced(gpt2, tmp_path):
    save(gpt2, preprocessor_config_json={"size": 1})
    checkpoint = save(tokspec.add(gpt2, "<x>", tmp_path / "model").path, config_json={})
    (gpt2 / "preprocessor_config.json").unlink()
    tokspec.add(gpt2, "<x>", checkpoint)
    assert read_json(checkpoint / "preprocessor_config.json") == {"size": 1}


@pytest.mark.folder
@pytest.mark.parametrize("how", ["additional_special_tokens", "rename"])
def test_a_new_special_token_with_an_accent_decodes_as_itself(base, build, how):
    tokens = {"<|endoftext|>": "<título>"} if how == "rename" else ["<título>"]
    built = build({"base": base("gpt2").path, "special_tokens": {how: tokens}})
    tokenizer = AutoTokenizer.from_pretrained(built.path)
    assert tokenizer.decode(tokenizer.encode("a<título>")) == "a<título>"
    assert tokspec.check(built.path).ok


@pytest.mark.folder
@pytest.mark.parametrize(("token", "has_a_line"), [("<x>", True), ("\n", False), ("x ", False)])
def test_vocab_txt_is_left_out_if_it_cannot_hold_a_token(base, tmp_path, token, has_a_line):
    lines = "\n".join(base("bert-uncased").bundle.vocabulary.tokens)
    old = save(tmp_path / "old", None, {"tokenizer_class": "BertTokenizer"}, vocab_txt=lines)
    built = tokspec.add(old, [token, "<last>"], tmp_path / "new")
    assert (built.path / "vocab.txt").exists() == has_a_line
    assert AutoTokenizer.from_pretrained(built.path).convert_tokens_to_ids("<last>") == 801
    assert tokspec.check(built.path).ok
