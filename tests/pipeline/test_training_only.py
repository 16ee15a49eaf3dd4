import pytest
from support import SAMPLE

import tokspec


@pytest.mark.parametrize("model", ["WordLevel", "WordPiece"])
def test_a_model_of_whole_words_keeps_its_presets_split(build, model):
    built = build({"extends": "llama2", "model": {"type": model, "vocab_size": 1500}}, SAMPLE)
    assert built.bundle.backend.encode("the river " * 40).tokens[1:3] == ["▁the", "▁river"]


def test_a_split_for_training_alone_is_refused_for_such_a_model(build):
    split = {"type": "Split", "pattern": " ", "training_only": True}
    with pytest.raises(tokspec.SpecError, match="WordLevel needs the same words in use"):
        build({"pre_tokenizer": split, "model": "WordLevel"}, SAMPLE)
