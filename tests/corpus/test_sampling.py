import json

import pytest
from support import SAMPLE

from tokspec.corpus.blocks import START, Block
from tokspec.corpus.sampling import Excerpts


def shown(*texts):
    excerpts = Excerpts()
    for text in texts:
        excerpts.show(Block(START + text))
    return excerpts


def test_the_excerpts_of_a_small_corpus_are_all_of_its_text():
    text = SAMPLE.read_bytes()
    total = shown(text)
    total.extend(shown(text))
    assert "".join(total.texts()).split() == (text * 2).decode().split()


@pytest.mark.parametrize(("shards", "repeats"), [(1000, 1000), (10, 200_000)])
def test_excerpts_of_shards_spread_over_all_of_them(shards, repeats):
    total = Excerpts()
    for number in range(0, 1000, 1000 // shards):
        total.extend(shown(b"%03d " % number * repeats))
    words = "".join(total.texts()).split()
    hundreds = [word[0] for word in words if len(word) == 3]
    assert len(hundreds) > 30_000
    assert all(0.08 < hundreds.count(digit) / len(hundreds) < 0.12 for digit in "0123456789")


def test_excerpts_go_on_from_a_checkpoint_as_if_it_had_not_been():
    text = SAMPLE.read_bytes() * 20
    resumed = Excerpts()
    resumed.restore(json.loads(json.dumps(shown(text).to_state())))
    resumed.show(Block(START + text))
    assert resumed.texts() == shown(text, text).texts()


def test_the_excerpts_of_a_large_corpus_start_with_its_first_word():
    assert shown(b"First " + b"word " * 200_000).texts()[0].startswith("First word")


def test_fewer_excerpts_can_be_asked_for():
    texts = shown(SAMPLE.read_bytes() * 100).texts(20_000)
    assert 10_000 < len("".join(texts).encode()) < 25_000
