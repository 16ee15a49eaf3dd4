"""What a build's summary says of its tokens. `inspect` encodes the corpus, and is the reference."""

import pytest
from support import corpus_sample

import tokspec


@pytest.mark.slow
@pytest.mark.parametrize("mix", [{}, {"weight": 2.5}, {"share": 0.2}])
@pytest.mark.parametrize("preset", ["gpt2", "llama2", "t5", "word"])
def test_the_rarely_used_tokens_are_those_that_inspect_finds_unused_or_rare(build, preset, mix):
    corpus = [{"texts": corpus_sample("en", 30_000), **mix}, {"texts": corpus_sample("de", 20_000)}]
    settings = {"model.vocab_size": 1200} | ({} if preset == "word" else {"model.dedup": False})
    built = build(preset, corpus, settings=settings)
    inspection = tokspec.inspect(built, corpus=corpus)
    rows = map(inspection.token, range(built.vocab_size))
    rows = [row for row in rows if row["status"] and not row["token"].startswith("<0x")]
    learned = [row for row in rows if len(row["token"]) > 1 or preset == "word"]
    share = sum(row["status"] != "used" for row in learned) / len(learned)
    # Training counts the pair 00 twice in 000, so one token may differ.
    assert built.to_dict()["rare_share"] == pytest.approx(share, abs=0.002) and share > 0.01
    longest = [row["text"] for row in inspection.to_dict()["longest"][:3]]
    assert built.to_dict()["longest_tokens"] == longest


def test_long_tokens_that_start_alike_are_shown_once(build):
    words = [f"donaudampfschifffahrtsgesellschaft{ending}" for ending in ("en", "lich", "shafen")]
    built = build("word", [" ".join(words * 3)])
    assert len(built.to_dict()["longest_tokens"]) == 3
    [row] = (line for line in str(built).splitlines() if "longest tokens" in line)
    assert row.count("donaudampf") == 1
