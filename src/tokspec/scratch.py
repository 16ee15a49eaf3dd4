"""A tokenizer from nothing: resolve the spec, count, train and assemble."""

from tokspec.checks.findings import stop_on_errors
from tokspec.checks.language_rules import check_language_rules
from tokspec.checks.marks import check_marks
from tokspec.checks.suite import check_pipeline
from tokspec.draft import Draft
from tokspec.feed import Feed
from tokspec.formats.given import read_given
from tokspec.pipeline.assembly import assemble
from tokspec.pipeline.resolving import resolve, spacing_of
from tokspec.pipeline.superwords import phrase_regex, saved_spec
from tokspec.progress import Progress
from tokspec.spec.root import Spec
from tokspec.vocabulary import Vocabulary

# The second stage of superwords takes about half this much memory for each byte of its sample.
_MEMORY_PER_SAMPLED_BYTE = 32


def draft_from_scratch(written: Spec, feed: Feed, progress: Progress) -> Draft:
    vocabulary = read_given(written) if written.model.is_given else None
    spec = prepare(written, progress, feed, vocabulary)
    if vocabulary:
        feed.skim(spec)
        stop_on_errors(check_marks(written, feed.excerpts.texts()))
    elif spec.can_use_dictionary and not spec.corpus and feed.texts is None:
        from tokspec.training.dictionary import from_dictionary

        spec, vocabulary = from_dictionary(spec, written.model.vocab_size, progress)
    else:
        from tokspec.gathering import Gathering
        from tokspec.training.trainer import train

        material = Gathering(spec, feed).material
        stop_on_errors(check_marks(written, feed.excerpts.texts()))
        vocabulary = train(material, spec, progress)
    return to_draft(spec, vocabulary)


def prepare(written: Spec, progress: Progress, feed: Feed, given: Vocabulary | None = None) -> Spec:
    """The resolved spec, after every check that needs no corpus."""
    spec = resolve(written, progress, given.tokens if given else None)
    if superwords := spec.model.superword_settings:
        affordable = feed.budget.usual_room // _MEMORY_PER_SAMPLED_BYTE
        superwords = superwords.with_defaults(
            regex=phrase_regex(spec, spacing_of(spec)), sample=min(superwords.sample, affordable)
        )
        model = spec.model.model_copy(update={"superwords": superwords})
        spec = spec.model_copy(update={"model": model})
    stop_on_errors(check_pipeline(saved_spec(spec)))
    for finding in check_language_rules(written):
        progress.note(str(finding))
    return spec


def to_draft(spec: Spec, vocabulary: Vocabulary) -> Draft:
    merge_counts = vocabulary.merge_counts if spec.model.type == "BPE" else ()
    return Draft(spec, assemble(saved_spec(spec), vocabulary), merge_counts)
