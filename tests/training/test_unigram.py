"""The lattice cuts words as the stock Unigram model does, and training follows the counts."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import SAMPLE, counted, resolved, train
from tokenizers import models

from tokspec.training import lattice


def spelled(words):
    return np.array([" abc".index(letter) for word in words for letter in word + " "], np.int32)


@given(
    st.dictionaries(st.text("abc", min_size=2, max_size=5), st.floats(-9, -1), max_size=12),
    st.lists(st.text("abc", min_size=1, max_size=12), min_size=1, max_size=5),
)
def test_the_best_cut_scores_as_the_stock_models_does(longer, words):
    scores = {"a": -2.0, "b": -3.0, "c": -4.5} | longer
    pieces = ["", *scores]
    prefixes = [max((p for p in pieces if q[:-1].startswith(p)), key=len) for q in pieces]
    inventory = lattice.Inventory(
        np.array([0, *scores.values()]),
        np.array([1, *map(len, scores)], np.int32),
        np.array([pieces.index(prefix) for prefix in prefixes], np.int32),
        np.arange(len(pieces), dtype=np.int32),
    )
    symbols = spelled(words)
    longest = lattice.longest_pieces(symbols, lattice.trie_of(spelled(scores)))
    best = np.empty(len(symbols))
    lattice.viterbi(longest, inventory, best, np.empty_like(symbols))
    stock, start = models.Unigram(list(scores.items())), 0
    for word in words:
        assert best[start] == pytest.approx(sum(scores[t.value] for t in stock.tokenize(word)))
        start += len(word) + 1


@pytest.fixture(scope="module")
def trained():
    spec = resolved({"pre_tokenizer": "Metaspace", "model": {"type": "Unigram", "vocab_size": 600}})
    counts = counted(spec, SAMPLE.read_text("utf-8").split("\n"))
    return spec, counts, train(counts, spec)


def test_a_pieces_score_is_its_share_of_the_encoded_corpus(trained):
    _, counts, vocabulary = trained
    scores = dict(zip(vocabulary.tokens, vocabulary.scores, strict=True))
    stock, uses = models.Unigram(list(scores.items())), Counter()
    for word, count in counts.to_dict().items():
        uses.update([token.value for token in stock.tokenize(word.decode())] * count)
    for piece, count in uses.most_common(50):
        assert scores[piece] == pytest.approx(np.log(count / uses.total()), abs=0.1)


def test_the_stretches_that_threads_take_change_nothing(trained, monkeypatch):
    spec, counts, vocabulary = trained
    monkeypatch.setattr(lattice, "_STRETCH", 100)
    assert train(counts, spec) == vocabulary
