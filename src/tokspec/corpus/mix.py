"""Give each source its `share` of the mix, once the size of every source is known.

Sources are counted in groups: one for each source with a share, and one for all the others.
Afterwards each group's counts are multiplied by a whole factor, so no source is read twice.
"""

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from math import ceil, lcm

from tokspec.corpus.blocks import Block
from tokspec.corpus.corpus import Corpus
from tokspec.corpus.readings import MAX_MASS, too_heavy
from tokspec.corpus.shards import UNSHARED, Shard
from tokspec.corpus.text_sample import TextSample

# A factor that must be rounded is at least the first, or if 64 bits do not allow that, the second.
_FINE_FACTOR, _COARSEST_FACTOR = 1 << 16, 500
_LEAST_SAMPLE = 50_000  # Bytes, for a source that is a small part of the mix.


def settle_mix(corpora: Sequence[Corpus]) -> None:
    """Set each corpus's `factors` and `scale`, and each reading's `share`, after reading."""
    sources = [source for corpus in corpora for source in corpus.sources]
    readings = [reading for corpus in corpora for reading in corpus.readings]
    sizes = [Fraction(reading.mass, each.scale) for each in corpora for reading in each.readings]
    weights = _weights([source.share for source in sources], sizes)
    total = sum(size * weight for size, weight in zip(sizes, weights, strict=True))
    room = MAX_MASS // (total * lcm(*(corpus.scale for corpus in corpora)))
    unit = _common_factor(weights, room)
    if not unit:
        raise too_heavy(", ".join(reading.name for reading in readings))
    for reading, size, weight in zip(readings, sizes, weights, strict=True):
        reading.share = float(size * weight / total)
        reading.factor = round(weight * unit)
    for corpus in corpora:
        corpus.scale *= unit


def _weights(shares: list[float | None], sizes: list[Fraction]) -> list[Fraction]:
    """Compute the weight that brings each source to its share. With no share it is 1.

    >>> _weights([0.5, None], [Fraction(100), Fraction(300)])
    [Fraction(3, 1), Fraction(1, 1)]
    """
    exact = [Fraction(share or 0).limit_denominator(10**9) for share in shares]
    unshared = sum(size for size, share in zip(sizes, exact, strict=True) if not share)
    total = Fraction(unshared, 1 - sum(exact)) if unshared else Fraction(sum(sizes), sum(exact))
    return [
        share * total / size if share else Fraction(1)
        for share, size in zip(exact, sizes, strict=True)
    ]


def _common_factor(weights: list[Fraction], room: int) -> int:
    """Find a factor of at most `room` that makes the weights nearly whole, or return 0."""
    exact = lcm(*(weight.denominator for weight in weights))
    fine = 1 << ceil(_FINE_FACTOR / min(weights)).bit_length()
    if exact <= min(fine, room):
        return exact
    # A power of two, so that the count files of several mixes have a small common scale.
    factor = min(fine, (1 << room.bit_length()) // 2)
    return factor if factor * min(weights) >= _COARSEST_FACTOR else 0


class MixSample:
    """A sample of each group of a corpus, so that a small source with a large share is in it."""

    def __init__(
        self, corpus: Corpus, size: int, is_forbidden: Callable[[str], bool] | None = None
    ) -> None:
        self._corpus = corpus
        self.groups = {
            group: TextSample(round(size * share), is_forbidden=is_forbidden)
            for group, share in _group_shares(corpus).items()
        }

    def show(self, shard: Shard, block: Block) -> None:
        self.groups[shard.group].show(block)

    def blocks_in_proportion(self) -> Iterator[Block]:
        """Yield the text, weighted so that each group has its share of the sample."""
        least = min(sample.step for sample in self.groups.values())
        for group, sample in self.groups.items():
            yield from _weighted(sample, self._corpus.factors[group] * sample.step // least)


class SourceSamples:
    """A sample of each source, with a part of `size` that follows its part of the mix."""

    def __init__(self, corpus: Corpus, size: int, step: int) -> None:
        self._corpus = corpus
        self._groups = {shard.number: shard.group for shard in corpus.shards}
        shares, least = _group_shares(corpus), min(_LEAST_SAMPLE, size // len(self._groups))
        stored = [max(1, reading.stored_bytes) for reading in corpus.readings]
        unshared = sum(stored[n] for n, group in self._groups.items() if group == UNSHARED)
        self._samples = {}
        for number, group in self._groups.items():
            part = stored[number] / unshared if group == UNSHARED else 1
            self._samples[number] = TextSample(max(least, round(size * shares[group] * part)), step)

    def show(self, shard: Shard, block: Block) -> None:
        self._samples[shard.number].show(block)

    def by_source(self) -> Iterator[Iterator[Block]]:
        """Yield each source's text, with the weight that it has in the corpus."""
        factors = self._corpus.factors
        for number, sample in self._samples.items():
            yield _weighted(sample, factors[self._groups[number]])


def _group_shares(corpus: Corpus) -> dict[int, float]:
    shares = {shard.group: shard.source.share or 0.0 for shard in corpus.shards}
    if UNSHARED in shares:
        shares[UNSHARED] = 1 - sum(shares.values())
    return {group: share / sum(shares.values()) for group, share in shares.items()}


def _weighted(sample: TextSample, factor: int) -> Iterator[Block]:
    return (block._replace(weight=block.weight * factor) for block in sample.blocks())
