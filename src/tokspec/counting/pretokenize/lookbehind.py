"""A Replace whose pattern first looks at the character before it, as Greek's final sigma needs."""

import re
from typing import Any

import numpy as np

from tokspec.counting.pretokenize import regex
from tokspec.counting.pretokenize.automaton import Automaton
from tokspec.counting.pretokenize.regex import Node, One
from tokspec.counting.pretokenize.splitters import SplitStep
from tokspec.counting.pretokenize.step import Boundary, Step, Verdict
from tokspec.kernels.pieces import Pieces, padded
from tokspec.spec.schema.components import Replace

_LOOKBEHIND = re.compile(r"\(\?<=([^()]+)\)([^|]+)")


def split_lookbehind(component: Replace) -> Node | None:
    """What follows `(?<=X)` in the pattern, if it starts so and X is one character."""
    found = _LOOKBEHIND.fullmatch(component.expression or "")
    return regex.parse(found[2]) if found and isinstance(regex.parse(found[1]), One) else None


class LookbehindStep(Step):
    """The stock normalizer does the few pieces in which the `rest` of its pattern is found."""

    def __init__(self, rest: Node, normalizer: Any) -> None:
        self._finder = SplitStep(rest, "removed", invert=True)
        self._automaton = Automaton(rest)
        self._normalize = normalizer.normalize_str

    def learn(self, characters: str) -> None:
        self._automaton.learn(characters)

    def apply(self, pieces: Pieces) -> Pieces:
        numbered = pieces._replace(counts=np.arange(pieces.size))
        if not len(chosen := np.unique(self._finder.apply(numbered).counts)):
            return pieces
        texts = [self._normalize(text.decode()).encode() for text in pieces.select(chosen).texts()]
        low, high = int(pieces.starts.min()), int(pieces.ends.max())
        starts, ends = pieces.starts - low, pieces.ends - low
        bounds = np.cumsum([high - low, *map(len, texts)])
        starts[chosen], ends[chosen] = bounds[:-1], bounds[1:]
        data = padded([pieces.data[low:high], *texts])
        return pieces._replace(data=data, starts=starts, ends=ends)

    def is_safe_boundary(self, before: str, after: str) -> Verdict:
        automaton = self._automaton
        self.learn(before + after)
        may_end, may_start = automaton.can_hold, automaton.can_start
        touches = may_end(automaton.kind(before)) or may_start(automaton.kind(after))
        return Boundary.UNSAFE if touches else (before, after)
