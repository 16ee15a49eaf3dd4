"""What `adapt` gained and lost, so that its user can judge it."""

import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from tokspec import sample
from tokspec.corpus.readings import Reading
from tokspec.counting.training_data import TrainingData
from tokspec.pipeline.bundle import Bundle
from tokspec.pipeline.display import display_id, display_text
from tokspec.pipeline.plan import Plan
from tokspec.progress import Progress
from tokspec.terminal import printable, table, titled, visible
from tokspec.training.encoding import Encoder

NEW_TOKENS = "new_tokens.tsv"

_SHOWN = 5
_MEASURED_BYTES = 1_000_000
_NUMBERS = range(2100)  # Small numbers and years, which are the ones that a corpus repeats.


class NewToken(NamedTuple):
    id: int
    token: str  # As the vocabulary writes it.
    text: str  # As a person reads it.
    uses: float  # In the corpus, with its weights.

    def to_dict(self) -> dict[str, Any]:
        return {"id": self.id, "token": self.token, "text": self.text, "count": self.uses}


@dataclass(frozen=True)
class Adaptation:
    sources: list[dict[str, Any]]
    new_tokens: list[NewToken]  # The learned ones, most frequent first.
    removed: int
    unknown_characters: list[str]  # The base could encode them.
    other_ids: dict[str, float]  # Of each kind of built-in text, the share that has other tokens.

    @classmethod
    def of(
        cls, plan: Plan, data: TrainingData, bundle: Bundle, threads: int, progress: Progress
    ) -> "Adaptation":
        assert plan.base
        base = plan.base.renamed
        size = _MEASURED_BYTES // max(1, len(data.readings))
        sources = [_source_row(reading, size, base, bundle) for reading in data.readings]
        gone = set(base.vocabulary.tokens).difference(bundle.vocabulary.tokens)
        lost = _lost_characters(gone, base, bundle)
        if lost:
            progress.note(
                f"The result can no longer encode {describe_characters(lost)}. "
                "To keep some, list them in adapt.keep.",
            )
        new = _new_tokens(plan, data, base, bundle, threads, progress)
        changed = _changed_shares(base, bundle) if plan.keeps_base_tokens else {}
        return cls(sources, new, len(gone), lost, changed)

    def files(self) -> dict[str, bytes]:
        rows = [("id", "token", "count", "text")]
        for new in self.new_tokens:
            rows.append((str(new.id), visible(new.token), str(new.uses), new.text))
        text = "".join("\t".join(row) + "\n" for row in rows)
        return {NEW_TOKENS: text.encode()} if self.new_tokens else {}

    def to_dict(self) -> dict[str, Any]:
        return {
            "sources": self.sources,
            "new_tokens": len(self.new_tokens),
            "removed": self.removed,
            "most_frequent": [new.to_dict() for new in self.new_tokens[:_SHOWN]],
            "least_frequent": [new.to_dict() for new in self.new_tokens[::-1][:_SHOWN]],
            "unknown_characters": self.unknown_characters,
            "other_ids": self.other_ids,
        }

    def __str__(self) -> str:
        rows = {}
        if self.new_tokens:
            rows["new tokens"] = f"{len(self.new_tokens):,}, listed in {NEW_TOKENS}"
            rows["most used"] = _listed(self.new_tokens)
            rows["least used"] = _listed(self.new_tokens[::-1])
        if self.removed:
            rows["removed"] = f"{self.removed:,} tokens"
            rows["now unknown"] = describe_characters(self.unknown_characters)
        if shares := dict(self.other_ids):
            numbers, code = shares.pop("numbers"), shares.pop("code")
            ranked = sorted(shares, key=lambda language: (language != "en", -shares[language]))
            languages = [
                f"{name} {shares[name]:.0%}" for name in ranked if shares[name] or name == "en"
            ]
            rows["other ids"] = f"for {_percent(numbers)} of numbers and {code:.0%} of code lines"
            rows["in sample sentences"] = ", ".join(languages)
        if not self.sources:
            return titled("Against the base", rows)
        cells = [["source", "tokens before", "tokens after", "change"]]
        for source in self.sources:
            before, after = source["tokens_before"], source["tokens_after"]
            change = f"{after / before - 1:+.1%}" if before else "-"
            cells.append([printable(source["name"]), f"{before:,}", f"{after:,}", change])
        heading = titled("Against the base, with tokens estimated from excerpts", rows)
        return "\n".join([heading, *(f"  {line}" for line in table(cells, "<>>>"))])


def _listed(tokens: Sequence[NewToken]) -> str:
    return ", ".join(f"{new.text} {new.uses:,}" for new in tokens[:_SHOWN])


def _percent(share: float) -> str:
    return "under 1%" if 0 < share < 0.01 else f"{share:.0%}"


def _changed_shares(base: Bundle, bundle: Bundle) -> dict[str, float]:
    """Measure how many of the built-in sentences, numbers and code lines get other tokens."""
    files = [*sorted(sample.LANGUAGES.glob("*.txt")), sample.CODE]
    kinds = {file.stem: file.read_text("utf-8").splitlines() for file in files}
    kinds["numbers"] = [f"{number} {number}" for number in _NUMBERS]
    shares = {}
    for kind, texts in kinds.items():
        old, new = (t.backend.encode_batch(texts, add_special_tokens=False) for t in (base, bundle))
        changed = sum(a.tokens != b.tokens for a, b in zip(old, new, strict=True))
        shares[kind] = round(changed / len(texts), 4)
    return shares


def _source_row(reading: Reading, size: int, base: Bundle, bundle: Bundle) -> dict[str, Any]:
    """Count the tokens of the source's excerpts, and scale them up to all its text."""
    texts = reading.excerpts.texts(size)
    measured = sum(len(text.encode()) for text in texts)

    def tokens(tokenizer: Bundle) -> int:
        return round(len(tokenizer.ids_of(texts)) * reading.text_bytes / max(1, measured))

    return {"name": reading.name, "tokens_before": tokens(base), "tokens_after": tokens(bundle)}


def _new_tokens(
    plan: Plan, data: TrainingData, base: Bundle, bundle: Bundle, threads: int, progress: Progress
) -> list[NewToken]:
    if not (plan.spec.adapt.extend_by or plan.spec.adapt.retrain):
        return []
    known = {*base.vocabulary.tokens, *bundle.added_ids}
    # Superwords are counted in the sample that they were learned from.
    corpora = [language.uncut or language.corpus for language in data.phrases or data.words]
    corpora += [] if data.phrases else data.copies
    encoder = Encoder(
        bundle.vocabulary, plan.pipeline.model, corpora[0].byte_level, threads, progress
    )
    usage = np.sum([encoder.usage(counts) for counts in corpora], axis=0)

    def uses(number: int) -> float:
        return round(corpora[0].unscaled(int(usage[number])), 2)

    tokens = [
        NewToken(number, token, str(display_id(bundle, number)), uses(number))
        for number, token in enumerate(bundle.vocabulary.tokens)
        if token not in known
    ]
    return sorted(tokens, key=lambda new: -new.uses)


def _lost_characters(gone: set[str], base: Bundle, bundle: Bundle) -> list[str]:
    """List the characters that the base can encode and the result cannot."""
    if bundle.unknown_id is None or bundle.model.byte_fallback or bundle.spacing.byte_level:
        return []
    texts = {base.model.strip_affixes(token) for token in gone}
    characters = sorted(text for text in texts if len(text) == 1)
    return [
        c
        for c in characters
        if any(bundle.is_unknown(t) and not base.is_unknown(t) for t in (c, c * 2))
    ]


def describe_characters(characters: Sequence[str]) -> str:
    """Summarize characters: their number, and a few examples of each common script."""
    kinds = defaultdict(list)
    for character in characters:
        kinds[_kind(character)].append(character)
    ranked = sorted(kinds, key=lambda kind: (kind not in ("emoji", "latin"), -len(kinds[kind])))
    shown = [
        f"{len(kinds[kind]):,} {kind} ({display_text(''.join(kinds[kind][:_SHOWN]))})"
        for kind in ranked[:_SHOWN]
    ]
    if len(ranked) > _SHOWN:
        shown.append("and others")
    return f"{len(characters):,} characters: {', '.join(shown)}" if characters else "no character"


def _kind(character: str) -> str:
    if unicodedata.category(character)[0] in "LM":
        return unicodedata.name(character, "other").split()[0].lower()
    return "emoji" if character >= "\U0001f300" else "signs"
