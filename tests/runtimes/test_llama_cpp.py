"""llama.cpp itself, unpatched, reads what is exported."""

import subprocess
import sys

import pytest
from foreign import save
from serving import (
    chats,
    differing,
    llama_cpp_source,
    llama_ids,
    plain_texts,
    sentences,
    training_texts,
)
from support import SAMPLE, corpus_sample, flores, need, run, shared
from tokenizers import AddedToken, Regex, Tokenizer, models, pre_tokenizers

import tokspec
from tokspec import bytelevel
from tokspec.exporters.conversion import texts_around
from tokspec.runtimes.facts import facts_of
from tokspec.spec.schema.patterns import NAMED_PATTERNS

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


@pytest.mark.parametrize("row", facts_of("llama.cpp").pre_tokenizers, ids=lambda row: row["name"])
def test_each_listed_pre_tokenizer_splits_as_llama_cpp_does(row, gguf, tmp_path):
    """Every two neighbouring bytes have a merge here, so a split shows in the ids."""
    patterns = (Regex(NAMED_PATTERNS.get(split, split)) for split in row["splits"])
    steps = [pre_tokenizers.Split(pattern, "isolated") for pattern in patterns]
    alphabet = list(bytelevel.ALPHABET)
    texts = [*plain_texts()[:700], "১২৩৪৫ ۱۲۳۴۵ １２３４５ 12345 1২345 ১123 ½½½½"]
    mapped = [bytelevel.to_unicode(text.encode()) for text in texts]
    pairs = sorted({(text[i], text[i + 1]) for text in mapped for i in range(len(text) - 1)})
    tokens = [*alphabet, *map("".join, pairs)]
    ids = {token: number for number, token in enumerate(tokens)}
    tokenizer = Tokenizer(models.BPE(ids, pairs, ignore_merges=row.get("ignore_merges", False)))
    last = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence([*steps, last])
    tokenizer.add_special_tokens([AddedToken(text, lstrip=True) for text in row.get("lstrip", ())])
    if row["name"] == "dbrx":  # Only a token that no merges make tells it from llama-bpe.
        tokenizer.model = models.BPE(ids | {"Ġthe": len(ids)}, pairs)
    file = exported(save(tmp_path, tokenizer), tmp_path)
    assert gguf.GGUFReader(file).fields["tokenizer.ggml.pre"].contents() == row["name"]
    texts.append("a <mask> b")
    others = differing(texts, llama_ids(file, texts), tokenizer)
    assert others == [
        text for text in texts if "limit" in row and ("٥٥٠٠٠" in text or "১২৩৪৫" in text)
    ]


@pytest.mark.parametrize("preset", ["t5", "xlm-roberta"])
def test_unigram_gives_the_same_ids_but_for_ties(preset, build, tmp_path):
    built = build({"extends": preset, "model": SIZE, "lossy": True}, training_texts())
    texts = [*sentences(), " a  b ", *texts_around(list(built.bundle.added_ids)[:5])]
    rows = llama_ids(exported(built, tmp_path), texts)
    assert len(differing(texts, rows, built.bundle.backend)) <= len(texts) / 1000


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
        ({"extends": "multilingual"}, "none of them splits like this one"),
        ({"extends": "gpt2", "normalizer": "NFC"}, "has a normalizer, NFC"),
        ({"extends": "bert-cased"}, "uncased BERT's"),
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
