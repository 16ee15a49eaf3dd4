"""No accents or marks are lost that the spec did not ask to lose."""

import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence

from tokenizers import normalizers

from tokspec.checks.findings import Finding, error
from tokspec.pipeline import stock
from tokspec.spec.components import BertNormalizer, Component
from tokspec.spec.root import Spec
from tokspec.spec.writing import to_data, to_line

MAX_DAMAGED_SHARE = 0.01
_JOINERS = "\u200c\u200d"


def check_marks(spec: Spec, texts: Sequence[str]) -> Iterator[Finding]:
    """`spec` is as written, not resolved: a step that it names outright is no accident."""
    suspects = [] if spec.lossy else list(_suspects(spec))
    if not suspects:
        return
    words = Counter(word for text in texts for word in text.split())
    damaged, mends = Counter[str](), {}
    for step, mend in suspects:
        normalize = stock.component(normalizers, step).normalize_str
        for word in (word for word in words if not word.isascii()):
            if _is_damaged(word, normalize(word)):
                damaged[word] = words[word]
                mends[mend] = None
    share = damaged.total() / max(1, words.total())
    if share > MAX_DAMAGED_SHARE:
        word = max(damaged, key=lambda word: (3 < len(word) < 30, damaged[word]))
        result = stock.normalizer(spec).normalize_str(word).strip()
        yield error(
            "marks-lost",
            f"the normalizer would strip accents or marks from {share:.1%} of the corpus's words: "
            f"{word!r} becomes {result!r}.",
            f"To keep them, write `{_mend_line(spec, list(mends))}`. "
            "To accept the loss, write `lossy: true`.",
        )


def _suspects(spec: Spec) -> Iterator[tuple[Component, str]]:
    """Each lossy action that came from a preset or a default, alone, with the key behind it."""
    for step in spec.normalizer:
        if isinstance(step, BertNormalizer):
            inert = BertNormalizer(clean_text=False, lowercase=False, strip_accents=False)
            strips = step.lowercase if step.strip_accents is None else step.strip_accents
            for key, is_on in (("strip_accents", strips), ("clean_text", step.clean_text)):
                if is_on and (not step.states(key) or step.origin(key).is_preset):
                    yield inert.model_copy(update={key: True}), key
        elif step.origin().is_preset and step.type in ("Nmt", "StripAccents"):
            yield step, step.type


def _is_damaged(word: str, result: str) -> bool:
    is_taken_apart = any("\u1100" <= c <= "\u11ff" and c not in word for c in result)
    return is_taken_apart or _marks(result) < _marks(word)


def _marks(word: str) -> int:
    decomposed = unicodedata.normalize("NFD", word)
    return sum(unicodedata.category(c)[0] == "M" or c in _JOINERS for c in decomposed)


def _mend_line(spec: Spec, culprits: list[str]) -> str:
    steps = [
        to_data(step, stated_only=True) | {key: False for key in culprits if hasattr(step, key)}
        for step in spec.normalizer
        if step.type not in culprits
    ]
    short = [step if len(step) > 1 else step["type"] for step in steps]
    return "normalizer: " + to_line(short[0] if len(short) == 1 else short)
