"""Check what superwords and balance need of the rest of a spec."""

from collections.abc import Iterator

from tokspec.spec.schema.components import ByteLevel, Metaspace, Punctuation, Split
from tokspec.spec.schema.language import find_language
from tokspec.spec.schema.root import Spec
from tokspec.spec.schema.sources import Source
from tokspec.spec.tree import Problem

MAX_LANGUAGES = 256


def canonical(code: str) -> str:
    """Return one code for `fa`, `pes_Arab` and `fa-IR`. An unknown code is only case-folded."""
    language = find_language(code)
    return language.code if language else code.casefold()


def sources_by_language(spec: Spec) -> dict[str, list[Source]]:
    groups: dict[str, list[Source]] = {}
    for source in spec.corpus:
        groups.setdefault(canonical(source.language) if source.language else "", []).append(source)
    return groups


def warm_up_of(spec: Spec) -> float:
    """Return the share of the merges that is learned from the whole mix, before balancing."""
    balance = spec.model.balance_settings
    if balance is None or balance.is_set("warm_up"):
        return balance.warm_up if balance else 0
    return 0.5 if any(not source.language for source in spec.corpus) else 0


def method_conflicts(spec: Spec) -> Iterator[Problem]:
    if spec.model.superword_settings and (obstacle := _obstacle_to_superwords(spec)):
        cause = f"superwords let tokens cross spaces, which cannot be done with {obstacle}."
        fix = "Use them with a preset such as multilingual, gpt2, llama3 or llama2."
        yield Problem(spec.model.origin("superwords"), cause, fix)
    if not (balance := spec.model.balance_settings):
        for source in spec.corpus:
            if source.language and not find_language(source.language):
                cause = f"language is {source.language}, a name that only model.balance can use."
                yield Problem(source.origin("language"), cause, "Remove it, or set model.balance.")
        return
    languages = sources_by_language(spec)
    unnamed, warms_up = languages.pop("", []), warm_up_of(spec) > 0
    for source in () if languages and warms_up else unnamed:
        cause = "model.balance needs the language of this source."
        fix = "Write the source as {path: PATH, language: CODE}"
        yield Problem(source.origin(), cause, fix + (", or set a warm_up." if languages else "."))
    for name, (source, *others) in () if warms_up else languages.items():
        if source.share and not others:
            cause = f"share has no effect: model.balance alone decides how many merges {name} gets."
            yield Problem(source.origin("share"), cause, "Remove it, or set model.balance.warm_up.")
    if len(languages) > MAX_LANGUAGES:
        yield Problem(balance.origin(), f"balance takes at most {MAX_LANGUAGES} languages.")
    rated = set(map(canonical, balance.ratios or languages))
    if languages and (odd := rated.symmetric_difference(languages)):
        cause = f"the ratios and the sources differ in their languages: {', '.join(sorted(odd))}."
        yield Problem(balance.origin("ratios"), cause, "Give one ratio for each source's language.")


def _obstacle_to_superwords(spec: Spec) -> str | None:
    if spec.segmenter:
        return "a segmenter"
    if spec.model.prefix or spec.model.suffix:
        return "a prefix or suffix on words"
    for step in spec.pre_tokenizer:
        is_removing = isinstance(step, Split | Punctuation) and step.behavior == "removed"
        if is_removing or step.type not in _KEEP_SPACES:
            return f"this {step.type}, which drops text"
        if isinstance(step, ByteLevel) and step.add_prefix_space:
            return "ByteLevel's add_prefix_space"
        if isinstance(step, Metaspace) and step is not spec.pre_tokenizer[0]:
            return "a Metaspace that is not the first step"
    return None


_KEEP_SPACES = ("ByteLevel", "Digits", "Metaspace", "Punctuation", "Split")
