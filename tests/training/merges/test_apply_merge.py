"""The worked example in the module's docstring is what a merge does."""

import re

import numpy as np

from tokspec.training.merges import apply_merge, pairs
from tokspec.training.merges.cells import make_room
from tokspec.training.merges.engine import Engine, Rules


def documented(moment):
    """The cells and the pairs in that row of the example."""
    cells, index = re.search(rf"^ +{moment}([-\d ]+)(.*)", apply_merge.__doc__, re.M).groups()
    return list(map(int, cells.split())), set(re.findall(r"\S+: \d+ \[.*?\]", index))


def actual(engine):
    state, texts, index = engine._state, ["", *engine.tokens], set()
    for key, count, start, length in pairs.rows_of(state.pairs).tolist():
        left, right, _ = pairs.unpack_key(key)
        positions = state.positions[start : start + length].tolist()
        index.add(f"{texts[left]}+{texts[right]}: {count} {positions}")
    return state.cells.symbols[1:6].tolist(), index


def test_the_worked_example_holds():
    cells, _ = make_room(np.array([5]), np.array([5]), np.array([False]), in_order=True)
    cells.symbols[1:6] = [" abc".index(letter) for letter in "cabab"]
    engine = Engine(cells, "abc", Rules(), most=1)
    assert actual(engine) == documented("before")
    engine.run(None, 1, lambda amount: None)
    assert actual(engine) == documented("after")
