"""The corpus as a trainer sees it: as word counts, and as excerpts to check on."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tokspec.corpus.blocks import Watch
from tokspec.corpus.corpus import Corpus
from tokspec.corpus.readings import Reading
from tokspec.corpus.sampling import Excerpts
from tokspec.counting.memory import Memory, training_cost
from tokspec.errors import InputError
from tokspec.pipeline.resolve import spacing_of
from tokspec.progress import Progress
from tokspec.spec.schema.root import Spec
from tokspec.spec.schema.sources import Source

if TYPE_CHECKING:
    from tokspec.counting.scale.checkpoints import Job
    from tokspec.counting.scale.workspace import Workspace
    from tokspec.kernels.pieces import WordCounts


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

    def __post_init__(self) -> None:
        if self.workers is not None and not (isinstance(self.workers, int) and self.workers > 0):
            raise InputError(f"workers should be a whole number above 0, not {self.workers!r}.")
        if self.workers and self.scheduler is not None:
            raise InputError(
                "--workers sets the threads here, but a cluster counts.", "Pass just one."
            )
        self.budget = Memory(self.memory)
        self._threshold: float | None = None
        self._workspaces: list[Workspace] = []

    def count(self, spec: Spec) -> "WordCounts":
        """The words that a resolved spec's pipeline makes of its corpus."""
        return self.count_each(spec, [spec.corpus])[0]

    def count_each(
        self, spec: Spec, groups: Sequence[Sequence[Source]], watchers: Sequence[Watch] = ()
    ) -> list["WordCounts"]:
        """The words of each group of sources, for a trainer that holds them all at once.

        `watchers` is empty, or holds for each group a function that is shown its blocks in order.
        """
        from tokspec.counting.scale.fit_memory import fit

        self.budget.require(training_cost(spec))
        with self.counted(spec, groups, watchers) as jobs:
            counts, self._threshold = fit(jobs, spec, self.budget, self.progress)
        return counts

    @contextmanager
    def counted(
        self, spec: Spec, groups: Sequence[Sequence[Source]], watchers: Sequence[Watch] = ()
    ) -> Iterator[list["Job"]]:
        """A finished, exact count of each group. Its words may be on disk."""
        corpora = [self._corpus(spec, sources) for sources in groups]
        if watchers:
            self._require_the_text(corpora)
        with ExitStack() as stack:
            client, sizes = None, []
            if self.scheduler is not None:
                from tokspec.counting.scale import cluster

                sizes = list(map(cluster.shard_bytes, corpora))
                client = stack.enter_context(cluster.connected(self.scheduler))
            if self.budget.limit:
                _compile_elsewhere(spec)
                self.budget.measure()
            jobs = [self._job(spec, *each) for each in zip_longest(corpora, sizes, watchers)]
            for job in jobs:
                stack.callback(job.workspace.release)
                self._workspaces.append(job.workspace)
                with self.progress.stage(
                    "Reading and counting", job.corpus.size or None
                ) as advance:
                    job.counter.advance = advance
                    job.resume()
                    if client:
                        cluster.count_on(client, job)
                    else:
                        job.count_here()
                job.corpus.conclude(self.progress)
                job.store.close()
                if self.budget.limit and len(jobs) > 1:
                    job.store.save()
                self.readings += job.corpus.readings
                self.excerpts.extend(job.counter.excerpts)
            yield jobs

    def with_sampling(self, spec: Spec) -> Spec:
        """The spec, with the rule by which rare words were sampled to fit the memory."""
        if self._threshold is None:
            return spec
        model = spec.model.model_copy(update={"sample_below": self._threshold})
        return spec.model_copy(update={"model": model})

    def finish(self) -> None:
        """Remove the counts that were kept on disk in case the job did not get this far."""
        while self._workspaces:
            self._workspaces.pop().remove()

    def skim(self, spec: Spec) -> None:
        """Read the corpus for its excerpts alone."""
        corpus = self._corpus(spec, spec.corpus)
        for block in corpus.blocks(self.progress):
            self.excerpts.show(block)
        self.readings += corpus.readings

    def _corpus(self, spec: Spec, sources: Sequence[Source]) -> Corpus:
        return Corpus(sources, self.texts, "file" if spacing_of(spec).splits_lines else "line")

    def _job(
        self, spec: Spec, corpus: Corpus, shard_bytes: int | None, watch: Watch | None
    ) -> "Job":
        from tokspec.counting.scale.checkpoints import Job

        return Job(corpus, spec, self.budget, self.progress, self.workers, watch, shard_bytes)

    def _require_the_text(self, corpora: Sequence[Corpus]) -> None:
        needer = "this build (model.superwords, or --sizes without --held-back)"
        if self.scheduler is not None:
            raise InputError(
                f"{needer} needs the text itself, which stays on a cluster's workers.",
                "Build without --scheduler; `limit:` on a source bounds how much is read.",
            )
        for corpus in corpora:
            corpus.refuse_count_files(needer, tables_too=True)


def _compile_elsewhere(spec: Spec) -> None:
    import pickle
    import subprocess
    import sys

    command, away = [sys.executable, "-m", "tokspec.builder.warm_up"], Path(__file__).parents[2]
    subprocess.run(command, input=pickle.dumps(spec), capture_output=True, cwd=away)
