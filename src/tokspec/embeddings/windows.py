"""Draw batches of a corpus for a language model."""

import random
from collections import Counter
from collections.abc import Collection, Iterator
from itertools import accumulate

from tokspec.embeddings.training_text import EncodedPassage

WINDOWS_PER_STEP = 8


class Windows:
    """Short runs of ids to train on. Half of the draws favour those with rare new tokens.

    A window's loss is weighted to undo that, or the model would learn that they are common.
    """

    def __init__(
        self, passages: list[EncodedPassage], new_ids: Collection[int], length: int
    ) -> None:
        self._windows, weights = [], []
        for passage in passages:
            for window in _split(passage.ids, length):
                self._windows.append(window)
                weights.append(passage.weight)
        counts = Counter(i for window in self._windows for i in window if i in new_ids)
        rarities = [sum(1 / counts[i] for i in window if i in counts) for window in self._windows]
        usual = sum(r * weight for r, weight in zip(rarities, weights, strict=True)) / sum(weights)
        self._boosts = [(1 + rarity / usual) / 2 for rarity in rarities]
        chances = (boost * weight for boost, weight in zip(self._boosts, weights, strict=True))
        self._cumulative = list(accumulate(chances))

    def __len__(self) -> int:
        return len(self._windows)

    def draw(self, chance: random.Random) -> tuple[list[list[int]], list[float]]:
        """Draw a batch, and return it with each window's weight in the loss."""
        everyone = range(len(self._windows))
        drawn = chance.choices(everyone, cum_weights=self._cumulative, k=WINDOWS_PER_STEP)
        return [self._windows[i] for i in drawn], [1 / self._boosts[i] for i in drawn]


def _split(ids: list[int], length: int) -> Iterator[list[int]]:
    """Yield windows. The last overlaps the one before it, so that it needs no padding."""
    for end in range(length, len(ids) + length, length):
        yield ids[:end][-length:]
