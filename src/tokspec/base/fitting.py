"""Fit a base's vocabulary to a corpus: prune it, extend it or learn it anew."""

from tokspec.base.overlay import cut_as_trained
from tokspec.builder.feed import Feed
from tokspec.builder.gathering import Gathering
from tokspec.checks.marks_lost import check_marks
from tokspec.pipeline.vocabulary import Vocabulary
from tokspec.progress import Progress
from tokspec.spec.schema.adapt import Adapt
from tokspec.spec.schema.root import Spec
from tokspec.training.extend import extend
from tokspec.training.prune import prune
from tokspec.training.trainer import train


def fit(
    vocabulary: Vocabulary,
    framing: set[str],
    adapt: Adapt,
    spec: Spec,
    feed: Feed,
    progress: Progress,
) -> Vocabulary:
    """`framing` is the tokens that the post-processor names."""
    material = Gathering(cut_as_trained(spec, vocabulary), feed).material
    for finding in check_marks(spec, feed.excerpts.texts()):
        # The base's vocabulary was made for this normalizer, so the loss stops no build.
        what = finding.cause
        progress.note(
            "check", f"{what}\nThat is the base's normalizer. To keep them, choose a cased base."
        )
    if adapt.retrain:
        return train(material, spec, progress)
    if adapt.prune_to:
        vocabulary = prune(material.words.pooled(), vocabulary, framing, adapt, spec, progress)
    if adapt.extend_by:
        vocabulary = extend(material, vocabulary, adapt.extend_by, spec, progress)
    return vocabulary
