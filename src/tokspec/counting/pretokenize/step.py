"""What the fast forms of the normalizers and pre-tokenizers have in common."""

from abc import ABC, abstractmethod
from enum import Enum
from threading import Lock
from typing import Any

import numpy as np

from tokspec.counting.pretokenize import text_kernels
from tokspec.counting.pretokenize.automaton import Automaton, Kind
from tokspec.counting.pretokenize.regex import Node
from tokspec.kernels.pieces import CODE_POINTS, PADDING, TEXT, Array, Pieces, padded


class Boundary(Enum):
    """A step's verdict on splitting the text between two characters."""

    SAFE = "the step splits there itself, so the steps after it cannot tell"
    UNSAFE = "the step might treat the two halves differently from the whole"


# A verdict, or else the two characters that are neighbours after the step.
BoundaryAnswer = Boundary | tuple[str, str]


class Step(ABC):
    @abstractmethod
    def apply(self, pieces: Pieces) -> Pieces:
        """Do to each piece what the Hugging Face component does."""

    @abstractmethod
    def is_safe_boundary(self, before: str, after: str) -> BoundaryAnswer:
        """Tell whether the text may be split between these two characters before this step."""

    def learn(self, characters: str) -> None:  # noqa: B027
        """Fill in the tables for these characters. One call for many is faster than many."""


class TabledStep(Step):
    """A step whose tables are filled in as characters turn up, by asking `tokenizers`."""

    def __init__(self) -> None:
        self._seen = np.zeros(CODE_POINTS, np.uint8)
        self._seen[:128] = 1
        self._lock = Lock()

    def learn_from(self, pieces: Pieces) -> None:
        found, codes = np.zeros(CODE_POINTS // 8, np.uint8), np.empty(CODE_POINTS, np.int32)
        new = codes[: text_kernels.find_unseen(pieces, self._seen, found, codes)]
        if len(new):
            with self._lock:
                self.learn("".join(map(chr, new.tolist())))
                self._seen[new] = 1


class PatternStep(TabledStep):
    """A step that looks for a pattern.

    A user's pattern comes with its Hugging Face `component`, which takes over if some character
    of the corpus makes the automaton too large.
    """

    def __init__(self, pattern: Node, component: Any = None) -> None:
        super().__init__()
        self._automaton, self._component = Automaton(pattern), component

    @property
    def is_too_large(self) -> bool:
        return self._automaton.is_too_large

    def apply(self, pieces: Pieces) -> Pieces:
        self.learn_from(pieces)
        return self._apply_component(pieces) if self.is_too_large else self._apply_tables(pieces)

    @abstractmethod
    def _apply_tables(self, pieces: Pieces) -> Pieces: ...

    def _apply_component(self, pieces: Pieces) -> Pieces:
        texts, parents, is_first = [], [], []
        for parent, text in enumerate(map(bytes.decode, pieces.texts())):
            if hasattr(self._component, "normalize_str"):
                parts = [(self._component.normalize_str(text), (0, len(text)))]
            else:
                parts = self._component.pre_tokenize_str(text)
            for part, (start, _) in parts:
                texts.append(part.encode())
                parents.append(parent)
                is_first.append(start == 0)
        out = Pieces.of(texts, pieces.counts[parents])
        out.preceded_by[:] = np.where(is_first, pieces.preceded_by[parents], TEXT)
        return out

    def learn(self, characters: str) -> None:
        self._automaton.learn(characters)

    def _kinds(self, before: str, after: str) -> tuple[Kind, Kind]:
        self.learn(before + after)
        return self._automaton.kind(before), self._automaton.kind(after)


def with_texts(pieces: Pieces, size: int, chosen: Array, texts: list[bytes]) -> Pieces:
    """Replace the chosen pieces' texts, writing them after the data's first `size` bytes."""
    bounds = np.cumsum([size, *map(len, texts)])
    pieces.starts[chosen], pieces.ends[chosen] = bounds[:-1], bounds[1:]
    return pieces._replace(data=padded([pieces.data[:size], *texts]))


def room_to_rewrite(pieces: Pieces, most_bytes: int) -> Pieces:
    """Allocate room for new text in place of each piece's."""
    data: Array = np.empty(most_bytes + PADDING, np.uint8)
    return pieces._replace(
        data=data, starts=np.empty_like(pieces.starts), ends=np.empty_like(pieces.ends)
    )
