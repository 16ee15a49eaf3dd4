"""Decide all that a build will do, before any text is read."""

import unicodedata
from dataclasses import replace

from tokspec.builder.chatml import with_chatml
from tokspec.counting.memory import Memory
from tokspec.pipeline.bundle import Bundle
from tokspec.pipeline.ctc import without_line_ends
from tokspec.pipeline.pipeline import Pipeline
from tokspec.pipeline.plan import Base, Extend, FromDictionary, Keep, Method, Plan, Prune, Train
from tokspec.pipeline.resolve import resolve
from tokspec.pipeline.superwords import phrase_regex, word_pipeline
from tokspec.progress import Progress
from tokspec.spec.method_validation import sources_by_language, warm_up_of
from tokspec.spec.schema.models import Subword
from tokspec.spec.schema.root import Spec
from tokspec.spec.schema.tokens import Series, Token, expand
from tokspec.spec.tree import Problem, refusal


def load_base_of(spec: Spec) -> Base | None:
    if spec.base is None:
        return None
    from tokspec.adapt.loading import load_base  # Most builds need none of the readers.
    from tokspec.formats.huggingface.child import prepare_for

    prepare_for(spec.base)
    return load_base(spec.base, spec)


def make_plan(written: Spec, base: Base | None, memory: Memory, progress: Progress) -> Plan:
    if base:
        from tokspec.adapt import chat_templates, lineage, overlay, selection

        lineage.compare_with_stored_base(written, base.as_loaded, progress)
        written = chat_templates.with_base_templates(written, base.renamed)
    spec = written = with_chatml(written, base and base.renamed, progress)
    if base:
        spec = chat_templates.with_base_response_template(spec, base.renamed)
        spec = overlay.without_repeated_stages(spec, base.renamed)
    if spec.runtimes:
        from tokspec.pipeline.describe import spec_of
        from tokspec.runtimes.adapt import adapt_to_runtimes

        spec = adapt_to_runtimes(spec, base and spec_of(base.renamed), progress)
    if base and spec.adapt.removes:
        spec, ids = selection.with_all_removed(spec, base.renamed, progress)
        written = written.replace(adapt=written.adapt.removing_ids(ids))
    if base and (spec.adapt.retrain or spec.adapt.prune_to):
        selection.note_kept_slots(spec, base.renamed, progress)
    method = _method(spec, base and base.renamed, progress)
    completed = _with_attached_words(spec, base and base.renamed)
    if base:
        pipeline = for_counting = overlay.resolve_over(completed, base, progress)
        if spec.adapt.needs_corpus or spec.corpus:
            pipeline, for_counting = _under_base_rules(pipeline, method, base.renamed)
    else:
        fixed = method.vocabulary.tokens if isinstance(method, Keep) else ()
        pipeline = for_counting = resolve(completed, progress, fixed)
    for_counting, model = without_line_ends(for_counting), pipeline.model
    if isinstance(method, FromDictionary):
        model = model.replace(vocab_size=spec.model.vocab_size)
    if balance := model.balance_settings:
        model = model.replace(balance=balance.replace(warm_up=warm_up_of(spec)))
    if superwords := model.superword_settings:
        superwords = superwords.with_defaults(regex=phrase_regex(for_counting))
        model = model.replace(superwords=superwords)
    requested = replace(pipeline, model=model).written_into(spec)
    if base:  # What the spec leaves unset comes from the base, and stays unset.
        requested = written.replace(model=type(model)().under(written.model))
    if superwords:
        sample = min(superwords.sample, memory.superword_sample)
        model = model.replace(superwords=superwords.with_defaults(sample=sample))
        for_counting = word_pipeline(replace(for_counting, model=model))
    _note_unused_languages(spec, progress)
    plan = Plan(spec, method, replace(pipeline, model=model), for_counting, base, requested)
    return _with_required(plan, progress) if model.require else plan


def _under_base_rules(
    pipeline: Pipeline, method: Method, base: Bundle
) -> tuple[Pipeline, Pipeline]:
    """Return the pipelines for training and for counting, with the rules of the base's trainer."""
    from tokspec.adapt.base_rules import BaseRules

    rules, model = BaseRules(base), pipeline.model
    learns = isinstance(method, Train | Extend)
    if learns and isinstance(model, Subword) and model.keep_apart is None:
        pipeline = replace(pipeline, model=model.replace(keep_apart=rules.keep_apart()))
    steps = rules.for_counting(pipeline, keeps_tokens=not isinstance(method, Train))
    return pipeline, replace(pipeline, pre_tokenizer=steps)


def _with_required(plan: Plan, progress: Progress) -> Plan:
    from tokspec.builder.required import required_tokens

    tokens, entries = required_tokens(plan, progress)
    requested = plan.requested.replace(model=plan.requested.model.replace(require=entries))
    return replace(plan, required=tokens, requested=requested)


def _method(spec: Spec, base: Bundle | None, progress: Progress) -> Method:
    adapt = spec.adapt
    if base and not adapt.retrain:
        from tokspec.adapt.selection import note_spare_slots, tokens_in_chats, tokens_to_keep

        if not adapt.changes_vocabulary:
            note_spare_slots(spec, base, progress)
        start: Keep | Prune = Keep(base.vocabulary)
        if adapt.prune_to or adapt.remove:
            removed = frozenset(token.content for token in expand(adapt.remove))
            listed = removed, tokens_to_keep(spec, base, progress), tokens_in_chats(spec, base)
            start = Prune(base, adapt.prune_to, adapt.origin("prune_to"), *listed)
        return Extend(start, adapt.extend_by) if adapt.extend_by else start
    if spec.model.is_fixed:
        from tokspec.formats.fixed_vocabulary import read_fixed_vocabulary

        return Keep(read_fixed_vocabulary(spec))
    if spec.can_use_dictionary and not spec.corpus:
        if spec.model.sample_below:
            cause = "model.sample_below samples a corpus, and this spec has none."
            raise refusal([Problem(spec.model.origin("sample_below"), cause, "Remove it.")])
        return FromDictionary()
    return Train()


def _note_unused_languages(spec: Spec, progress: Progress) -> None:
    named = sorted(sources_by_language(spec).keys() - {"", *spec.language})
    if named and not (spec.model.balance_settings or spec.base):
        progress.note(
            "Without model.balance, a source's language is only recorded. To apply a language's "
            f"rules, write `language: [{', '.join(named)}]` at the top of the spec.",
        )


def _with_attached_words(spec: Spec, base: Bundle | None) -> Spec:
    """Turn `single_word` off, unless it is set, for added words that take endings.

    Korean attaches particles to a word. And a word that the base cannot encode would become an
    unknown token whenever it has an ending.
    """
    if not spec.added_tokens:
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
