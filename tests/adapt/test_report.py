"""What adapting reports, the tokens that it adds, and the lists of tokens that steer it."""

import csv
from collections import Counter

import pytest
from support import SAMPLE, contents, corpus_sample, read_json, shared

import tokspec
from tokspec.pipeline.ids import is_spare

LINES = SAMPLE.read_text("utf-8").splitlines()
PRESETS = ["bert-uncased", "roberta", "llama2", "t5"]


def uses(built, lines):
    rows = built.tokenizer(lines, add_special_tokens=False)["input_ids"]
    return Counter(number for row in rows for number in row)


def new_tokens(built):
    with (built.path / "new_tokens.tsv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    return {int(row["id"]): int(row["count"]) for row in rows}


@pytest.mark.parametrize("preset", PRESETS)
def test_a_file_lists_every_new_token_with_its_true_count(build, base, preset):
    lines = [line for line in LINES if line]
    source = {"path": SAMPLE, "split": "line"}
    built = build({"base": base(preset).path, "adapt": {"extend_by": 100}}, source)
    found = uses(built, lines)
    assert new_tokens(built) == {number: found[number] for number in range(800, 900)}
    summary = built.to_dict()["adapt"]
    assert summary["most_frequent"][0]["count"] == max(new_tokens(built).values())
    assert summary["least_frequent"][0]["count"] == min(new_tokens(built).values())


def test_counts_under_a_share_are_rounded(build, base):
    mix = [{"path": SAMPLE, "share": 0.37}, {"texts": LINES[:7]}]
    built = build({"base": base("gpt2").path, "adapt": {"extend_by": 20}}, mix)
    counts = [row["count"] for row in built.to_dict()["adapt"]["most_frequent"]]
    assert counts == [round(count, 2) for count in counts] != list(map(round, counts))


@pytest.mark.slow
@pytest.mark.parametrize("preset", ["bert-uncased", "t5"])
@pytest.mark.parametrize("corpus", ["en", "tr", "ru"])
def test_wordpiece_and_unigram_add_only_tokens_that_the_corpus_then_uses(
    build, base, preset, corpus
):
    lines = corpus_sample(corpus)
    built = build({"base": base(preset).path, "adapt": {"extend_by": 1000}}, lines)
    assert built.vocab_size == 1800
    assert set(range(800, 1800)) - uses(built, lines).keys() == set()


@pytest.mark.slow
@pytest.mark.parametrize("preset", ["bert-uncased", "t5"])
def test_pruning_names_the_characters_that_it_loses_and_keep_keeps_them(build, preset):
    old = build({"extends": preset, "model": {"vocab_size": 800}}, [*LINES, "🐈 🐕 a🐈🐕 ძ"])
    spec = {"base": old.path, "adapt": {"prune_to": 400}}
    pruned = build(spec, LINES)
    assert {"🐈", "🐕", "ძ"} <= set(pruned.to_dict()["adapt"]["unknown_characters"])
    assert "2 emoji (🐈🐕)" in str(pruned)
    kept = build(spec, LINES, settings={"adapt.keep": ["🐈🐕"]})
    assert kept.vocab_size == 400
    assert kept.tokenizer.unk_token_id not in kept.tokenizer("🐈 a🐕🐈")["input_ids"]
    assert "ძ" in kept.to_dict()["adapt"]["unknown_characters"]


@pytest.mark.parametrize("preset", PRESETS)
def test_a_kept_token_is_still_produced(build, base, preset):
    old = base(preset).bundle
    token = max(
        old.model.ids.keys() - old.added_ids, key=lambda text: (text[-1].isalpha(), len(text), text)
    )
    adapt = {"prune_to": 400, "keep": [token]}
    built = build({"base": base(preset).path, "adapt": adapt}, ["a b"])
    assert [piece.value for piece in built.bundle.backend.model.tokenize(token)] == [token]


@pytest.mark.slow
@pytest.mark.parametrize("preset", PRESETS)
def test_a_removed_token_is_gone_and_is_not_learned_again(build, base, preset):
    old, text = base(preset), "the" if preset == "bert-uncased" else " the"
    [token] = old.tokenizer.tokenize(text.strip() if preset == "llama2" else text)
    built = build({"base": old.path, "adapt": {"remove": [text]}})
    before, after = old.tokenizer.get_vocab(), built.tokenizer.get_vocab()
    assert token in before.keys() - after
    assert all(gone.startswith(token) for gone in before.keys() - after)
    assert read_json(built.path / "id_map.json") == {str(before[t]): n for t, n in after.items()}
    assert built.tokenizer.decode(built.tokenizer("in the")["input_ids"], True) == "in the"
    both = {"remove": [token], "prune_to": 600, "extend_by": 30}
    built = build({"base": old.path, "adapt": both}, LINES)
    assert (built.vocab_size, token in built.tokenizer.get_vocab()) == (630, False)


@pytest.mark.slow
@pytest.mark.parametrize("is_own", [True, False], ids=["with its record", "tokenizer.json alone"])
@pytest.mark.parametrize("preset", ["gpt2", "llama2", "bert-cased"])
def test_the_steps_towards_a_removed_key_go_too_and_it_is_not_stored(build, preset, is_own):
    key = "qZkXvWpLmRtYbNcFdGhJsAeUiOxKwz"
    spec = {"extends": preset, "model": {"vocab_size": 1200, "dedup": False}}
    old = build(spec, LINES + [f"the {key}"] * 8)
    if not is_own:
        (old.path / "tokspec-build.json").unlink()
    [_, token] = old.bundle.backend.encode(f"the {key}", add_special_tokens=False).tokens
    built = build({"base": old.path, "adapt": {"remove": [token]}})
    pieces = built.bundle.backend.encode(f"the {key}", add_special_tokens=False).tokens
    assert max(len(piece.removeprefix("##")) for piece in pieces[1:]) <= 3
    assert sum(uses(built, LINES).values()) == sum(uses(old, LINES).values())
    assert not any(key[5:11].encode() in content for content in contents(built.path).values())
    again = build(built.path / "tokspec.yaml", settings={"base": old.path})
    assert contents(again.path)["tokenizer.json"] == contents(built.path)["tokenizer.json"]


def test_a_word_stays_when_a_longer_one_is_removed(build):
    spec = {"base": shared("vocab/r50k_base.tiktoken")}
    built = build(spec | {"adapt": {"remove": [" dogs", " Massachusetts", " SolidGoldMagikarp"]}})
    tokens = set(built.bundle.vocabulary.tokens)
    assert {"Ġdog", "ĠMass", "ĠSolid"} <= tokens and not {"ĠMassachus", "GoldMagikarp"} & tokens


def test_a_special_token_with_no_use_can_be_removed(build, base):
    built = build(
        {"base": base("t5").path, "adapt": {"remove": {"series": "<extra_id_{}>", "count": 100}}}
    )
    assert (len(built.tokenizer), built.tokenizer.all_special_tokens) == (
        700,
        ["</s>", "<unk>", "<pad>"],
    )


@pytest.mark.parametrize(
    ("preset", "adapt", "cause"),
    [
        ("bert-uncased", {"remove": ["[SEP]"]}, "it is the sep_token"),
        ("roberta", {"remove": ["a"]}, "needs it to encode other text"),
        ("chatml", {"remove": ["<|im_start|>"]}, "the chat template writes it"),
        ("roberta", {"remove": ["no such token"]}, "which the base does not have"),
        ("roberta", {"keep": ["a"]}, "applies only to prune_to"),
        ("roberta", {"remove": ["he"], "retrain": 500}, "retrain keeps no learned token"),
    ],
)
def test_a_list_that_cannot_be_honoured_is_refused(build, base, preset, adapt, cause):
    with pytest.raises(tokspec.SpecError, match=cause):
        build({"base": base(preset).path, "adapt": adapt}, LINES)


def test_every_list_of_tokens_can_come_from_a_file(build, base, tmp_path):
    (tmp_path / "words.txt").write_bytes("\ufeffferry boat\r\n\r\nno\r\n#1\r\n".encode())
    (tmp_path / "markers.txt").write_text("<a>\n<b>\n")
    (tmp_path / "gone.txt").write_text("the\n")
    built = build(
        "extends: chatml\nmodel: {vocab_size: 300}\n"
        "added_tokens: [x1, {file: words.txt, lstrip: true}]\n"
        "special_tokens: {additional_special_tokens: {file: markers.txt}}",
        LINES,
    )
    assert {"<|im_start|>", "<a>", "<b>"} <= built.special_token_ids.keys()
    assert [token.content for token in built.bundle.added_tokens if token.lstrip] == [
        "ferry boat",
        "no",
        "#1",
    ]
    assert "words.txt" not in (built.path / "tokspec.yaml").read_text()
    removed = build(f"base: {base('bert-uncased').path}\nadapt: {{remove: {{file: gone.txt}}}}")
    assert removed.vocab_size == 799


def test_the_bare_name_of_a_file_is_ambiguous(build, base, tmp_path):
    start = f"base: {base('gpt2').path}\nadded_tokens: "
    assert "words.txt" in build(start + "words.txt").bundle.added_ids
    (tmp_path / "words.txt").write_text("a\n")
    with pytest.raises(tokspec.SpecError, match=r"Write \{file: words.txt\}"):
        build(start + "words.txt")
    assert "words.txt" in build(start + "[words.txt]").bundle.added_ids


@pytest.mark.parametrize(("word", "ending"), [("챗봇", "을"), ("ძაღლ", "s")])
def test_an_added_word_is_found_before_an_ending_as_in_transformers(build, word, ending):
    old = build({"extends": "bert-cased", "model": {"vocab_size": 300}}, [*LINES, "을 을"])
    built = build({"base": old.path, "added_tokens": [word]})
    old.tokenizer.add_tokens([word])
    assert (
        built.tokenizer.tokenize(word + ending)
        == old.tokenizer.tokenize(word + ending)
        == [word, ending]
    )


def test_add_points_to_spare_slots_where_there_are_any(build, base, tmp_path):
    roomy = build({"base": base("gpt2").path, "special_tokens": {"reserve": 4}})
    [note] = tokspec.add(roomy, "[E1]", tmp_path / "added").notes
    renamed = build(
        f"base: {roomy.path}\nspecial_tokens:\n  {note.partition('special_tokens.')[2]}"
    )
    assert (renamed.vocab_size, renamed.special_token_ids["[E1]"]) == (804, 800)
    assert not tokspec.add(base("gpt2"), "[E1]", tmp_path / "plain").notes


def test_the_summary_has_the_tokens_of_each_source_before_and_after(build, base):
    old, paths = base("roberta"), [SAMPLE, SAMPLE.with_name("turkish.txt")]
    built = build({"base": old.path, "adapt": {"extend_by": 200}}, paths)
    for path, row in zip(paths, built.to_dict()["adapt"]["sources"], strict=True):
        lines = path.read_text("utf-8").splitlines()
        for key, tokenizer in (("tokens_before", old), ("tokens_after", built)):
            assert row[key] == pytest.approx(uses(tokenizer, lines).total(), rel=0.04)
        assert f"{row['tokens_after']:,}" in str(built)


@pytest.mark.slow
@pytest.mark.parametrize("preset", ["bert-uncased", "t5"])
@pytest.mark.parametrize("least", [2, 20])
def test_min_frequency_holds_for_the_real_use_of_a_new_token(build, base, preset, least):
    lines, model = corpus_sample("en"), {"min_frequency": least}
    built = build({"base": base(preset).path, "adapt": {"extend_by": 3000}, "model": model}, lines)
    found, tokens = uses(built, lines), built.bundle.vocabulary.tokens
    merged = [n for n in range(800, len(tokens)) if len(tokens[n].removeprefix("##")) > 1]
    assert len(merged) > 100 and min(found[number] for number in merged) >= least


@pytest.mark.parametrize("preset", ["bert-uncased", "t5"])
def test_pruning_keeps_printable_ascii_that_the_corpus_lacks(build, preset):
    printable = " ".join(f"{chr(code)} x{chr(code)}" for code in range(0x21, 0x7F))
    old = build({"extends": preset, "model": {"vocab_size": 800}}, [*LINES, printable])
    built = build({"base": old.path, "adapt": {"prune_to": 300}}, LINES[:20])
    assert not old.bundle.is_unknown(printable) and not built.bundle.is_unknown(printable)


def test_reserved_slots_that_crowd_a_smaller_vocabulary_get_a_line_that_removes_them(build, base):
    slots = {"series": "<unused{}>", "count": 300}
    old = build({"base": base("gpt2").path, "added_tokens": [slots]})
    built = build({"base": old.path, "adapt": {"retrain": 900}}, LINES)
    [note] = [note for note in built.notes if "300 ids, of 900" in note]
    line = note.partition("write ")[2].replace(": ", "=", 1)
    built = build({"base": old.path, "adapt": {"retrain": 900}}, LINES, settings=[line])
    assert built.vocab_size == 900 and not any(map(is_spare, built.bundle.vocabulary.tokens))
