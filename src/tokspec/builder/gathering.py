"""From a corpus to the material that a spec's model learns from, in one pass."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from math import lcm

from tokspec.builder.feed import Feed
from tokspec.corpus.blocks import Block, pack
from tokspec.corpus.parallel import read_parallel
from tokspec.corpus.text_sample import TextSample
from tokspec.counting.counter import count_words
from tokspec.errors import InputError
from tokspec.kernels.pieces import WordCounts
from tokspec.pipeline.superwords import saved_spec, word_spec
from tokspec.spec.method_validation import canonical, sources_by_language
from tokspec.spec.schema.root import Spec
from tokspec.training.material import Material, Portions

_HELD_BACK_BYTES = 1_000_000
_HELD_BACK_STEP = 20


class Gathering:
    """Counts a resolved spec's corpus. With `hold_back`, it also sets some of the text aside."""

    def __init__(self, spec: Spec, feed: Feed, hold_back: bool = False) -> None:
        self._spec, self._feed = spec, feed
        balance, superwords = spec.model.balance_settings, spec.model.superword_settings
        if balance and feed.texts is not None:
            raise InputError("model.balance needs sources that each name their language.")
        groups = sources_by_language(spec) if balance else {"": list(spec.corpus)}
        self._names = list(groups)
        self._parallel = self._read_parallel(balance.parallel) if balance else []

        def samples(size: int, step: int = 1) -> list[TextSample]:
            return [TextSample(size // len(groups), step) for _ in groups]

        phrases = samples(superwords.sample) if superwords else []
        self._held = samples(_HELD_BACK_BYTES, _HELD_BACK_STEP) if hold_back else []
        watchers = [
            partial(_show, each) for each in zip(*filter(None, (phrases, self._held)), strict=True)
        ]
        counts = feed.count_each(word_spec(spec), list(groups.values()), watchers)
        self._scales = [each.scale for each in counts]
        self.material = Material(
            self._portions(counts, word_spec),
            self._counted(phrases, saved_spec) if superwords else None,
            self._names,
        )

    def held_back(self) -> tuple[list[Block], Material]:
        """The text that was set aside, and the material less that text."""
        phrases = self.material.phrases and self._counted(self._held, saved_spec)
        held = Material(self._counted(self._held, word_spec), phrases)
        blocks = [block for sample in self._held for block in sample.blocks()]
        return blocks, self.material.without(held)

    def _read_parallel(self, folder: str | None) -> list[list[str]]:
        if not folder:
            return []
        found = read_parallel(folder, self._feed.progress)
        texts = {canonical(stem): lines for stem, lines in found.items()}
        if missing := [name for name in self._names if name not in texts]:
            raise InputError(
                f"{folder} has no file for {', '.join(missing)}; it has {', '.join(found)}.",
                "Name each file by the language of its sources, as in en.txt.",
            )
        return [texts[name] for name in self._names]

    def _count(self, blocks: Iterable[Block], spec: Spec, scale: int = 1) -> WordCounts:
        # One thread, as the second stage of superwords needs the phrases in the text's order.
        return count_words(blocks, spec, 1, scale, self._feed.budget)

    def _counted(self, samples: Sequence[TextSample], cut: Callable[[Spec], Spec]) -> Portions:
        pairs = zip(samples, self._scales, strict=True)
        return self._portions([self._count(s.blocks(), cut(self._spec), n) for s, n in pairs], cut)

    def _portions(self, counts: Sequence[WordCounts], cut: Callable[[Spec], Spec]) -> Portions:
        balance = self._spec.model.balance_settings
        ratios = {canonical(code): n for code, n in ((balance and balance.ratios) or {}).items()}
        texts = (map(Block, pack(map(str.encode, lines))) for lines in self._parallel)
        return Portions(
            [_scaled(each, lcm(*self._scales)) for each in counts],
            [self._count(blocks, cut(self._spec)) for blocks in texts],
            [ratios[name] for name in self._names if ratios],
        )


def _show(samples: Sequence[TextSample], block: Block) -> None:
    for sample in samples:
        sample.show(block)


def _scaled(counts: WordCounts, scale: int) -> WordCounts:
    if scale == counts.scale:
        return counts
    words = counts.words._replace(counts=counts.words.counts * (scale // counts.scale))
    return replace(counts, words=words, scale=scale)
