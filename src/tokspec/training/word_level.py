"""WordLevel: the most frequent words."""

from collections.abc import Set

import numpy as np

from tokspec.counting.training_data import WordCounts
from tokspec.pipeline.vocabulary import Vocabulary


def choose_words(counts: WordCounts, taken: Set[str], room: int, min_frequency: int) -> Vocabulary:
    """Words by falling count, then by code point, as the library's WordLevelTrainer orders them."""
    words = counts.words
    place = max(0, words.size - room - len(taken))
    least = max(np.partition(words.counts, place)[place], min_frequency * counts.scale)
    frequent = words.select(words.counts >= least)
    texts = map(counts.as_token, frequent.texts())
    ranked = sorted(zip((-frequent.counts).tolist(), texts, strict=True))
    return Vocabulary([word for _, word in ranked if word not in taken][:room])
