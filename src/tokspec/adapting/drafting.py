"""A tokenizer from an existing one: lay the spec over it, fit it to the corpus, rebuild it."""

from tokspec.adapting import lineage, placing
from tokspec.adapting.overlaying import overlay
from tokspec.adapting.rebuilding import rebuild, vocabulary_of
from tokspec.adapting.renaming import rename
from tokspec.bundle import Bundle
from tokspec.checks.ids import template_tokens
from tokspec.draft import Draft
from tokspec.feed import Feed
from tokspec.formats.loader import load_tokenizer
from tokspec.pipeline import ids, stock
from tokspec.pipeline.assembly import in_id_order
from tokspec.progress import Progress
from tokspec.spec.root import Spec
from tokspec.vocabulary import Vocabulary


def draft_from_base(written: Spec, feed: Feed, progress: Progress) -> Draft:
    assert written.base
    loaded = load_tokenizer(written.base)
    base = rename(loaded.bundle, written.special_tokens)
    spec = overlay(written, base, loaded.name, progress)
    old = vocabulary = vocabulary_of(base)
    placing.refuse_misread_tokens(old, set(base.added_ids), spec)
    if written.adapt.needs_corpus:
        from tokspec.adapting.fitting import fit

        vocabulary = fit(old, _framing_tokens(base), written.adapt, spec, feed, progress)
    elif spec.corpus or feed.texts is not None:
        feed.skim(spec)
    merge_counts = _merge_counts(vocabulary)

    if written.adapt.retrain:
        tokens, fillers = ids.place(vocabulary.tokens, spec)
    else:
        vocabulary = placing.with_merged_characters(vocabulary, spec)
        tokens, fillers = placing.place_after(vocabulary.tokens, spec)
    if written.adapt.retrain or written.adapt.prune_to:
        id_of = {text: number for number, text in enumerate(tokens)}
        new_ids = {i: id_of[text] for i, text in enumerate(old.tokens) if text in id_of}
    else:
        new_ids = {number: number for number in range(base.size)}
    bundle = rebuild(base, written, spec, in_id_order(vocabulary, tokens), fillers, new_ids)
    return Draft(
        _with_model_type(written, spec),
        bundle,
        merge_counts,
        lineage.id_map_file(base, new_ids),
        lineage.base_record(loaded.name, loaded.bundle, new_ids),
    )


def _framing_tokens(base: Bundle) -> set[str]:
    steps = stock.steps_in(base.tokenizer["post_processor"])
    return {text for step in steps for text, _ in template_tokens(step)}


def _merge_counts(vocabulary: Vocabulary) -> list[float | None]:
    """The learned merges come last. How often the base's were seen is not known."""
    unknown = len(vocabulary.merges) - len(vocabulary.merge_counts)
    return [*[None] * unknown, *vocabulary.merge_counts] if vocabulary.merge_counts else []


def _with_model_type(written: Spec, spec: Spec) -> Spec:
    stated = {key: getattr(written.model, key) for key in written.model.model_fields_set}
    return written.model_copy(update={"model": type(spec.model)(**stated)})
