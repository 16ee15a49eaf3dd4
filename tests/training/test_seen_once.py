"""Nothing is learned from one occurrence, and all that repeats can be, whatever the weights."""

from itertools import pairwise

import pytest
from support import SAMPLE, need

import tokspec

GENERAL_PATH = {"normalizer": [{"type": "Replace", "regex": r"(q)\1{9}", "content": "q"}]}
# The first two counts are equal, and only one of them is a repeat.
CORPUS = [
    {"texts": ["the" + " river" * 100]},
    {"texts": ["the zebra"], "weight": 100},
    {"texts": ["the moon moon"], "weight": 0.25},
]


def words_of(built):
    return {token.lstrip("Ġ▁") for token in built.bundle.model.ids}


@pytest.mark.parametrize("preset", ["gpt2", "bert-cased", "llama2", "t5", "word"])
@pytest.mark.parametrize("more", [{}, GENERAL_PATH], ids=["fast", "general"])
def test_a_repeat_is_learned_and_a_single_occurrence_is_not(build, preset, more):
    spec = {"extends": preset, "model": {"min_frequency": 2}, "lossy": True, **more}
    learned = words_of(build(spec, CORPUS))
    assert "river" in learned and "zebra" not in learned
    assert "moon" in learned or preset == "t5"  # Unigram drops what is that rare.


@pytest.mark.parametrize("way", ["count file", "count table", "share", "extension", "sample"])
def test_the_fact_survives_each_way_to_the_trainer(build, base, tmp_path, way):
    spec, corpus = {"extends": "gpt2"}, CORPUS
    if way == "count file":
        need("pyarrow")
        inner = tokspec.count("gpt2", tmp_path / "inner.parquet", corpus=CORPUS).path
        corpus = tokspec.count(
            "gpt2", tmp_path / "b.parquet", corpus={"counts": inner, "weight": 7}
        )
        corpus = corpus.path
    elif way == "count table":
        (tmp_path / "a.csv").write_text("word,count\nriver,2\nzebra,1\n")
        corpus = {"counts": tmp_path / "a.csv", "weight": 50}
    elif way == "share":
        corpus = [CORPUS[0], {"texts": ["the zebra"], "share": 0.9}]
    elif way == "extension":
        spec = {"base": base("gpt2").path, "adapt": {"extend_by": 50}}
        corpus = [{"texts": ["the" + " riverq" * 100]}, CORPUS[1]]
    else:
        spec["model"] = {"sample_below": 100}
    learned = words_of(build(spec, corpus))
    assert learned & {"river", "riverq"} and "zebra" not in learned


def test_a_word_that_two_sources_have_once_each_is_a_repeat(build):
    corpus = [{"texts": ["a zebra"], "weight": 3}, {"texts": ["the zebra"], "weight": 0.5}]
    assert "zebra" in words_of(build("gpt2", corpus))


def test_a_small_weighted_source_takes_no_token_away(build):
    plain = words_of(build("gpt2", SAMPLE))
    assert plain <= words_of(build("gpt2", [{"path": SAMPLE}, {"texts": ["\x01"], "weight": 2}]))


@pytest.mark.parametrize("preset", ["gpt2", "word"])
def test_a_higher_min_frequency_never_learns_more(build, preset):
    learned = [
        words_of(build({"extends": preset, "model": {"min_frequency": least}}, CORPUS))
        for least in (0, 1, 2, 3, 101)
    ]
    assert all(later <= earlier for earlier, later in pairwise(learned))
    assert ["zebra" in each for each in learned] == [True, True, False, False, False]
    assert ["moon" in each for each in learned] == [True, True, True, False, False]
