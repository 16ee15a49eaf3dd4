"""Check that every text can be encoded, and that no character vanishes."""

import unicodedata
from collections.abc import Iterable, Iterator

from tokspec import bytelevel
from tokspec.checks.findings import Finding, error, first_few, warning
from tokspec.pipeline.bundle import Bundle
from tokspec.pipeline.hf import words_function

# Between them they hold every byte that UTF-8 can: each ASCII, lead and continuation byte.
_EVERY_BYTE = [
    *map(chr, range(0xC0)),
    *map(chr, range(0xC0, 0x800, 0x40)),
    "\u0905",
    *map(chr, range(0x1000, 0x10000, 0x1000)),
    *map(chr, (0x10000, 0x40000, 0x80000, 0xC0000, 0x100000)),
]


def check_encoding(bundle: Bundle) -> Iterator[Finding]:
    """Find the faults that make `encode` raise. No other check can run if there is one."""
    if missing := bundle.template_tokens_without_id:
        cause = f"encoding fails, as the template uses {missing[0]} and gives it no id."
        yield error("encoding", cause, "List it in the template's special_tokens.", missing[0])
    for text in ("\U0001f9ff", "\ua66e", "a"):
        try:
            bundle.encode(text)
        except Exception as failure:
            fix = "Give the model an unknown token that is in its vocabulary."
            yield error("encoding", f"encoding {text!r} fails: {failure}.", fix)
            return


def lost_characters(bundle: Bundle, texts: Iterable[str]) -> list[str]:
    """List the characters that BPE skips, as it has no token for them and no unknown token."""
    model = bundle.model
    falls_back = model.byte_fallback and all(t in model.ids for t in bytelevel.FALLBACK_TOKENS)
    if model.type != "BPE" or model.unk_token is not None or falls_back:
        return []
    words, tokenize = words_function(bundle.backend), bundle.backend.model.tokenize
    characters = dict.fromkeys([*"".join(texts), *_EVERY_BYTE])
    return [c for c in characters if not all(map(tokenize, "".join(words(c))))]


def check_lost(bundle: Bundle, lost: list[str]) -> Iterator[Finding]:
    if not lost:
        return
    # Control codes and unassigned characters are seldom text that anyone meant.
    visible = [c for c in lost if unicodedata.category(c)[0] != "C" or c in "\t\n"]
    text = f"a{(visible or lost)[0]}b"
    tokens = bundle.encode(text).tokens
    report = error if visible else warning
    yield report(
        "characters-lost",
        f"{first_few(visible or lost)} vanish without an unknown token: {text!r} gives {tokens}.",
        "Train with all 256 bytes in the alphabet, or give the model an unknown token.",
    )
