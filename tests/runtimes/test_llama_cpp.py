"""llama.cpp itself, unpatched, reads what is exported."""

import shutil
import subprocess
import sys

import pytest
import regex
from foreign import GENERIC, LINES, as_dict, save, stock
from sentencepiece import SentencePieceProcessor
from serving import (
    ask_llama,
    chats,
    differing,
    llama_cpp_source,
    llama_ids,
    plain_texts,
    sentences,
    training_texts,
)
from support import SAMPLE, corpus_sample, flores, need, run, shared
from tokenizers import AddedToken, Regex, Tokenizer, models, pre_tokenizers, processors

import tokspec
from tokspec import bytelevel
from tokspec.exporters.conversion import texts_around
from tokspec.exporters.gguf import gguf_vocabulary, to_gguf
from tokspec.formats.gguf.pre_tokenizers import pre_tokenizers as named_pre_tokenizers
from tokspec.formats.loader import load_tokenizer
from tokspec.runtimes.assess import assess
from tokspec.runtimes.facts import facts_of
from tokspec.runtimes.llama_cpp import checkout_facts
from tokspec.spec.schema.patterns import THREES_FROM_THE_RIGHT

SIZE = {"vocab_size": 4000}
SERVED = {"runtimes": ["llama.cpp"], "model": SIZE}
SMOLLM = "HuggingFaceTB/SmolLM2-135M-Instruct"
TRAINED = {
    **{
        name: {"extends": name, "model": SIZE}
        for name in ("gpt2", "llama3", "chatml", "llama2", "roberta")
    },
    "multilingual": {"extends": "multilingual", **SERVED},
    "hindi gpt2": {"extends": "gpt2", "language": "hi", **SERVED},
    "hindi llama3": {"extends": "llama3", "language": "hi", **SERVED},
    "superwords": {"extends": "chatml", **SERVED, "model": SIZE | {"superwords": True}},
    "llama2 superwords": {"extends": "llama2", **SERVED, "model": SIZE | {"superwords": True}},
    "metaspace": {
        "pre_tokenizer": "Metaspace",
        "special_tokens": {"eos_token": "</s>"},
        **SERVED,
        "model": {"type": "BPE", **SIZE},
    },
    "words": {"extends": "roberta", "added_tokens": ["için", "the"], **SERVED},
}
CHANGES = {
    "add": {"special_tokens": {"additional_special_tokens": ["<x>", "[/E1]"]}},
    "extend_by": {"adapt": {"extend_by": 500}},
    "require": {"model": {"require": ["podcast", "NumPy", "için", "olarak", "Deutschland", "的"]}},
    "prune_to": {"adapt": {"prune_to": 12_000}},
}


@pytest.fixture(autouse=True)
def gguf():
    return need("gguf")


def exported(tokenizer, folder):
    return tokspec.export(tokenizer, "gguf", folder / "vocab.gguf").files[0]


def assert_same_ids(file, built):
    tokens = list(built.bundle.added_ids)[-6:]
    texts = [*plain_texts(), " a", "  b ", *chats(built.tokenizer), *texts_around(tokens)]
    assert differing(texts, llama_ids(file, texts), built.bundle.backend) == []


def adapted(build, base, change):
    corpus = corpus_sample("ru", 100_000) if "adapt" in CHANGES[change] else None
    return build({"base": base, **CHANGES[change]}, corpus)


@pytest.mark.parametrize("name", TRAINED)
def test_a_trained_tokenizer_gives_the_same_ids(name, build, tmp_path):
    built = build(TRAINED[name], training_texts())
    assert built.runtimes["llama.cpp"] == []
    assert_same_ids(exported(built, tmp_path), built)


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("base", [pytest.param(SMOLLM, marks=pytest.mark.hub), "mistral"])
def test_an_adapted_tokenizer_gives_the_same_ids(base, change, build, tmp_path):
    base = shared("vocab/mistral_tokenizer_v1.model") if base == "mistral" else base
    built = adapted(build, base, change)
    assert_same_ids(exported(built, tmp_path), built)


@pytest.mark.parametrize("name", ["mistral", "llama2", "no prefix"])
def test_llama_cpps_own_converter_needs_no_help_with_a_folder(name, build, tmp_path):
    if name == "mistral":
        built = adapted(build, shared("vocab/mistral_tokenizer_v1.model"), "extend_by")
    else:
        normalizer = {"normalizer": []} if name == "no prefix" else {}
        built = build({"extends": "llama2", **normalizer, **SERVED}, training_texts())
    shape = {"hidden_size": 8, "num_attention_heads": 1, "num_hidden_layers": 1}
    config = {"architectures": ["LlamaForCausalLM"], "model_type": "llama", **shape}
    save(built.path, config_json=config | {"vocab_size": built.vocab_size})
    need("torch")
    converter, file = llama_cpp_source() / "convert_hf_to_gguf.py", tmp_path / "own.gguf"
    command = [sys.executable, "-B", converter, built.path, "--vocab-only", "--outfile", file]
    subprocess.run(command, check=True, capture_output=True)
    texts = [*plain_texts(), " a", *chats(built.tokenizer)]
    rows = llama_ids(file, texts)
    if name == "mistral":  # The bare file adds no BOS, and the converter always does.
        rows = [ids[1:] for ids in rows]
    assert differing(texts, rows, built.bundle.backend) == []


def is_plain(text):
    """Tell whether a text is free of all that the limits in llama.cpp.yaml are about."""
    return not regex.search(r"\p{M}|\p{Ll}\p{Lu}|  \d|½|\u2009", text)


def showing_its_splits(patterns, texts, ignore_merges=False):
    """Every two neighbouring bytes have a merge here, so a split shows in the ids."""
    mapped = [bytelevel.to_unicode(text.encode()) for text in texts]
    pairs = sorted({(text[i], text[i + 1]) for text in mapped for i in range(len(text) - 1)})
    # Merges between two characters go first, as those inside one would block them.
    pairs.sort(key=lambda pair: 0x80 <= bytelevel.to_bytes(pair[1])[0] < 0xC0)
    tokens = [*bytelevel.ALPHABET, *map("".join, pairs), "cat"]  # No merges make the last.
    ids = {token: number for number, token in enumerate(tokens)}
    tokenizer = Tokenizer(models.BPE(ids, pairs, ignore_merges=ignore_merges))
    steps = [pre_tokenizers.Split(Regex(pattern), "isolated") for pattern in patterns]
    last = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence([*steps, last])
    return tokenizer


@pytest.mark.parametrize("row", facts_of("llama.cpp").pre_tokenizers, ids=lambda row: row["name"])
def test_each_listed_pre_tokenizer_does_what_the_facts_say(row, gguf, tmp_path):
    name, cleans = row["name"], row.get("clean_spaces", False)
    limits = facts_of("llama.cpp").limits
    texts = [
        *dict.fromkeys(limit["example"] for limit in limits),
        "cat",
        "a <mask> b",
        *plain_texts()[:700:2],
        "১২৩৪৫ 12345 1২345 ½½½½",
    ]
    patterns = named_pre_tokenizers()[name].splits
    tokenizer = showing_its_splits(patterns, texts, named_pre_tokenizers()[name].ignore_merges)
    tokenizer.add_special_tokens([AddedToken(text, lstrip=True) for text in row.get("lstrip", ())])
    file = exported(save(tmp_path, tokenizer, {"clean_up_tokenization_spaces": cleans}), tmp_path)
    assert gguf.GGUFReader(file).fields["tokenizer.ggml.pre"].contents() == name
    assert ask_llama(file, "decoded", ["a != b"]) == ["a!= b" if cleans else "a != b"]
    others = differing(texts, llama_ids(file, texts), tokenizer)
    examples = [limit["example"] for limit in limits if name in limit["names"]]
    assert others[: len(examples)] == examples
    assert [text for text in others[len(examples) :] if not examples or is_plain(text)] == []


def test_superbpes_own_pattern_differs_only_on_other_scripts_digits(tmp_path):
    texts = [*plain_texts()[:100], "12345", "٥٥٠٠٠"]
    tokenizer = showing_its_splits([THREES_FROM_THE_RIGHT], texts)
    result = tokspec.export(save(tmp_path, tokenizer), "gguf", tmp_path / "vocab.gguf")
    assert differing(texts, llama_ids(result.files[0], texts), tokenizer)[-1:] == ["٥٥٠٠٠"]
    assert "٥٥٠٠٠" in result.notes[0]


@pytest.mark.parametrize("preset", ["t5", "xlm-roberta"])
def test_unigram_gives_the_same_ids_but_for_ties(preset, build, tmp_path):
    built = build({"extends": preset, "model": SIZE, "lossy": True}, training_texts())
    texts = [*sentences(), " a  b ", *texts_around(list(built.bundle.added_ids)[:5])]
    rows = llama_ids(exported(built, tmp_path), texts)
    assert len(differing(texts, rows, built.bundle.backend)) <= len(texts) / 1000


def test_an_added_word_that_breaks_its_script_in_unigram_is_refused(build, tmp_path):
    spec = {"extends": "xlm-roberta", "model": SIZE, "lossy": True}
    added = [{"content": "привет", "single_word": False, "normalized": False}]
    built, texts = build(spec | {"added_tokens": added}, training_texts()), ["Это большой город."]
    with pytest.raises(tokspec.InputError, match="breaks other characters"):
        exported(built, tmp_path)
    (tmp_path / "forced.gguf").write_bytes(to_gguf(built.bundle).files["vocab.gguf"])
    assert differing(texts, llama_ids(tmp_path / "forced.gguf", texts), built.bundle.backend)
    required = build(spec | {"model": SIZE | {"require": ["привет"]}}, training_texts())
    rows = llama_ids(exported(required, tmp_path), texts)
    assert differing(texts, rows, required.bundle.backend) == []


def test_word_piece_gives_the_same_ids_within_its_stated_limit(build, tmp_path):
    built = build({"extends": "bert-uncased", "model": SIZE, "lossy": True}, training_texts())
    languages = ("eng_Latn", "deu_Latn", "fra_Latn", "tur_Latn", "rus_Cyrl", "zho_Hans")
    texts = [*(line for name in languages for line in flores(name)[::20]), "a [MASK]b", "कुल"]
    rows = llama_ids(exported(built, tmp_path), texts)
    assert differing(texts, rows, built.bundle.backend) == ["कुल"]
    assert "Indic" in built.runtimes["llama.cpp"][0]


def test_an_added_word_that_is_also_a_word_piece_is_refused(build, tmp_path):
    word = {"content": "ing", "single_word": False, "normalized": False}
    start = build("bert-uncased", ["walking talking sing"] * 5, settings={"lossy": True})
    with pytest.raises(tokspec.InputError, match="would both be 'ing'"):
        exported(build({"base": start.path, "added_tokens": [word]}), tmp_path)


def test_a_prefix_that_only_the_first_word_gets_is_reported_and_runtimes_fix_it(build, tmp_path):
    base = build({"extends": "llama2", "normalizer": [], "model": SIZE}, training_texts())
    assert "after a special token" in str(base)
    texts = ["a b", "a</s>b", " a"]
    rows = llama_ids(exported(base, tmp_path / "base"), texts)
    assert differing(texts, rows, base.bundle.backend) == texts[1:]

    built = build({"base": base.path, "runtimes": ["llama.cpp"]})
    assert_same_ids(exported(built, tmp_path), built)
    assert built.tokenizer.encode("a b") == base.tokenizer.encode("a b")
    assert built.tokenizer.decode(built.tokenizer.encode("a</s>b")) == "<s>a</s>b"


def test_the_file_holds_types_special_ids_and_templates(gguf, build, tmp_path):
    spec = {"extends": "chatml", "added_tokens": ["<w>"], "chat_template": {"brief": "{{ 1 }}"}}
    built = build(spec, SAMPLE, settings={"model.vocab_size": 400})
    file, ids = exported(built, tmp_path), built.bundle.added_ids
    fields = {key: field.contents() for key, field in gguf.GGUFReader(file).fields.items()}
    assert fields["tokenizer.ggml.pre"] == "llama-bpe"
    assert fields["tokenizer.ggml.eos_token_id"] == ids["<|im_end|>"]
    assert fields["tokenizer.ggml.padding_token_id"] == ids["<|pad|>"]
    types = [fields["tokenizer.ggml.token_type"][i] for i in (ids["<|im_end|>"], ids["<w>"], 399)]
    assert types == [gguf.TokenType.CONTROL, gguf.TokenType.USER_DEFINED, gguf.TokenType.NORMAL]
    assert fields["tokenizer.chat_template"] == built.tokenizer.chat_template["default"]
    assert fields["tokenizer.chat_template.brief"] == "{{ 1 }}"
    assert exported(built, tmp_path / "again").read_bytes() == file.read_bytes()


@pytest.mark.parametrize(
    ("spec", "reason"),
    [
        ({"extends": "multilingual"}, "only its own pre-tokenizers"),
        ({"extends": "gpt2", "normalizer": "Lowercase"}, "Lowercase: 'The cat sat.' gives"),
        ({"extends": "bert-cased"}, "pre-tokenizer: 'The cat sat.' gives"),
        ({"extends": "bert-uncased", "added_tokens": ["Zork"]}, "Zork has"),
        ({"extends": "word"}, "none of them"),
        ({"extends": "gpt2", "added_tokens": ["cat"]}, "see 'xcatx'"),
        ({"extends": "llama2", "model": {"byte_fallback": False}}, "needs byte fallback"),
    ],
)
def test_what_would_get_other_ids_is_refused_by_export_and_check(spec, reason, build, tmp_path):
    built = build(spec, SAMPLE, settings={"model.vocab_size": 500})
    assert "llama.cpp" not in str(built)
    result = run("export", built.path, "--to", "gguf", "-o", tmp_path / "v.gguf")
    assert (result.returncode, reason in result.stderr) == (2, True)
    assert not (tmp_path / "v.gguf").exists()
    report = tokspec.check(built, runtime="llama.cpp")
    assert not report.ok
    assert reason in str(report)


def test_overlapping_added_tokens_differ_only_where_the_warning_says(build, tmp_path):
    spec = {"extends": "gpt2", "added_tokens": ["<a|", "|bcd>"], "model": {"vocab_size": 500}}
    built, texts = build(spec, SAMPLE), ["<a| |bcd>", "<a|bcd>"]
    [caveat] = built.runtimes["llama.cpp"]
    assert "finds |bcd> and not <a| in '<a|bcd>'" in caveat
    rows = llama_ids(exported(built, tmp_path), texts)
    assert differing(texts, rows, built.bundle.backend) == ["<a|bcd>"]


@pytest.mark.parametrize(
    ("name", "pre", "note"),
    [
        ("families/qwen3", "qwen2", "NFC"),
        ("families/deepseek", "deepseek-v3", None),
        ("families/gemma3", "default", "</s>"),
        ("tokenizers/falcon", "falcon", "rare text"),
        ("tokenizers/phi3", "default", "</s>"),
    ],
)
def test_a_published_tokenizer_gets_its_pre_tokenizer_and_its_ids(name, pre, note, tmp_path):
    folder = shared(name)
    if name.startswith("families"):
        shutil.unpack_archive(f"{folder}.tar.xz", tmp_path, filter="data")
        folder = tmp_path / folder.name
    bundle = load_tokenizer(folder)
    result = tokspec.export(folder, "gguf", tmp_path / "vocab.gguf")
    assert gguf_vocabulary(bundle).defaults["tokenizer.ggml.pre"] == pre
    assert note in result.notes[0] if note else not result.notes
    plain = filter(is_plain, plain_texts())
    texts = [*plain, *corpus_sample("code", 20_000), *texts_around(list(bundle.special_ids)[-6:])]
    file = result.files[0]
    assert differing(texts, llama_ids(file, texts), bundle.backend) == []
    assert ask_llama(file, "decoded", ["a    b"])[0].strip() == "a    b"


def with_tokens(*tokens, **changes):
    tokenizer = stock("gpt2")
    tokenizer.add_special_tokens(list(tokens))
    return as_dict(tokenizer) | changes


@pytest.mark.parametrize(
    ("tokenizer", "note", "text"),
    [
        (with_tokens(normalizer={"type": "NFC"}), "NFC: 'e\u0301' gives", "e\u0301"),
        (with_tokens(AddedToken("<|dummy_0|>", lstrip=True)), "has lstrip", "a <|dummy_0|>"),
        (with_tokens(AddedToken("<|user|>", rstrip=True)), "has rstrip", "<|user|> a"),
    ],
    ids=["NFC", "lstrip", "rstrip"],
)
def test_what_differs_only_on_rare_text_is_exported_with_a_note(
    tokenizer, note, text, build, tmp_path
):
    base = save(tmp_path / "base", tokenizer, GENERIC | {"eos_token": "</s>"})
    spec = {"base": base, "adapt": {"extend_by": 50}, "runtimes": ["llama.cpp"]}
    built = build(spec, corpus_sample("tr", 20_000))
    result = tokspec.export(built, "gguf", tmp_path / "vocab.gguf")
    assert note in result.notes[0]
    texts = [*LINES, *flores("tur_Latn")[:50], text]
    assert differing(texts, llama_ids(result.files[0], texts), built.bundle.backend) == [text]


def test_a_second_token_before_each_text_is_named_in_a_note(tmp_path):
    tokenizer = stock("gpt2")
    tokenizer.post_processor = processors.TemplateProcessing(
        "<s> <pad> $A", None, [("<s>", 0), ("<pad>", 2)]
    )
    result = tokspec.export(save(tmp_path, tokenizer), "gguf", tmp_path / "vocab.gguf")
    assert "and so not <pad>" in result.notes[0]
    assert llama_ids(result.files[0], ["<pad>a"]) == [tokenizer.encode("a").ids]


def test_a_pattern_that_is_only_written_differently_is_matched_by_what_it_does(tmp_path):
    pattern = r"'(?:[sdmt]|ll|ve|re)| ?\p{L}++| ?\p{N}++| ?[^\s\p{L}\p{N}]++|\s+(?!\S)|\s+"
    texts = plain_texts()[:200]
    tokenizer = showing_its_splits([pattern], texts)
    file = exported(save(tmp_path, tokenizer), tmp_path)
    assert differing(texts, llama_ids(file, texts), tokenizer) == []


def test_a_character_may_stand_in_for_its_byte_token_as_in_gemma_2(base, tmp_path):
    content = base("llama2").bundle.tokenizer_json
    vocab = {token.replace("<0x09>", "\t"): i for token, i in content["model"]["vocab"].items()}
    folder = save(tmp_path, content | {"model": content["model"] | {"vocab": vocab}})
    texts, backend = ["a\t\tb 🐈"], load_tokenizer(folder).backend
    assert differing(texts, llama_ids(exported(folder, tmp_path), texts), backend) == []
    (file,) = tokspec.export(folder, "sentencepiece", tmp_path / "a.model").files
    assert differing(texts, SentencePieceProcessor(str(file)).encode(texts), backend, False) == []


@pytest.mark.parametrize("preset", ["bert-uncased", "roberta", "xlm-roberta", "t5"])
def test_a_pair_gets_its_separators(preset, base, tmp_path):
    built = base(preset)
    wanted = built.tokenizer("the cat", "a dog")["input_ids"]
    assert ask_llama(exported(built, tmp_path), "pair", ["the cat", "a dog"]) == wanted


@pytest.mark.parametrize(
    ("spec", "end"),
    [
        ({"pre_tokenizer": "ByteLevel", "model": "BPE"}, "ÿ"),
        ({"extends": "gpt2", "special_tokens": {"eos_token": None, "pad_token": "<p>"}}, "<p>"),
        ({"pre_tokenizer": "Metaspace", "model": {"type": "BPE", "byte_fallback": True}}, "<0xFF>"),
    ],
)
def test_without_an_eos_no_ordinary_token_ends_generation(spec, end, build, tmp_path):
    built = build(spec, SAMPLE, settings={"model.vocab_size": 500})
    result = tokspec.export(built, "gguf", tmp_path / "vocab.gguf")
    ends = built.tokenizer.convert_ids_to_tokens(ask_llama(result.files[0], "ends"))
    assert set(ends) - {"<|endoftext|>"} == {end}
    assert any("no eos_token" in note for note in result.notes)


@pytest.mark.parametrize(
    "spec",
    [
        {"extends": "chatml", "model": {"superwords": True}, "runtimes": ["llama.cpp"]},
        {"pre_tokenizer": "Metaspace", "model": "BPE", "runtimes": ["llama.cpp"]}
        | {"special_tokens": {"eos_token": "<|im_end|>"}},
    ],
    ids=["bytes", "pieces"],
)
def test_a_learned_token_with_an_end_tokens_name_ends_nothing(spec, build, tmp_path):
    corpus = [f"{a}</s>{b}" for a in "abcdefgh" for b in "ijklmnop"]
    built = build(spec, corpus, settings={"model.vocab_size": 400, "model.min_frequency": 20})
    assert "</s>" in built.tokenizer.tokenize("a</s>i")
    result = tokspec.export(built, "gguf", tmp_path / "vocab.gguf")
    assert set(ask_llama(result.files[0], "ends")) <= set(built.bundle.special_ids.values())
    assert ask_llama(result.files[0], "decoded", ["a</s>i"]) == ["a</s>i"]
    assert "learned token </s>" in result.notes[0]


def test_decoding_keeps_spaces_wherever_the_build_allows(base, gguf, tmp_path):
    assert ask_llama(exported(base("gpt2"), tmp_path), "decoded", ["a != b ."]) == ["a != b ."]
    result = tokspec.export(base("chatml"), "gguf", tmp_path / "chatml.gguf")
    assert (
        gguf.GGUFReader(result.files[0]).fields["tokenizer.ggml.clean_spaces"].contents() is False
    )
    assert "llama_detokenize" in result.notes[0]


def test_a_newer_checkout_lifts_limits_and_adds_pre_tokenizers(base, tmp_path):
    def causes(bundle, facts=None):
        return " ".join(each.cause for each in assess(bundle, "llama.cpp", facts).mismatches)

    def with_pattern_of(name):
        tokenizer = showing_its_splits(named_pre_tokenizers()[name].splits, LINES)
        return load_tokenizer(save(tmp_path / name, tokenizer))

    facts, cased = checkout_facts(llama_cpp_source()), base("bert-cased").bundle
    o200k, newer = with_pattern_of("gpt-4o"), with_pattern_of("k2-horizon")
    assert ("Hindi" in causes(o200k), "Hindi" in causes(o200k, facts)) == (True, False)
    assert "only its own" in causes(newer)
    assert gguf_vocabulary(newer, facts).defaults["tokenizer.ggml.pre"] == "k2-horizon"
    assert not assess(cased, "llama.cpp").can_serve
    assert assess(cased, "llama.cpp", facts).can_serve

    # This checkout applies NFC only to Unigram. A later one may do so for BPE too.
    nfc = load_tokenizer(save(tmp_path / "nfc", with_tokens(normalizer={"type": "NFC"})))
    assert "NFC" in causes(nfc, facts)
    source = (llama_cpp_source() / "src/llama-vocab.cpp").read_text("utf-8")
    later = source.replace("int final_prev_index", "unicode_cpts_normalize_nfc(x); int final", 1)
    (tmp_path / "src").mkdir()
    (tmp_path / "src/llama-vocab.cpp").write_text(later, "utf-8")
    assert "NFC" not in causes(nfc, checkout_facts(tmp_path))
