"""What a build's summary says of the tokens that it learned and of those that were asked for."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from itertools import compress
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from tokspec.counting.training_data import TrainingData
from tokspec.pipeline.bundle import Bundle
from tokspec.pipeline.display import display_text
from tokspec.pipeline.plan import Plan, Train
from tokspec.pipeline.vocabulary import Vocabulary
from tokspec.spec.schema.models import Model
from tokspec.terminal import clip
from tokspec.training.usage import RARE_BELOW, learned_uses

if TYPE_CHECKING:
    from tokspec.adapt.report import Adaptation

_SHOWN = 3
_SHOWN_TERMS = 8
_SHOWN_WIDTH = 24
_CANDIDATES = 2_000


@dataclass(frozen=True)
class Learned:
    longest_tokens: list[str]
    rare_share: float | None  # Of the learned tokens, those used under RARE_BELOW times.
    dedup: dict[str, Any]  # How many words were counted once, and the most frequent of them.
    require: dict[str, Any] | None  # How many terms there are, and those that are not one token.

    @classmethod
    def of(
        cls,
        plan: Plan,
        data: TrainingData,
        vocabulary: Vocabulary,
        bundle: Bundle,
        adaptation: "Adaptation | None",
    ) -> "Learned":
        model, tokens, uses = plan.pipeline.model, list[str](), np.zeros(0)
        if isinstance(plan.method, Train):
            is_learned = _beyond_the_alphabet(vocabulary.tokens, model)
            tokens = list(compress(vocabulary.tokens, is_learned.tolist()))
            uses = learned_uses(vocabulary, model)[is_learned]
        elif adaptation:
            tokens = [new.token for new in adaptation.new_tokens]
            uses = np.array([new.uses for new in adaptation.new_tokens])
        rare = int(np.count_nonzero(uses < RARE_BELOW))
        terms = [text for entry in model.require for text in entry.texts]
        return cls(
            _longest(tokens, bundle),
            round(rare / len(tokens), 4) if tokens else None,
            _copied_words(data, bundle),
            {"terms": len(terms), "split": _split_terms(terms, bundle)} if terms else None,
        )

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def rows(self) -> Iterator[tuple[str, str]]:
        if self.longest_tokens:
            yield "longest tokens", _listed(self.longest_tokens)
        if self.rare_share is not None:
            yield (
                "rarely used",
                f"{self.rare_share:.1%} of the learned tokens occur under {RARE_BELOW} times",
            )
        if words := self.dedup["words"]:
            examples = _listed(self.dedup["examples"])
            yield "dedup", f"{words:,} long words count once, such as {examples}"
        if self.require:
            terms, split = self.require["terms"], self.require["split"]
            text = f"{terms - len(split):,} of {terms:,} terms are one token"
            more = ", ..." if len(split) > _SHOWN_TERMS else ""
            parts = f". The pre-tokenizer splits {', '.join(split[:_SHOWN_TERMS])}{more}"
            yield "require", text + parts if split else text


def _beyond_the_alphabet(tokens: list[str], model: Model) -> NDArray[np.bool_]:
    """Tell which tokens were learned. A model's alphabet is given, unless it is all there is."""
    if model.type in ("WordLevel", "Character"):
        return np.ones(len(tokens), bool)
    if model.prefix or model.suffix:
        prefix, suffix = model.prefix, model.suffix
        tokens = [token.removeprefix(prefix).removesuffix(suffix) for token in tokens]
    return np.fromiter(map(len, tokens), np.int64, len(tokens)) > 1


def _listed(texts: Iterable[str]) -> str:
    shown = (clip(str(display_text(text)), _SHOWN_WIDTH) for text in texts)
    return ", ".join(dict.fromkeys(shown))  # Long texts may differ only in what is clipped.


def _longest(tokens: Sequence[str], bundle: Bundle) -> list[str]:
    """Find the texts with the most characters, other than runs of one, such as an indent."""
    longest: list[str] = []
    for token in sorted(tokens, key=len, reverse=True):
        if len(longest) == _SHOWN and len(token) <= len(longest[-1]):
            break  # No text is longer than its token.
        text = bundle.bytes_of_token(token).decode(errors="ignore")
        if len(set(text.strip())) > 1:
            longest = sorted([*longest, text], key=len, reverse=True)[:_SHOWN]
    return longest


def _copied_words(data: TrainingData, bundle: Bundle) -> dict[str, Any]:
    counts: dict[bytes, int] = {}
    for copies in data.copies:
        top = copies.words.select(np.argsort(-copies.words.counts)[:_CANDIDATES])
        counts |= dict(zip(top.texts(), top.counts.tolist(), strict=True))
    ranked = sorted(counts, key=lambda word: (-counts[word], word))
    examples = [
        word.decode(errors="ignore").strip(f" {bundle.spacing.marker or ''}")
        for word in ranked[:_SHOWN]
    ]
    return {"words": sum(copies.words.size for copies in data.copies), "examples": examples}


def _split_terms(terms: Sequence[str], bundle: Bundle) -> list[str]:
    """List the terms that take several tokens after a word, or the unknown one."""
    texts = ["x" + (term if term[0].isspace() else f" {term}") for term in terms]
    encodings = bundle.backend.encode_batch(texts, add_special_tokens=False)
    split = []
    for term, text, encoding in zip(terms, texts, encodings, strict=True):
        start = len(text) - len(term)
        ids = [n for n, (_, end) in zip(encoding.ids, encoding.offsets, strict=True) if end > start]
        if len(ids) > 1 or bundle.unknown_id in ids:
            split.append(term)
    return split
