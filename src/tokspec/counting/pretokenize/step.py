"""What the fast forms of the normalizers and pre-tokenizers have in common."""

from abc import ABC, abstractmethod
from enum import Enum
from threading import Lock

import numpy as np

from tokspec.counting.pretokenize import text_kernels
from tokspec.kernels.pieces import CODE_POINTS, PADDING, Array, Pieces


class Boundary(Enum):
    """What a step settles about cutting the text between two characters."""

    SAFE = "the step cuts there itself, so the steps after it cannot tell"
    UNSAFE = "the step might treat the two halves otherwise than the whole"


# A verdict, or else the two characters that are neighbours after the step.
Verdict = Boundary | tuple[str, str]


class Step(ABC):
    @abstractmethod
    def apply(self, pieces: Pieces) -> Pieces:
        """What the stock component makes of each piece."""

    @abstractmethod
    def is_safe_boundary(self, before: str, after: str) -> Verdict:
        """Whether the text may be cut between these two characters before this step."""

    def learn(self, characters: str) -> None:  # noqa: B027
        """Get ready for these characters. One call for many is faster than many calls."""


class TabledStep(Step):
    """A step whose tables are filled in as characters turn up, by asking the stock library."""

    def __init__(self) -> None:
        self._seen = np.zeros(CODE_POINTS, np.uint8)
        self._seen[:128] = text_kernels.SEEN
        self._lock = Lock()

    def learn_from(self, pieces: Pieces) -> None:
        with self._lock:
            seen = self._seen[: text_kernels.mark_new(pieces, self._seen) + 1]
            new = np.flatnonzero(seen == text_kernels.NEW)
            self.learn("".join(map(chr, new.tolist())))
            seen[new] = text_kernels.SEEN


def rewritten(pieces: Pieces, most_bytes: int) -> Pieces:
    """Room for new text in place of each piece's."""
    data: Array = np.empty(most_bytes + PADDING, np.uint8)
    return pieces._replace(
        data=data, starts=np.empty_like(pieces.starts), ends=np.empty_like(pieces.ends)
    )
