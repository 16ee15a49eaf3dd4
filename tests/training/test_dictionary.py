"""The word-level Chinese tokenizer, against the `jieba` package."""

import re

import pytest
from support import ROOT, contents, flores, need

import tokspec

SENTENCE, WORDS = "我们来尝试分词！", ["我们", "来", "尝试", "分词", "！"]


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    need("jieba")
    return tokspec.build(ROOT / "pipelines" / "chinese-words.yaml", tmp_path_factory.mktemp("zh"))


def test_it_cuts_as_jieba_does_without_its_hmm(whole):
    jieba = need("jieba")
    runs = re.findall("[\u4e00-\u9fd5]+", "\n".join(flores("zho_Hans")))
    encodings = whole.bundle.backend.encode_batch(runs)
    pairs = zip(runs, encodings, strict=True)
    agreed = sum(found.tokens == jieba.lcut(run, HMM=False) for run, found in pairs)
    assert agreed >= 0.99 * len(runs)


def test_it_loads_in_transformers_and_keeps_what_the_dictionary_lacks(whole):
    text = "“Tokspec 2.0”，３个（約）\n《词》…… café"
    assert whole.tokenizer.tokenize(SENTENCE) == WORDS
    assert whole.tokenizer.decode(whole.tokenizer.encode(text)) == text
    assert whole.spec.model.vocab_size == len(whole.tokenizer) > 349_000


@pytest.mark.parametrize("preset", ["xlm-roberta", "gpt2"])
def test_a_size_keeps_the_users_words_and_the_most_frequent(build, preset):
    need("jieba")
    spec = {
        "extends": preset,
        "model": {"type": "Unigram", "vocab_size": 8000},
        "segmenter": {"type": "jieba", "user_dict": ["分词器"]},
    }
    built = build(spec)
    backend = built.bundle.backend
    words = [backend.decode([number]) for number in backend.encode("我们来研究分词器").ids]
    assert [word for word in words if word] == ["我们", "来", "研究", "分词器"]
    assert built.vocab_size == 8000
    assert contents(build(built.path).path) == contents(built.path)


def test_with_a_corpus_it_is_trained_instead(build):
    need("rjieba")
    assert build({"model": "Unigram", "segmenter": "jieba"}, [SENTENCE]).vocab_size < 50
