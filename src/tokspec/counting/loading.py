"""Load finished counts into memory, as TrainingData."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from importlib.util import find_spec
from math import lcm
from typing import NamedTuple

from tokspec.corpus.blocks import Block, pack
from tokspec.corpus.mix import settle_mix
from tokspec.corpus.readings import all_excerpts
from tokspec.counting.count import Counts, list_corpora
from tokspec.counting.counter import count_words
from tokspec.counting.dedup import CopiedWords, phrases_counted_once, runs_counted_once
from tokspec.counting.memory import MAX_SYMBOLS, Memory, training_cost
from tokspec.counting.resources import Resources
from tokspec.counting.scale.checkpoints import ResumableCount
from tokspec.counting.scale.count_file import write_count_file
from tokspec.counting.scale.rare_words import Census, gather
from tokspec.counting.scale.workspace import KEPT_DAYS, NoRoomError
from tokspec.counting.training_data import LanguageCounts, TrainingData, WordCounts
from tokspec.errors import InputError
from tokspec.holding.rule import show
from tokspec.kernels.pieces import Pieces
from tokspec.pipeline.pipeline import Pipeline
from tokspec.pipeline.plan import Plan
from tokspec.progress import Progress
from tokspec.spec.method_validation import canonical

# The engine pads its cells, and a sample's size is known only roughly beforehand.
_MOST_SYMBOLS = MAX_SYMBOLS * 0.9


class _Loaded(NamedTuple):
    """One language's words, as the fields of `LanguageCounts`."""

    corpus: Pieces
    copies: Pieces
    uncut: Pieces | None


def load_training_data(
    plan: Plan, counts: Counts, memory: Memory, progress: Progress
) -> TrainingData:
    """Load every language's counts at one scale, so that they can be added up."""
    loaded, sample_below = _load_words(list(counts.by_language.values()), plan, memory, progress)
    own_scale = {name: count.corpus.scale for name, count in counts.by_language.items()}
    scale, balance = lcm(*own_scale.values()), plan.pipeline.model.balance_settings
    ratios = {canonical(code): n for code, n in ((balance and balance.ratios) or {}).items()}

    def language(name: str, corpus: WordCounts, pipeline: Pipeline) -> LanguageCounts:
        parallel = None
        if counts.parallel and name:
            blocks = map(Block, pack(map(str.encode, counts.parallel[name])))
            parallel = _count(blocks, pipeline, 1, memory)
        return LanguageCounts(name, corpus, parallel, ratios.get(name, 1))

    def rescaled(name: str, blocks: Iterable[Block]) -> Iterable[Block]:
        factor = scale // own_scale[name]
        return (block._replace(weight=block.weight * factor) for block in blocks)

    def at_scale(name: str, pieces: Pieces) -> WordCounts:
        if scale != own_scale[name]:
            pieces = pieces._replace(counts=pieces.counts * (scale // own_scale[name]))
        return WordCounts.of(pieces, plan.pipeline.is_byte_level, scale)

    words, phrases = [], []
    for name, (pieces, copied, uncut) in zip(counts.by_language, loaded, strict=True):
        counted = language(name, at_scale(name, pieces), plan.for_counting)
        whole = at_scale(name, uncut) if uncut else None
        words.append(counted._replace(copies=at_scale(name, copied), uncut=whole))
    for name, (_, copied, _) in zip(list(counts.phrases), loaded, strict=False):
        # Each sample's text is let go once it is counted.
        blocks = rescaled(name, counts.phrases.pop(name).blocks_in_proportion())
        corpus = _count(blocks, plan.for_phrases, scale, memory)
        if plan.dedups:
            corpus = phrases_counted_once(corpus, copied, plan.for_counting)
        phrases.append(language(name, corpus, plan.for_phrases))
    held_out = [
        [list(rescaled(name, blocks)) for blocks in samples.by_source()]
        for name, samples in counts.held_out.items()
    ]
    return TrainingData(words, phrases, held_out, sample_below, counts.excerpts, counts.readings)


def without_held_out(plan: Plan, data: TrainingData, memory: Memory) -> TrainingData:
    def subtract(languages: Sequence[LanguageCounts], pipeline: Pipeline) -> list[LanguageCounts]:
        rest = []
        for language, sources in zip(languages, data.held_out, strict=False):
            blocks = [block for source in sources for block in source]
            weight = min((block.weight for block in blocks), default=1)
            corpus = language.corpus.minus(_count(blocks, pipeline, 1, memory), weight)
            rest.append(language._replace(corpus=corpus))
        return rest

    words = subtract(data.words, plan.for_counting)
    return replace(data, words=words, phrases=subtract(data.phrases, plan.for_phrases))


def read_excerpts(plan: Plan, resources: Resources, progress: Progress) -> TrainingData:
    """Read only excerpts, for a plan that uses its corpus for checks and not for training."""
    if resources.scheduler is not None:
        raise InputError("this build counts no words, so it needs no cluster.", "Drop --scheduler.")
    if not plan.spec.corpus:
        return TrainingData()
    if plan.base:
        note = "The corpus is used for checks, not for training. To train, set adapt.extend_by."
        progress.note(note)
    [corpus] = list_corpora(plan, resources).values()
    for _ in corpus.blocks(progress):
        pass
    settle_mix([corpus])
    return TrainingData(excerpts=all_excerpts(corpus.readings), readings=corpus.readings)


def _count(blocks: Iterable[Block], pipeline: Pipeline, scale: int, memory: Memory) -> WordCounts:
    # One thread, as the second stage of superwords needs the phrases in the text's order.
    return count_words(blocks, pipeline, 1, scale, memory)


def _load_words(
    counts: Sequence[ResumableCount], plan: Plan, memory: Memory, progress: Progress
) -> tuple[list[_Loaded], float | None]:
    """Return each count's words and copies, and the threshold below which they are a sample."""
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
            f"--memory has room for {census.kept(threshold)[0] / words:.0%} of the {words:,.0f} "
            f"distinct words. Those seen fewer than {threshold:g} times are a weighted sample; "
            f"tokspec.yaml records that as `sample_below: {threshold:g}`.",
        )
    loaded = []
    for count in counts:
        scale, partitions = count.corpus.scale, count.store.partitions()
        once = max(1, round(census.least_weight * scale))
        copied = CopiedWords(once, (threshold or 0) * scale)
        kept = gather(
            copied.counted_once(partitions) if plan.dedups else partitions, threshold, scale
        )
        if not kept.size:
            cause = f"`sample_below: {threshold:g}`" if threshold and words else "the pipeline"
            raise InputError(f"{count.corpus.names}: {cause} leaves no words to train on.")
        cut = runs_counted_once(kept, once) if plan.dedups and len(kept.contexts) else kept
        loaded.append(_Loaded(cut, copied.words, kept if plan.base and cut is not kept else None))
        count.store.drop_words()
    return loaded, threshold


def _way_out(memory: Memory, explicit: float | None, least: float | None) -> str:
    if memory.limit is None:
        return "Pass --memory SIZE to train on a sample of the rare words, or use a larger machine."
    if explicit and least:
        return f"Raise --memory, or raise model.sample_below to {least:g}, or remove that key."
    return "Raise --memory, or ask for fewer tokens."


def _keep(counts: Sequence[ResumableCount]) -> str:
    """Save the counts for another run, and return a sentence that says how to use them."""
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
