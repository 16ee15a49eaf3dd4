"""The step that segments Chinese text into words, for training alone."""

import re
import unicodedata

import numpy as np

from tokspec.counting.pretokenize.segmenters import Segment
from tokspec.counting.pretokenize.step import BoundaryAnswer, Step
from tokspec.kernels.pieces import CODE_POINTS, TEXT, Array, Pieces, padded
from tokspec.spec.schema.segmenters import SEAM

_HAN = re.compile("[\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff]")
# Steps after ByteLevel can leave parts of characters. Each such byte is read as a surrogate.
_STRAY_BYTES = "surrogateescape"
_SEAM = np.frombuffer(SEAM.encode(), np.uint8)


class SegmenterStep(Step):
    """Splits each piece that holds Chinese where the segmenter does.

    A space, or its `marker`, stays with the word after it. With `seams`, a SEAM is left on both
    sides of each boundary.
    """

    def __init__(self, segment: Segment, marker: str, seams: bool) -> None:
        self._segment, self._seams = segment, seams
        self._run = re.compile(f"[^\\s{re.escape(marker)}\udc80-\udcff]{{2,}}")

    def is_safe_boundary(self, before: str, after: str) -> BoundaryAnswer:
        return before, after

    def apply(self, pieces: Pieces) -> Pieces:
        data = b"\n".join(pieces.texts())
        inner = self._boundaries(data.decode(errors=_STRAY_BYTES))
        if not len(inner):
            return pieces
        lengths = pieces.ends - pieces.starts
        starts = np.cumsum(lengths + 1) - lengths - 1
        ends, array = starts + lengths, padded([data])
        bounds = np.concatenate([starts, inner])
        order = np.argsort(bounds, kind="stable")
        parents = np.searchsorted(starts, bounds[order], "right") - 1
        inner_ends = inner
        if self._seams:
            array = np.insert(array, np.repeat(inner, len(_SEAM)), np.tile(_SEAM, len(inner)))
            bounds, ends, inner_ends = (
                each + len(_SEAM) * np.searchsorted(inner, each, side)  # type: ignore[call-overload]
                for each, side in ((bounds, "left"), (ends, "left"), (inner, "right"))
            )
        return Pieces(
            array,
            bounds[order],
            np.sort(np.concatenate([ends, inner_ends])),
            pieces.counts[parents],
            np.where(order < pieces.size, pieces.preceded_by[parents], TEXT).astype(np.uint8),
        )

    def _boundaries(self, text: str) -> Array:
        """Return the byte offsets at which one word ends and the next begins, in order."""
        runs = [run for run in self._run.finditer(text) if _HAN.search(run[0])]
        if not runs:
            return np.zeros(0, np.int64)
        texts = [run[0] for run in runs]
        run_ends = np.cumsum(np.fromiter(map(len, texts), np.int64))
        word_ends = np.cumsum(np.fromiter(map(len, self._segment(texts)), np.int64))
        inner = np.setdiff1d(word_ends, [0, *run_ends.tolist()])
        shifts = np.array([run.end() for run in runs]) - run_ends
        places = inner + shifts[np.searchsorted(run_ends, inner)]

        codes = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)
        places = places[_may_split(codes[places - 1], codes[places])]
        widths = 1 + (codes > 0x7F).astype(np.int64) + (codes > 0x7FF) + (codes > 0xFFFF)
        widths[(codes >= 0xDC80) & (codes <= 0xDCFF)] = 1
        return np.cumsum(widths)[places - 1]


def _may_split(before: Array, after: Array) -> Array:
    """Keep words of other scripts whole, which segmenters take apart letter by letter."""
    is_foreign, is_combining = np.zeros((2, CODE_POINTS), bool)
    for code in np.union1d(before, after).tolist():
        kind = unicodedata.category(chr(code))[0]
        is_combining[code] = kind == "M"
        is_foreign[code] = kind in "LM" and not _HAN.match(chr(code))
    return ~(is_combining[after] | (is_foreign[before] & is_foreign[after]))
