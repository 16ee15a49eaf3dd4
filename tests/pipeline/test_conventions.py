from functools import cache

from support import SAMPLE, shared

from tokspec.formats.loader import load_tokenizer
from tokspec.pipeline.conventions import Conventions
from tokspec.pipeline.token_texts import TokenTexts


@cache
def conventions_of(name):
    return Conventions.of(TokenTexts(load_tokenizer(shared(f"vocab/{name}"))))


def test_a_few_tokens_are_an_exception_and_no_convention():
    conventions = conventions_of("r50k_base.tiktoken")
    assert conventions.joins["punctuation", "letter"].tokens == len(
        ["'s", "'t", "'re", "'ve", "'m", "'ll", "'d"]
    )
    assert not conventions.is_usual("punctuation", "letter")


def test_digits_indents_and_line_ends_are_read_from_the_tokens():
    old, new = conventions_of("r50k_base.tiktoken"), conventions_of("cl100k_base.tiktoken")
    assert (old.indents, old.tabs, old.has_crlf) == ([1], [1], False)
    assert new.has_crlf and set(range(1, 80)) < set(new.indents)
    ids = load_tokenizer(shared("vocab/r50k_base.tiktoken")).model.ids
    assert old.missing_numbers(3) == [f"{n:03}" for n in range(1000) if f"{n:03}" not in ids]
    assert new.missing_numbers(3) == []


def test_superwords_span_spaces_and_added_tokens_set_no_convention(build):
    phrases = [f"my phrase {letter}" for letter in "abcdefghijklmnopqrstuvwxyz"]
    for settings, spans in ({"model.superwords": True}, True), ({"added_tokens": phrases}, False):
        built = build("gpt2", SAMPLE, settings={"model.vocab_size": 900, **settings})
        assert Conventions.of(TokenTexts(built.bundle)).is_usual("letter", "space") is spans
