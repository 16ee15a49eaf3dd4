import pytest
from views import published

from tokspec.analysis.explain.lookup import VocabularyIndex
from tokspec.formats.loader import load_tokenizer
from tokspec.pipeline.display import display_id, display_text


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


@pytest.fixture(scope="module")
def gpt2_index():
    return VocabularyIndex(published("r50k_base"))


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("ü", [(9116, "this text")]),
        ("262", [(262, "this id"), (29119, "this text")]),
        (" hello", [(23748, "this text"), (18435, None)]),
        ("␣hello", [(23748, "shown so")]),
        ("15496 ", [(15496, "this id")]),
        ("Ġthe", [(262, "listed so")]),
        ("<0xFC>", [(184, "shown so")]),
        ("D9", [(149, "shown so")]),
        ("E2 80", [(447, "shown so")]),
        ("Ġ", [(220, "listed so")]),
    ],
)
def test_the_exact_token_or_id_comes_first_and_is_marked(gpt2_index, query, first):
    tokens = gpt2_index.search(query)["tokens"][: len(first)]
    assert [(token["id"], token["match"]) for token in tokens] == first


def test_a_letter_does_not_find_the_bytes_that_are_written_with_it(gpt2_index):
    texts = gpt2_index.bundle.bytes_by_id
    assert gpt2_index.search("x")["total"] == sum(b"x" in text.lower() for text in texts)


def test_a_byte_is_not_found_across_two_others(gpt2_index):
    found = [gpt2_index.bundle.bytes_by_id[t["id"]] for t in gpt2_index.search("D9")["tokens"]]
    assert b"\xd9" in found and b"\xad\x94" not in found


def test_the_dotted_circle_finds_the_tokens_that_are_shown_with_it(gpt2_index):
    bundle = gpt2_index.bundle
    shown = {n for n in range(bundle.size) if "◌" in str(display_id(bundle, n))}
    assert shown and {token["id"] for token in gpt2_index.search("◌")["tokens"]} == shown


@pytest.mark.parametrize(
    ("name", "mark"), [("gpt2", "Ġ"), ("t5", "▁"), ("bert-uncased", "##"), ("suffix", "</w>")]
)
def test_a_vocabularys_own_mark_finds_all_tokens_that_have_it(tokenizer, name, mark):
    index = index_of(tokenizer(name))
    marked = {number for token, number in index.bundle.model.ids.items() if mark in token}
    assert {token["id"] for token in index.search(mark, pages=99)["tokens"]} == marked


def test_every_form_in_which_a_token_is_shown_finds_it(build):
    text = "می\u200cروم  نسبتاً\t❤\ufe0f\xa0猫\r\n"
    index = index_of(build({"extends": "gpt2", "model": {"vocab_size": 300}}, [text] * 9))
    for number in range(index.bundle.size):
        piece = display_id(index.bundle, number)
        on_page = "".join(part.shown for part in piece.parts)
        listed = str(display_text(index.bundle.backend.id_to_token(number)))
        for query in (on_page, str(piece), listed):
            found = index.search(query, pages=9)["tokens"]
            assert number in [token["id"] for token in found], query
    assert index.search("zwnj")["total"] == index.search("\u200c")["total"] > 0
