import shutil

import pytest
from sentencepiece import SentencePieceProcessor
from serving import differing, plain_texts, sentences, training_texts
from support import ROOT, SAMPLE, contents, corpus_sample, flores, shared

import tokspec
from tokspec.exporters.conversion import texts_around

SIZE = {"vocab_size": 4000}
SMALL = {"model.vocab_size": 600}


def reader_of(tokenizer, folder):
    (file,) = tokspec.export(tokenizer, "sentencepiece", folder / "exported.model").files
    return SentencePieceProcessor(str(file))


def other_ids(reader, built, texts):
    return differing(texts, reader.encode(texts), built.bundle.backend, add_special_tokens=False)


@pytest.mark.slow
@pytest.mark.parametrize(
    "spec",
    [
        {"extends": "llama2", "model": SIZE},
        {"extends": "llama2", "model": SIZE | {"superwords": True}},
        {"extends": "llama2", "normalizer": ["NFKC", "Lowercase", "Prepend"], "model": SIZE},
        {
            "pre_tokenizer": "Metaspace",
            "model": {"type": "BPE", **SIZE},
            "special_tokens": {"unk_token": "[UNK]"},
            "runtimes": "sentencepiece",
        },
        {"base": "mistral", "adapt": {"extend_by": 500}},
        {"base": "mistral", "adapt": {"prune_to": 8000}},
    ],
    ids=str,
)
def test_bpe_gives_the_same_ids(spec, build, tmp_path):
    if "base" in spec:
        spec = spec | {"base": shared("vocab/mistral_tokenizer_v1.model")}
    built = build(spec, training_texts())
    reader = reader_of(built, tmp_path)
    assert other_ids(reader, built, [*plain_texts(), " a", "  b ", ""]) == []
    assert (built.path / "tokenizer.model").read_bytes() == reader.serialized_model_proto()
    assert reader.id_to_piece(list(range(len(reader)))) == built.bundle.vocabulary.tokens


@pytest.mark.slow
@pytest.mark.parametrize(
    "spec",
    [
        {"extends": "t5", "model": SIZE},
        {
            "extends": "xlm-roberta",
            "language": ["fa", "th"],
            "model": SIZE | {"byte_fallback": True},
        },
        {"base": "test_model", "adapt": {"extend_by": 2000}},
        {"base": "test_model", "adapt": {"prune_to": 600}},
    ],
    ids=str,
)
def test_unigram_gives_the_same_ids_but_for_rare_ties(spec, build, tmp_path):
    if "base" in spec:
        spec = spec | {"base": shared("vocab/test_model.model")}
    built = build(spec | {"lossy": True}, training_texts())
    reader, texts = reader_of(built, tmp_path), sentences(5)
    tied = other_ids(reader, built, texts)
    assert len(tied) <= len(texts) / 1000
    for text in tied:
        ours = built.bundle.backend.encode(text, add_special_tokens=False).ids
        assert sorted(reader.encode(text)) == sorted(ours)
    assert "tie" in built.runtimes["sentencepiece"][-1]


def test_the_roles_have_their_ids_and_text_decodes(build, tmp_path):
    built = build("llama2", SAMPLE, settings=SMALL)
    reader, text = reader_of(built, tmp_path), "two  spaces,\nand 🐈"
    assert (reader.unk_id(), reader.bos_id(), reader.eos_id(), reader.pad_id()) == (0, 1, 2, 3)
    assert reader.decode(reader.encode(text)) == text
    assert reader_of(build("t5", SAMPLE, settings=SMALL), tmp_path / "t5").bos_id() == -1


def test_added_tokens_are_refused_beside_a_prefix_and_found_without_one(build, tmp_path):
    word = {"content": "zork", "single_word": False, "normalized": False}
    tokens = {"added_tokens": [word], "special_tokens": {"additional_special_tokens": ["<x>"]}}
    with pytest.raises(tokspec.InputError, match="a ▁ before the added token in 'zork'"):
        reader_of(build({"extends": "llama2", **tokens}, SAMPLE, settings=SMALL), tmp_path)
    built = build({"extends": "llama2", "runtimes": "sentencepiece", **tokens}, SAMPLE)
    assert other_ids(reader_of(built, tmp_path), built, texts_around(["zork", "<x>"])) == []


@pytest.mark.parametrize(
    ("spec", "reason"),
    [
        ("gpt2", "with ▁ for a space"),
        (ROOT / "tests/stored/format-1/specs/llama2.yaml", "has a Split: .* gives"),
        ({"pre_tokenizer": "Metaspace", "model": "BPE"}, "needs an unknown token"),
        (
            {"extends": "t5", "normalizer": {"type": "Replace", "regex": "a+", "content": "a"}},
            "can only map",
        ),
    ],
)
def test_what_it_cannot_encode_is_refused_and_gets_no_model_file(spec, reason, build, tmp_path):
    built = build(spec, SAMPLE, settings=SMALL)
    assert not (built.path / "tokenizer.model").exists()
    with pytest.raises(tokspec.InputError, match=reason):
        reader_of(built, tmp_path)


def test_a_difference_that_only_the_reader_shows_is_given_with_its_text(build, tmp_path):
    # One pass over the text cannot see that the first step makes a match for the second.
    steps = [
        {"type": "Replace", "pattern": old, "content": new}
        for old, new in (("ﬁ", "f"), ("fn", "x"))
    ]
    built = build({"extends": "t5", "normalizer": steps}, SAMPLE, settings=SMALL)
    assert any("gets no tokenizer.model" in note for note in built.notes)
    notes = tokspec.export(built, "sentencepiece", tmp_path / "rare.model").notes
    assert any("the export encodes 'ＡＢ ﬁn …' as" in note for note in notes)

    steps = [step | {"pattern": old} for step, old in zip(steps, ("ö", "fn"), strict=True)]
    built = build({"extends": "t5", "normalizer": steps}, SAMPLE, settings=SMALL)
    with pytest.raises(tokspec.InputError, match="the export encodes 'Schön' as"):
        reader_of(built, tmp_path)


@pytest.mark.folder
@pytest.mark.parametrize(
    "spec", ["llama2", "t5", "extends: llama2\nnormalizer: []\nruntimes: llama.cpp"]
)
def test_the_model_file_changes_nothing_that_transformers_loads(spec, build, tmp_path):
    from transformers import AutoTokenizer

    built = build(spec, SAMPLE, settings=SMALL)
    bare = shutil.copytree(built.path, tmp_path / "bare")
    (bare / "tokenizer.model").unlink()
    loaded, without = map(AutoTokenizer.from_pretrained, (built.path, bare))
    assert loaded.backend_tokenizer.to_str() == without.backend_tokenizer.to_str()
    assert loaded.encode(" a</s>b") == built.bundle.backend.encode(" a</s>b").ids


def test_a_character_map_is_the_same_from_the_cache_and_anew(build, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    first, second = (build("t5", corpus_sample("de", 20_000)) for _ in range(2))
    assert contents(first.path) == contents(second.path)


def test_a_rebuild_leaves_no_model_file_of_the_earlier_tokenizer(tmp_path):
    for preset in ("llama2", "gpt2"):
        tokspec.build(preset, tmp_path, corpus=SAMPLE, settings=SMALL)
        assert (tmp_path / "tokenizer.model").exists() == (preset == "llama2")


@pytest.mark.folder
def test_text_beside_a_special_token_decodes_whole_under_llama2(build, tmp_path):
    built = build("llama2", SAMPLE, settings={"special_tokens.additional_special_tokens": ["<x>"]})
    added = tokspec.add(built, "<y>", tmp_path / "added")
    for tokenizer in (built.tokenizer, added.tokenizer):
        for text in ("a<x>b", "a <x> b", "<x><y>\n<y>  a", " a</s>b<y>c"):
            assert tokenizer.decode(tokenizer.encode(text, add_special_tokens=False)) == text


def test_an_extended_unigram_has_no_ties_for_sentencepiece_to_break(base, build, tmp_path):
    built = build({"base": base("t5").path, "adapt": {"extend_by": 1000}}, corpus_sample("tr"))
    texts = flores("tur_Latn")
    assert len(other_ids(reader_of(built, tmp_path), built, texts)) < len(texts) / 200
