import json

import pytest
from foreign import read_ranks
from support import need, shared

import tokspec
from tokspec.formats.loader import load_tokenizer
from tokspec.formats.probes import TRIAL_TEXTS
from tokspec.formats.tiktoken import to_rank_file

PARTS = [r"[\p{Han}]+", r" ?[\p{L}&&[^\p{Han}]]+", r"\p{N}{1,2}+", r"\s+", r"[^\s\p{L}\p{N}]"]
PATTERN = "|".join(PARTS)
# Each is laid out as one published model's code is. Running it would end the test.
CODE = [
    f"exit()\nclass Own:\n    pat_str = '|'.join({PARTS})\n    e = Encoding(pat_str=self.pat_str)",
    f"exit()\nPAT_STR = {PATTERN!r}\ne = Encoding(pat_str=PAT_STR)",
    f"exit()\npat_str = {PATTERN!r}\nself.pat_str = re.compile(pat_str)",
]
SPECIAL = {"[BOS]": 2000, "[EOS]": 2001, "<|user|>": 2003, "<think>": 2004, "[PAD]": 2009}
CONFIG = {
    "tokenizer_class": "Own",
    "auto_map": {"AutoTokenizer": ["tokenization_own.Own", None]},
    "added_tokens_decoder": {
        number: {"content": text, "special": text != "<think>"} for text, number in SPECIAL.items()
    },
    "bos_token": "[BOS]",
    "eos_token": "[EOS]",
    "pad_token": "[PAD]",
    "padding_side": "left",
    "chat_template": "{% for m in messages %}<|user|>{{ m.content }}[EOS]{% endfor %}",
}
SPLIT = [{"type": "Split", "regex": PATTERN}, "ByteLevel"]


@pytest.fixture(scope="module")
def ranks():
    return {
        t: rank for t, rank in read_ranks(shared("vocab/r50k_base.tiktoken")).items() if rank < 2000
    }


@pytest.fixture
def folder(ranks, tmp_path):
    def write(config=CONFIG, code=None):
        path = tmp_path / "model"
        path.mkdir(exist_ok=True)
        (path / "tiktoken.model").write_bytes(to_rank_file(ranks))
        if config:
            (path / "tokenizer_config.json").write_text(json.dumps(config))
        if code:
            (path / "tokenization_own.py").write_text(code)
        return path

    return write


def assert_whole(built, ranks):
    theirs = need("tiktoken").Encoding(
        "own", pat_str=PATTERN, mergeable_ranks=ranks, special_tokens=SPECIAL
    )
    ours, texts = built.tokenizer, [*TRIAL_TEXTS, "a".join(SPECIAL)]
    assert ours(texts)["input_ids"] == theirs.encode_batch(texts, allowed_special="all")
    assert (ours.eos_token_id, ours.pad_token_id, ours.padding_side) == (2001, 2009, "left")
    assert ours.decode([2003, 2004], skip_special_tokens=True) == "<think>"
    assert ours.chat_template == CONFIG["chat_template"]


@pytest.mark.parametrize("code", CODE)
def test_the_pattern_is_read_from_the_code_and_the_rest_from_the_config(code, folder, ranks, build):
    assert_whole(build({"base": folder(code=code)}), ranks)


@pytest.mark.parametrize("name", ["", "tiktoken.model"])
def test_without_the_code_a_spec_needs_to_give_only_the_pattern(name, folder, ranks, build):
    assert_whole(build({"base": folder() / name, "pre_tokenizer": SPLIT}), ranks)


@pytest.mark.parametrize(
    "code",
    [
        None,
        "pat_str = 'a' + b",
        "pat_str = 'a'\npat_str += 'b'",
        "if a:\n    pat_str = 'a'\nelse:\n    pat_str = 'b'",
        "def (",
    ],
)
def test_a_pattern_that_is_in_doubt_is_asked_for(code, folder):
    with pytest.raises(tokspec.InputError, match=r"no file beside it states the pattern\."):
        load_tokenizer(folder(code=code))


@pytest.mark.parametrize("config", [None, CONFIG, {"auto_map": CONFIG["auto_map"]}])
def test_the_offered_spec_does_not_build_until_it_is_filled_in(config, folder, build):
    with pytest.raises(tokspec.InputError) as raised:
        tokspec.check(folder(config))
    spec = str(raised.value).partition("\n  ")[2].replace("\n  ", "\n")
    with pytest.raises(tokspec.Error):
        build(spec)
    filled = spec.replace("regex: '?'", f"regex: '{PATTERN}'").replace("id: '?'", "id: 2000")
    assert build(filled.replace("'?'", "'[BOS]'")).tokenizer("[BOS]")["input_ids"] == [2000]


def test_an_id_that_only_the_code_knows_is_not_guessed(folder, build):
    path = folder({"auto_map": CONFIG["auto_map"], "eos_token": "[EOS]"}, CODE[1])
    with pytest.raises(tokspec.InputError, match="states the ids of the special tokens") as raised:
        load_tokenizer(path)
    spec = str(raised.value).partition("\n  ")[2].replace("\n  ", "\n")
    assert build(spec.replace("id: '?'", "id: 2005")).tokenizer.eos_token_id == 2005


def test_without_a_class_of_its_own_listed_tokens_follow_the_ranks(folder, build):
    config = {
        "additional_special_tokens": ["<a>", "<b>"],
        "bos_token": "<b>",
        "add_bos_token": True,
    }
    built = build({"base": folder(config), "pre_tokenizer": SPLIT})
    assert built.tokenizer("<a>")["input_ids"] == [2001, 2000]


def test_a_config_overrules_the_special_tokens_of_a_published_file(tmp_path):
    (tmp_path / "r50k.tiktoken").symlink_to(shared("vocab/r50k_base.tiktoken"))
    config = {"added_tokens_decoder": {50256: {"content": "<e>"}}, "eos_token": "<e>"}
    (tmp_path / "tokenizer_config.json").write_text(json.dumps(config))
    bundle = load_tokenizer(tmp_path)
    assert (bundle.special_ids, bundle.roles) == ({"<e>": 50256}, {"eos_token": "<e>"})


def test_diff_lends_a_pattern_only_to_a_folder_that_has_none(folder, build):
    built = build(
        {"base": folder(), "pre_tokenizer": [{"type": "Split", "named": "gpt2"}, "ByteLevel"]}
    )
    assert "pre_tokenizer" not in [each.part for each in tokspec.diff(built, folder()).changes]
    assert "pre_tokenizer" in [
        each.part for each in tokspec.diff(built, folder(code=CODE[0])).changes
    ]
