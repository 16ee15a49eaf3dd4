import unicodedata

import pytest
import sentencepiece
from foreign import LINES, TEXTS, ids_of, save, world_texts
from support import shared

import tokspec
from tokspec.checks.suite import check_bundle
from tokspec.formats.loader import load_tokenizer


def trained(folder, **options):
    path = folder / "tokenizer.model"
    with path.open("wb") as file:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter([*LINES[:300], *["< 0 x 4 1 >"] * 50]),
            model_writer=file,
            **{"vocab_size": 600, "hard_vocab_limit": False, "minloglevel": 2, "num_threads": 1}
            | options,
        )
    return path


def assert_same_ids(path, texts):
    """Unigram's scores can tie, so there another cut with the same score will do."""
    source, bundle = sentencepiece.SentencePieceProcessor(str(path)), load_tokenizer(path)
    texts = [text for text in texts if not any(token in text for token in bundle.added_ids)]
    for ours, theirs in zip(ids_of(bundle.backend, texts), source.encode(texts), strict=True):
        can_tie = bundle.tokenizer_json["model"]["type"] == "Unigram"
        assert ours == theirs or (can_tie and sorted(ours) == sorted(theirs))
    assert [f for f in check_bundle(bundle, texts[::50]) if f.severity == "error"] == []


@pytest.mark.slow
@pytest.mark.parametrize("name", ["mistral_tokenizer_v1", "test_model"])
def test_a_published_model_gives_sentencepieces_ids(name):
    runs = [f"a{' ' * length}{end}" for length in range(70) for end in ("", "the", "\n")]
    assert_same_ids(shared(f"vocab/{name}.model"), [*world_texts(), *runs])


@pytest.mark.parametrize("kind", ["bpe", "unigram"])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"byte_fallback": True},
        {"add_dummy_prefix": False, "split_by_whitespace": False},
        {"normalization_rule_name": "identity", "remove_extra_whitespaces": False},
        {"normalization_rule_name": "nmt_nfkc_cf", "pad_id": 3, "control_symbols": ["<c>"]},
        {"user_defined_symbols": ["<sep>", "he", "(.)", "▁▁"], "remove_extra_whitespaces": False},
    ],
    ids=str,
)
def test_training_options_give_sentencepieces_ids(kind, options, tmp_path):
    texts = [*TEXTS, "the<sep>hen <sep> (.)", "<sep>", "ＴＨＥ ﬁn\u00a0\u0301", "a▁b▁"]
    assert_same_ids(trained(tmp_path, model_type=kind, **options), texts)


def test_marks_are_composed_and_ordered_as_sentencepiece_does(tmp_path):
    path = trained(tmp_path)
    source = sentencepiece.SentencePieceProcessor(str(path))
    normalizer = load_tokenizer(path).backend.normalizer
    apart = [unicodedata.normalize("NFD", word) for word in ("যৌন", "Việt", "한국어", "が", "ἄν")]
    for text in (*apart, "ê\u0301", "\u0628\u0651\u064e", "\u1004\u103a\u1037"):
        assert normalizer.normalize_str(text) == source.normalize(text)


def test_a_llama_folder_adds_bos_and_the_bare_file_does_not(tmp_path):
    path = trained(tmp_path, model_type="bpe", byte_fallback=True)
    save(tmp_path, None, {"tokenizer_class": "LlamaTokenizer", "add_eos_token": True})
    bare = load_tokenizer(path)
    assert bare.roles == {"bos_token": "<s>", "eos_token": "</s>", "unk_token": "<unk>"}
    framed = load_tokenizer(tmp_path).backend.encode("the cat").ids
    assert framed == [1, *bare.backend.encode("the cat").ids, 2]


def test_a_class_that_moves_the_ids_is_read_as_transformers_reads_it(tmp_path):
    from transformers import AutoTokenizer

    trained(tmp_path).rename(tmp_path / "sentencepiece.bpe.model")
    save(tmp_path, config_json={"model_type": "xlm-roberta"})
    wanted = AutoTokenizer.from_pretrained(tmp_path).encode("The cat sat.")
    assert load_tokenizer(tmp_path).backend.encode("The cat sat.").ids == wanted


def test_what_cannot_keep_its_ids_is_refused(tmp_path):
    with pytest.raises(tokspec.InputError, match="word or character model"):
        load_tokenizer(trained(tmp_path, model_type="char"))
    path = trained(tmp_path)
    with pytest.raises(tokspec.InputError, match="in the code of own"):
        load_tokenizer(save(tmp_path, config_json={"model_type": "own"}))
    path.write_bytes(path.read_bytes()[:3000])
    with pytest.raises(tokspec.InputError, match="is damaged"):
        load_tokenizer(path)


@pytest.mark.parametrize("kind", ["bpe", "unigram"])
def test_user_symbols_are_not_normalized(kind, tmp_path):
    path = trained(tmp_path, model_type=kind, user_defined_symbols=["\n", "…", "<…>"])
    assert_same_ids(path, ["a\nb", "so… on ...", " \n\n the <…>\t", "…\n"])
    again = tokspec.export(path, "sentencepiece", tmp_path / "again.model").files[0]
    source, copy = (sentencepiece.SentencePieceProcessor(str(each)) for each in (path, again))
    assert copy.encode("so…\non ...") == source.encode("so…\non ...")


def test_the_name_of_a_byte_stays_text_beside_user_symbols(tmp_path):
    path = trained(tmp_path, model_type="bpe", user_defined_symbols=["<sep>"], byte_fallback=True)
    assert_same_ids(path, ["<0x41>", "<sep><0x41>", "a<sep><0x41><sep> <0"])


def test_an_unused_bpe_piece_that_is_merged_into_is_refused(tmp_path):
    from sentencepiece.sentencepiece_model_pb2 import ModelProto

    path = trained(tmp_path, model_type="bpe")
    proto = ModelProto.FromString(path.read_bytes())
    proto.pieces.add(piece="<spare>", type=proto.pieces[0].UNUSED)
    path.write_bytes(proto.SerializeToString())
    assert_same_ids(path, ["the <spare>"])
    proto.pieces[3].type = proto.pieces[0].UNUSED
    path.write_bytes(proto.SerializeToString())
    with pytest.raises(tokspec.InputError, match="makes the unused piece"):
        load_tokenizer(path)


def test_an_exported_unigram_keeps_its_added_tokens_when_it_is_read_back(build, tmp_path):
    built = build({"extends": "t5", "added_tokens": ["<think>"]}, LINES[:300])
    [path] = tokspec.export(built, "sentencepiece", tmp_path / "a.model").files
    assert_same_ids(path, ["a<think>b"])


def test_a_config_may_turn_the_space_prefix_off(tmp_path):
    trained(tmp_path, model_type="bpe")
    save(tmp_path, config={"tokenizer_class": "LlamaTokenizer", "add_prefix_space": False})
    assert not load_tokenizer(tmp_path).encode("the cat").tokens[0].startswith("▁")


@pytest.mark.slow
def test_a_class_that_would_split_a_user_defined_symbol_is_dropped(tmp_path):
    options = {"normalization_rule_name": "identity", "remove_extra_whitespaces": False}
    options |= {"add_dummy_prefix": False, "byte_fallback": True, "user_defined_symbols": ["<sep>"]}
    trained(tmp_path, model_type="bpe", **options)
    roles = {"bos_token": "<s>", "eos_token": "</s>", "pad_token": "<unk>"}
    save(tmp_path, config={"tokenizer_class": "GemmaTokenizer", **roles})
    assert "<sep>" in tokspec.add(tmp_path, "<doc>", save=False).tokenizer.tokenize("x<sep>y")


def test_check_finds_a_model_file_of_another_vocabulary(build):
    folder = build("llama2", LINES[:300]).path
    assert tokspec.check(folder).ok
    trained(folder, model_type="bpe")
    assert any("in tokenizer.model" in finding.cause for finding in tokspec.check(folder).findings)
