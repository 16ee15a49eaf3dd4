"""A Replace whose pattern first looks at the character before it, as Greek's final sigma needs."""

import re
from typing import Any

import numpy as np

from tokspec.counting.pretokenize import regex
from tokspec.counting.pretokenize.regex import Node, One
from tokspec.counting.pretokenize.splitters import SplitStep
from tokspec.counting.pretokenize.step import Boundary, Verdict, with_texts
from tokspec.kernels.pieces import Pieces
from tokspec.spec.schema.components import Replace

_LOOKBEHIND = re.compile(r"\(\?<=([^()]+)\)([^|]+)")


def split_lookbehind(component: Replace) -> Node | None:
    """Parse what follows `(?<=X)` in the pattern, if it starts so and X is one character."""
    found = _LOOKBEHIND.fullmatch(component.expression or "")
    return regex.parse(found[2]) if found and isinstance(regex.parse(found[1]), One) else None


class LookbehindStep(SplitStep):
    """Finds the few pieces that hold the `rest` of the pattern, and runs `normalizer` on those."""

    def __init__(self, rest: Node, normalizer: Any) -> None:
        super().__init__(rest, "removed", invert=True, component=normalizer)
        self._normalize = normalizer.normalize_str

    def _apply_tables(self, pieces: Pieces) -> Pieces:
        numbered = pieces._replace(counts=np.arange(pieces.size))
        chosen = np.unique(super()._apply_tables(numbered).counts)
        if not len(chosen):
            return pieces
        texts = [self._normalize(text.decode()).encode() for text in pieces.select(chosen).texts()]
        low, high = int(pieces.starts.min()), int(pieces.ends.max())
        starts, ends = pieces.starts - low, pieces.ends - low
        shifted = pieces._replace(data=pieces.data[low:], starts=starts, ends=ends)
        return with_texts(shifted, high - low, chosen, texts)

    def is_safe_boundary(self, before: str, after: str) -> Verdict:
        left, right = self._kinds(before, after)
        touches = self._automaton.can_hold(left) or self._automaton.can_start(right)
        return Boundary.UNSAFE if touches else (before, after)
