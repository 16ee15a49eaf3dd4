import re
from collections import Counter

import pytest
from support import SAMPLE, contents, corpus_sample, flores, read_json, run, shared
from tokenizers import Tokenizer

import tokspec

TERMS = ["podcast", "NumPy", "Kubernetes", "Müllerstraße", "acetaminophen", "pod", "привет"]
PRESETS = ["gpt2", "llama2", "llama3", "bert-cased", "t5"]
LINES = SAMPLE.read_text("utf-8").splitlines()


def loaded(built):
    return Tokenizer.from_file(str(built.path / "tokenizer.json"))


def tokens_of(term, before, tokenizer, after=" is here"):
    """The tokens that cover a term in a sentence, found by the library's offsets."""
    encoding = tokenizer.encode(f"{before}{term}{after}", add_special_tokens=False)
    start, end = len(before), len(before) + len(term)
    spans = zip(encoding.tokens, encoding.offsets, strict=True)
    return [token for token, (first, last) in spans if first < end and last > start]


def split_terms(terms, built, befores=("We said ", "We said\n", "")):
    tokenizer, unknown = loaded(built), built.bundle.roles.get("unk_token")
    found = {(term, b): tokens_of(term, b, tokenizer) for term in terms for b in befores}
    return {key: tokens for key, tokens in found.items() if len(tokens) != 1 or unknown in tokens}


def ids(tokenizer, texts):
    return [each.ids for each in tokenizer.encode_batch(texts, add_special_tokens=False)]


@pytest.mark.slow
@pytest.mark.parametrize("size", [700, 701, 1200])
@pytest.mark.parametrize("preset", [*PRESETS, "word"])
def test_from_nothing_each_term_is_one_token_and_the_size_is_exact(build, preset, size):
    size = min(size, 700) if preset == "word" else size
    built = build({"extends": preset, "model": {"vocab_size": size, "require": TERMS}}, LINES)
    assert split_terms(TERMS, built) == {}
    assert loaded(built).get_vocab_size() == size
    assert not set(TERMS) & built.bundle.added_ids.keys()
    assert tokspec.check(built).ok


@pytest.mark.parametrize("preset", ["gpt2", "llama2"])
def test_superwords_leave_a_required_word_whole(build, preset):
    model = {"vocab_size": 1200, "superwords": True, "require": [*TERMS, "of the podcast"]}
    built = build({"extends": preset, "model": model}, LINES)
    assert split_terms(TERMS, built) == {} and built.vocab_size == 1200


@pytest.mark.parametrize("preset", PRESETS)
def test_a_base_needs_no_corpus_and_no_old_id_moves(build, base, preset):
    old = base(preset)
    built = build({"base": old.path, "model": {"require": TERMS}})
    assert split_terms(TERMS, built) == {}
    assert loaded(old).get_vocab().items() <= loaded(built).get_vocab().items()
    assert tokspec.diff(old, built).verdict == "compatible"
    again = build({"base": built.path, "model": {"require": TERMS}})
    assert tokspec.diff(built, again).verdict == "identical"


@pytest.mark.slow
@pytest.mark.parametrize("name", ["r50k_base.tiktoken", "mistral_tokenizer_v1.model"])
def test_under_bpe_no_text_takes_more_tokens(build, name):
    words = Counter(re.findall(r"[^\W\d_]{4,}", "".join(corpus_sample("de"))))
    terms = [word for word, _ in words.most_common(1000)]
    old = build({"base": shared(f"vocab/{name}")})
    built = build({"base": old.path, "model": {"require": terms}})
    assert split_terms(terms, built) == {}
    texts = flores("deu_Latn") + flores("eng_Latn")
    before, after = ids(loaded(old), texts), ids(loaded(built), texts)
    assert all(len(new) <= len(was) for was, new in zip(before, after, strict=True))
    assert loaded(built).decode_batch(after) == loaded(old).decode_batch(before)


@pytest.mark.slow
@pytest.mark.parametrize("adapt", [{"extend_by": 50}, {"prune_to": 600}, {"retrain": 600}])
@pytest.mark.parametrize("preset", PRESETS)
def test_terms_stay_whole_when_the_base_is_adapted_too(build, base, preset, adapt):
    spec = {"base": base(preset).path, "adapt": adapt, "model": {"require": TERMS}, "lossy": True}
    built = build(spec, LINES + ["podcasting NumPyro Kubernet"] * 5)
    assert split_terms(TERMS, built) == {}
    assert "extend_by" in adapt or built.vocab_size == 600


def test_what_the_pre_tokenizer_splits_gets_a_token_for_each_part_and_is_listed(build, base):
    terms = ["Rust++", "podcast", "Quantum Chromodynamics"]
    built = build({"base": base("gpt2").path, "model": {"require": terms}})
    assert tokens_of("Rust++", "in ", loaded(built)) == ["ĠRust", "++"]
    assert len(tokens_of(terms[2], "in ", loaded(built))) == 2
    assert built.to_dict()["require"] == {"terms": 3, "split": [terms[0], terms[2]]}
    assert "Rust++, Quantum Chromodynamics" in str(built)


@pytest.mark.parametrize("preset", ["chatml", "gpt2", "bert-cased", "t5"])
def test_an_alphabet_gives_every_number_of_up_to_k_digits(build, preset):
    spec = f"extends: {preset}\nmodel:\n  vocab_size: 3000\n  require:\n"
    built = build(spec + "  - {alphabet: 0123456789, k: 3}", LINES)
    numbers = [f"{number:0{width}}" for width in (1, 2, 3) for number in range(10**width)]
    assert split_terms(numbers, built, ["page ", "page\n"]) == {}


@pytest.mark.slow
@pytest.mark.parametrize("target", ["gpt2", "llama2", "bert-cased", "t5"])
@pytest.mark.parametrize("source", ["gpt2", "llama2", "bert-cased", "t5"])
def test_another_tokenizers_tokens_come_across_families(build, base, source, target):
    turkish = corpus_sample("tr", 30_000)
    other = build({"extends": source, "model": {"vocab_size": 1200}, "lossy": True}, turkish)
    words = set(re.findall(r"[^\W\d_]{3,}", " ".join(turkish)))
    whole = words - {word for word, _ in split_terms(words, other, ["ve "])}
    built = build({"base": base(target).path, "model": {"require": [{"tokenizer": other.path}]}})
    assert len(whole) > 20 and split_terms(whole, built, ["ve "]) == {}
    assert not other.special_token_ids.keys() & (
        loaded(built).get_vocab().keys() - loaded(base(target)).get_vocab().keys()
    )


def test_a_stored_spec_holds_its_terms_and_notices_another_tokenizer(build, base, tmp_path):
    (tmp_path / "terms.txt").write_text("podcast\n007\nyes\n a b\n", "utf-8")
    other = build({"extends": "gpt2", "model": {"vocab_size": 900}}, LINES)
    require = [{"file": tmp_path / "terms.txt"}, {"tokenizer": other.path}]
    built = build({"base": base("gpt2").path, "model": {"require": require}})
    (tmp_path / "terms.txt").unlink()
    stored, first = built.path / "tokspec.yaml", contents(built.path)
    assert str(tmp_path).encode() not in first["tokspec-build.json"]
    again = tokspec.build(stored, tmp_path / "again", settings={"base": base("gpt2").path})
    assert read_json(again.path / "tokenizer.json") == read_json(built.path / "tokenizer.json")
    tokspec.build({"extends": "gpt2", "model": {"vocab_size": 500}}, other.path, corpus=LINES)
    with pytest.raises(tokspec.Error, match="another vocabulary than when this spec was stored"):
        tokspec.build(stored, tmp_path / "again", settings={"base": base("gpt2").path})


@pytest.mark.parametrize("preset", ["gpt2", "bert-cased", "t5"])
def test_too_small_a_size_is_refused_with_the_size_that_fits(build, preset):
    model = {"vocab_size": 400, "require": [{"alphabet": "0123456789", "k": 3}]}
    with pytest.raises(tokspec.Error, match="leaves no room for all of") as refusal:
        build({"extends": preset, "model": model}, LINES)
    size = int(re.search(r"Raise it to (\d+)", str(refusal.value))[1])
    assert (
        build({"extends": preset, "model": model | {"vocab_size": size}}, LINES).vocab_size == size
    )


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("podcast, NumPy", "may be one text or 2"),
        ("[{alphabet: '01'}]", "should be a text, {file: PATH}"),
        ("[{alphabet: '0123456789', k: 9}]", "the most is 300,000"),
        ("[{file: missing.txt}]", "missing.txt"),
        ("[{tokenizer: ./missing}]", "missing"),
        ("['']", "empty"),
    ],
)
def test_a_bad_entry_is_refused_by_its_cause(build, entry, message):
    with pytest.raises(tokspec.Error, match=re.escape(message)):
        build(f"extends: gpt2\nmodel:\n  require: {entry}", LINES)


def test_add_requires_words_in_one_line(base, tmp_path):
    (tmp_path / "terms.txt").write_text("Kubernetes\nC++\n", "utf-8")
    old, options = base("gpt2").path, ["--file", tmp_path / "terms.txt", "-o", tmp_path / "out"]
    done = run("add", old, "--require", "podcast", "NumPy", *options)
    assert "3 of 4 terms are one token" in done.stdout, done.stderr
    built = tokspec.add(
        old, ["podcast", "NumPy", "Kubernetes", "C++"], tmp_path / "b", require=True
    )
    assert read_json(tmp_path / "out/tokenizer.json") == read_json(built.path / "tokenizer.json")
    assert split_terms(["podcast", "NumPy", "Kubernetes"], built) == {}


@pytest.mark.parametrize(("preset", "is_noted"), [("chatml", True), ("bert-cased", False)])
def test_an_added_word_that_leaves_a_lone_space_gets_a_note(build, base, preset, is_noted):
    built = build({"base": base(preset).path, "added_tokens": ["podcast", "<x>"]})
    notes = [note for note in built.notes if "model.require" in note]
    assert ["'podcast'" in note and "<x>" not in note for note in notes] == [True] * is_noted


def test_a_required_word_past_the_limit_is_refused(build):
    with pytest.raises(tokspec.SpecError, match=r"'ACGT.*' is required, and is over 1,000 bytes"):
        build({"extends": "gpt2", "model": {"require": ["cat", "ACGT" * 5000]}}, LINES)


def test_overlapping_added_words_get_one_warning_for_all_pairs(build):
    spec = {"extends": "chatml", "runtimes": ["llama.cpp"], "model": {"vocab_size": 600}}
    built = build(spec | {"added_tokens": ["NumPy", "PyTorch", "SciPy"]}, LINES)
    [warning] = [note for note in built.notes if "NumPyTorch" in note]
    assert "SciPyTorch" in warning


def test_a_warning_lists_a_hundred_overlaps_at_most(build):
    tokens = [f"|{number}|" for number in range(100, 300)]  # Each overlaps every other.
    spec = {"extends": "gpt2", "special_tokens": {"additional_special_tokens": tokens}}
    [caveat] = build(spec | {"model": {"vocab_size": 600}}, LINES).runtimes["llama.cpp"]
    assert caveat.count(" and not ") == 100
    assert "; and more" in caveat


def test_the_advised_size_is_near_the_least_that_fits(build):
    corpus = corpus_sample("en")
    counts = Counter(re.findall(r"[a-z]{6,}", " ".join(corpus)))
    terms = [word for word, _ in counts.most_common(600)]
    start = build({"extends": "gpt2", "model": {"vocab_size": 1000}}, corpus)
    fitting = build({"base": start.path, "model": {"require": terms}}).vocab_size

    def sized(size):
        return build({"extends": "gpt2", "model": {"vocab_size": size, "require": terms}}, corpus)

    assert split_terms(terms, sized(fitting + 50)) == {}
    with pytest.raises(tokspec.Error, match="leaves no room") as refusal:
        sized(2000)
    advised = int(re.search(r"Raise it to (\d+)", str(refusal.value))[1])
    assert sized(advised).vocab_size == advised < 1.03 * fitting


@pytest.mark.parametrize("preset", ["gpt2", "llama2", "t5"])
def test_a_term_of_a_script_without_spaces_is_one_token_within_a_sentence(build, base, preset):
    built = build({"base": base(preset).path, "model": {"require": ["语言模型", "ปญญา"]}})
    assert split_terms(["语言模型", "ปญญา"], built, befores=("训练", "We said ", "")) == {}


def test_a_removed_token_does_not_come_back(build, base):
    old = build({"base": base("gpt2").path, "model": {"require": ["podcast"]}})
    removing = {"base": old.path, "adapt": {"remove": [" podcast"]}}
    built = build(removing | {"model": {"require": ["podcasts", {"tokenizer": old.path}]}})
    assert "Ġpodcast" not in loaded(built).get_vocab()
    assert split_terms(["podcasts"], built) == {}
    with pytest.raises(tokspec.SpecError, match=r"adapt\.remove takes out its token"):
        build(removing | {"model": {"require": ["podcast"]}})


def test_an_added_token_is_required_only_once_it_is_removed(build, base):
    old = build({"base": base("gpt2").path, "added_tokens": ["zork"]})
    spec = {"base": old.path, "model": {"require": ["zork"]}}
    useless = build(spec)
    assert useless.vocab_size == old.vocab_size
    assert "model.require does nothing for 'zork'" in str(useless.notes)
    built = build(spec | {"adapt": {"remove": ["zork"]}})
    assert loaded(built).encode("a zork").tokens == ["a", "Ġzork"]
    assert split_terms(["zork"], built) == {}


def test_a_required_word_outscores_the_pieces_of_an_extension(build, base):
    term, halves = "zyxomorphqwertation", ["zyxomorph", "qwertation"]
    corpus = [f"{word} {halves[0]} {word}{halves[1]}" for word in LINES[0].split()] * 3
    spec = {"base": base("t5").path, "adapt": {"extend_by": 100}, "model": {"require": [term]}}
    assert split_terms([term], build(spec, corpus)) == {}


@pytest.mark.parametrize("preset", ["llama2", "t5"])
def test_the_advised_size_has_room_for_a_large_alphabet(build, preset):
    def sized(size):
        model = {"vocab_size": size, "require": ["Kubernetes"]}
        return build({"extends": preset, "model": model}, corpus_sample("zh", 50_000))

    with pytest.raises(tokspec.Error, match="leaves no room for all of") as refusal:
        sized(700)
    assert (
        split_terms(["Kubernetes"], sized(int(re.search(r"(\d+) or", str(refusal.value))[1]))) == {}
    )


def test_in_unigram_a_term_stays_whole_before_punctuation(build):
    corpus = corpus_sample("en")
    counts = Counter(re.findall(r" ([a-z]{4,}ed)\b", " ".join(corpus)))
    terms = [word for word, count in counts.items() if count == 2]
    tokenizer = loaded(
        build({"extends": "t5", "model": {"vocab_size": 4000, "require": terms}}, corpus)
    )
    assert {"ed,", "ed."} & tokenizer.get_vocab().keys()
    assert {len(tokens_of(t, "We ", tokenizer, after)) for t in terms for after in ",."} == {1}


def test_a_long_part_of_a_forbidden_text_is_not_taken_from_another_tokenizer(build, base):
    key = "qzvxkwplmrtybncjhgfdsaeu"
    old = build({"base": base("gpt2").path, "model": {"require": [key[:16]]}})
    model = {"vocab_size": 2000, "forbid": [key], "require": [{"tokenizer": old.path}]}
    tokens = loaded(build({"extends": "gpt2", "model": model}, LINES)).get_vocab()
    assert [token for token in tokens if key[:12] in token] == []
