"""A difference between two tokenizers, other than in their vocabularies."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

Behaviour = Callable[[str], Any]


@dataclass(frozen=True)
class Change:
    """`old` and `new` are each tokenizer's output for `text`, or else the differing values."""

    part: str
    old: Any
    new: Any
    text: str | None = None
    breaks_model: bool = True


def first_change(part: str, old: Behaviour, new: Behaviour, texts: Iterable[str]) -> Change | None:
    """Find a text that the two treat differently, and shorten it while they still do."""

    def differs(text: str) -> bool:
        return bool(old(text) != new(text))

    text = next(filter(differs, texts), None)
    if text is None:
        return None
    text = _shortened(text, differs)
    return Change(part, old(text), new(text), text)


def _shortened(text: str, differs: Callable[[str], bool], enough: int = 16) -> str:
    """Trim ever smaller parts from both ends."""
    step = len(text) // 2
    while step and len(text) > enough:
        shorter = next(filter(differs, (text[:-step], text[step:])), None)
        if shorter is None:
            step //= 2
        else:
            text, step = shorter, min(step, len(shorter) // 2)
    return text
