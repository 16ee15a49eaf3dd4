"""Fit a base's vocabulary to a corpus: prune it, extend it or learn it anew."""

import re

from tokspec import bytelevel
from tokspec.checks.marks import check_marks
from tokspec.feed import Feed
from tokspec.pipeline import ids
from tokspec.pipeline.decoding import escape
from tokspec.pipeline.resolving import spacing_of
from tokspec.progress import Progress
from tokspec.spec.adapt import Adapt
from tokspec.spec.components import Split
from tokspec.spec.root import Spec
from tokspec.training.extending import extend
from tokspec.training.pruning import prune
from tokspec.training.trainer import train
from tokspec.vocabulary import Vocabulary


def fit(
    vocabulary: Vocabulary,
    framing: set[str],
    adapt: Adapt,
    spec: Spec,
    feed: Feed,
    progress: Progress,
) -> Vocabulary:
    """`framing` is the tokens that the post-processor names."""
    counts = feed.count(_cut_as_trained(spec, vocabulary))
    for finding in check_marks(spec, feed.excerpts.texts()):
        progress.note(finding.message)
    if adapt.retrain:
        return train(counts, spec, progress)
    if adapt.prune_to:
        vocabulary = prune(counts, vocabulary, framing, adapt, spec, progress)
    if adapt.extend_by:
        vocabulary = extend(counts, vocabulary, adapt.extend_by, spec, progress)
    return vocabulary


def _cut_as_trained(spec: Spec, vocabulary: Vocabulary) -> Spec:
    """SentencePiece cuts words apart only for training, so its cuts show only in its tokens."""
    spacing = spacing_of(spec)
    if spacing.marker is None or spacing.byte_level:
        return spec
    marker, fixed = escape(spacing.marker), ids.fixed_tokens(spec).union(bytelevel.FALLBACK_TOKENS)
    longer = [text for text in vocabulary.tokens if len(text) > 1 and text not in fixed]
    if any(spacing.marker in text.lstrip(spacing.marker) for text in longer):
        return spec
    letters = "".join(longer)
    alone = marker + "".join(kind for kind in (r"\d", r"\n") if not re.search(kind, letters))
    regex = f"{marker}?[^{alone}]+|{marker}+(?![^{marker}])|[{alone}]"
    return spec.model_copy(update={"pre_tokenizer": (*spec.pre_tokenizer, Split(regex=regex))})
