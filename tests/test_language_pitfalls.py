"""What the stock pipelines do to other languages, and what a built folder does instead."""

import pytest
from support import need
from tokenizers import normalizers, pre_tokenizers

pytestmark = pytest.mark.folder

ZWNJ_WORD = "می\u200cروم"


def loaded(build, preset, language, *texts, **keys):
    return build({"extends": preset, "language": language, **keys}, list(texts) * 2).tokenizer


def again(tokenizer, text):
    return tokenizer.decode(tokenizer.encode(text, add_special_tokens=False))


@pytest.mark.parametrize(
    ("language", "word", "stock_pieces"),
    [("hi", "किताब", 5), ("th", "น้ำดี", 4), ("fa", ZWNJ_WORD, 3)],
)
def test_a_word_with_marks_can_be_one_token(build, language, word, stock_pieces):
    assert len(pre_tokenizers.ByteLevel(False).pre_tokenize_str(word)) == stock_pieces
    for tokenizer in loaded(build, "gpt2", language, word), loaded(build, "multilingual", [], word):
        assert len(tokenizer.tokenize(word)) == 1
        assert again(tokenizer, word) == word


@pytest.mark.parametrize(
    ("language", "word"),
    [("de", "Schön"), ("hi", "कुल"), ("th", "น้ำดี"), ("ko", "한국"), ("fa", ZWNJ_WORD)],
)
def test_an_uncased_bert_only_lower_cases(build, language, word):
    assert normalizers.BertNormalizer(lowercase=True).normalize_str(word) != word.lower()
    assert loaded(build, "bert-uncased", language, word).tokenize(word) == [word.lower()]


def test_turkish_has_two_letters_i(build):
    assert normalizers.Lowercase().normalize_str("IŞIK İz") == "işik i\u0307z"
    assert loaded(build, "bert-uncased", "tr", "ışık iz").tokenize("IŞIK İz") == ["ışık", "iz"]


def test_a_turkish_suffix_is_no_english_contraction(build):
    assert loaded(build, "gpt2", [], "Ankara'da").tokenize("Ankara'da") == ["Ankara", "'d", "a"]
    assert loaded(build, "gpt2", "tr", "Ankara'da").tokenize("Ankara'da") == ["Ankara", "'da"]


@pytest.mark.parametrize("preset", ["bert-cased", "xlm-roberta"])
def test_persian_has_one_yeh_and_one_kaf(build, preset):
    tokenizer = loaded(build, preset, "fa", "\u06cc\u06a9")
    assert again(tokenizer, "\u064a\u0643") == again(tokenizer, "\ufef3\ufeda") == "\u06cc\u06a9"


@pytest.mark.parametrize("preset", ["llama2", "bert-chinese", "multilingual"])
def test_a_tokenizer_trained_on_segmented_text_can_be_saved(build, preset):
    need("rjieba")
    tokenizer = loaded(build, preset, "zh", "我们喜欢北京", segmenter="jieba")
    ids = tokenizer.encode("我们喜欢北京", add_special_tokens=False)
    assert [tokenizer.decode([i]).strip("# ") for i in ids] == ["我们", "喜欢", "北京"]
