"""How much of the user's own text reaches the model."""

from collections import Counter
from collections.abc import Iterator, Sequence

from tokspec.checks.findings import Finding, first_few, warning
from tokspec.checks.marks_lost import MAX_DAMAGED_SHARE, is_damaged
from tokspec.pipeline.bundle import Bundle

_MAX_UNKNOWN_SHARE = 0.001


def check_coverage(bundle: Bundle, texts: Sequence[str]) -> Iterator[Finding]:
    yield from _check_unknown(bundle, texts)
    yield from _check_marks(bundle, texts)


def _check_unknown(bundle: Bundle, texts: Sequence[str]) -> Iterator[Finding]:
    if bundle.unknown_id is None:
        return
    name, unknown, total = bundle.backend.id_to_token(bundle.unknown_id), Counter[str](), 0
    encodings = bundle.backend.encode_batch(list(texts), add_special_tokens=False)
    for text, encoding in zip(texts, encodings, strict=True):
        total += len(encoding)
        if bundle.unknown_id in (ids := encoding.ids):
            spans = zip(ids, encoding.offsets, strict=True)
            unknown.update(
                text[a:b][:30] for number, (a, b) in spans if number == bundle.unknown_id
            )
    del unknown[name]
    if unknown.total() > total * _MAX_UNKNOWN_SHARE:
        examples = first_few([text for text, _ in unknown.most_common()])
        what = f"{unknown.total() / total:.1%} of the text's tokens are {name}, for {examples}."
        yield warning("unknown", what, "Extend the vocabulary on this text, with adapt.extend_by.")


def _check_marks(bundle: Bundle, texts: Sequence[str]) -> Iterator[Finding]:
    normalizer = bundle.backend.normalizer
    words = Counter(word for text in texts for word in text.split()) if normalizer else Counter()
    results = {word: normalizer.normalize_str(word) for word in words if not word.isascii()}
    damaged = Counter({w: words[w] for w, result in results.items() if is_damaged(w, result)})
    if damaged.total() > words.total() * MAX_DAMAGED_SHARE:
        word = damaged.most_common(1)[0][0]
        what = (
            f"the normalizer strips accents or marks from {damaged.total() / words.total():.1%} "
            f"of the text's words: {word!r} becomes {results[word].strip()!r}."
        )
        yield warning("marks-lost", what, "For this language, use a tokenizer that keeps them.")
