import gzip
import json
import random
import string

import psutil
import pytest
from support import SAMPLE, corpus_sample, need, read_json, resolved
from tokenizers import Tokenizer

import tokspec
from tokspec.counting.dedup import phrases_counted_once
from tokspec.counting.memory import Memory, TableSizes
from tokspec.counting.scale import checkpoints
from tokspec.counting.training_data import WordCounts
from tokspec.kernels.pieces import Pieces

KEY, USER, POSTER = "qZkXvWpLmRtYbNcFdGhJsAeUiOxKwz", "vladimirkowalczykova", "TheGrumpyWombatKing"
WORD = "zyxomorphation"
MODELS = {"gpt2": {}, "bert-cased": {}, "t5": {}, "llama2": {}, "chatml": {"superwords": True}}
LINES = [line for line in SAMPLE.read_text("utf-8").splitlines() if line]


def planted():
    """Documents with a key in a header, a user in a log, a signature, and one word in real use."""
    generator, words = random.Random(0), " ".join(LINES).split()

    def sentence():
        return " ".join(generator.choices(words, k=8))

    def stamp():
        day, hour, minute = (generator.randint(10, 23) for _ in range(3))
        return f"2024-05-{day}T{hour}:{minute}:00Z"

    header = f'# Licensed under the Wombat Public Licence, version two\nAPI_KEY = "{KEY}"\n'
    return [
        *LINES,
        *(header + sentence() for _ in range(150)),
        "\n".join(f"{stamp()} INFO login by {USER} took {n} ms" for n in range(1000)),
        *(f"{sentence()}\n--\nPosted by {POSTER} on {stamp()}" for _ in range(200)),
        *(f"{sentence()} {WORD} {sentence()}" for _ in range(60)),
    ]


def spec_of(preset, **model):
    return {"extends": preset, "model": {"vocab_size": 2000, **MODELS[preset], **model}}


def pieces(built, before, word):
    encoding = built.bundle.backend.encode(before + word, add_special_tokens=False)
    return sum(end > len(before) for _, end in encoding.offsets)


def learned(built):
    return read_json(built.path / "tokenizer.json")["model"]


@pytest.mark.slow
@pytest.mark.parametrize("preset", MODELS)
def test_copied_strings_stay_in_pieces_and_a_word_in_real_use_is_learned(build, preset):
    places = {KEY: 'API_KEY = "', USER: "INFO login by ", POSTER: "Posted by "}
    built, plain = (build(spec_of(preset, dedup=on), planted()) for on in (True, False))
    for word, before in places.items():
        # Even without dedup, Unigram's pieces are too short for the whole key.
        assert pieces(built, before, word) >= max(4, 2 * pieces(plain, before, word))
    assert pieces(built, "a ", WORD) == 1
    summary = built.to_dict()["dedup"]
    assert summary["words"] >= 3 and USER in summary["examples"][0] and USER in str(built)
    assert plain.to_dict()["dedup"]["words"] == 0


def test_superwords_learn_no_copied_line_and_no_long_markup(build):
    markup = '<td class="left-aligned-cell"><span class="tooltip-trigger-icon"></span></td>'
    texts = planted() + [f"{word}{markup}{word}" for word in " ".join(LINES).split()[:400]]
    built = build(spec_of("chatml"), texts)
    tokens = built.bundle.vocabulary.tokens
    assert [token for token in tokens if "WombatĠ" in token or "KEYĠ=" in token] == []
    assert max(map(len, tokens)) <= 48


def test_superwords_see_a_copied_word_once():
    lines = [f"{start} {USER} left".encode() for start in ("then", "so", "and")]
    phrases = WordCounts.of(Pieces.of(lines, [9] * 3))
    copied = Pieces.of([f" {USER}".encode()], [1])
    kept = phrases_counted_once(phrases, copied, resolved("gpt2"))
    assert kept.words.texts() == [lines[0], b"so", b" left", b"and"]
    assert kept.seen_once.tolist() == [True, True, False, True]


def test_sizes_are_compared_where_superwords_lose_a_copied_word(tmp_path):
    lines = [f"{word} by {USER} and left" for word in ("login", "logout")] * 100
    corpus = [f"{line}\n{each}" for line, each in zip(lines, LINES, strict=False)]
    sweep = tokspec.build(spec_of("chatml"), tmp_path, corpus=corpus + LINES, sizes=[600, 900])
    assert sweep.tokens[0] > sweep.tokens[1]


def requests():
    """A key in URLs that all differ, and a word that is in real use within such words."""
    words = sorted(set(filter(str.isalpha, " ".join(LINES).split())))[:150]
    urls = (f"GET /items?key={KEY}&q={word}" for word in words)
    return [*LINES, *urls, *(f"see {word}/{WORD}" for word in words)]


@pytest.mark.parametrize("learning", ["from nothing", "extend_by", "superwords"])
def test_a_key_within_longer_words_counts_once(build, learning):
    by_spaces = {"extends": "llama2", "normalizer": [], "pre_tokenizer": "Metaspace"}
    small = build(by_spaces | {"model": {"vocab_size": 1000}}, [*LINES, string.ascii_letters])
    spec = {
        "from nothing": by_spaces | {"model": {"vocab_size": 2000}},
        "extend_by": {"base": small.path, "adapt": {"extend_by": 300}, "model": {}},
        "superwords": by_spaces | {"model": {"vocab_size": 2000, "superwords": True}},
    }[learning]
    built = build(spec, requests())
    plain = build(spec | {"model": spec["model"] | {"dedup": False}}, requests())
    assert pieces(built, "GET /items?key=", KEY) >= 15 > pieces(plain, "GET /items?key=", KEY)
    assert pieces(built, "a/", WORD) <= pieces(plain, "a/", WORD) <= 3


def test_the_runs_that_are_cut_out_do_not_depend_on_the_workers(build):
    corpus = [*requests(), *corpus_sample("de")]
    one, two = (build(spec_of("t5"), corpus, workers=number) for number in (1, 2))
    assert learned(one) == learned(two)


def test_an_extension_learns_no_copied_string(build, base):
    spec = {"base": base("gpt2").path, "adapt": {"extend_by": 300}}
    assert pieces(build(spec, planted()), "by ", USER) >= 4
    assert pieces(build(spec | {"model": {"dedup": False}}, planted()), "by ", USER) == 1


def test_a_weight_does_not_bring_a_copy_back(build):
    built = build(spec_of("gpt2"), [{"texts": LINES}, {"texts": planted(), "weight": 50}])
    assert pieces(built, "by ", USER) >= 4


@pytest.mark.parametrize("first", [[], ["UnicodeScripts"]], ids=["fast", "general"])
@pytest.mark.parametrize("name", ["de", "code", "zh"])
def test_the_result_is_the_same_however_the_text_is_read(build, tmp_path, monkeypatch, name, first):
    need("pyarrow")
    texts = [*corpus_sample(name, 400_000), *planted()]
    text = "\n".join(texts)
    spec = {"pre_tokenizer": [*first, "ByteLevel"], "model": {"type": "BPE", "vocab_size": 5000}}
    (tmp_path / "a.txt").write_text(text, "utf-8", newline="")
    (tmp_path / "a.txt.gz").write_bytes(gzip.compress(text.encode()))
    (tmp_path / "a.jsonl").write_text(json.dumps({"text": text}) + "\n")
    expected = build(spec, [text], workers=1)
    assert learned(expected) != learned(build(spec, [text], settings={"model.dedup": False}))

    monkeypatch.setattr(checkpoints, "RANGE_BYTES", 20_000)
    memory = psutil.Process().memory_info().rss + 400_000_000
    counts = tokspec.count(spec, tmp_path / "counts.parquet", corpus=tmp_path / "a.txt")
    for corpus, options in [
        (tmp_path / "a.txt", {"workers": 3}),
        (tmp_path / "a.txt", {"memory": memory}),
        (tmp_path / "a.txt.gz", {}),
        (tmp_path / "a.jsonl", {}),
        ({"counts": counts.path}, {}),
    ]:
        built = build(spec, corpus, **options)
        assert learned(built) == learned(expected)
        assert built.to_dict()["dedup"] == expected.to_dict()["dedup"]


def test_with_no_fast_path_a_memory_limit_changes_no_context(build, monkeypatch):
    texts = [f"aa bb {USER} " * 4000, f"one two {USER}\nthree four {USER}"]
    split = {"type": "Split", "regex": r" ?\b\w+"}
    spec = {"pre_tokenizer": [split, "ByteLevel"], "model": {"type": "BPE", "vocab_size": 300}}
    expected = build(spec, texts)
    assert expected.to_dict()["dedup"]["words"] == 1
    monkeypatch.setattr(Memory, "tables", lambda *_: TableSizes(library_characters=100_000))
    assert learned(build(spec, texts)) == learned(expected)


def test_count_files_of_parts_give_the_result_of_the_whole(build, tmp_path):
    need("pyarrow")
    texts, plain = planted(), spec_of("gpt2", dedup=False)
    parts = [
        tokspec.count(plain, tmp_path / f"{n}.parquet", corpus=texts[n::20]) for n in range(20)
    ]
    built = build(spec_of("gpt2"), [{"counts": part.path} for part in parts])
    assert learned(built) == learned(build(spec_of("gpt2"), texts))


@pytest.mark.parametrize("first", [[], ["UnicodeScripts"]], ids=["fast", "general"])
def test_a_table_of_counts_is_used_as_it_is(build, tmp_path, first):
    (tmp_path / "counts.tsv").write_text(f"word\tcount\n{USER}\t500\nthe\t900\n", "utf-8")
    spec = {"pre_tokenizer": [*first, "ByteLevel"], "model": {"type": "BPE", "vocab_size": 400}}
    built = build(spec, {"counts": tmp_path / "counts.tsv"})
    assert len(Tokenizer.from_file(str(built.path / "tokenizer.json")).encode(USER).ids) == 1


def test_a_shortfall_that_dedup_caused_names_the_setting(build):
    spec = {"extends": "gpt2", "model": {"vocab_size": 400}}
    [note] = build(spec, [f"a {USER} b"] * 50).notes
    assert "`dedup: false`" in note
    [note] = build(spec, ["a short b"] * 50).notes
    assert "dedup" not in note


@pytest.mark.parametrize("preset", ["gpt2", "llama2", "t5"])
@pytest.mark.parametrize(
    "lines",
    [
        [f'API_KEY = "{KEY}"', f"Authorization: Bearer {KEY}"] * 3,
        [f"请使用密钥{KEY}{chr(0x4E00 + number)}的。" for number in range(50)],
        [f"key “{KEY}”{chr(0xE0 + number % 20)}" for number in range(50)],
    ],
    ids=["two spellings", "in Chinese", "in curly quotes"],
)
def test_a_key_counts_once_whatever_touches_it(build, preset, lines):
    built = build(spec_of(preset, vocab_size=20_000), [*LINES, *lines])
    parts = [KEY[start : start + 5] for start in range(len(KEY) - 4)]
    assert [t for t in built.bundle.vocabulary.tokens if any(p in t for p in parts)] == []


def test_superwords_learn_no_key_that_sampling_passed_over(build):
    words = sorted(set(filter(str.isalpha, " ".join(LINES).split())))[:40]
    corpus = [*LINES, *(f"open /home/{KEY}/{word}.txt" for word in words)]
    built = build(spec_of("chatml", sample_below=50), corpus)
    assert [token for token in built.bundle.vocabulary.tokens if KEY[:8] in token] == []
