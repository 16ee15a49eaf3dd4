from pathlib import Path

import pytest

import tokspec
from tokspec.formats.names import Encoding, Repository, locate_name


@pytest.fixture
def here(tmp_path):
    for folder in ("models/bert", "gpt2-large", "tokenizer"):
        (tmp_path / folder).mkdir(parents=True)
    return tmp_path


@pytest.mark.parametrize(
    ("name", "place"),
    [
        ("gpt2", Repository("gpt2", None)),
        ("bert-base-uncased", Repository("bert-base-uncased", None)),
        ("Qwen/Qwen2.5-0.5B@refs/pr/1", Repository("Qwen/Qwen2.5-0.5B", "refs/pr/1")),
        ("hf:models/bert", Repository("models/bert", None)),
        ("cl100k_base", Encoding("cl100k_base")),
        ("tiktoken:gpt2", Encoding("gpt2")),
    ],
)
def test_a_name_is_a_hub_id_or_an_encoding(name, place, here):
    assert locate_name(name, here) == place


@pytest.mark.parametrize("name", ["models/bert", "gpt2-large"])
def test_an_existing_path_wins_and_counts_from_the_given_folder(name, here):
    assert locate_name(name, here) == here / name


@pytest.mark.parametrize(
    "name",
    [
        "./owner/name",
        "../name",
        "/owner/name",
        "~/no-such-tokenizer",
        "~nobody-here/name",
        "owner/name/",
        "a/b/c",
        "owner\\name",
        "owner/tokenizer.json",
        "owner/ranks.tiktoken",
        "models/roberta",
        "modles/bert",
        "saved_tokenizers/bert",
        "out",
        "bert-uncased",
        "x" * 5000,
        "a\0b",
        Path("owner/name"),
    ],
    ids=lambda name: repr(name)[:30],
)
def test_a_mistyped_path_is_not_taken_for_a_hub_id(name, here):
    with pytest.raises(tokspec.InputError, match="there is no such file or folder"):
        locate_name(name, here)


@pytest.mark.parametrize(
    ("name", "hint"),
    [
        ("tokeniser", "Did you mean .*tokenizer"),
        ("cl100k", "cl100k_base"),
        ("models/x", "hf:models/x"),
    ],
)
def test_a_mistyped_name_gets_a_hint(name, hint, here):
    with pytest.raises(tokspec.InputError, match=hint):
        locate_name(name, here)
