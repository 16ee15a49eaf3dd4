"""What a build's summary says of its tokens. `inspect` encodes the corpus, and is the reference."""

import pytest
from support import corpus_sample

import tokspec


@pytest.mark.parametrize("weight", [1, 2.5])
@pytest.mark.parametrize("preset", ["gpt2", "llama2", "t5", "word"])
def test_the_rarely_used_tokens_are_those_that_inspect_finds_unused_or_rare(build, preset, weight):
    corpus = [{"texts": corpus_sample("en", 50_000), "weight": weight}]
    settings = {"model.vocab_size": 1200} | ({} if preset == "word" else {"model.dedup": False})
    built = build(preset, corpus, settings=settings)
    inspection = tokspec.inspect(built, corpus=corpus)
    rows = map(inspection.token, range(built.vocab_size))
    rows = [row for row in rows if row["status"] and not row["token"].startswith("<0x")]
    learned = [row for row in rows if len(row["token"]) > 1 or preset == "word"]
    share = sum(row["status"] != "used" for row in learned) / len(learned)
    assert built.to_dict()["rare_share"] == pytest.approx(share, abs=0.001) and share > 0.01
    longest = [row["text"] for row in inspection.to_dict()["longest"][:3]]
    assert built.to_dict()["longest_tokens"] == longest
