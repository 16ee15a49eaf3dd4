"""Let the checks work with CTC, whose decoder reads a model's frames and not a text's ids."""

from collections.abc import Iterator, Sequence

from tokspec.checks.findings import Finding, warning
from tokspec.formats.huggingface.new_class import CTC_CLASS
from tokspec.pipeline.bundle import Bundle
from tokspec.pipeline.hf import Json


def ctc_step(bundle: Bundle) -> Json | None:
    return next((step for step in bundle.steps("decoder") if step["type"] == "CTC"), None)


def decode_as_text(bundle: Bundle, ids: Sequence[int]) -> str:
    """Decode a text's ids. CTC gets a blank after each, or it would read "ll" as "l"."""
    backend, ctc = bundle.backend, ctc_step(bundle)
    if ctc is None:
        return backend.decode(ids, skip_special_tokens=False)
    frames = [
        frame for token in map(backend.id_to_token, ids) for frame in (token, ctc["pad_token"])
    ]
    return backend.decoder.decode(frames)


def as_ctc_reads(bundle: Bundle, text: str) -> str:
    """Drop the blanks and turn word delimiters into spaces, if the decoder is CTC."""
    ctc = ctc_step(bundle)
    if ctc is None:
        return text
    return text.replace(ctc["pad_token"], "").replace(ctc["word_delimiter_token"], " ")


def as_transcripts(bundle: Bundle, texts: Sequence[str]) -> list[str]:
    """Split texts into lines if the decoder is CTC, since a line end has no id there."""
    if ctc_step(bundle) is None:
        return list(texts)
    return [line for text in texts for line in text.splitlines()]


def check_ctc_labels(bundle: Bundle, texts: Sequence[str]) -> Iterator[Finding]:
    """Warn if the class, which runs no normalizer, would give a transcript other labels."""
    normalizer = bundle.backend.normalizer
    if bundle.tokenizer_class != CTC_CLASS or normalizer is None or not ctc_step(bundle):
        return
    for word in (word for text in texts for word in text.split()):
        if (normal := normalizer.normalize_str(word)) != word:
            cause = f"{CTC_CLASS} runs no normalizer, so it does not turn {word!r} into {normal!r}."
            fix = "Normalize each transcript first, with the normalizer of tokenizer.json."
            yield warning("ctc-labels", cause, fix)
            return
