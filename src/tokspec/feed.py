"""The corpus as a trainer sees it: as word counts, and as excerpts to check on."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from tokspec.corpus.blocks import Block
from tokspec.corpus.reader import Corpus, Reading
from tokspec.corpus.sampling import Excerpts
from tokspec.errors import InputError
from tokspec.pipeline.resolving import spacing_of
from tokspec.progress import Progress
from tokspec.spec.root import Spec
from tokspec.spec.sources import Source

if TYPE_CHECKING:
    from tokspec.counting.pieces import WordCounts


@dataclass
class Feed:
    """Reads a spec's sources, or else `texts`. Reading fills in `readings` and `excerpts`."""

    progress: Progress
    texts: Iterable[Any] | None = None
    workers: int | None = None
    memory: str | int | None = None
    scheduler: Any = None
    readings: list[Reading] = field(default_factory=list)
    excerpts: Excerpts = field(default_factory=Excerpts)

    def count(
        self,
        spec: Spec,
        sources: Sequence[Source] | None = None,
        watch: Callable[[Block], None] | None = None,
    ) -> "WordCounts":
        """The words that a resolved spec's pipeline makes of its corpus, or of these `sources`.

        `watch` is shown each block of text, in order, for methods that need more than words.
        """
        from tokspec.counting.counter import count_words

        corpus = self._corpus(spec, spec.corpus if sources is None else sources)
        counts = count_words(self._blocks(corpus, watch), spec, self.workers, corpus.scale)
        if not counts.words.size:
            raise InputError(f"{corpus.names}: the pipeline leaves no words to train on.")
        return counts

    def count_each(
        self,
        spec: Spec,
        groups: Sequence[Sequence[Source]],
        watch: Callable[[Block], None] | None = None,
    ) -> list["WordCounts"]:
        """The words of each group of sources, for a trainer that holds them all at once."""
        return [self.count(spec, sources, watch) for sources in groups]

    def with_sampling(self, spec: Spec) -> Spec:
        """The spec, with the rule by which rare words were sampled to fit the memory."""
        return spec

    def finish(self) -> None:
        """Remove the counts that were kept on disk in case the job did not get this far."""

    def skim(self, spec: Spec) -> None:
        """Read the corpus for its excerpts alone."""
        for _ in self._blocks(self._corpus(spec, spec.corpus), None):
            pass

    def _corpus(self, spec: Spec, sources: Sequence[Source]) -> Corpus:
        return Corpus(sources, self.texts, "file" if spacing_of(spec).cuts_lines else "line")

    def _blocks(self, corpus: Corpus, watch: Callable[[Block], None] | None) -> Iterator[Block]:
        for block in corpus.blocks(self.progress):
            self.excerpts.show(block)
            if watch:
                watch(block)
            yield block
        self.readings += corpus.readings
