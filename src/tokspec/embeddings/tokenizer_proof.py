"""Prove that a tokenizer works beside a model's config, which can change its class."""

from pathlib import Path

from tokspec.errors import InputError
from tokspec.folders import CONFIG
from tokspec.formats.huggingface.auto_tokenizer import (
    Framed,
    Unloadable,
    version_name,
)
from tokspec.formats.huggingface.trial import Trial
from tokspec.formats.probes import (
    EVERYDAY_TEXTS,
    UNUSUAL_TEXTS,
    texts_of_new_tokens,
    texts_with_special_tokens,
)
from tokspec.output.contents import TokenizerFolder
from tokspec.pipeline.bundle import PLAIN_CLASS, Bundle, to_json
from tokspec.pipeline.hf import Json
from tokspec.progress import Progress

# Each kind of trial and its text, with a sentence on how it came out wrong.
_Differences = dict[tuple[str, str], str]


def prove_tokenizer(
    model: str, config: Json, tokenizer: TokenizerFolder, original: Bundle, progress: Progress
) -> None:
    """Refuse a tokenizer that encodes or decodes differently because of `config`.

    A difference that the model's `original` tokenizer has too is only noted.
    """
    bundle, files = tokenizer.bundle, tokenizer.files
    texts = [*EVERYDAY_TEXTS, *texts_with_special_tokens(bundle), *UNUSUAL_TEXTS]
    texts += texts_of_new_tokens(original, bundle)
    found = _differences(bundle, files | {CONFIG: to_json(config)}, texts)
    if found:
        alone = _differences(bundle, files, texts)
        found = {trial: text for trial, text in found.items() if alone.get(trial) != text}
    if not found:
        return
    source = original.source
    old = _differences(original, source.folder, texts) if source else {}
    cause = f"beside its {CONFIG}, {version_name()} misreads the tokenizer"
    if new := [text for trial, text in found.items() if trial not in old]:
        raise InputError(
            f"{model}: {cause}: {new[0]}",
            "Build on the model's own tokenizer, and keep its pipeline. Add words with --require, "
            "and spell special tokens in ASCII.",
        )
    progress.note(
        f"{model}: {cause}, as it does the original: {next(iter(found.values()))}\n"
        f"{PLAIN_CLASS}.from_pretrained follows tokenizer.json."
    )


def _differences(bundle: Bundle, source: Path | dict[str, bytes], texts: list[str]) -> _Differences:
    """Find where transformers, given this folder or these files, departs from tokenizer.json."""
    try:
        _, auto, [*outcomes, frame] = Trial.on(source, bundle, [*texts, Framed()])
    except Unloadable as failure:
        is_missing_here = isinstance(failure.__cause__, ImportError)  # No fault of the folder.
        return {} if is_missing_here else {("load", ""): f"{failure.cause}."}
    name, found = auto.name, {}
    for text, right, wrong, meant, decoded in outcomes:
        if wrong != right:
            found["encode", text] = f"{name} encodes {text!r} as {wrong}, not as {right}."
        if decoded != meant:
            found["decode", text] = f"{name} decodes {meant!r} as {decoded!r}."
    if frame.departs:
        wrong, right = frame.in_class, frame.in_file
        found["frame", ""] = f"{name} puts {wrong} around a text and a pair, not {right}."
    known = bundle.ids
    for token, number in auto.ids.items():
        if known.get(token) != number:
            found["id", token] = f"{name} gives {token!r} an id that tokenizer.json does not."
    return found
