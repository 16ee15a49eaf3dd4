"""Keep a base's tokenizer class and its files, so that the same calls work with the result.

A class may take only the vocabulary from tokenizer.json, and build the other stages from its code.
So the result is loaded in transformers first. Where the class would encode it wrongly, the result
gets the plain class, which follows the file.
"""

from typing import Any

from tokspec import bytelevel
from tokspec.formats import hub
from tokspec.formats.huggingface import extra_files
from tokspec.formats.huggingface.auto_tokenizer import (
    PLAIN_CLASSES,
    Framed,
    Unloadable,
    load_auto_from,
    version_name,
)
from tokspec.formats.huggingface.class_defaults import has_class_chosen_here, names_own_code
from tokspec.formats.huggingface.new_class import fits_named_class
from tokspec.formats.huggingface.portable import class_arguments, is_about_tokens
from tokspec.formats.huggingface.trial import Outcome, Trial
from tokspec.formats.probes import (
    EVERYDAY_TEXTS,
    UNUSUAL_TEXTS,
    texts_of_new_tokens,
    texts_with_special_tokens,
)
from tokspec.formats.sentencepiece import user_symbols
from tokspec.pipeline.bundle import PLAIN_CLASS, Bundle, SourceFolder
from tokspec.pipeline.describe import describe_pipeline
from tokspec.pipeline.plan import Base, Plan
from tokspec.progress import Progress
from tokspec.spec.schema.components import STAGES
from tokspec.spec.schema.root import Spec
from tokspec.spec.tree import Problem, refusal

_OWN_FILES = ("tokenizer.json", "tokenizer_config.json")


class _Misfit(Exception):
    """The class cannot serve the result. The message says why."""


def with_base_class(plan: Plan, result: Bundle, progress: Progress) -> Bundle:
    """Give the result of a build its base's class and files."""
    assert plan.base
    files = dict(plan.base.renamed.extra_files)
    if plan.spec.is_set("chat_template") and extra_files.PROCESSOR_TEMPLATE in files:
        del files[extra_files.PROCESSOR_TEMPLATE]
        files |= extra_files.template_files(result)
    as_text = plan.base.as_loaded.has_text_merges
    result = result.copy_with(extra_files=files | result.extra_files, has_text_merges=as_text)
    return _handed_on(plan.base, result, plan.spec, progress)


def with_own_class(bundle: Bundle, progress: Progress) -> Bundle:
    """Make a loaded tokenizer ready to be written, with the class and the files that it had."""
    return _handed_on(Base(bundle, bundle, False), bundle.copy_with(source=None), None, progress)


def _handed_on(base: Base, result: Bundle, spec: Spec | None, progress: Progress) -> Bundle:
    source = base.as_loaded.source
    if source is None:
        return result
    has_processor = result.extra_files or "processor_class" in result.config
    if has_processor and source.has_template_files:
        templates = extra_files.template_files(result)
        result = result.copy_with(extra_files=result.extra_files | templates)
    if names_own_code(source.config):
        progress.note(
            f"The class of {base.as_loaded.name} is code in its repository, which tokspec does not "
            f"run. The result loads as {PLAIN_CLASS}, and does what tokenizer.json says.",
        )
    if source.tokenizer_class == PLAIN_CLASS:
        return result
    try:
        return _with_class(base, result, source, spec, progress)
    except (_Misfit, Unloadable) as reason:
        progress.note(
            f"The result cannot keep the class {source.tokenizer_class}: {reason}.\n"
            f"It loads as {PLAIN_CLASS}, without that class's own arguments and methods.",
        )
        return result


def _with_class(
    base: Base, result: Bundle, source: SourceFolder, spec: Spec | None, progress: Progress
) -> Bundle:
    changed = _changed_parts(base.renamed, result)
    sets_decoder = spec is not None and spec.is_set("decoder")
    if changed and (changed != ["decoder"] or sets_decoder):
        raise _Misfit(f"in transformers 5 it builds its own {changed[0]}, and ignores the new one")
    config = _config(base.renamed, result, source)
    if has_class_chosen_here(base.as_loaded) and fits_named_class(result, config):
        return result.copy_with(config=config)
    usual = [*texts_with_special_tokens(base.as_loaded), *EVERYDAY_TEXTS, *UNUSUAL_TEXTS]
    texts = [*usual, Framed(), *texts_of_new_tokens(base.as_loaded, result)]
    for step in result.steps("pre_tokenizer"):  # A class drops SentencePiece's own symbols.
        texts += user_symbols(step, result.model)[:3]
    old = Trial.of(base.as_loaded, texts)
    if changed and _needs_decoder_fixes(base, result):
        cause = "in transformers 5 it builds its own decoder, which lacks the fixes for new tokens"
        if not old.auto.has_own_entry_points:
            raise _Misfit(cause)
        progress.note(
            f"The result keeps {source.tokenizer_class}, but {cause}, and so may garble them. "
            "A special token is safe if it is spelled in ASCII."
        )

    old_files = _class_files(source, old.auto.file_names)
    is_same_model = _is_same_model(base.as_loaded, result)
    files = extra_files.following_vocabulary(old_files, result, is_same_model)
    if files.keys() != old_files.keys():
        config.pop("add_prefix_space", None)  # With it, version 4.57 insists on the .model file.
    # Beside some models, AutoTokenizer overrules the class that the config names.
    for name in dict.fromkeys([config["tokenizer_class"], old.auto.name]):
        if name in PLAIN_CLASSES:
            return result
        named = config | {"tokenizer_class": name}
        kept = result.copy_with(config=named, extra_files=files | result.extra_files)
        new = Trial.of(kept, texts)
        misfit = _wrong_id(old, new) or _wrong_tokens(old, new, is_same_model)
        if not misfit:
            if spec and new.auto.has_timestamps:
                _check_new_words_decode(spec, base.renamed, kept, progress)
            _note_departure(base.as_loaded, old.outcomes[: len(usual)], progress)
            return kept
    raise _Misfit(misfit)


def _changed_parts(base: Bundle, result: Bundle) -> list[str]:
    old, new = describe_pipeline(base), describe_pipeline(result)
    new["model"]["unk_token"] = old["model"].setdefault("unk_token", None)  # `retrain` fills it in.
    return [part for part in (*STAGES, "model") if old[part] != new[part]]


def _needs_decoder_fixes(base: Base, result: Bundle) -> bool:
    """Tell whether there is a new added word, or any new token that ByteLevel takes for bytes."""
    words = result.added_ids.keys() - result.special_ids.keys() - base.renamed.added_ids.keys()
    new = result.added_ids.keys() - base.as_loaded.added_ids.keys()
    return bool(words) or (result.spacing.byte_level and any(map(bytelevel.is_misread, new)))


def _is_same_model(base: Bundle, result: Bundle) -> bool:
    """Tell whether the result is the base with only added tokens after it."""
    tokens = result.vocabulary.tokens
    return tokens[: base.size] == base.vocabulary.tokens and all(
        token in result.added_ids for token in tokens[base.size :]
    )


def _class_files(source: SourceFolder, file_names: list[str]) -> dict[str, bytes]:
    names = [name for name in file_names if name not in _OWN_FILES]
    patterns = [*names, *extra_files.TEXT_VOCABULARIES, *extra_files.BINARY_VOCABULARIES]
    if source.repository:
        hub.snapshot(source.repository, hub.commit_of(source.folder, source.repository), patterns)
    return extra_files.read_files(source.folder, patterns)


def _config(base: Bundle, result: Bundle, source: SourceFolder) -> dict[str, Any]:
    """Apply the result's changes to the base's own config, and leave class defaults unwritten."""
    changes = {
        key: value
        for key, value in result.config.items()
        if is_about_tokens(key) or key == "chat_template" or value != base.config.get(key)
    }
    removed = {role: None for role in base.roles if role not in result.roles}  # Else it defaults.
    config = class_arguments(source.config) | changes | removed
    if "response_template" not in result.config:
        config.pop("response_template", None)
    if listed := config.get("additional_special_tokens"):
        config["additional_special_tokens"] = _in_listing_order(listed, base)
    named = source.config.get("tokenizer_class") or source.tokenizer_class
    return {"tokenizer_class": named} | config


def _in_listing_order(listed: list[str], base: Bundle) -> list[str]:
    """Keep the last listed token last, since Whisper's class counts its timestamps from it."""
    last = next(reversed(base.config.get("additional_special_tokens", ())), None)
    ordinary = set(base.added_ids.values()) - set(base.special_ids.values())
    if last in listed and base.added_ids[last] + 1 in ordinary:
        return [*(token for token in listed if token != last), last]
    return listed


def _wrong_id(old: Trial, new: Trial) -> str:
    """Describe the first token to which transformers gives a wrong id, for the result only."""
    ids = dict(new.auto.ids)
    for token, number in new.bundle.ids.items():
        if ids.pop(token, None) != number:
            return f"{version_name()} would not give {token!r} its id, {number}"
    inherited = old.auto.ids.keys() - old.bundle.vocabulary.tokens
    if surplus := sorted(ids.keys() - inherited):
        return f"{version_name()} would add the token {surplus[0]!r}"
    return ""


def _wrong_tokens(base: Trial, result: Trial, is_same_model: bool) -> str:
    """Describe the first text that transformers encodes wrongly, for the result only."""
    for old, new in zip(base.outcomes, result.outcomes, strict=True):
        # Where the class departs from the base's file, it must do the same for the result.
        is_comparable = old.in_file == new.in_file and (is_same_model or not new.text)
        wanted = old.in_class if old.departs else new.in_file
        if new.in_class != wanted and (is_comparable or not old.departs):
            return f"{version_name()} would encode {new.text!r} as {new.in_class}, not as {wanted}"
    return ""


def _note_departure(base: Bundle, outcomes: list[Outcome], progress: Progress) -> None:
    for text, in_file, in_class, *_ in [outcome for outcome in outcomes if outcome.departs][:1]:
        progress.note(
            f"Readers disagree about {base.name}, and so about the result: {version_name()} "
            f"encodes {text!r} as {in_class}.\nIts tokenizer.json, which transformers 4.57 "
            f"mostly follows, gives {in_file}.",
        )


def _check_new_words_decode(spec: Spec, base: Bundle, result: Bundle, progress: Progress) -> None:
    """Refuse a new ordinary token that transformers decodes as a time."""
    harmless = {*base.vocabulary.tokens, *result.special_ids}
    new = [number for number, token in enumerate(result.vocabulary.tokens) if token not in harmless]
    if not new:
        return
    auto = load_auto_from(result.files())
    text, time = auto.decode(new[-1:]), auto.decode(new[-1:], decode_with_timestamps=True)
    if text == time:
        return
    cause = (
        f"{type(auto).__name__} reads every id after its timestamps as one. It would read the "
        f"new token {text!r} as {time}, and the speech pipeline would drop that text."
    )
    if not spec.lossy:
        fix = (
            "Fine-tune with the tokens that the base has, or use adapt.retrain. If you need "
            "neither timestamps nor that pipeline, write `lossy: true`."
        )
        raise refusal([Problem(spec.origin("base"), cause, fix)])
    progress.note(cause)
