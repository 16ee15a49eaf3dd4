"""From finished counts to words that training has the memory for."""

from collections.abc import Sequence
from contextlib import suppress
from importlib.util import find_spec

from tokspec.counting.memory import MAX_SYMBOLS, Memory, show, training_cost
from tokspec.counting.scale.checkpoints import ResumableCount
from tokspec.counting.scale.count_file import write_count_file
from tokspec.counting.scale.rare_words import Census, gather
from tokspec.counting.scale.workspace import KEPT_DAYS, NoRoomError
from tokspec.errors import InputError
from tokspec.kernels.pieces import Pieces
from tokspec.pipeline.plan import Plan
from tokspec.progress import Progress

# The engine pads its cells, and a sample's size is known only roughly beforehand.
_MOST_SYMBOLS = MAX_SYMBOLS * 0.9


def load_words(
    counts: Sequence[ResumableCount], plan: Plan, memory: Memory, progress: Progress
) -> tuple[list[Pieces], float | None]:
    """The words of each count, and the threshold below which they are a sample."""
    threshold, cost = plan.pipeline.model.sample_below, training_cost(plan)
    parts = (
        (words, count.corpus.scale) for count in counts for words, _ in count.store.partitions()
    )
    census = Census(parts, by_count=bool(threshold or memory.limit))
    words, size = census.kept(threshold)
    needed, held = cost.of(words, size), sum(count.store.held_bytes for count in counts)
    memory.measure(held, least_room=0)
    room = memory.room(needed, held)
    if room < needed or (memory.limit and words + size > _MOST_SYMBOLS):
        scale = max(count.corpus.scale for count in counts)
        least = memory.limit and census.least_threshold(cost, room, _MOST_SYMBOLS, scale)
        if threshold or not least:
            raise InputError(
                f"training on {words:,.0f} distinct words needs about {show(needed)} more memory, "
                f"and there is {show(room)}.",
                f"{_way_out(memory, threshold, least)} {_keep(counts)}",
            )
        threshold = least
        progress.note(
            "memory",
            f"--memory has room for {census.kept(threshold)[0] / words:.0%} of the {words:,.0f} "
            f"distinct words. Those seen fewer than {threshold:g} times are a weighted sample; "
            f"tokspec.yaml records that as `sample_below: {threshold:g}`.",
        )
    loaded = []
    for count in counts:
        kept = gather(count.store.partitions(), threshold, count.corpus.scale)
        if not kept.size:
            cause = f"`sample_below: {threshold:g}`" if threshold and words else "the pipeline"
            raise InputError(f"{count.corpus.names}: {cause} leaves no words to train on.")
        loaded.append(kept)
        count.store.drop_words()
    return loaded, threshold


def _way_out(memory: Memory, explicit: float | None, least: float | None) -> str:
    if memory.limit is None:
        return "Pass --memory SIZE to train on a sample of the rare words, or use a larger machine."
    if explicit and least:
        return f"Raise --memory, or raise model.sample_below to {least:g}, or remove that key."
    return "Raise --memory, or ask for fewer tokens."


def _keep(counts: Sequence[ResumableCount]) -> str:
    """Put the counts where another run can use them, and say how."""
    with suppress(NoRoomError):
        if not any(count.workspace.is_private for count in counts):
            for count in counts:
                count.store.save()
                count.checkpoint()
            return "The counts are kept, so the text will not be counted again."
        if len(counts) == 1 and find_spec("pyarrow"):
            with counts[0].workspace.writing("counts.parquet") as file:
                write_count_file(counts[0], file)
            path = counts[0].workspace.path / "counts.parquet"
            return f"The counts are kept for {KEPT_DAYS} days: pass --corpus {path}"
    return "The counts could not be kept. `tokspec count` saves them in a file of your choice."
