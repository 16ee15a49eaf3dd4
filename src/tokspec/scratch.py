"""A tokenizer from nothing: resolve the spec, count, train and assemble."""

from tokspec.checks.findings import stop_on_errors
from tokspec.checks.marks import check_marks
from tokspec.checks.suite import check_pipeline
from tokspec.draft import Draft
from tokspec.feed import Feed
from tokspec.formats.given import read_given
from tokspec.pipeline.assembly import assemble
from tokspec.pipeline.resolving import resolve
from tokspec.progress import Progress
from tokspec.spec.root import Spec


def draft_from_scratch(written: Spec, feed: Feed, progress: Progress) -> Draft:
    vocabulary = read_given(written) if written.model.is_given else None
    spec = resolve(written, progress, vocabulary.tokens if vocabulary else None)
    stop_on_errors(check_pipeline(spec))
    if vocabulary:
        feed.skim(spec)
        stop_on_errors(check_marks(written, feed.excerpts.texts()))
    else:
        from tokspec.training.trainer import train

        counts = feed.count(spec)
        stop_on_errors(check_marks(written, feed.excerpts.texts()))
        vocabulary = train(counts, spec, progress)
    return Draft(spec, assemble(spec, vocabulary), vocabulary.merge_counts)
