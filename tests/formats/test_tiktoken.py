import pytest
from foreign import TEXTS, ids_of, read_ranks, world_texts
from hypothesis import given, settings
from hypothesis import strategies as st
from support import need, shared

import tokspec
from tokspec.formats.loader import load_tokenizer
from tokspec.formats.tiktoken import RankSettings, to_oniguruma, to_rank_file
from tokspec.formats.tokenizer_files import split_step
from tokspec.spec.schema.patterns import NAMED_PATTERNS

BYTES = {bytes([byte]): byte for byte in range(256)}


@pytest.fixture
def tiktoken(monkeypatch):
    """The library, with the shared rank files in place of its downloads."""
    module = need("tiktoken")
    module.list_encoding_names()
    monkeypatch.setattr(
        "tiktoken_ext.openai_public.load_tiktoken_bpe",
        lambda url, expected_hash: read_ranks(shared("vocab") / url.rpartition("/")[2]),
    )
    return module


def rank_file(folder, *tokens, name="own.tiktoken"):
    ranks = BYTES | {token.encode(): rank for rank, token in enumerate(tokens, 256)}
    (folder / name).write_bytes(to_rank_file(ranks))
    return folder / name


@pytest.mark.parametrize("name", ["r50k_base", "cl100k_base", "o200k_base"])
def test_a_published_rank_file_gives_tiktokens_ids(name, tiktoken):
    source = tiktoken.Encoding(**tiktoken.registry.ENCODING_CONSTRUCTORS[name]())
    bundle = load_tokenizer(shared(f"vocab/{name}.tiktoken"))
    pieces = (
        "",
        " ",
        "  ",
        "\n",
        "\r\n",
        "\xa0",
        "\x85",
        "\t",
        "'S",
        "'ſ",
        "a",
        "1234",
        "/",
        "\u0301",
    )
    texts = [a + b + c for a in pieces for b in pieces for c in pieces]
    texts += [
        *world_texts(),
        " ".join(source.special_tokens_set),
        bundle.backend.id_to_token(bundle.size - 2),
    ]
    assert ids_of(bundle.backend, texts) == [source.encode(t, allowed_special="all") for t in texts]
    assert bundle.size == len(bundle.model.ids) == source.n_vocab
    assert bundle.added_ids[bundle.roles["eos_token"]] == source.eot_token


def test_an_encodings_name_and_a_renamed_crlf_copy_load_alike(tiktoken, tmp_path):
    copy = tmp_path / "tokenizer.model"
    copy.write_bytes(shared("vocab/r50k_base.tiktoken").read_bytes().replace(b"\n", b"\r\n"))
    assert load_tokenizer("r50k_base").files() == load_tokenizer(copy).files()


def test_an_encoding_that_cannot_be_had_gives_its_cause(tiktoken, monkeypatch):
    def fail(*arguments, **options):
        raise ConnectionError

    monkeypatch.setattr("tiktoken_ext.openai_public.load_tiktoken_bpe", fail)
    with pytest.raises(tokspec.InputError, match=r"could not download.*\n.*cl100k_base\.tiktoken"):
        load_tokenizer("cl100k_base")
    with pytest.raises(tokspec.InputError, match="Did you mean o200k_base"):
        load_tokenizer("tiktoken:o200k")


def test_an_unknown_rank_file_needs_its_pattern(tmp_path):
    with pytest.raises(tokspec.InputError, match="pre_tokenizer"):
        load_tokenizer(rank_file(tmp_path))


def test_a_pattern_is_read_as_tiktoken_reads_it(tmp_path):  # P3
    pattern = split_step(r"\p{N}{1,3}+|a$|[^\p{N}]+")
    backend = load_tokenizer(rank_file(tmp_path), RankSettings(pattern)).backend
    cut = backend.pre_tokenizer.pre_tokenize_str
    assert [word for word, _ in cut("1234567")] == ["123", "456", "7"]
    assert [word for word, _ in cut("a\nb")] == ["aĊb"]


@pytest.mark.parametrize(
    ("pattern", "rewritten"),
    [
        (r"(?:a|(b)){2}+c", r"(?>(?:a|(b)){2})c"),
        (r"\pL+|[^\PN]|\\pL", r"\p{L}+|[^\P{N}]|\\pL"),
        (r"^[^$\]]{1,}+$", r"\A(?>[^$\]]{1,})\z"),
        (r"\$\x{200C}+\p{L}++[$^]", r"\$\x{200C}+\p{L}++[$^]"),
    ],
)
def test_only_what_the_dialects_read_differently_is_rewritten(pattern, rewritten):
    assert to_oniguruma(pattern) == rewritten


@pytest.mark.folder
def test_special_ids_beyond_a_gap_hold_in_transformers(tmp_path):  # P9
    from transformers import AutoTokenizer

    settings = RankSettings(split_step(r"\s|\S+"), {"<a>": 258, "<b>": 262})
    bundle = load_tokenizer(rank_file(tmp_path, "ab"), settings)
    for name, content in bundle.files().items():
        (tmp_path / name).write_bytes(content)
    tokenizer = AutoTokenizer.from_pretrained(tmp_path)
    assert (tokenizer.encode("ab<a><b>"), len(tokenizer)) == ([256, 258, 262], 263)


def test_a_special_id_cannot_be_a_rank(tmp_path):
    with pytest.raises(tokspec.InputError, match="cannot have id 65"):
        load_tokenizer(rank_file(tmp_path), RankSettings(split_step("."), {"<a>": 65}))


@settings(max_examples=200)
@given(
    st.lists(st.text("ab", min_size=2, max_size=5), unique=True, max_size=14),
    st.lists(st.text("ab", max_size=16), max_size=8),
)
def test_any_ranks_give_tiktokens_ids(tmp_path, tokens, texts):
    path, pattern = rank_file(tmp_path, *tokens), r"\s|\S+"
    source = need("tiktoken").Encoding(
        "own", pat_str=pattern, mergeable_ranks=read_ranks(path), special_tokens={}
    )
    backend = load_tokenizer(path, RankSettings(split_step(pattern))).backend
    texts = [*texts, *tokens, *TEXTS[:2]]
    assert ids_of(backend, texts) == list(map(source.encode, texts))


def test_whispers_empty_last_token_keeps_its_id(build):
    path, end = shared("vocab/whisper_multilingual.tiktoken"), "<|endoftext|>"
    source = need("tiktoken").Encoding(
        "whisper",
        pat_str=NAMED_PATTERNS["gpt2"],
        mergeable_ranks=read_ranks(path),
        special_tokens={end: 50257},
    )
    texts = [*world_texts()[::5], f"a{end}"]
    spec = {
        "pre_tokenizer": "ByteLevel",
        "special_tokens": {"eos_token": {"content": end, "id": 50257}},
    }
    for bundle in (load_tokenizer(path), build({"base": path, **spec}).bundle):
        assert bundle.size == 50258
        assert ids_of(bundle.backend, texts) == source.encode_batch(texts, allowed_special="all")


def test_a_pattern_that_tiktoken_runs_differently_gets_a_note(tmp_path):
    steps = [{"type": "Split", "regex": r"\p{L}+", "behavior": "isolated"}, "ByteLevel"]
    built = tokspec.build({"base": rank_file(tmp_path), "pre_tokenizer": steps}, tmp_path / "out")
    assert any("drops text that its pattern does not match" in note for note in built.notes)
    assert "patterns were not compared" in str(tokspec.diff(built, rank_file(tmp_path)))
