"""How much of the user's own text reaches the model."""

from collections import Counter
from collections.abc import Iterator, Sequence

from tokspec.checks.findings import Finding, first_few, warning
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
