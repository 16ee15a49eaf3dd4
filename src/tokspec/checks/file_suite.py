"""The checks that `tokspec check` runs, on a tokenizer's files as they are."""

from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from tokspec.checks.characters_lost import check_encoding
from tokspec.checks.ctc import as_transcripts
from tokspec.checks.files import (
    check_agreement,
    check_framing,
    check_settings,
    check_tokenizer_json,
)
from tokspec.checks.findings import REWRITE, Finding, error, first_few, warning
from tokspec.checks.ids import check_ids
from tokspec.checks.marks_lost import check_diacritics_kept
from tokspec.checks.model import MODEL_CONFIGS, check_model_files
from tokspec.checks.rebuilt_pipeline import check_rebuilt_pipeline, is_decoded_by_class
from tokspec.checks.runtime import check_runtimes
from tokspec.checks.special_tokens import check_listed_tokens
from tokspec.checks.suite import check_bundle
from tokspec.checks.unreachable import check_unreachable
from tokspec.errors import InputError
from tokspec.formats import hub
from tokspec.formats.huggingface.class_defaults import class_name
from tokspec.formats.huggingface.portable import IdClash, special_names, to_portable
from tokspec.formats.tokenizer_files import TokenizerFiles
from tokspec.pipeline.assemble import share_encoder
from tokspec.pipeline.bundle import Bundle
from tokspec.runtimes.assess import assess

_DECODING = ("round-trip", "no-decoder", "words-run-together", "token-decoding")
_MAX_UNKNOWN_SHARE = 0.001


def check_files(
    files: TokenizerFiles, texts: Sequence[str], runtimes: Sequence[str] = ()
) -> Iterator[Finding]:
    yield from _check_transformers_4(files)
    yield from check_settings(files)
    yield from check_tokenizer_json(files)
    if "tokenizers-1" in runtimes:  # It reads the file as it is, and the others its portable form.
        yield from check_runtimes(files.raw, ["tokenizers-1"])
    elif files.is_version_2:
        cause = "transformers cannot read tokenizer.json, which has the format of tokenizers 1.0."
        yield warning("files", cause, REWRITE)
    elif not files.is_gguf:
        for mismatch in assess(files.raw, "tokenizers-1").mismatches:
            yield warning("tokenizers-1", f"tokenizers 1.0 {mismatch.cause}.", mismatch.fix)
    try:
        bundle = to_portable(files)
        share_encoder(files.raw.model, bundle)
    except IdClash:
        bundle = None
    if files.is_tokenizer_json or bundle is None:
        roles, additional, named = special_names(files)
        yield from check_ids(files.raw, files.config if files.is_tokenizer_json else {})
        yield from check_listed_tokens(files.raw, [*roles.values(), *named.values(), *additional])
    if bundle is None:
        return
    yield from check_agreement(files, bundle)
    if folder := _model_folder(files):
        yield from check_model_files(folder, bundle)
    if any(check_encoding(bundle)):
        yield from check_bundle(bundle, texts)
        return
    with ThreadPoolExecutor(1) as pool:  # It encodes on the other cores while transformers loads.
        unreachable = pool.submit(list, check_unreachable(bundle))
        yield from _check_as_decoded(files, bundle, texts)
        if files.is_transformers_folder:
            yield from check_rebuilt_pipeline(files, bundle)
            yield from check_framing(files, bundle)
        yield from _check_unknown(bundle, as_transcripts(bundle, texts))
        yield from check_diacritics_kept(bundle, texts)
        yield from unreachable.result()
    yield from check_runtimes(bundle, [name for name in runtimes if name != "tokenizers-1"])


def _check_as_decoded(files: TokenizerFiles, bundle: Bundle, texts: Sequence[str]) -> list[Finding]:
    """Run a build's checks. A fault of the decoder is a warning if the class has its own."""
    findings = check_bundle(bundle, texts)
    if any(f.check in _DECODING for f in findings) and is_decoded_by_class(files, bundle):
        return [replace(f, severity="warning") if f.check in _DECODING else f for f in findings]
    return findings


def _model_folder(files: TokenizerFiles) -> Path | None:
    """Return the folder with the model's configs. Of a Hub repository, fetch them first."""
    source = files.source
    if source and source.repository and files.model_config:
        with suppress(InputError):  # Offline, the cache has at least config.json.
            hub.snapshot(source.repository, files.revision, list(MODEL_CONFIGS))
    return source.folder if source else files.folder


def _check_transformers_4(files: TokenizerFiles) -> Iterator[Finding]:
    config = files.config
    if config.get("tokenizer_class") == "TokenizersBackend":
        cause = "AutoTokenizer fails in transformers 4.57, which has no class TokenizersBackend."
        yield error("transformers-4", cause, REWRITE)
    if isinstance(config.get("extra_special_tokens"), list):
        cause = "loading fails in transformers 4.57, because extra_special_tokens is a list."
        yield error("transformers-4", cause, REWRITE)
    if files.is_transformers_folder and not class_name(files):
        cause = "AutoTokenizer fails in transformers 4.57, because no file names a tokenizer_class."
        yield warning("transformers-4", cause, REWRITE)
    if "auto_map" in config:
        cause = "the config's auto_map names code in the repository, which tokspec does not run."
        yield warning("custom-code", cause, "Compare its ids with those of `tokspec explain`.")


def _check_unknown(bundle: Bundle, texts: Sequence[str]) -> Iterator[Finding]:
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
