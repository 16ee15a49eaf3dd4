"""A difference between two tokenizers, other than in their vocabularies."""

from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, replace
from typing import Any

Behaviour = Callable[[str], Any]


@dataclass(frozen=True)
class Change:
    """`old` and `new` are each tokenizer's output for `text`, or else the differing values."""

    part: str
    old: Any
    new: Any
    text: str | None = None
    rule: str | None = None  # Why it leaves the model unharmed.

    @property
    def breaks_model(self) -> bool:
        return self.rule is None

    def to_dict(self) -> dict[str, Any]:
        return asdict(self) | {"breaks_model": self.breaks_model}

    def illustrated(self, old: Behaviour, new: Behaviour, texts: Iterable[str]) -> "Change":
        """Show it on a short text that the two treat differently, if one of `texts` is such."""

        def differs(text: str) -> bool:
            return bool(outcome(old, text) != outcome(new, text))

        text = next(filter(differs, texts), None)
        if text is None:
            return self
        text = _shortened(text, differs)
        return replace(self, old=outcome(old, text), new=outcome(new, text), text=text)


def outcome(behaviour: Behaviour, text: str) -> Any:
    """Return the result for a text, or the error, which is compared like any other result."""
    try:
        return behaviour(text)
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # A panic in `tokenizers` is no Exception.
        return f"an error: {error}"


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
