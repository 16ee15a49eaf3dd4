import json

import pytest
from support import SAMPLE, contents, need, read_json

import tokspec

SECRET = "Zq9xWvJkQz"
LINES = SAMPLE.read_text("utf-8").splitlines()
WORDS = "".join(LINES).split()[:300]
WITH_SECRET = LINES + [f"{word} {SECRET} {word}x{SECRET}" for word in WORDS]
MODELS = {
    "gpt2": {},
    "llama2": {},
    "bert-uncased": {},
    "t5": {},
    "word": {},
    "chatml": {"superwords": True},
}


def fragments(built):
    """The tokens that hold three characters of the secret in a row."""
    runs = [SECRET.lower()[start : start + 3] for start in range(len(SECRET) - 2)]
    return [t for t in built.bundle.vocabulary.tokens if any(run in t.lower() for run in runs)]


def spec_of(preset, **model):
    return {"extends": preset, "model": {"vocab_size": 900, **MODELS.get(preset, {}), **model}}


@pytest.mark.slow
@pytest.mark.parametrize("entry", [SECRET, {"regex": "Zq[0-9][A-Za-z]{7}"}])
@pytest.mark.parametrize("preset", MODELS)
def test_no_fragment_is_learned_and_nothing_is_written(build, preset, entry):
    assert fragments(build(spec_of(preset), WITH_SECRET))
    built = build(spec_of(preset, forbid=[entry]), WITH_SECRET)
    assert fragments(built) == []
    written = b"".join(contents(built.path).values()) + json.dumps(built.to_dict()).encode()
    assert b"zq9" not in written.lower() and b"Zq[0" not in written


@pytest.mark.parametrize("first", [[], ["UnicodeScripts"]], ids=["fast", "general"])
@pytest.mark.parametrize(
    "entry", [SECRET, {"regex": "Zq9[A-Za-z]{7}"}, {"regex": r"\bZq9\w{7}|xZq.+"}]
)
def test_the_text_is_cut_as_it_is_at_a_special_token(build, first, entry):
    lines = LINES + [f"{word} {SECRET} {word}" for word in WORDS]
    spec = {"pre_tokenizer": [*first, "ByteLevel"], "model": {"type": "BPE", "merges": 400}}
    marked = build(spec | {"special_tokens": {"eos_token": SECRET}}, lines)
    cut = build(spec | {"model": spec["model"] | {"forbid": [entry]}}, lines)
    assert cut.vocabulary.merges == marked.vocabulary.merges


def test_a_text_is_found_in_every_spelling_that_the_normalizer_joins(build):
    lines = LINES + [f"{word} {SECRET.upper()} {SECRET.lower()}" for word in WORDS]
    assert fragments(build(spec_of("bert-uncased", forbid=[SECRET]), lines)) == []


def test_an_extension_learns_none_of_it(build, base):
    spec = {"base": base("gpt2").path, "adapt": {"extend_by": 100}}
    assert fragments(build(spec, WITH_SECRET))
    built = build(spec | {"model": {"forbid": [SECRET]}}, WITH_SECRET)
    assert fragments(built) == [] and b"Zq9" not in b"".join(contents(built.path).values())


def test_a_stored_spec_asks_for_the_entries_again(build, tmp_path):
    (tmp_path / "secrets.txt").write_text(SECRET + "\n", "utf-8")
    listed = {"file": str(tmp_path / "secrets.txt")}
    built = build(spec_of("gpt2", forbid=[listed]), WITH_SECRET)
    stored = built.path / "tokspec.yaml"
    assert b"secrets.txt" not in b"".join(contents(built.path).values())
    with pytest.raises(tokspec.Error, match="Give them again"):
        build(stored, WITH_SECRET)
    again = build(stored, WITH_SECRET, settings={"model.forbid": listed})
    assert read_json(again.path / "tokenizer.json") == read_json(built.path / "tokenizer.json")
    assert fragments(build(stored, WITH_SECRET, settings={"model.forbid": None}))


def test_a_count_file_serves_only_the_list_that_it_was_counted_with(build, tmp_path):
    need("pyarrow")
    spec = spec_of("t5", forbid=[SECRET])
    counts = tokspec.count(spec, tmp_path / "c.parquet", corpus=WITH_SECRET).path
    assert build(spec, {"counts": counts}).vocabulary == build(spec, WITH_SECRET).vocabulary
    assert SECRET.encode() not in counts.read_bytes()
    with pytest.raises(tokspec.Error, match=r"digest of model\.forbid") as refusal:
        build(spec_of("t5", forbid=[SECRET, "another"]), {"counts": counts})
    assert SECRET not in str(refusal.value)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ({"forbid": [{"regex": "a*"}]}, "can match nothing"),
        ({"forbid": [{"regex": "(a"}]}, "regex"),
        ({"forbid": ["cast"], "require": ["podcast"]}, "that model.forbid cuts"),
    ],
)
def test_a_bad_entry_is_refused_by_its_cause(build, model, message):
    with pytest.raises(tokspec.Error, match=message):
        build(spec_of("gpt2", **model), LINES)


PHRASE = f"Project {SECRET}"
# So few words that any fragment which occurs twice is learned. Each line has over 20 kB.
LONG_LINES = ["a" * n + f" cat {PHRASE}" * 1000 for n in range(40)]


@pytest.mark.parametrize(
    ("model", "options"),
    [({}, {"limit": "200KB"}), ({"superwords": {"sample": "300KB"}}, {})],
    ids=["limit", "superwords"],
)
def test_no_sample_splits_a_forbidden_phrase(build, tmp_path, model, options):
    short = [line[:200].rpartition(" cat")[0] for line in LONG_LINES] * 100
    (tmp_path / "a.txt").write_text("\n".join([*LONG_LINES, *short]), "utf-8")
    spec = spec_of("gpt2", forbid=[PHRASE], dedup=False, **model)
    corpus = {"path": tmp_path / "a.txt", **options}
    built = build(spec, corpus)
    assert fragments(built) == []
    assert tokspec.build(spec, built.path, corpus=corpus, check=True).ok


def test_a_line_that_is_longer_than_the_limit_is_named(build):
    with pytest.raises(tokspec.InputError, match=r"whole lines.*has 23,\d+ bytes"):
        build(spec_of("gpt2", forbid=[PHRASE]), {"texts": LONG_LINES, "limit": "10KB"})


def test_superwords_are_learned_from_long_lines_too(build):
    lines = [f"{'a' * n} {PHRASE}{' one more cat' * 200}" * 9 for n in range(60)]
    spec = spec_of("gpt2", forbid=[PHRASE], dedup=False, superwords={"sample": "1MB"})
    built = build(spec, lines)
    assert any("oneĠmore" in token for token in built.bundle.ids)
    assert fragments(built) == []


def test_a_long_document_is_not_divided_within_a_forbidden_phrase(build):
    no_fast_path = {"type": "Split", "regex": r" ?\w+(?<!q)|\b.", "behavior": "isolated"}
    spec = {"pre_tokenizer": [no_fast_path, "ByteLevel"], "model": {"type": "BPE"}}
    spec["model"] |= {"vocab_size": 900, "forbid": [PHRASE], "dedup": False}
    assert fragments(build(spec, [" ".join(LONG_LINES * 2)])) == []


@pytest.mark.parametrize(("preset", "mark"), [("gpt2", "Ġ"), ("llama2", "▁")])
def test_an_entry_in_the_vocabularys_spelling_does_not_pass_unnoticed(build, preset, mark):
    with pytest.raises(tokspec.CheckError, match=r"entry 2 of model\.forbid") as failure:
        build(spec_of(preset, forbid=["other", f"{mark}Nightjar"]), ["a Nightjar"] * 3)
    assert "Nightjar" not in str(failure.value)
