"""A tokenizer from nothing: resolve the spec, count, train and assemble."""

from tokspec.builder.draft import Draft
from tokspec.builder.feed import Feed
from tokspec.checks.findings import stop_on_errors
from tokspec.checks.language_rules import check_language_rules
from tokspec.checks.marks_lost import check_marks
from tokspec.checks.suite import check_pipeline
from tokspec.formats.fixed_vocabulary import read_fixed_vocabulary
from tokspec.pipeline.assemble import assemble
from tokspec.pipeline.resolve import resolve, spacing_of
from tokspec.pipeline.superwords import phrase_regex, saved_spec
from tokspec.pipeline.vocabulary import Vocabulary
from tokspec.progress import Progress
from tokspec.spec.schema.root import Spec

# The second stage of superwords takes about half this much memory for each byte of its sample.
_MEMORY_PER_SAMPLED_BYTE = 32


def draft_from_scratch(written: Spec, feed: Feed, progress: Progress) -> Draft:
    vocabulary = read_fixed_vocabulary(written) if written.model.is_fixed else None
    spec = prepare(written, progress, feed, vocabulary)
    if vocabulary:
        feed.skim(spec)
        stop_on_errors(check_marks(written, feed.excerpts.texts()))
    elif spec.can_use_dictionary and not spec.corpus and feed.texts is None:
        from tokspec.training.dictionary import from_dictionary

        spec, vocabulary = from_dictionary(spec, written.model.vocab_size, progress)
    else:
        from tokspec.builder.gathering import Gathering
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
        progress.note("check", str(finding))
    return spec


def to_draft(spec: Spec, vocabulary: Vocabulary) -> Draft:
    merge_counts = vocabulary.merge_counts if spec.model.type == "BPE" else ()
    return Draft(spec, assemble(saved_spec(spec), vocabulary), merge_counts)
