import pytest
from support import SAMPLE

import tokspec


@pytest.fixture(scope="session")
def base(tmp_path_factory):
    """`base(preset)` is a small tokenizer, trained on the first half of the sample."""
    built = {}
    lines = SAMPLE.read_text("utf-8").splitlines()

    def base_for(preset):
        if preset not in built:
            spec = {"extends": preset, "model": {"vocab_size": 800}, "lossy": True}
            folder = tmp_path_factory.mktemp(preset)
            built[preset] = tokspec.build(spec, folder, corpus=lines[: len(lines) // 2])
        return built[preset]

    return base_for
