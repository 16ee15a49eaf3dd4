import json

import pytest
from support import run

import tokspec


@pytest.mark.parametrize("name", ["roberta", "llama2", "bert-uncased", "t5", "suffix", "kedi"])
def test_ids_decode_as_the_library_decodes_them(tokenizer, name):
    backend = tokenizer(name).bundle.backend
    ids = backend.encode("The ferryboats, 猫").ids
    decoding = tokspec.explain(tokenizer(name), ids=ids)
    assert decoding.ids == ids
    assert decoding.decoded == backend.decode(ids, skip_special_tokens=False)
    assert [token.token for token in decoding.tokens] == list(map(backend.id_to_token, ids))


def test_the_text_has_no_special_tokens_but_shows_what_was_unknown(tokenizer):
    built = tokenizer("bert-uncased")
    decoding = tokspec.explain(built, ids=built.tokenizer("the 猫"))
    assert (decoding.decoded, decoding.text) == ("[CLS] the [UNK] [SEP]", "the [UNK]")


def test_half_a_character_is_shown_as_its_bytes(tokenizer):
    ids = tokenizer("kedi").bundle.encode("🐈\x1b").ids
    shown = str(tokspec.explain(tokenizer("kedi"), ids=ids[2:]))
    assert "<0x90>" in shown and "part of a character" in shown and "\x1b" not in shown


@pytest.mark.parametrize(
    ("ids", "message"),
    [
        ("1 270", "id 270, at index 1, is out of range: kedi has ids from 0 to 269"),
        ("-1", "id -1, at index 0, is out of range"),
        ([2**40], "is out of range"),
        ("[-100, 5]", "the loss skips"),
    ],
)
def test_an_id_that_is_out_of_range_is_named(tokenizer, ids, message):
    with pytest.raises(tokspec.InputError, match=message):
        tokspec.explain(tokenizer("kedi"), ids=ids)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"text": "kedi", "ids": "1"}, "was given both"),
        ({"pair": "kedi", "ids": "1"}, "was given both"),
        ({"pair": "kedi"}, "needs a text"),
    ],
)
def test_a_text_and_ids_exclude_each_other(options, message):
    with pytest.raises(tokspec.InputError, match=message):
        tokspec.explain("./absent", **options)


def test_ids_without_quotes_get_advice(tokenizer):
    done = run("explain", tokenizer("kedi").path, "--ids", 1, 2, 3)
    assert done.returncode == 2 and '--ids "101 2292 102"' in done.stderr


def test_the_command_prints_json_and_writes_the_page(tokenizer, tmp_path):
    built, page = tokenizer("kedi"), tmp_path / "ids.html"
    ids = built.bundle.encode("kedi kedim").ids
    result = json.loads(run("explain", built.path, "--ids", ids, "--json", "--html", page).stdout)
    assert (result["ids"], result["decoded"]) == (ids, "kedi kedim")
    assert [token["text"] for token in result["tokens"]] == ["kedi", " ", "kedim"]
    assert "kedi kedim" in page.read_text("utf-8")
