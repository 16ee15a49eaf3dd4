"""Find which scripts a vocabulary spends its ids on."""

from collections import Counter
from functools import cache

import regex

from tokspec.pipeline.bundle import Bundle

_SCRIPTS = (
    "Latin Cyrillic Greek Armenian Georgian Hebrew Arabic Syriac Thaana Ethiopic Devanagari "
    "Bengali Gurmukhi Gujarati Oriya Tamil Telugu Kannada Malayalam Sinhala Thai Lao Khmer Myanmar "
    "Tibetan Mongolian Han Hiragana Katakana Bopomofo Hangul Cherokee Tifinagh"
)
_SCRIPT = regex.compile("|".join(rf"(?P<{name}>\p{{sc={name}}})" for name in _SCRIPTS.split()))
_LETTER = regex.compile(r"[[\p{L}\p{M}]--[\p{sc=Common}\p{sc=Inherited}]]", regex.VERSION1)


def script_shares(bundle: Bundle) -> dict[str, float]:
    """Return each script's share of the ids, largest first. A token goes by its first letter."""
    named = {*bundle.control_ids, bundle.unknown_id}
    kinds = Counter(
        "special" if number in named else _kind_of(data)
        for number, data in enumerate(bundle.bytes_by_id)
    )
    return {kind: amount / bundle.size for kind, amount in kinds.most_common()}


def _kind_of(data: bytes) -> str:
    text = data.decode(errors="ignore")
    if script := next(filter(None, map(_script_of, text)), None):
        return script
    if len(text.encode()) < len(data):
        return "bytes"
    return "digits" if any(map(str.isdigit, text)) else "symbols"


@cache
def _script_of(character: str) -> str | None:
    if not _LETTER.match(character):
        return None
    found = _SCRIPT.match(character)
    return found.lastgroup if found else "other scripts"
