"""The one flow of a build from nothing, a build from a base, a sweep of sizes and a count."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from tokspec.builder.planning import load_base_of, make_plan
from tokspec.builder.replacing import check_output, check_plan_fits_model
from tokspec.builder.replacing_counts import check_count_output, count_target
from tokspec.builder.result import Built
from tokspec.builder.save import check_and_save
from tokspec.checks.build import check_corpus, check_plan
from tokspec.corpus.readings import Reading
from tokspec.counting.count import Counts, count_corpora, list_corpora
from tokspec.counting.loading import load_training_data, read_excerpts
from tokspec.counting.memory import giving_back_at_once, training_cost
from tokspec.counting.resources import Resources
from tokspec.counting.scale.count_file import save_counts
from tokspec.counting.training_data import TrainingData
from tokspec.errors import tokenizers_panics
from tokspec.formats.huggingface.new_class import with_model_class
from tokspec.pipeline.assemble import assemble
from tokspec.pipeline.crashes import own_regexes
from tokspec.pipeline.plan import Plan
from tokspec.progress import Progress
from tokspec.spec.schema.root import Spec
from tokspec.training.trainer import Trainer
from tokspec.training.word_length import with_word_limit

if TYPE_CHECKING:
    from tokspec.builder.sweep import SizeComparison


@dataclass(frozen=True)
class Flow:
    """All that a caller gives besides the spec."""

    resources: Resources
    progress: Progress
    resizes_model: bool = False  # The caller then puts a model that fits into the folder.

    def build(
        self, specs: Mapping[Path, Spec], force: bool, comparison: "SizeComparison | None" = None
    ) -> list[Built]:
        """Build each spec into its folder. They differ at most in their size, smallest first."""
        for output, spec in specs.items():
            check_output(spec, output, force)
        plans = self._plans(list(specs.values()))
        for plan, output in zip(plans, specs, strict=True):
            check_plan_fits_model(plan, output, force)
        with self._training_data(plans[-1], bool(comparison and comparison.holds_out)) as data:
            plans = [with_word_limit(plan, data, self.progress) for plan in plans]
            if comparison:
                comparison.start(plans, data, self.resources)
            trainer, builds = Trainer(data, plans[-1], self.resources.threads), []
            for plan, output in zip(plans, specs, strict=True):
                notes = self.progress.branch()
                vocabulary = trainer.train(plan, notes)
                if plan is plans[-1]:
                    del trainer  # Saving needs its memory, as it may load the folder's tokenizer.
                bundle = assemble(plan, vocabulary)
                if plan.base:
                    from tokspec.formats.huggingface.base_class import with_base_class

                    bundle = with_base_class(plan, bundle, notes)
                else:
                    bundle = with_model_class(bundle)
                built = check_and_save(
                    plan, data, vocabulary, bundle, output, force, notes, self.resizes_model
                )
                builds.append(built)
            return builds

    def count(self, spec: Spec, output: Path, force: bool) -> tuple[int, list[Reading]]:
        """Stop after counting, and save the counts. Return how many words, and the readings."""
        check_count_output(output, spec, force)
        [plan] = self._plans([spec])
        with self._counts(plan) as counts, self.progress.stage("Saving"):
            [count] = counts.by_language.values()
            with count_target(output, counts.readings, force, self.progress) as target:
                return save_counts(count, target), counts.readings

    def _plans(self, specs: list[Spec]) -> list[Plan]:
        base, memory = load_base_of(specs[0]), self.resources.memory
        plans = [make_plan(spec, base, memory, self.progress) for spec in specs]
        with tokenizers_panics(own_regexes(specs[0])):
            for plan in plans:
                check_plan(plan, self.progress)
        return plans

    @contextmanager
    def _training_data(self, plan: Plan, holds_out: bool) -> Iterator[TrainingData]:
        self.resources.memory.require(training_cost(plan))
        if plan.needs_counts:
            with self._counts(plan, holds_out) as counts:
                yield load_training_data(plan, counts, self.resources.memory, self.progress)
        else:
            data = read_excerpts(plan, self.resources, self.progress)
            with tokenizers_panics(own_regexes(plan.spec)):
                check_corpus(plan, data.excerpts, self.progress)
                yield data

    @contextmanager
    def _counts(self, plan: Plan, holds_out: bool = False) -> Iterator[Counts]:
        """The count's checkpoints stay until the block has ended well."""
        is_limited = bool(self.resources.memory.limit)
        with giving_back_at_once() if is_limited else nullcontext():
            corpora = list_corpora(plan, self.resources, holds_out)
            if is_limited:
                from tokspec.builder.warm_up import compile_elsewhere

                compile_elsewhere(plan.for_counting, self.progress)
            with (
                tokenizers_panics(own_regexes(plan.spec)),
                count_corpora(corpora, plan, self.resources, self.progress, holds_out) as counts,
            ):
                check_corpus(plan, counts.excerpts, self.progress)
                yield counts
