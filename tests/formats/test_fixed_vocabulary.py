"""A vocabulary that is given outright."""

import json

import pytest
from support import HF_FILES, contents

from tokspec import InputError

TOKENS = ["a", "[UNK]", "##b", "café", "[PAD]"]
LINES = "\n".join(TOKENS) + "\n"
SAVED = {
    "clean.txt": LINES.encode(),
    "windows.txt": LINES.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf-16.txt": LINES.encode("utf-16"),
    "spaces.txt": (LINES.replace("\n", " \n") + "  \n\n").encode(),
    "list.JSON": json.dumps(TOKENS).encode(),
    "ids.json": json.dumps({token: TOKENS.index(token) for token in sorted(TOKENS)}).encode(),
}


@pytest.mark.parametrize("name", SAVED)
def test_given_tokens_keep_their_ids_and_missing_special_tokens_follow(build, tmp_path, name):
    (tmp_path / name).write_bytes(SAVED[name])
    built = build(f"extends: bert-cased\nmodel: {{vocab: {name}}}")
    assert list(built.bundle.model.ids) == [*TOKENS, "[CLS]", "[SEP]", "[MASK]"]
    assert built.bundle.backend.encode("ab z").ids == [5, 0, 2, 1, 6]


def test_a_pin_that_contradicts_the_given_ids_is_refused(build):
    spec = "model: {type: WordLevel, vocab: [a, <u>]}\nspecial_tokens:\n  unk_token: "
    assert build(spec + "{content: <u>, id: 1}").special_token_ids == {"<u>": 1}
    with pytest.raises(InputError, match=r"<u> has id 1 here, but .*:3 pins it to 0"):
        build(spec + "{content: <u>, id: 0}")


def test_bpe_takes_its_merges_from_a_file_and_rebuilds_without_it(build, tmp_path):
    (tmp_path / "merges.txt").write_bytes("#version: 0.2\r\na b \r\nĠ ab\r\n".encode())
    model = "{vocab: [a, b, Ġ, ab, Ġab], merges_file: merges.txt, pad_to_multiple_of: 64}"
    built = build(f"extends: gpt2\nmodel: {model}")
    assert built.bundle.backend.encode("ab ab").ids == [3, 4]
    assert built.vocab_size == 320

    again = build(built.path / "tokspec.yaml")
    assert all(contents(again.path)[name] == contents(built.path)[name] for name in HF_FILES)


def test_unigram_takes_scores_inline_or_after_a_tab(build, tmp_path):
    (tmp_path / "a.vocab").write_text("a\t-1\nb\t-1\nab\t-9\n")
    inline = build("model: {type: Unigram, vocab: [[a, -1], [b, -1], [ab, -9]]}")
    assert inline.bundle == build("model: {type: Unigram, vocab: a.vocab}").bundle
    assert inline.bundle.backend.encode("ab").tokens == ["a", "b"]


@pytest.mark.parametrize(
    ("model", "name", "content", "words"),
    [
        ("WordLevel", "a.txt", b"a\nb\na\n", "'a' is listed twice"),
        ("WordLevel", "a.txt", b"a\n\nb\n", "id 1 is empty"),
        ("WordLevel", "a.txt", b"", "has no tokens"),
        ("WordLevel", "a.txt", b"a\ncaf\xe9\n", ":2: the byte after"),
        ("WordLevel", "a.json", b'{"a": 0, "b": 2}', "a gap"),
        ("WordLevel", "a.json", b"[[1, 2]]", "is not a list of tokens"),
        ("WordLevel", "a.json", b"[" * 100_000, "is damaged"),
        ("WordLevel", "dict.txt", b"the 120\nof 87\n", "a number beside.*'the 120'"),
        ("Unigram", "dict.txt", b"the 120\nof 87\n", "a number beside"),
        ("WordLevel", "a.vocab", b"the\t-1\nof\t-2\n", "a tab"),
        ("WordLevel", "a.csv", b"token\nthe\n", "not a plain list"),
        ("Unigram", "a.txt", b"a\tnan\n", "not a finite number"),
        ("BPE", "a.txt", b"a\nb\nab\n", "only by a merge"),
        ("BPE", "a.json", b'{"model": {"vocab": {"a": 0}, "merges": ["a a"]}}', "needs 'aa'"),
    ],
    ids=range(14),
)
def test_a_faulty_vocabulary_file_is_named(build, tmp_path, model, name, content, words):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=f"{name}.*{words}"):
        build(f"model: {{type: {model}, vocab: {name}}}")
