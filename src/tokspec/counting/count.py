"""Count a plan's corpus exactly, in one pass, here or on a cluster."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cached_property, partial

from tokspec.corpus.corpus import Corpus
from tokspec.corpus.mix import MixSample, SourceSamples, settle_mix
from tokspec.corpus.parallel import read_parallel
from tokspec.corpus.readings import Reading, all_excerpts
from tokspec.corpus.sampling import Excerpts
from tokspec.counting.identity import check_count_file
from tokspec.counting.resources import Resources
from tokspec.counting.scale.checkpoints import ResumableCount
from tokspec.counting.shard_counter import ShardCounter
from tokspec.errors import InputError
from tokspec.pipeline.hf import normalized
from tokspec.pipeline.plan import Plan
from tokspec.progress import Progress
from tokspec.spec.method_validation import canonical, sources_by_language
from tokspec.spec.schema.forbid import holds_forbidden

_HELD_OUT_BYTES = 1_000_000
_HELD_OUT_STEP = 20


@dataclass
class Counts:
    """A finished count, whose words may be on disk. Each mapping is by language."""

    parallel: dict[str, list[str]]
    phrases: dict[str, MixSample]
    held_out: dict[str, SourceSamples]
    by_language: dict[str, ResumableCount] = field(default_factory=dict)
    readings: list[Reading] = field(default_factory=list)

    @cached_property
    def excerpts(self) -> Excerpts:
        return all_excerpts(self.readings)


def default_split(plan: Plan) -> str:
    """Return what one document of a text file is, for a source that does not say."""
    return "file" if plan.for_counting.spacing.splits_lines else "line"


def list_corpora(plan: Plan, resources: Resources) -> dict[str, Corpus]:
    """Find the files of each language, and refuse now any that could not be counted."""
    model = plan.pipeline.model
    groups = sources_by_language(plan.spec) if model.balance_settings else {"": plan.spec.corpus}
    split, whole_lines = default_split(plan), bool(model.forbid)
    corpora = {name: Corpus(sources, split, whole_lines) for name, sources in groups.items()}
    if model.superword_settings or plan.holds_out:
        needer = "model.superwords" if model.superword_settings else "--sizes without --held-back"
        if resources.scheduler is not None:
            raise InputError(
                f"{needer} needs the text itself, which stays on a cluster's workers.",
                "Build without --scheduler; `limit:` on a source bounds how much is read.",
            )
        for corpus in corpora.values():
            corpus.refuse_count_files(needer, tables_too=True)
    for corpus in corpora.values():
        for shard in corpus.shards:
            check_count_file(shard, plan.for_counting)
    return corpora


@contextmanager
def count_corpora(
    corpora: dict[str, Corpus], plan: Plan, resources: Resources, progress: Progress
) -> Iterator[Counts]:
    counts = Counts(_parallel_text(plan, list(corpora), progress), {}, {})
    superwords, memory = plan.pipeline.model.superword_settings, resources.memory
    for name, corpus in corpora.items():
        if superwords:
            size = superwords.sample // len(corpora)
            counts.phrases[name] = MixSample(corpus, size, _forbidden_test(plan))
        if plan.holds_out:
            counts.held_out[name] = SourceSamples(
                corpus, _HELD_OUT_BYTES // len(corpora), _HELD_OUT_STEP
            )
    with ExitStack() as workspaces:
        with ExitStack() as connection:
            shard_bytes: dict[str, int] = {}
            count_the_rest: Callable[[ResumableCount], None] = ResumableCount.count_here
            if resources.scheduler is not None:
                from tokspec.counting.scale import cluster

                shard_bytes = {name: cluster.shard_bytes(each) for name, each in corpora.items()}
                client = connection.enter_context(cluster.connected(resources.scheduler))
                count_the_rest = partial(cluster.count_on, client)
            memory.measure()
            threads = resources.threads
            for name, corpus in corpora.items():
                samples = [each[name] for each in (counts.phrases, counts.held_out) if each]
                counter = ShardCounter(
                    plan.for_counting,
                    threads,
                    memory.tables(threads),
                    samples,
                    plan.dedups or plan.saves_counts,
                )
                count = ResumableCount(corpus, counter, memory, progress, shard_bytes.get(name))
                workspaces.callback(count.workspace.release)
                count.run(count_the_rest)
                if memory.limit and len(corpora) > 1:
                    count.store.save()
                counts.by_language[name] = count
                counts.readings += corpus.readings
        settle_mix(list(corpora.values()))
        for count in counts.by_language.values():
            count.store.factors = count.corpus.factors
        yield counts
    for count in counts.by_language.values():
        count.workspace.remove()


def _forbidden_test(plan: Plan) -> Callable[[str], bool] | None:
    """Make a function that finds `model.forbid` in a text, before or after normalization."""
    if not (entries := plan.pipeline.model.forbid):
        return None
    holds, normalizer = holds_forbidden(entries), plan.pipeline.hf_stage("normalizer")
    return lambda text: holds(text) or holds(normalized(normalizer, text))


def _parallel_text(plan: Plan, languages: list[str], progress: Progress) -> dict[str, list[str]]:
    balance = plan.pipeline.model.balance_settings
    if not (balance and balance.parallel):
        return {}
    found = read_parallel(balance.parallel, progress)
    texts = {canonical(stem): lines for stem, lines in found.items()}
    if missing := [name for name in languages if name and name not in texts]:
        raise InputError(
            f"{balance.parallel} has no file for {', '.join(missing)}; it has {', '.join(found)}.",
            "Name each file by the language of its sources, as in en.txt.",
        )
    return texts
