import json
import re

import pytest
from foreign import GENERIC, LINES, TEXTS, as_dict, ids_of, read_ranks, save, stock
from serving import differing
from support import HF_FILES, ROOT, SAMPLE, contents, need, run, shared
from tokenizers import AddedToken, BertWordPieceTokenizer, ByteLevelBPETokenizer, Regex, Tokenizer
from tokenizers.models import WordPiece
from tokenizers.pre_tokenizers import ByteLevel, Digits, Sequence, Split

import tokspec
from tokspec.formats.loader import load_tokenizer

# As transformers 5 saves it.
TRAINER_CONFIG = {
    "tokenizer_class": "TokenizersBackend",
    "backend": "tokenizers",
    "eos_token": "</s>",
    "extra_special_tokens": ["<s>"],
}


@pytest.fixture
def preset(build):
    return lambda name: build(name, [SAMPLE], settings=["model.vocab_size=900"])


@pytest.fixture
def checkpoint(tmp_path):
    work = {
        "model_safetensors": "weights",
        "README_md": "Mine",
        "config_json": {"model_type": "gpt2"},
    }
    template = "{{ messages[0].content }}</s>"
    return save(
        tmp_path / "run", stock("gpt2"), TRAINER_CONFIG, chat_template_jinja=template, **work
    )


@pytest.mark.folder
def test_a_trainers_checkpoint_becomes_portable_in_place(checkpoint, tmp_path):
    from transformers import AutoTokenizer

    before = contents(checkpoint)
    with pytest.raises(tokspec.InputError, match="force=True"):
        tokspec.export(checkpoint, "transformers", checkpoint)
    assert contents(checkpoint) == before

    tokspec.export(checkpoint, "transformers", checkpoint, force=True)
    assert (contents(checkpoint) | contents(tmp_path / "run.backup-1")).items() >= before.items()
    assert tokspec.check(checkpoint).findings == []
    tokenizer = AutoTokenizer.from_pretrained(checkpoint)
    assert tokenizer(TEXTS)["input_ids"] == ids_of(stock("gpt2"), TEXTS)
    assert set(tokenizer.all_special_tokens) == {"<s>", "</s>"}
    chat = [{"role": "user", "content": "Hi"}]
    assert tokenizer.apply_chat_template(chat, tokenize=False) == "Hi</s>"


def test_an_export_replaces_a_build_only_with_force_and_keeps_it(preset, checkpoint):
    built = preset("gpt2")
    before = contents(built.path)
    tokspec.export(built, "transformers", built.path)
    with pytest.raises(tokspec.InputError, match="force=True"):
        tokspec.export(checkpoint, "transformers", built.path)
    assert contents(built.path) == before
    tokspec.export(checkpoint, "transformers", built.path, force=True)
    assert contents(f"{built.path}.backup-1") == before


def test_an_export_beside_a_model_that_it_does_not_fit_says_so(checkpoint, tmp_path):
    need("transformers", "5")
    model = save(tmp_path / "qwen", config_json={"model_type": "qwen2", "vocab_size": 10})
    exported = tokspec.export(checkpoint, "transformers", model)
    assert exported.files == [model / name for name in HF_FILES]
    assert [note.partition(":")[0] for note in exported.notes] == ["model-size", "rebuilt-pipeline"]


@pytest.mark.parametrize("name", ["gpt2", "llama3", "multilingual"])
def test_tiktoken_reads_the_ranks_and_gives_the_same_ids(name, build, tmp_path):
    tiktoken = need("tiktoken")
    built = build(name, [SAMPLE], settings=["model.vocab_size=900", "normalizer=null"])
    result = run("export", built.path, "--to", "tiktoken", "-o", tmp_path / "a.tiktoken", "--json")
    ranks, settings = read_ranks(tmp_path / "a.tiktoken"), json.loads(result.stdout)["settings"]
    encoding = tiktoken.Encoding("a", mergeable_ranks=ranks, **settings)
    for text in (*TEXTS, SAMPLE.read_text("utf-8"), " ".join(built.special_token_ids)):
        wanted = built.bundle.backend.encode(text, add_special_tokens=False).ids
        assert encoding.encode(text, allowed_special="all") == wanted


def test_a_rank_file_comes_back_byte_for_byte(tmp_path):
    need("tiktoken")
    source = shared("vocab/cl100k_base.tiktoken")
    exported = tokspec.export(source, "tiktoken", tmp_path)
    assert exported.files[0].read_bytes() == source.read_bytes()
    assert exported.settings["special_tokens"]["<|endoftext|>"] == 100257


@pytest.mark.folder
@pytest.mark.parametrize("name", ["bert-uncased", "bert-cased"])
def test_berts_readers_take_vocab_txt_and_give_the_same_ids(name, preset, tmp_path):
    from transformers import BertTokenizer

    built, path = preset(name), tmp_path / "bert" / "vocab.txt"
    exported = tokspec.export(built, "vocab.txt", path)
    wanted = ids_of(built.bundle.backend, TEXTS)
    assert (
        BertTokenizer.from_pretrained(path.parent, **exported.settings)(TEXTS)["input_ids"]
        == wanted
    )
    reader = BertWordPieceTokenizer(str(path), lowercase=exported.settings["do_lower_case"])
    assert [reader.encode(text).ids for text in TEXTS] == wanted
    assert exported.notes == []


@pytest.mark.folder
def test_gpt2s_readers_take_vocab_and_merges_and_give_the_same_ids(preset, tmp_path):
    from transformers import GPT2Tokenizer

    built, folder = preset("gpt2"), tmp_path / "gpt2"
    exported = tokspec.export(built, "vocab-merges", folder)
    wanted = ids_of(built.bundle.backend, TEXTS)
    assert GPT2Tokenizer.from_pretrained(folder, **exported.settings)(TEXTS)["input_ids"] == wanted
    reader = ByteLevelBPETokenizer(*map(str, exported.files))
    assert [reader.encode(text).ids for text in TEXTS] == wanted
    assert ids_of(load_tokenizer(folder).backend, TEXTS) == wanted
    assert exported.notes == []


def test_another_pipeline_than_the_readers_is_shown_by_example(preset, tmp_path):
    (note,) = tokspec.export(preset("llama3"), "vocab-merges", tmp_path / "out").notes
    assert "is not GPT-2's" in note


def test_a_token_that_the_files_reader_takes_for_another_is_refused(tmp_path):
    # The reader of vocab.txt trims each line.
    tokenizer = Tokenizer(WordPiece({"[UNK]": 0, "a": 1, "a\u00a0": 2}))
    tokenizer.save(str(tmp_path / "tokenizer.json"))
    with pytest.raises(tokspec.InputError, match=r"the export encodes .* as"):
        tokspec.export(tmp_path / "tokenizer.json", "vocab.txt", tmp_path / "vocab.txt")
    assert not (tmp_path / "vocab.txt").exists()


def test_what_vocab_txt_cannot_tell_its_reader_is_noted(build, tmp_path):
    spec = {
        "extends": "bert-cased",
        "model": {"max_input_chars_per_word": 300},
        "added_tokens": [{"content": "cat", "single_word": True}],
    }
    built = build(spec, ["a cat concatenates"] * 2)
    special, flags, limit = tokspec.export(built, "vocab.txt", tmp_path / "vocab.txt").notes
    assert "make every added token special, even 'cat'" in special
    assert "as 'cat' has" in flags
    assert "up to 300 characters" in limit


def cut_by(*steps):
    tokenizer = stock("gpt2")
    tokenizer.pre_tokenizer = Sequence([*steps, ByteLevel(add_prefix_space=False, use_regex=False)])
    return tokenizer


def with_added(kind, token):
    tokenizer = stock(kind)
    tokenizer.add_tokens([token])
    return tokenizer


def with_model(kind, change):
    content = as_dict(stock(kind))
    return content | {"model": content["model"] | change(content["model"])}


@pytest.mark.parametrize(
    ("tokenizer", "to", "reason"),
    [
        (stock("bert"), "tiktoken", "its model is WordPiece"),
        (stock("bert"), "vocab-merges", "its model is WordPiece"),
        (stock("gpt2"), "vocab.txt", "its model is BPE"),
        (stock("gpt2"), "tiktokn", "Did you mean tiktoken"),
        (
            as_dict(stock("gpt2")) | {"normalizer": {"type": "Lowercase"}},
            "tiktoken",
            "'The cat sat.' gives",
        ),
        (as_dict(stock("gpt2")) | {"pre_tokenizer": None}, "tiktoken", "not byte-level"),
        (cut_by(Digits()), "tiktoken", "not one regular expression"),
        (cut_by(Split(Regex(r"\d"), "isolated")), "tiktoken", "does not match"),
        (cut_by(Split(Regex(r"\d{2}+|\D"), "isolated")), "tiktoken", "means something else"),
        (with_added("gpt2", AddedToken("cat", lstrip=True)), "tiktoken", "see 'a cat'"),
        (
            with_model("gpt2", lambda m: {"merges": m["merges"][::-1]}),
            "tiktoken",
            "order of the ids",
        ),
        (with_model("gpt2", lambda m: {"byte_fallback": True}), "vocab-merges", "byte tokens"),
        (
            with_model("gpt2", lambda m: {"merges": [], "ignore_merges": True}),
            "vocab-merges",
            "whole",
        ),
        (with_model("bert", lambda m: {"continuing_subword_prefix": "@@"}), "vocab.txt", "'@@'"),
        (with_added("bert", "a\nb"), "vocab.txt", "line end"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_a_format_cannot_express_is_refused_with_the_reason(tokenizer, to, reason, tmp_path):
    with pytest.raises(tokspec.InputError, match=reason):
        tokspec.export(save(tmp_path / "in", tokenizer, GENERIC), to, tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("tokenizer", "text"),
    [
        (as_dict(stock("gpt2")) | {"normalizer": {"type": "NFC"}}, "e\u0301"),
        (with_added("gpt2", AddedToken("<m>", lstrip=True)), "a <m>"),
    ],
    ids=["NFC", "lstrip"],
)
def test_tiktoken_takes_what_differs_only_on_rare_text_and_shows_it(tokenizer, text, tmp_path):
    tiktoken, folder = need("tiktoken"), save(tmp_path / "in", tokenizer, GENERIC)
    exported = tokspec.export(folder, "tiktoken", tmp_path / "out")
    [note] = exported.notes
    assert repr(text) in note
    ranks = read_ranks(tmp_path / "out")
    reader = tiktoken.Encoding("a", mergeable_ranks=ranks, **exported.settings)
    texts = [*LINES, text]
    theirs = reader.encode_batch(texts, allowed_special="all")
    assert differing(texts, theirs, load_tokenizer(folder).backend) == [text]


def test_tiktokens_trial_finds_a_difference_among_thousands_of_special_tokens(preset, tmp_path):
    need("tiktoken")
    # It tries its tokens in any order, so in some pair the shorter one wins.
    pairs = [f"<end{number}>{more}" for number in range(40) for more in ("", "!")]
    codes = [f"<code{number}>" for number in range(2000)]
    added = tokspec.add(preset("gpt2"), [*codes, *pairs], save=False)
    notes = tokspec.export(added, "tiktoken", tmp_path / "out").notes
    assert any("different ids: the export encodes '<end" in note for note in notes)


def test_the_manuals_tiktoken_example_reads_the_latest_export(tmp_path, monkeypatch):
    need("tiktoken")
    [example] = re.findall(r"(?ms)^```py\n(.*?)^```$", (ROOT / "docs/export.md").read_text("utf-8"))
    for size in (400, 500):
        settings = {"model.vocab_size": size}
        tokspec.build("gpt2", tmp_path / "small-gpt2", corpus=SAMPLE, settings=settings)
        (tmp_path / "small.tiktoken").unlink(missing_ok=True)
        monkeypatch.chdir(tmp_path)
        names = {}
        exec(example, names)
        assert len(names["ranks"]) + len(names["exported"].settings["special_tokens"]) == size


def test_a_file_in_the_way_needs_force_and_goes_to_a_backup(checkpoint, tmp_path):
    folder = save(tmp_path / "out", merges_txt="mine")
    with pytest.raises(tokspec.InputError, match=r"merges\.txt exists already"):
        tokspec.export(checkpoint, "vocab-merges", folder)
    assert contents(folder) == {"merges.txt": b"mine"}
    tokspec.export(checkpoint, "vocab-merges", folder, force=True)
    tokspec.export(checkpoint, "vocab-merges", folder)
    assert contents(folder).keys() == {"vocab.json", "merges.txt", "merges.txt.backup-1"}
    assert contents(folder)["merges.txt.backup-1"] == b"mine"
    with pytest.raises(tokspec.InputError, match="cannot be a folder"):
        tokspec.export(checkpoint, "vocab-merges", folder / "vocab.json")
