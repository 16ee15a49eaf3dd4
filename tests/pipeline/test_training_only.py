import pytest
from support import SAMPLE

import tokspec


@pytest.mark.parametrize("model", ["WordLevel", "WordPiece"])
def test_a_model_of_whole_words_keeps_its_presets_split(build, model):
    built = build({"extends": "llama2", "model": {"type": model, "vocab_size": 1500}}, SAMPLE)
    assert built.bundle.backend.encode("the river " * 40).tokens[1:3] == ["▁the", "▁river"]


@pytest.mark.parametrize("last", ["ByteLevel", "Metaspace"])
@pytest.mark.parametrize("behavior", ["isolated", "removed"])
def test_a_split_that_is_not_saved_changes_no_default(build, last, behavior):
    split = {"type": "Split", "pattern": " ", "behavior": behavior, "training_only": True}
    plain, trained = (
        build({"pre_tokenizer": steps, "model": {"type": "BPE", "vocab_size": 400}}, SAMPLE).bundle
        for steps in ([last], [split, last])
    )
    for stage in ("pre_tokenizer", "decoder"):
        assert trained.steps(stage) == plain.steps(stage)


def test_a_split_for_training_alone_is_refused_for_such_a_model(build):
    split = {"type": "Split", "pattern": " ", "training_only": True}
    with pytest.raises(tokspec.SpecError, match="WordLevel needs the same words in use"):
        build({"pre_tokenizer": split, "model": "WordLevel"}, SAMPLE)
