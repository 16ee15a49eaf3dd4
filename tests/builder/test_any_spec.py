import random

import pytest
from random_specs import CORPORA, random_spec
from support import contents

import tokspec
from tokspec.spec.inheritance import PRESETS


@pytest.mark.parametrize("seed", range(4))
def test_any_spec_builds_a_sound_folder_or_gives_a_message(build, capfd, seed):
    chance, folders = random.Random(seed), 0
    for _ in range(15):
        spec, corpus = random_spec(chance, sorted(PRESETS)), chance.choice(CORPORA)
        try:
            built = build(spec, iter(corpus))
        except tokspec.Error:
            continue
        folders += 1
        assert len(built.tokenizer) == built.vocab_size, spec
        assert set(built.tokenizer.all_special_tokens) == set(built.special_token_ids), spec
        again = build(built.path / "tokspec.yaml", iter(corpus))
        assert contents(again.path) == contents(built.path), spec
    assert folders >= 3
    assert "panicked" not in capfd.readouterr().err
