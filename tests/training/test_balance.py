import random
from collections import Counter
from itertools import pairwise

import pytest
from support import contents, corpus_sample, flores, merge_in

import tokspec

FLORES = {"en": "eng_Latn", "fa": "pes_Arab", "hi": "hin_Deva"}


def reference_merges(languages, parallel, ratios, wanted):
    """Parity-aware BPE in plain Python. Each text maps tuples of tokens to counts."""

    def size(words):
        return sum(len(word) * count for word, count in words.items())

    texts, merges = [*languages, *parallel], []
    tokens = sorted({letter for words in languages for word in words for letter in word})
    first_sizes = [size(words) + 1 for words in languages]
    while len(merges) < wanted:
        offers = []
        for number, words in enumerate(texts[: len(languages)]):
            pairs = Counter()
            for word, count in words.items():
                for pair in pairwise(word):
                    pairs[pair] += count
            own_cost = ratios and size(words) * (ratios[number] / first_sizes[number])
            cost = own_cost or size(texts[len(languages) + number])
            by_id = sorted(pairs, key=lambda pair: [tokens.index(part) for part in pair])
            offers += [(-cost, number, max(by_id, key=pairs.get))] if pairs else []
        if not offers:
            break
        best = min(offers)[2]
        merges.append(best)
        tokens.append("".join(best))
        texts = [{merge_in(w, best, tokens[-1]): n for w, n in words.items()} for words in texts]
    return merges


def write(folder, texts):
    folder.mkdir()
    for code, lines in texts.items():
        (folder / f"{code}.txt").write_text("\n".join(lines), "utf-8")
    return [{"path": folder / f"{code}.txt", "language": code} for code in texts]


@pytest.mark.slow
@pytest.mark.parametrize("by_ratios", [False, True])
@pytest.mark.parametrize("seed", range(6))
def test_merges_equal_the_reference(build, tmp_path, seed, by_ratios):
    generator = random.Random(seed)
    letters = {"xa": "aab", "xb": "abcd", "xc": "de"}

    def words(amounts):
        return {
            code: ["".join(generator.choices(letters[code], k=generator.randint(1, 7))) for _ in n]
            for code, n in zip(letters, map(range, amounts), strict=True)
        }

    corpus, parallel, ratios = words([200, 60, 8]), words([15] * 3), [1, 1.5, 2.25]
    write(tmp_path / "dev", parallel)
    balance = {"ratios": dict(zip(letters, ratios, strict=True))}
    model = {"type": "BPE", "merges": 80, "min_frequency": 1, "unk_token": "<unk>"}
    model["balance"] = balance if by_ratios else {"parallel": tmp_path / "dev"}
    built = build({"model": model}, write(tmp_path / "corpus", corpus))
    counted = [[Counter(map(tuple, lines)) for lines in t.values()] for t in (corpus, parallel)]
    expected = reference_merges(*counted, ratios if by_ratios else None, 80)
    assert built.bundle.tokenizer_json["model"]["merges"] == expected


@pytest.fixture
def real(tmp_path):
    sizes = {"en": 1_500_000, "fa": 200_000, "hi": 150_000}
    write(tmp_path / "dev", {name: flores(name)[:500] for name in FLORES.values()})
    return write(tmp_path / "corpus", {code: corpus_sample(code, n) for code, n in sizes.items()})


@pytest.mark.slow
@pytest.mark.parametrize(
    ("preset", "superwords"),
    [("multilingual", False), ("multilingual", True), ("bert-cased", False)],
)
def test_balance_evens_the_cost_of_real_languages(build, real, tmp_path, preset, superwords):
    def spread(**model):
        model |= {"vocab_size": 6000} | ({"superwords": True} if superwords else {})
        backend = build({"extends": preset, "model": model, "lossy": True}, real).bundle.backend
        costs = [len(backend.encode("\n".join(flores(name)[997:]))) for name in FLORES.values()]
        return max(costs) / min(costs)

    assert spread(balance={"parallel": tmp_path / "dev"}) < 1.08 < 1.2 < spread()


def tiny(tmp_path, **balance):
    long = [f"w{n} x{n}y" for n in range(400)]
    sources = write(tmp_path / "corpus", {"en": long, "tr": ["kedi kediler"]})
    return {"extends": "gpt2", "corpus": sources, "model": {"vocab_size": 400, "balance": balance}}


def test_a_language_that_runs_out_of_pairs_drops_out_and_is_named(build, tmp_path):
    built = build(tiny(tmp_path, ratios={"en": 1, "tur_Latn": 50}))
    assert built.vocab_size == 400
    assert [note for note in built.notes if note.startswith("tr ran out of pairs")]
    assert "tr ran out of pairs" in str(built)


def test_the_folder_holds_no_path_of_the_parallel_text(build, tmp_path):
    write(tmp_path / "dev", {"en": ["w1"], "tr": ["kedi"]})
    spec = tiny(tmp_path, parallel=tmp_path / "dev")
    built = build(spec)
    assert not any(str(tmp_path).encode() in data for data in contents(built.path).values())
    stored, hint = built.path / "tokspec.yaml", "model.balance.parallel=PATH"
    assert hint in stored.read_text("utf-8")
    with pytest.raises(tokspec.SpecError, match=hint):
        build(stored, spec["corpus"])


def test_a_language_with_no_parallel_file_is_named(build, tmp_path):
    write(tmp_path / "dev", {"en": ["w1"], "de": ["Katze"]})
    with pytest.raises(tokspec.InputError, match="has no file for tr"):
        build(tiny(tmp_path, parallel=tmp_path / "dev"))


def test_without_a_warm_up_every_source_needs_a_language_and_each_a_ratio(build, tmp_path):
    spec = tiny(tmp_path, ratios={"en": 1, "de": 1}, warm_up=0)
    del spec["corpus"][1]["language"]
    with pytest.raises(tokspec.SpecError, match=r"(?s)language of this source.*languages: de"):
        build(spec)


def test_a_share_is_refused_where_balance_leaves_it_no_effect(build, tmp_path):
    spec = tiny(tmp_path, ratios={"en": 1, "tr": 1})
    spec["corpus"][1]["share"] = 0.9
    with pytest.raises(tokspec.SpecError, match="share has no effect"):
        build(spec)
    spec["model"]["balance"]["warm_up"] = 0.5
    with_share = build(spec).vocabulary.merges
    del spec["corpus"][1]["share"]
    assert with_share[0] != build(spec).vocabulary.merges[0]


@pytest.mark.slow
@pytest.mark.parametrize("preset", ["multilingual", "bert-cased"])
@pytest.mark.parametrize("warm_up", [0.25, 0.5])
def test_a_warm_up_learns_its_share_as_a_plain_build_does(build, real, tmp_path, preset, warm_up):
    def merges(**more):
        # Under balance, dedup looks at each language alone.
        model = {"merges": 2000, "dedup": False, **more}
        spec = {"extends": preset, "model": model, "lossy": True}
        return build(spec, real).vocabulary.merges

    plain, first = merges(), int(2000 * warm_up)
    warmed = merges(balance={"parallel": tmp_path / "dev", "warm_up": warm_up})
    assert len(warmed) == 2000 and warmed[:first] == plain[:first]
    assert warmed[first : first + 20] != plain[first : first + 20]


@pytest.mark.slow
@pytest.mark.parametrize("adapts", [False, True])
def test_a_source_with_no_language_counts_in_the_warm_up_only(build, base, real, tmp_path, adapts):
    def merges(code):
        model = {"balance": {"parallel": tmp_path / "dev"}}
        spec = {"extends": "multilingual", "model": model | {"merges": 1000}}
        if adapts:
            spec = {"base": base("multilingual").path, "adapt": {"extend_by": 1000}, "model": model}
        return build(spec, [*real, {"texts": code}]).vocabulary.merges[-1000:]

    often, seldom = merges(["a qzq b"] * 9000), merges(["a qzq b"] * 40)
    assert any("qz" in "".join(pair) for pair in often[:500])
    # Words of this count are learned by the end, if they have a language.
    assert not any("qz" in "".join(pair) for pair in seldom)
