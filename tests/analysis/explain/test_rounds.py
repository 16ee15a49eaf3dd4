from collections import Counter
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tokspec import InputError
from tokspec.analysis.explain.rounds import read_counts, train_rounds


@settings(max_examples=40)
@given(st.dictionaries(st.text("abç猫", min_size=1, max_size=9), st.integers(1, 500), min_size=1))
def test_each_round_shows_the_true_counts_and_the_first_of_the_most_frequent(counts):
    rounds = train_rounds(counts, 12)["rounds"]
    for number, shown in enumerate(rounds):
        pairs = Counter()
        for word, count in zip(shown["words"], counts.values(), strict=True):
            for pair in pairwise(word):
                pairs[pair] += count
        assert list(map("".join, shown["words"])) == list(counts)
        assert all(pairs[left, right] == count for left, right, count in shown["pairs"])
        assert shown["winner"] == (max(pairs, key=pairs.get) if pairs and number < 12 else None)
    assert rounds[-1]["winner"] is None


def test_counts_are_read_as_people_type_them():
    text = "kedi 12\r\n\n  kediler\t8 \nkedim: 3\nkedim\nev,2"
    assert read_counts(text) == {"kedi": 12, "kediler": 8, "kedim": 4, "ev": 2}


@pytest.mark.parametrize(
    ("line", "word", "count"),
    [
        ("kedi,1,000", "kedi", 1000),
        ("kedi 1 000", "kedi", 1000),
        ("kedi = 12", "kedi", 12),
        ("kedi=12", "kedi", 12),
        ("猫咪，12", "猫咪", 12),
        ("گربه ۱۲", "گربه", 12),
        ("covid-19 3", "covid-19", 3),
        ("b2b", "b2b", 1),
    ],
)
def test_a_count_is_read_in_any_script_and_after_any_separator(line, word, count):
    assert read_counts(line) == {word: count}


@pytest.mark.parametrize(
    "line",
    ["kedi 0", "kedi,1,20", "kedi=1.5", "kedi-12", "12 kedi", "kedi:twelve", "猫，十二", "kedi="],
)
def test_a_line_that_is_unclear_is_named(line):
    with pytest.raises(InputError, match="line 3 "):
        read_counts(f"ev 2\n\n{line}")


@pytest.mark.parametrize("text", ["", "two words 3", "a -1", "a 1.5", "a" * 41])
def test_what_is_not_a_word_and_a_count_is_refused(text):
    with pytest.raises(InputError):
        read_counts(text)
