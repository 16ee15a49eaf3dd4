"""Check that transformers encodes as tokenizer.json says.

A model's own tokenizer class takes only the vocabulary from that file. It builds the other stages
anew, from its code and from the config. Beside some models it is used whatever the config names.
"""

from collections.abc import Container, Iterator
from contextlib import suppress
from pathlib import Path

from tokspec import bytelevel
from tokspec.checks.findings import REWRITE, Finding, error, warning
from tokspec.folders import CONFIG
from tokspec.formats.huggingface import auto_tokenizer, class_defaults
from tokspec.formats.huggingface.trial import Trial
from tokspec.formats.probes import (
    EVERYDAY_TEXTS,
    UNUSUAL_TEXTS,
    first_difference,
    texts_with_special_tokens,
)
from tokspec.formats.tokenizer_files import TokenizerFiles
from tokspec.pipeline.bundle import PLAIN_CLASS, Bundle, to_json
from tokspec.pipeline.hf import Json


def check_rebuilt_pipeline(files: TokenizerFiles, bundle: Bundle) -> Iterator[Finding]:
    if class_defaults.names_own_code(files.config) or class_defaults.has_class_chosen_here(bundle):
        return
    if class_defaults.defaults_of(files).tokenizer_class or files.model_config.get("model_type"):
        yield from _check_class(bundle, {}, class_defaults.named_class(files))
    if not class_defaults.defaults_of(files).tokenizer_class:
        yield from _check_prefix_space(files.config, bundle)


def check_rebuilt_beside(model_config: Json, bundle: Bundle) -> Iterator[Finding]:
    """Check a tokenizer's files before they are saved, as they would load beside a config.json."""
    if model_config.get("model_type"):
        beside = {CONFIG: to_json(model_config)}
        yield from _check_class(bundle, beside, bundle.tokenizer_class)


def check_new_words_beside(
    folder: Path, bundle: Bundle, inherited: Container[str]
) -> Iterator[Finding]:
    """Check that new added tokens will decode as themselves beside the model in a folder."""
    added = (text for text in bundle.added_ids if text not in inherited)
    at_risk = list(filter(bytelevel.is_misread, added)) if bundle.spacing.byte_level else []
    if at_risk and (folder / CONFIG).is_file():
        beside = {CONFIG: (folder / CONFIG).read_bytes()}
        with suppress(auto_tokenizer.Unloadable):  # Then no class of transformers decodes them.
            yield from _check_decoding(Trial.of(bundle, at_risk, beside), at_risk)


def is_decoded_by_class(files: TokenizerFiles, bundle: Bundle) -> bool:
    """Tell whether the class decodes with code of its own, as CLIP's does."""
    if not (files.source and class_defaults.defaults_of(files).tokenizer_class):
        return False
    try:
        [outcome] = Trial.of(bundle, ["the cat"]).outcomes
    except auto_tokenizer.Unloadable:
        return False
    return (outcome.decoded_in_class or "").strip() == "the cat" != outcome.decoded_in_file.strip()


def _check_class(bundle: Bundle, beside: dict[str, bytes], named: str) -> Iterator[Finding]:
    texts = (*EVERYDAY_TEXTS, *texts_with_special_tokens(bundle), *UNUSUAL_TEXTS)
    at_risk = list(filter(bytelevel.is_misread, bundle.added_ids))
    try:
        trial = Trial.of(bundle, [*texts, *at_risk], beside)
    except auto_tokenizer.Unloadable as failure:
        # A package that is missing here is no fault of the folder.
        report = warning if isinstance(failure.__cause__, ImportError) else error
        yield report("rebuilt-pipeline", f"{failure.cause}.", f"Load it with {PLAIN_CLASS}.")
        return
    used = trial.auto.name
    cause = f"AutoTokenizer of {auto_tokenizer.version_name()} builds the pipeline of {used}"
    fix = f'If tokenizer.json is right, set "tokenizer_class" to "{PLAIN_CLASS}" in the config.'
    if named in auto_tokenizer.PLAIN_CLASSES:
        fix = f"This config.json makes it do so. Load it with {PLAIN_CLASS}.from_pretrained."
    yield from _check_decoding(trial, at_risk)
    for text, in_file, in_class, *_ in [o for o in trial.departures if o.text in texts][:1]:
        report = error if text in EVERYDAY_TEXTS else warning
        yield report("rebuilt-pipeline", f"{cause}: {text!r} gives {in_class}, not {in_file}.", fix)


def _check_decoding(trial: Trial, tokens: list[str]) -> Iterator[Finding]:
    """Find an added token that only the decoder of tokenizer.json gives back."""
    at_risk = set(tokens)
    for text, _, _, meant, decoded in trial.outcomes:
        if text in at_risk and meant == text and (decoded or "").strip() != text.strip():
            cause = (
                f"AutoTokenizer of {auto_tokenizer.version_name()} builds the decoder of "
                f"{trial.auto.name}: {text!r} decodes as {decoded!r}."
            )
            fix = "List such a word in `model.require`, and spell a special token in ASCII."
            yield error("rebuilt-pipeline", cause, fix, text)
            return


def _check_prefix_space(config: Json, bundle: Bundle) -> Iterator[Finding]:
    step = bundle.tokenizer_json["pre_tokenizer"] or {}
    if not config or step.get("type") != "ByteLevel":
        return
    step = step | {"add_prefix_space": bool(config.get("add_prefix_space"))}
    stages = bundle.tokenizer_json | {"pre_tokenizer": step}
    if difference := first_difference(bundle, stages, EVERYDAY_TEXTS):
        cause = f"transformers 4.57 takes add_prefix_space from the config: {difference}"
        yield error("rebuilt-pipeline", cause, REWRITE)
