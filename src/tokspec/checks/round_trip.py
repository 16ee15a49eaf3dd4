"""Check that decoding gives the text back, except what the pipeline discards on purpose."""

import re
from collections.abc import Iterable, Iterator
from itertools import accumulate
from os.path import commonprefix

from tokspec.checks.ctc import as_ctc_reads, ctc_step, decode_as_text
from tokspec.checks.findings import Finding, error, warning
from tokspec.pipeline.bundle import Bundle

# The spaces that a decoder's `cleanup` removes on purpose.
_CLEANED_UP = re.compile(r"\s+(?=[.?!,]|n't|'m|'s|'ve|'re)")

_KEEP_WORD_ENDS = (
    "The pre-tokenizer drops spaces, and no token shows where a word ends. Add Metaspace after "
    'it, or give a BPE model `end_of_word_suffix: "</w>"`, or use ByteLevel alone.'
)
_DERIVE = (
    "Leave `decoder` out, so that it follows from the rest. If a step adds a prefix after "
    "another has split the text, turn that prefix off (add_prefix_space, prepend_scheme)."
)


def check_round_trip(
    bundle: Bundle, texts: Iterable[str], lost: Iterable[str] = ()
) -> Iterator[Finding]:
    """Yield the first finding of each kind. The `lost` characters are reported elsewhere."""
    trip, without_lost = _Trip(bundle), dict.fromkeys(map(ord, lost))
    first: dict[str, Finding] = {}
    for text in texts:
        if finding := trip.examine(text.translate(without_lost) if without_lost else text):
            first.setdefault(finding.check, finding)
    if first and (decoder := trip.missing_decoder()):
        cause = next(iter(first.values())).cause
        fix = f"Give it a {decoder} decoder. In a spec, leave `decoder` out."
        yield error("no-decoder", f"there is no decoder: {cause}", fix)
    else:
        yield from first.values()


class _Trip:
    def __init__(self, bundle: Bundle) -> None:
        self.bundle = bundle
        self.backend, self.model, self.spacing = bundle.backend, bundle.model, bundle.spacing
        self.not_text = {*bundle.added_ids.values(), bundle.unknown_id}
        self.affixes = [affix for affix in (self.model.prefix, self.model.suffix) if affix]
        self.normalizes_to_bytes = any(s["type"] == "ByteLevel" for s in bundle.steps("normalizer"))
        self.cleans_up = any(
            step.get("cleanup") and step["type"] != "CTC" for step in bundle.steps("decoder")
        )

    def missing_decoder(self) -> str | None:
        if self.backend.decoder is not None:
            return None
        if self.spacing.byte_level or self.spacing.marker:
            return "ByteLevel" if self.spacing.byte_level else "Metaspace"
        if self.affixes:
            return "WordPiece" if self.model.prefix else "BPEDecoder"
        return None if self.spacing.drops_spaces else "Fuse"

    def examine(self, text: str) -> Finding | None:
        text, ids = self.plain_part(text)
        decoded = decode_as_text(self.bundle, ids)
        if decoded == text:
            return None
        expected, words, is_whole = self.survivor(text)
        expected, decoded = as_ctc_reads(self.bundle, expected), as_ctc_reads(self.bundle, decoded)
        if self.spacing.adds_prefix:
            expected, decoded = expected.lstrip(" "), decoded.lstrip(" ")
        if self.cleans_up and self.spacing.drops_spaces:
            expected = _CLEANED_UP.sub("", expected)
        if decoded == expected:
            return None
        cause = _contrast(expected, decoded)
        fix = _KEEP_WORD_ENDS if self.spacing.drops_spaces else _DERIVE
        if "".join(decoded.split()) != "".join(expected.split()):
            return error("round-trip", cause, _DERIVE)
        if not _gaps(expected.split()) <= _gaps(decoded.split()):
            report = warning if ctc_step(self.bundle) else error  # Phonemes may have no words.
            return report("words-run-together", _contrast(expected, decoded, loose=True), fix)
        if is_whole and not self.spacing.drops_spaces:
            return error("round-trip", cause, fix)
        if not _gaps(decoded.split()) <= _gaps(words):
            word = max(words, key=lambda word: (word not in decoded, len(word)))
            return warning("words-fall-apart", f"decoding puts spaces inside {word!r}.", fix)
        return None

    def plain_part(self, text: str) -> tuple[str, list[int]]:
        """Remove added tokens and unknown characters from a text. Return it with its ids."""
        for _ in range(4):
            for affix in self.affixes:
                text = text.replace(affix, " ")
            encoding = self.backend.encode(text, add_special_tokens=False)
            if self.not_text.isdisjoint(encoding.ids):
                return text, encoding.ids
            spans = zip(encoding.ids, encoding.offsets, strict=True)
            gone = {i for token, span in spans if token in self.not_text for i in range(*span)}
            text = "".join(character for i, character in enumerate(text) if i not in gone)
        return "", []

    def survivor(self, text: str) -> tuple[str, list[str], bool]:
        """Return what reaches the model: as a text, as words, and whether nothing was lost."""
        normalizer, pre_tokenizer = self.backend.normalizer, self.backend.pre_tokenizer
        text = normalizer.normalize_str(text) if normalizer else text
        pieces = pre_tokenizer.pre_tokenize_str(text) if pre_tokenizer else [(text, (0, len(text)))]
        covered = {i for _, span in pieces for i in range(*span)}
        kept = "".join(c for i, c in enumerate(text) if i in covered or c.isspace())
        if self.normalizes_to_bytes:
            kept = self.spacing.readable(kept)
        marker = self.spacing.marker
        words = [part for word, _ in pieces for part in self.spacing.readable(word).split()]
        return kept.replace(marker, " ") if marker else kept, words, len(covered) == len(text)


def _gaps(words: list[str]) -> set[int]:
    """Return the offsets between words, counted without the spaces."""
    return set(accumulate(map(len, words)))


def _contrast(expected: str, decoded: str, loose: bool = False) -> str:
    if loose:
        expected, decoded = " ".join(expected.split()), " ".join(decoded.split())
    start = max(0, len(commonprefix([expected, decoded])) - 20)  # noqa: RUF071
    return f"{expected[start : start + 50]!r} decodes as {decoded[start : start + 50]!r}."
