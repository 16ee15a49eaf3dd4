"""Find the rarely seen tokens of a vocabulary, also called under-trained or glitch tokens."""

from math import exp

from tokspec.counting.training_data import WordCounts
from tokspec.pipeline.vocabulary import Vocabulary
from tokspec.spec.schema.models import Model
from tokspec.training.alphabet import letter_counts
from tokspec.training.merges.cells import measure


def rare_share(vocabulary: Vocabulary, counts: WordCounts, model: Model, below: int) -> float:
    """Return the share of tokens that occur fewer than `below` times in the encoded corpus."""
    uses = _uses(vocabulary, counts, model)
    return sum(uses.get(token, 0) < below for token in vocabulary.tokens) / len(vocabulary.tokens)


def _uses(vocabulary: Vocabulary, counts: WordCounts, model: Model) -> dict[str, float]:
    """Work out each token's uses from what training knew, which is faster than encoding."""
    if model.type == "WordLevel":
        return {counts.as_token(word): counts.unscaled(n) for word, n in counts.to_dict().items()}
    if model.type == "Unigram":
        shares = dict(zip(vocabulary.tokens, map(exp, vocabulary.scores), strict=True))
        length = counts.unscaled(int(measure(counts)[0].sum()))
        tokens = length / sum(share * len(token) for token, share in shares.items())
        return {token: share * tokens for token, share in shares.items()}
    uses = {letter: counts.unscaled(n) for letter, n in letter_counts(counts, model).items()}
    for (left, right), count in zip(vocabulary.merges, vocabulary.merge_counts, strict=True):
        joined = left + right.removeprefix(model.prefix)
        for token, change in ((left, -count), (right, -count), (joined, count)):
            uses[token] = uses.get(token, 0) + change
    return uses
