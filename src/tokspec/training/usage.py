"""Find the rarely seen tokens of a vocabulary, also called under-trained or glitch tokens."""

from tokspec.counting.training_data import WordCounts
from tokspec.pipeline.vocabulary import Vocabulary
from tokspec.spec.schema.models import Model
from tokspec.training.alphabet import letter_counts

# A model hardly learns a token with fewer uses than this, counted with the sources' weights.
RARE_BELOW = 10


def rare_share(vocabulary: Vocabulary, counts: WordCounts, model: Model, below: int) -> float:
    """Return the share of tokens that occur fewer than `below` times in the encoded corpus."""
    uses = learned_uses(vocabulary, model)
    if not vocabulary.uses:
        for letter, count in letter_counts(counts, model).items():
            uses[letter] = uses.get(letter, 0) + counts.unscaled(count)
    return sum(uses.get(token, 0) < below for token in vocabulary.tokens) / len(vocabulary.tokens)


def learned_uses(vocabulary: Vocabulary, model: Model) -> dict[str, float]:
    """Work out the learned tokens' uses from what training knew, which is faster than encoding.

    A merged token is used as often as it was made, less the times that it was merged further.
    """
    uses, prefix = dict(vocabulary.uses), model.prefix
    for (left, right), count in zip(vocabulary.merges, vocabulary.merge_counts, strict=True):
        joined = left + right.removeprefix(prefix)
        uses[left] = uses.get(left, 0) - count
        uses[right] = uses.get(right, 0) - count
        uses[joined] = uses.get(joined, 0) + count
    return uses
