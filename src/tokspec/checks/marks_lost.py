"""Check that no diacritics are lost, unless the spec asks for that."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from tokenizers import normalizers

from tokspec.checks.findings import Finding, error, warning
from tokspec.pipeline import hf
from tokspec.pipeline.bundle import Bundle
from tokspec.spec.language_rules import apply_language_rules, language_conflicts
from tokspec.spec.schema.components import BertNormalizer, Component, Replace
from tokspec.spec.schema.language import Language, all_languages
from tokspec.spec.schema.root import Spec
from tokspec.spec.writing import short_form, to_data, to_line

_MAX_DAMAGED_SHARE = 0.01
_JOINERS = "\u200c\u200d"

# A key of BertNormalizer, or a whole step.
Culprit = str | Component


def check_diacritics(spec: Spec, texts: Sequence[str]) -> Iterator[Finding]:
    """Refuse a default that strips diacritics. `spec` is unresolved, to tell what was set."""
    if spec.lossy or not any(_suspects(spec)):
        return
    words = _words_in(texts)
    damaged, culprits = _damage(spec, words)
    if damaged.total() > _MAX_DAMAGED_SHARE * words.total():
        example = _example(hf.stage_of("normalizer", spec.normalizer), damaged, words, "corpus")
        language = _language_line(spec, words, damaged)
        lines = [*filter(None, [language]), _normalizer_line(spec, culprits)]
        yield error(
            "marks-lost",
            f"the normalizer would strip {example}",
            f"To keep them, write {' or '.join(f'`{line}`' for line in lines)}. "
            "To accept the loss, write `lossy: true`.",
        )


def check_diacritics_kept(bundle: Bundle, texts: Sequence[str]) -> Iterator[Finding]:
    """Warn if a loaded tokenizer strips diacritics. Nothing says whether that was meant."""
    if (normalizer := bundle.backend.normalizer) is None:
        return
    words = _words_in(texts)
    damaged = _damaged_by(normalizer, words)
    if damaged.total() > _MAX_DAMAGED_SHARE * words.total():
        cause = f"the normalizer strips {_example(normalizer, damaged, words, 'text')}"
        yield warning("marks-lost", cause, "For this language, use a tokenizer that keeps them.")


def _words_in(texts: Sequence[str]) -> Counter[str]:
    return Counter(word for text in texts for word in text.split())


def _damaged_by(normalizer: Any, words: Counter[str]) -> Counter[str]:
    results = {word: normalizer.normalize_str(word) for word in words if not word.isascii()}
    return Counter({word: words[word] for word in results if _is_damaged(word, results[word])})


def _example(normalizer: Any, damaged: Counter[str], words: Counter[str], whose: str) -> str:
    word = max(damaged, key=lambda word: (3 < len(word) < 30, damaged[word]))
    return (
        f"diacritics from {damaged.total() / words.total():.1%} of the {whose}'s words: "
        f"{word!r} becomes {normalizer.normalize_str(word).strip()!r}."
    )


def _damage(spec: Spec, words: Counter[str]) -> tuple[Counter[str], list[Culprit]]:
    """Count the words that lose diacritics, and list the steps or keys that cause it."""
    damaged, culprits = Counter[str](), []
    for step, culprit in _suspects(spec):
        if by_step := _damaged_by(hf.component(normalizers, step), words):
            damaged |= by_step
            culprits.append(culprit)
    return damaged, culprits


def _language_line(spec: Spec, words: Counter[str], damaged: Counter[str]) -> str | None:
    """Return the `language:` line that would keep the diacritics, if there is one."""
    if spec.base or not (likeliest := _likeliest_language(damaged)):
        return None
    codes = tuple(dict.fromkeys([*spec.language, likeliest.code]))
    named = spec.replace(language=codes)
    left = _damage(apply_language_rules(named), damaged)[0].total()
    if any(language_conflicts(named)) or left > _MAX_DAMAGED_SHARE * words.total():
        return None
    return f"language: {to_line(codes[0] if len(codes) == 1 else list(codes))}"


def _likeliest_language(words: Counter[str]) -> Language | None:
    """Find the language with the smallest alphabet that covers most non-ASCII letters."""
    letters = "".join(c for c in "".join(words.elements()).lower() if c.isalpha() and c > "\x7f")
    candidates = [language for language in all_languages() if language.letters]
    found = {each.code: re.findall(f"[{each.letters}]", letters) for each in candidates}
    enough = max(0.8 * len(letters), 0.99 * max(map(len, found.values())), 1)
    fitting = (language for language in candidates if len(found[language.code]) >= enough)
    everything = "".join(map(chr, range(0x10000)))
    return min(
        fitting, key=lambda each: len(re.findall(f"[{each.letters}]", everything)), default=None
    )


def _suspects(spec: Spec) -> Iterator[tuple[Component, Culprit]]:
    """Yield each lossy step that came from a preset or a default, with the key behind it."""
    for step in spec.normalizer:
        if isinstance(step, BertNormalizer):
            inert = BertNormalizer(clean_text=False, lowercase=False, strip_accents=False)
            strips = step.lowercase if step.strip_accents is None else step.strip_accents
            for key, is_on in (("strip_accents", strips), ("clean_text", step.clean_text)):
                if is_on and (not step.is_set(key) or step.origin(key).is_preset):
                    yield inert.replace(**{key: True}), key
        elif step.origin().is_preset and _replaces_joiners(step):
            yield step, step


def _replaces_joiners(step: Component) -> bool:
    normalize = hf.component(normalizers, step).normalize_str
    return isinstance(step, Replace) and normalize(_JOINERS) != _JOINERS


def _is_damaged(word: str, result: str) -> bool:
    is_taken_apart = any("\u1100" <= c <= "\u11ff" and c not in word for c in result)
    return is_taken_apart or _count_diacritics(result) < _count_diacritics(word)


def _count_diacritics(word: str) -> int:
    decomposed = unicodedata.normalize("NFD", word)
    return sum(unicodedata.category(c)[0] == "M" or c in _JOINERS for c in decomposed)


def _normalizer_line(spec: Spec, culprits: list[Culprit]) -> str:
    steps = [
        to_data(step, set_only=True) | {key: False for key, _ in step if key in culprits}
        for step in spec.normalizer
        if step not in culprits
    ]
    short = list(map(short_form, steps))
    return "normalizer: " + to_line(short[0] if len(short) == 1 else short)
