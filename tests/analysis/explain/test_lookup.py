import pytest

from tokspec.analysis.explain.lookup import VocabularyIndex
from tokspec.formats.loader import load_tokenizer


def index_of(built):
    return VocabularyIndex(load_tokenizer(built))


def test_a_token_is_found_by_its_text_its_listed_form_or_its_id(tokenizer):
    index = index_of(tokenizer("gpt2"))
    number = index.bundle.backend.token_to_id("Ġthe")
    for query in (" the", "Ġthe", str(number)):
        assert index.search(query)["tokens"][0]["id"] == number
    assert index.search("no such token") == {"total": 0, "tokens": []}


@pytest.mark.parametrize("name", ["kedi", "gpt2", "suffix", "prefix"])
def test_every_learned_token_is_traced_to_the_rule_that_made_it(tokenizer, name):
    index = index_of(tokenizer(name))
    bundle = index.bundle
    for (left, right), rule in bundle.merge_ranks.items():
        origin = index.origin(bundle.model.ids[left + right.removeprefix(bundle.model.prefix)])
        assert (origin["kind"], origin["moves"][-1]["rule"]) == ("merged", rule)


@pytest.mark.parametrize(
    ("name", "token", "kind"),
    [
        ("kedi", "k", "alphabet"),
        ("kedi", "<0xF0>", "byte"),
        ("roberta", "<s>", "added"),
        ("word", "the", "listed"),
    ],
)
def test_a_token_that_no_merge_made_says_where_it_comes_from(tokenizer, name, token, kind):
    index = index_of(tokenizer(name))
    assert index.origin(index.bundle.backend.token_to_id(token))["kind"] == kind
