"""The checks that `tokspec check` runs, on a tokenizer's files as they are."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from tokspec.checks.ctc import as_transcripts
from tokspec.checks.files import check_agreement, check_framing, check_tokenizer_json
from tokspec.checks.findings import Finding
from tokspec.checks.ids import check_ids
from tokspec.checks.marks_lost import check_diacritics_kept
from tokspec.checks.model import check_model
from tokspec.checks.rebuilt_pipeline import (
    check_rebuilt_beside,
    check_rebuilt_pipeline,
    is_decoded_by_class,
)
from tokspec.checks.runtime import check_runtimes
from tokspec.checks.special_tokens import check_listed_tokens
from tokspec.checks.suite import check_bundle
from tokspec.checks.tokenizers_1 import check_tokenizers_1
from tokspec.checks.transformers_4 import check_transformers_4
from tokspec.checks.unknown import check_unknown
from tokspec.checks.unreachable import check_unreachable
from tokspec.formats.portable import IdClash, special_names, to_portable
from tokspec.formats.reading import read_object
from tokspec.formats.tokenizer_files import TokenizerFiles
from tokspec.pipeline.bundle import Bundle

_DECODING = ("round-trip", "no-decoder", "words-run-together", "token-decoding")


def check_files(
    files: TokenizerFiles, texts: Sequence[str], runtimes: Sequence[str] = ()
) -> Iterator[Finding]:
    yield from check_transformers_4(files)
    yield from check_tokenizer_json(files)
    if "tokenizers-1" in runtimes:  # It reads the file as it is, and the others its portable form.
        yield from check_runtimes(files.raw, ["tokenizers-1"])
    else:
        yield from check_tokenizers_1(files.raw)
    try:
        bundle = to_portable(files)
    except IdClash:
        bundle = None
    if files.is_tokenizer_json or bundle is None:
        roles, additional, named = special_names(files)
        yield from check_ids(files.raw, files.config if files.is_tokenizer_json else {})
        yield from check_listed_tokens(files.raw, [*roles.values(), *named.values(), *additional])
    if bundle is None:
        return
    yield from check_agreement(files, bundle)
    yield from check_model(files.model_config, bundle)
    findings = check_bundle(bundle, texts)
    if any(f.check in _DECODING for f in findings) and is_decoded_by_class(files, bundle):
        findings = [replace(f, severity="warning") if f.check in _DECODING else f for f in findings]
    yield from findings
    if all(finding.check != "encoding" for finding in findings):
        if files.is_transformers_folder:
            yield from check_rebuilt_pipeline(files, bundle)
            yield from check_framing(files, bundle)
        yield from check_unknown(bundle, as_transcripts(bundle, texts))
        yield from check_diacritics_kept(bundle, texts)
        yield from check_unreachable(bundle)
        yield from check_runtimes(bundle, [name for name in runtimes if name != "tokenizers-1"])


def check_beside_model(bundle: Bundle, folder: Path) -> Iterator[Finding]:
    """Check that a tokenizer would fit the model in a folder, if there is one."""
    if model_config := read_object(folder / "config.json"):
        yield from check_model(model_config, bundle)
        yield from check_rebuilt_beside(model_config, bundle)
