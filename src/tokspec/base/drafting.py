"""A tokenizer from an existing one: lay the spec over it, fit it to the corpus, rebuild it."""

from tokspec.base import lineage, new_tokens
from tokspec.base.assemble import rebuild
from tokspec.base.overlay import cut_as_trained, overlay, spec_of
from tokspec.base.rename import rename
from tokspec.builder.draft import Draft
from tokspec.builder.feed import Feed
from tokspec.errors import InputError, SpecError
from tokspec.formats.loader import load_tokenizer
from tokspec.pipeline import hf, ids
from tokspec.pipeline.assemble import in_id_order
from tokspec.pipeline.bundle import Bundle
from tokspec.pipeline.resolve import resolve
from tokspec.pipeline.vocabulary import Vocabulary
from tokspec.progress import Progress
from tokspec.spec.schema.models import BPE
from tokspec.spec.schema.root import Spec


def draft_from_base(written: Spec, feed: Feed, progress: Progress) -> Draft:
    try:
        return _draft(written, feed, progress)
    except SpecError as error:
        if not written.adapt.retrain:
            raise
        # Training knows the size by the name that it has in a spec without a base.
        raise SpecError(str(error).replace("model.vocab_size", "adapt.retrain")) from error


def _draft(written: Spec, feed: Feed, progress: Progress) -> Draft:
    loaded, base, spec = _start(written, progress)
    old = vocabulary = base.vocabulary
    new_tokens.refuse_misread_tokens(old, set(base.added_ids), spec)
    if written.adapt.needs_corpus:
        from tokspec.base.fitting import fit

        vocabulary = fit(old, _framing_tokens(base), written.adapt, spec, feed, progress)
    elif spec.corpus or feed.texts is not None:
        progress.note(
            "corpus", "The corpus is only checked on. To learn from it, set adapt.extend_by."
        )
        feed.skim(spec)
    _note_words_made_special(written, base, progress)
    merge_counts = _merge_counts(vocabulary)

    if written.adapt.retrain:
        tokens, fillers = ids.place(vocabulary.tokens, spec)
    else:
        vocabulary = new_tokens.with_merged_characters(vocabulary, spec)
        tokens, fillers = new_tokens.place_after(vocabulary.tokens, spec)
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
        lineage.base_record(loaded, new_ids),
        base,
    )


def counting_spec(written: Spec, progress: Progress) -> Spec:
    """The resolved spec by which a spec with a base counts its corpus."""
    _, base, spec = _start(written, progress)
    return cut_as_trained(spec, base.vocabulary)


def _start(written: Spec, progress: Progress) -> tuple[Bundle, Bundle, Spec]:
    """The base as it is, the base with its tokens renamed, and the spec laid over that."""
    assert written.base
    try:
        loaded = load_tokenizer(written.base)
    except InputError:
        if not written.pre_tokenizer:
            raise
        loaded = _load_rank_file(written.base, written)
        own = spec_of(loaded, loaded.name)
        written = written.model_copy(update={"pre_tokenizer": own.pre_tokenizer})
    base = rename(loaded, written.special_tokens)
    return loaded, base, overlay(written, base, loaded.name, progress)


def _load_rank_file(name: str, written: Spec) -> Bundle:
    """One that is not published has only the pattern and the ids that the spec gives it."""
    cutting = resolve(Spec(model=BPE(), pre_tokenizer=written.pre_tokenizer), Progress())
    pinned = {t.content: t.id for t in written.special_tokens.tokens() if t.id is not None}
    pre_tokenizer = hf.as_json(hf.pre_tokenizer(cutting))
    return load_tokenizer(name, pre_tokenizer=pre_tokenizer, special_ids=pinned)


def _note_words_made_special(written: Spec, base: Bundle, progress: Progress) -> None:
    for text in (token.content for token in written.special_tokens.tokens()):
        if text.isalnum() and text in base.model.ids and text not in base.special_ids:
            progress.note(
                "corpus",
                f"{text} was an ordinary token. As a special one it is cut out of longer words, "
                "and skip_special_tokens drops it.\nFor a word, use added_tokens in a spec.",
            )


def _framing_tokens(base: Bundle) -> set[str]:
    return {text for text, _ in base.template_ids}


def _merge_counts(vocabulary: Vocabulary) -> list[float | None]:
    """The learned merges come last. How often the base's were seen is not known."""
    unknown = len(vocabulary.merges) - len(vocabulary.merge_counts)
    return [*[None] * unknown, *vocabulary.merge_counts] if vocabulary.merge_counts else []


def _with_model_type(written: Spec, spec: Spec) -> Spec:
    stated = {key: getattr(written.model, key) for key in written.model.model_fields_set}
    return written.model_copy(update={"model": type(spec.model)(**stated)})
