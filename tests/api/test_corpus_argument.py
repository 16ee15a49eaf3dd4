import pytest
from support import SAMPLE

import tokspec

TEXTS = ["the river", "Привет"]


@pytest.mark.parametrize("form", [list, iter, lambda texts: [{"text": each} for each in texts]])
def test_text_takes_strings_as_corpus_does(base, form):
    built = base("bert-cased")
    [row] = tokspec.compare(built, text=form(TEXTS)).rows
    assert row.tokens == len(built.bundle.ids_of(TEXTS))
    assert "П" in str(tokspec.check(built, text=form(TEXTS)))


@pytest.mark.parametrize("function", [tokspec.check, tokspec.compare])
def test_text_refuses_strings_that_are_names_of_files(base, function):
    with pytest.raises(tokspec.InputError, match=r"^text= is a list of strings(?s:.*)Path objects"):
        function(base("gpt2"), text=[str(SAMPLE)])


def test_held_back_text_is_read_as_a_corpus_is():
    sweep = tokspec.build("gpt2", corpus=SAMPLE, sizes="300,400", held_back=TEXTS, save=False)
    assert sweep.tokens == [len(built.bundle.ids_of(TEXTS)) for built in sweep]


@pytest.mark.parametrize("text", ["Hello there.", "Hello", "Who is it?", "One.\nTwo.", "ab " * 99])
def test_a_text_that_is_taken_for_a_path_gets_a_hint(base, text):
    built = base("gpt2")
    for call in (
        lambda: tokspec.check(built, text=text),
        lambda: tokspec.compare(built, text=text),
        lambda: tokspec.inspect(built, corpus=text),
        lambda: tokspec.build("gpt2", corpus=text, save=False),
    ):
        with pytest.raises(tokspec.Error, match="put it in a list"):
            call()


def test_a_missing_file_gets_no_such_hint(base):
    with pytest.raises(tokspec.InputError, match=r"absent\.txt does not exist\.$"):
        tokspec.check(base("gpt2"), text="absent.txt")


def test_load_spec_takes_a_list_of_strings_as_text(build):
    texts = ["the cat sat on the mat", "the dog sat on the cat"]
    from_spec, direct = build(tokspec.load_spec("word", corpus=texts)), build("word", texts)
    assert from_spec.tokenizer.get_vocab() == direct.tokenizer.get_vocab()
