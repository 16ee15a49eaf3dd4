"""Find the rarely seen tokens of a vocabulary, also called under-trained or glitch tokens."""

from collections.abc import Iterable
from itertools import chain, count, repeat

import numpy as np
from numpy.typing import NDArray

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
        letters = letter_counts(counts, model)
        uses += [counts.unscaled(letters.get(token, 0)) for token in vocabulary.tokens]
    return float(np.mean(uses < below))


def learned_uses(vocabulary: Vocabulary, model: Model) -> NDArray[np.float64]:
    """Work out each token's uses from what training knew, which is faster than encoding.

    A merged token is used as often as it was made, less the times that it was merged further.
    """
    tokens, merges, prefix = vocabulary.tokens, vocabulary.merges, model.prefix
    if vocabulary.uses:
        return np.array([vocabulary.uses.get(token, 0) for token in tokens], float)
    ids, size = dict(zip(tokens, count(), strict=False)), len(tokens)

    def added_up(texts: Iterable[str], counts: NDArray[np.float64]) -> NDArray[np.float64]:
        numbers = np.fromiter(map(ids.get, texts, repeat(size)), np.int64, len(counts))
        return np.bincount(numbers, counts, size + 1)[:size].astype(float)

    counts = np.array(vocabulary.merge_counts, float)
    made = (a + b.removeprefix(prefix) for a, b in merges) if prefix else map("".join, merges)
    return added_up(made, counts) - added_up(chain.from_iterable(merges), counts.repeat(2))
