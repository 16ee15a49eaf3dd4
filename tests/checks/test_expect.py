"""The spec's own `expect` examples."""

import pytest

from tokspec import CheckError

SPEC = "extends: bert-uncased\nchat_template: '{{ messages[0].content }}'\nexpect:\n"
CORPUS = ["the cat ."] * 2


def test_only_ids_include_the_post_processors_tokens(build):
    built = build(
        SPEC
        + """
        - {text: The cat, tokens: [the, cat], max_tokens: 2, decoded: the cat}
        - {text: "", ids: [2, 3], tokens: []}
        - {text: "[MASK]", pair: z, ids: [2, 4, 3, 1, 3]}
        - {messages: [{role: user, content: "[MASK]"}], ids: [4]}
        """,
        CORPUS,
    )
    assert len(built.spec.expect) == 4


@pytest.mark.parametrize(
    ("wanted", "words"),
    [
        ("tokens: [The]", r"gives tokens \['the'\], not \['The'\]"),
        ("tokens: []", "gives tokens"),
        ("ids: [2, 3]", "gives ids"),
        ("decoded: The", "gives decoded 'the'"),
        ("max_tokens: 0", "more than 0"),
    ],
)
def test_a_miss_fails_the_build_at_its_line(build, wanted, words):
    with pytest.raises(CheckError, match=rf"yaml:4: 'The' .*{words}"):
        build(SPEC + f"- {{text: The, {wanted}}}", CORPUS)


@pytest.mark.folder
def test_decoded_is_what_transformers_gives_when_it_cleans_up(build):
    spec = SPEC + "- {text: the cat ., decoded: the cat.}\nclean_up_tokenization_spaces: true"
    tokenizer = build(spec, CORPUS).tokenizer
    ids = tokenizer.encode("the cat .", add_special_tokens=False)
    assert tokenizer.decode(ids) == "the cat."


def test_the_unknown_token_does_not_satisfy_max_tokens(build):
    with pytest.raises(CheckError, match="only because some of it is unknown"):
        build(SPEC + "- {text: किताबें, max_tokens: 1}", CORPUS)
