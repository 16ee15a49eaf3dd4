import gc

import pytest

import tokspec


def test_a_call_that_fails_leaves_the_collector_as_it_was(build):
    before, during = gc.get_threshold(), []

    def texts():
        during.append(gc.get_threshold())
        yield ""

    with pytest.raises(tokspec.InputError, match="is empty"):
        build("gpt2", texts())
    assert during[0] > before == gc.get_threshold()
