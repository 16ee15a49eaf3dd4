"""Decide all that a build will do, before any text is read."""

import unicodedata
from dataclasses import replace
from typing import Any

from tokspec.counting.memory import Memory
from tokspec.formats.fixed_vocabulary import read_fixed_vocabulary
from tokspec.pipeline.bundle import Bundle
from tokspec.pipeline.ctc import without_line_ends
from tokspec.pipeline.pipeline import Pipeline
from tokspec.pipeline.plan import Base, Extend, FromDictionary, Keep, Method, Plan, Prune, Train
from tokspec.pipeline.resolve import resolve
from tokspec.pipeline.superwords import phrase_regex, word_pipeline
from tokspec.progress import Progress
from tokspec.spec.method_validation import sources_by_language
from tokspec.spec.schema.root import Spec
from tokspec.spec.schema.tokens import Series, Token
from tokspec.spec.tree import Problem, refusal


def load_base_of(spec: Spec) -> Base | None:
    if spec.base is None:
        return None
    from tokspec.adapt.loading import load_base  # Most builds need none of the readers.

    return load_base(spec.base, spec)


def make_plan(spec: Spec, base: Base | None, memory: Memory, progress: Progress) -> Plan:
    if spec.runtimes:
        from tokspec.pipeline.describe import spec_of
        from tokspec.runtimes.adapt import adapt_to_runtimes

        spec = adapt_to_runtimes(spec, base and spec_of(base.renamed), progress)
    method = _method(spec, base and base.renamed, progress)
    completed = _with_attached_words(spec, base and base.renamed)
    if base:
        from tokspec.adapt.overlay import resolve_over, split_as_trained

        pipeline = resolve_over(completed, base, progress)
        for_counting = split_as_trained(pipeline, base.renamed)
    else:
        fixed = method.vocabulary.tokens if isinstance(method, Keep) else ()
        pipeline = for_counting = resolve(completed, progress, fixed)
    for_counting = without_line_ends(for_counting)
    if pipeline.model.superword_settings:
        model = _with_superword_defaults(for_counting, memory)
        pipeline = replace(pipeline, model=model)
        for_counting = word_pipeline(replace(for_counting, model=model))
    _note_unused_languages(spec, progress)
    return Plan(spec, method, pipeline, for_counting, base)


def _method(spec: Spec, base: Bundle | None, progress: Progress) -> Method:
    adapt = spec.adapt
    if base and not adapt.retrain:
        from tokspec.adapt.selection import note_spare_slots, tokens_to_keep, tokens_to_remove

        if not adapt.changes_vocabulary:
            note_spare_slots(spec, base, progress)
        start: Keep | Prune = Keep(base.vocabulary)
        if adapt.prune_to or adapt.remove:
            listed = tokens_to_remove(spec, base), tokens_to_keep(spec, base, progress)
            start = Prune(base, adapt.prune_to, adapt.origin("prune_to"), *listed)
        return Extend(start, adapt.extend_by, adapt.keep_unused) if adapt.extend_by else start
    if spec.model.is_fixed:
        return Keep(read_fixed_vocabulary(spec))
    if spec.can_use_dictionary and not spec.corpus:
        if spec.model.sample_below:
            cause = "model.sample_below samples a corpus, and this spec has none."
            raise refusal([Problem(spec.model.origin("sample_below"), cause, "Remove it.")])
        return FromDictionary(spec.model.vocab_size)
    return Train()


def _note_unused_languages(spec: Spec, progress: Progress) -> None:
    named = sorted(sources_by_language(spec).keys() - {"", *spec.language})
    if named and not (spec.model.balance_settings or spec.base):
        progress.note(
            "corpus",
            "Without model.balance, a source's language is only recorded. To apply a language's "
            f"rules, write `language: [{', '.join(named)}]` at the top of the spec.",
        )


def _with_superword_defaults(pipeline: Pipeline, memory: Memory) -> Any:
    settings = pipeline.model.superword_settings
    assert settings
    sample = min(settings.sample, memory.superword_sample)
    settings = settings.with_defaults(regex=phrase_regex(pipeline), sample=sample)
    return pipeline.model.replace(superwords=settings)


def _with_attached_words(spec: Spec, base: Bundle | None) -> Spec:
    """Turn `single_word` off, unless it is set, for the words that matching whole would fail.

    Korean writes its particles against the word. And where the base cannot encode a word, it
    would make an unknown token of that word with any ending.
    """
    if spec.adapt.whole_words or not spec.added_tokens:
        return spec

    def attaches(entry: Token | Series) -> bool:
        if isinstance(entry, Series) or (base and entry.content in base.added_ids):
            return False
        names = (unicodedata.name(end, "") for end in (entry.content[0], entry.content[-1]))
        if any(name.startswith("HANGUL") for name in names):
            return True
        return bool(base and not spec.adapt.retrain and base.is_unknown(entry.content))

    entries = (e.with_defaults(single_word=False) if attaches(e) else e for e in spec.added_tokens)
    return spec.replace(added_tokens=tuple(entries))
