"""Split numbers into threes from the right, whose look-ahead no finite automaton can run."""

import numpy as np

from tokspec.counting.pretokenize import regex
from tokspec.counting.pretokenize.splitters import SplitStep
from tokspec.kernels.pieces import TEXT, Pieces


class ThreesStep(SplitStep):
    """Isolates each number, and groups its runs of `digits`: `a1234` gives `a`, `1` and `234`."""

    def __init__(self, digits: str) -> None:
        super().__init__(regex.parse(r"\p{N}+"))
        self._runs = SplitStep(regex.parse(digits + "{3,}"), "removed", invert=True)

    def apply(self, pieces: Pieces) -> Pieces:
        pieces = super().apply(pieces)
        runs = self._runs.apply(pieces._replace(counts=np.arange(pieces.size)))
        lengths = runs.ends - runs.starts
        # Each byte of the runs, and then the first byte of each of their digits.
        run_of = np.repeat(np.arange(runs.size), lengths)
        places = np.arange(len(run_of)) + (runs.ends - np.cumsum(lengths))[run_of]
        is_first = pieces.data[places] & 0xC0 != 0x80
        run_of, places = run_of[is_first], places[is_first]
        remaining = np.searchsorted(run_of, run_of, "right") - np.arange(len(run_of))
        owners = runs.counts[run_of]
        is_break = (remaining % 3 == 0) & (places > pieces.starts[owners])
        owners, places = owners[is_break], places[is_break]

        out = pieces.select(np.insert(np.arange(pieces.size), owners + 1, owners))
        new = owners + 1 + np.arange(len(owners))
        out.starts[new], out.ends[new - 1], out.preceded_by[new] = places, places, TEXT
        return out
