"""WordPiece's limit on the length of a word."""

import pytest
from support import contents

WORD = "ACGT" * 26


def test_an_unset_limit_follows_the_corpus(build):
    built = build("bert-cased", [WORD, "a"])
    assert "[UNK]" not in built.tokenizer.tokenize(WORD)
    assert contents(build(built.path, [WORD, "a"]).path) == contents(built.path)


def test_the_limit_stays_at_100_for_ordinary_words(build):
    model = build("bert-cased", ["я" * 100]).bundle.tokenizer_json["model"]
    assert model["max_input_chars_per_word"] == 100


@pytest.mark.parametrize(
    ("word", "settings"),
    [(WORD, {"model.max_input_chars_per_word": 50}), (WORD * 100, {})],
    ids=["set", "too long"],
)
def test_text_beyond_the_limit_is_reported(build, word, settings):
    built = build("bert-cased", [word], settings=settings)
    assert built.tokenizer.tokenize(word) == ["[UNK]"]
    assert f"max_input_chars_per_word to {len(word)}" in str(built.notes)
