"""Files that `tokenizers` 1.0 saved itself, against the ids that it gives."""

import json
import os
import shutil

import pytest
from serving import run_on_texts, sentences
from support import read_json, shared, unavailable

import tokspec
from tokspec.formats.loader import load_tokenizer
from tokspec.formats.probes import TRIAL_TEXTS

SAVE_AND_ENCODE = """
import json, sys
from tokenizers import *
tokenizer = Tokenizer.from_file(sys.argv[1])
exec(sys.argv[3])
tokenizer.save(sys.argv[2])
compiled = tokenizer.compile()
encoded = [list(compiled.encode(text).ids) for text in json.load(sys.stdin)]
print(json.dumps(encoded))
"""


def save_in_version_2(source, target, texts=(), edit=""):
    if not (python := os.environ.get("TOKSPEC_TOKENIZERS_1")):
        unavailable("$TOKSPEC_TOKENIZERS_1, a Python that has tokenizers 1.x")
    ids = run_on_texts([python, "-c", SAVE_AND_ENCODE, source, target, edit], list(texts))
    assert read_json(target)["version"] == "2.0"
    return ids


def assert_same_ids(source, target, edit=""):
    special = next(iter(load_tokenizer(source).special_ids))
    texts = [*TRIAL_TEXTS, *sentences(500), f"a{special}b {special} c", "a b\nc d\n", "a" * 200]
    theirs = save_in_version_2(source, target, texts, edit)
    ours = load_tokenizer(target).backend.encode_batch(texts)
    assert [t for t, ids, our in zip(texts, theirs, ours, strict=True) if ids != our.ids] == []


@pytest.mark.parametrize(
    "preset", ["bert-cased", "chatml", "gpt2", "llama2", "roberta", "t5", "word"]
)
def test_a_folder_is_the_same_tokenizer_after_it_is_saved_again(preset, base, tmp_path):
    built = base(preset)
    folder = shutil.copytree(built.path, tmp_path / "saved")
    assert_same_ids(built.path / "tokenizer.json", folder / "tokenizer.json")
    found = tokspec.diff(built, folder)
    assert found.verdict != "incompatible", found
    assert load_tokenizer(folder).config == load_tokenizer(built).config


def test_digits_after_byte_level_keep_their_ids(tmp_path):
    assert_same_ids(shared("tokenizers/falcon/tokenizer.json"), tmp_path / "falcon.json")


@pytest.mark.parametrize(
    ("preset", "edit"),
    [
        ("gpt2", "piece_normalizer = piece_normalizers.PrefixSpace()"),
        ("chatml", "piece_normalizer = piece_normalizers.PrefixSpace()"),
        ("gpt2", r"pre_tokenizer = pre_tokenizers.Split(Regex(r'^\w|\w$|\d{1,2}+'))"),
        *(
            ("t5", f"piece_normalizer = piece_normalizers.Metaspace('▁', {scheme!r}, {spaces!r})")
            for scheme in ("always", "first", "never")
            for spaces in ("only_space", "any_unicode")
            if (scheme, spaces) != ("first", "any_unicode")
        ),
        (
            "bert-cased",
            "model = models.WordPiece(json.loads(tokenizer.to_str())['model']['vocab'])",
        ),
    ],
)
def test_what_only_the_new_version_can_write_keeps_its_ids(preset, edit, base, tmp_path):
    assert_same_ids(base(preset).path / "tokenizer.json", tmp_path / "a.json", f"tokenizer.{edit}")


def test_a_prefix_that_the_old_format_cannot_describe_is_refused(base, tmp_path):
    edit = "tokenizer.piece_normalizer = piece_normalizers.Metaspace('▁', 'first', 'any_unicode')"
    save_in_version_2(base("t5").path / "tokenizer.json", tmp_path / "a.json", edit=edit)
    with pytest.raises(tokspec.InputError, match="has `prepend: first` with"):
        load_tokenizer(tmp_path / "a.json")


def test_check_says_that_transformers_cannot_read_it_and_export_mends_that(base, tmp_path):
    built, file = base("gpt2"), tmp_path / "new" / "tokenizer.json"
    file.parent.mkdir()
    save_in_version_2(built.path / "tokenizer.json", file)
    file.write_text(json.dumps(read_json(file) | {"role_to_token": {"bos_token": "<|endoftext|>"}}))
    (finding,) = tokspec.check(file.parent).findings
    assert "transformers cannot read tokenizer.json" in finding.cause

    tokspec.export(file.parent, "transformers", file.parent, force=True)
    assert tokspec.check(file.parent).findings == []
    assert read_json(file.with_name("tokenizer_config.json"))["bos_token"] == "<|endoftext|>"
