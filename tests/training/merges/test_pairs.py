import pytest
from support import SAMPLE, contents

from tokspec.training.merges import cells, pairs

PARTS = [{"path": SAMPLE, "language": "en"}, {"path": SAMPLE.with_stem("german"), "language": "de"}]


@pytest.mark.parametrize(
    "model",
    [{}, {"ties": "first_seen"}, {"superwords": True}, {"balance": {"ratios": {"de": 1, "en": 1}}}],
)
def test_an_index_built_by_several_threads_gives_the_same_merges(build, monkeypatch, model):
    spec = {"extends": "gpt2", "corpus": PARTS, "model": {"vocab_size": 900, **model}}
    alone = build(spec, workers=1)
    monkeypatch.setattr(pairs, "_LEAST_CELLS", 100)
    monkeypatch.setattr(pairs, "_CELLS_PER_CALL", 333)
    monkeypatch.setattr(cells, "_WORDS_PER_CALL", 50)
    assert contents(build(spec, workers=7).path) == contents(alone.path)
