"""From finished counts to words that training has the memory for."""

from collections.abc import Sequence
from contextlib import suppress
from importlib.util import find_spec

from tokspec.counting.memory import MAX_SYMBOLS, Memory, show, training_cost
from tokspec.counting.scale.checkpoints import Job
from tokspec.counting.scale.rare_words import Census, gather
from tokspec.counting.scale.workspace import KEPT_DAYS, NoRoomError
from tokspec.errors import InputError
from tokspec.kernels.pieces import WordCounts
from tokspec.progress import Progress
from tokspec.spec.schema.root import Spec

# The engine pads its cells, and a sample's size is known only roughly beforehand.
_MOST_SYMBOLS = MAX_SYMBOLS * 0.9


def fit(
    jobs: Sequence[Job], spec: Spec, memory: Memory, progress: Progress
) -> tuple[list[WordCounts], float | None]:
    """The words of each job, and the threshold below which they are a sample."""
    threshold, cost = spec.model.sample_below, training_cost(spec)
    parts = ((words, job.corpus.scale) for job in jobs for words, _ in job.store.partitions())
    census = Census(parts, by_count=bool(threshold or memory.limit))
    words, size = census.kept(threshold)
    needed, held = cost.of(words, size), sum(job.store.held_bytes for job in jobs)
    memory.measure(held, least_room=0)
    room = memory.room(needed, held)
    if room < needed or (memory.limit and words + size > _MOST_SYMBOLS):
        scale = max(job.corpus.scale for job in jobs)
        least = memory.limit and census.least_threshold(cost, room, _MOST_SYMBOLS, scale)
        if threshold or not least:
            raise InputError(
                f"training on {words:,.0f} distinct words needs about {show(needed)} more memory, "
                f"and there is {show(room)}.",
                f"{_way_out(memory, threshold, least)} {_keep(jobs)}",
            )
        threshold = least
        progress.note(
            "memory",
            f"--memory has room for {census.kept(threshold)[0] / words:.0%} of the {words:,.0f} "
            f"distinct words. Those seen fewer than {threshold:g} times are a weighted sample; "
            f"tokspec.yaml records that as `sample_below: {threshold:g}`.",
        )
    counts = []
    for job in jobs:
        kept = gather(job.store.partitions(), threshold, job.corpus.scale)
        if not kept.size:
            cause = f"`sample_below: {threshold:g}`" if threshold and words else "the pipeline"
            raise InputError(f"{job.corpus.names}: {cause} leaves no words to train on.")
        counts.append(WordCounts(kept, spec.is_byte_level, job.corpus.scale))
    return counts, threshold


def _way_out(memory: Memory, stated: float | None, least: float | None) -> str:
    if memory.limit is None:
        return "Pass --memory SIZE to train on a sample of the rare words, or use a larger machine."
    if stated and least:
        return f"Raise --memory, or raise model.sample_below to {least:g}, or remove that key."
    return "Raise --memory, or lower vocab_size."


def _keep(jobs: Sequence[Job]) -> str:
    """Put the counts where another run can use them, and say how."""
    with suppress(NoRoomError):
        if not any(job.workspace.is_private for job in jobs):
            for job in jobs:
                job.store.save()
                job.checkpoint()
            return "The counts are kept, so the text will not be counted again."
        if len(jobs) == 1 and find_spec("pyarrow"):
            from tokspec.counting.scale.count_file import save_counts

            with jobs[0].workspace.writing("counts.parquet") as file:
                save_counts(jobs[0], file)
            path = jobs[0].workspace.path / "counts.parquet"
            return f"The counts are kept for {KEPT_DAYS} days: pass --corpus {path}"
    return "The counts could not be kept. `tokspec count` saves them in a file of your choice."
