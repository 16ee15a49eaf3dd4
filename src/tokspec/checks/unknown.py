"""How much of the user's own text reaches the model."""

from collections import Counter
from collections.abc import Iterator, Sequence

from tokspec.checks.findings import Finding, first_few, warning
from tokspec.checks.marks_lost import MAX_DAMAGED_SHARE, is_damaged
from tokspec.pipeline.bundle import Bundle

_MAX_UNKNOWN_SHARE = 0.001


def check_unknown(bundle: Bundle, texts: Sequence[str]) -> Iterator[Finding]:
    if bundle.unknown_id is None:
        return
    name, unknown = bundle.model.unk_token or "", Counter[str]()
    encodings = bundle.backend.encode_batch(list(texts), add_special_tokens=False)
    total = sum(map(len, encodings))
    for text, encoding in zip(texts, encodings, strict=True):
        for number, (start, end) in zip(encoding.ids, encoding.offsets, strict=True):
            if number == bundle.unknown_id:
                unknown[text[start:end][:30]] += 1
    del unknown[name]
    if unknown.total() > total * _MAX_UNKNOWN_SHARE:
        examples = first_few([text for text, _ in unknown.most_common()])
        cause = f"{unknown.total() / total:.1%} of the text's tokens are {name}, for {examples}."
        yield warning("unknown", cause, "Extend the vocabulary on this text, with adapt.extend_by.")


def check_marks_kept(bundle: Bundle, texts: Sequence[str]) -> Iterator[Finding]:
    normalizer = bundle.backend.normalizer
    if normalizer is None:
        return
    words = Counter(word for text in texts for word in text.split())
    results = {word: normalizer.normalize_str(word) for word in words if not word.isascii()}
    damaged = Counter({w: words[w] for w, result in results.items() if is_damaged(w, result)})
    if damaged.total() > words.total() * MAX_DAMAGED_SHARE:
        word = damaged.most_common(1)[0][0]
        cause = (
            f"the normalizer strips diacritics from {damaged.total() / words.total():.1%} "
            f"of the text's words: {word!r} becomes {results[word].strip()!r}."
        )
        yield warning("marks-lost", cause, "For this language, use a tokenizer that keeps them.")
