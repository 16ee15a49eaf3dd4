"""From finished counts to the TrainingData that is held in memory."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from math import lcm

from tokspec.corpus.blocks import Block, pack
from tokspec.corpus.mix import settle_mix
from tokspec.corpus.readings import all_excerpts
from tokspec.counting.count import Counts, list_corpora
from tokspec.counting.counter import count_words
from tokspec.counting.memory import Memory
from tokspec.counting.resources import Resources
from tokspec.counting.scale.fit_memory import load_words
from tokspec.counting.scale.rare_words import sampled_count
from tokspec.counting.training_data import LanguageCounts, TrainingData, WordCounts
from tokspec.errors import InputError
from tokspec.pipeline.pipeline import Pipeline
from tokspec.pipeline.plan import Plan
from tokspec.progress import Progress
from tokspec.spec.method_validation import canonical


def load_training_data(
    plan: Plan, counts: Counts, memory: Memory, progress: Progress
) -> TrainingData:
    """All the languages' counts get one scale, so that they can be added up."""
    loaded, sample_below = load_words(list(counts.by_language.values()), plan, memory, progress)
    own_scale = {name: count.corpus.scale for name, count in counts.by_language.items()}
    scale, balance = lcm(*own_scale.values()), plan.pipeline.model.balance_settings
    ratios = {canonical(code): n for code, n in ((balance and balance.ratios) or {}).items()}
    singles = _single_counts(counts, scale, sample_below)

    def language(name: str, corpus: WordCounts, pipeline: Pipeline) -> LanguageCounts:
        corpus, parallel = replace(corpus, single_counts=singles), None
        if counts.parallel:
            blocks = map(Block, pack(map(str.encode, counts.parallel[name])))
            parallel = _count(blocks, pipeline, 1, memory)
        return LanguageCounts(name, corpus, parallel, ratios.get(name, 1))

    def rescaled(name: str, blocks: Iterable[Block]) -> Iterable[Block]:
        factor = scale // own_scale[name]
        return (block._replace(weight=block.weight * factor) for block in blocks)

    words, phrases = [], []
    for name, pieces in zip(counts.by_language, loaded, strict=True):
        if scale != own_scale[name]:
            pieces = pieces._replace(counts=pieces.counts * (scale // own_scale[name]))
        corpus = WordCounts(pieces, plan.pipeline.is_byte_level, scale)
        words.append(language(name, corpus, plan.for_counting))
    for name in list(counts.phrases):  # Each sample's text is let go once it is counted.
        blocks = rescaled(name, counts.phrases.pop(name).blocks_in_proportion())
        corpus = _count(blocks, plan.for_phrases, scale, memory)
        phrases.append(language(name, corpus, plan.for_phrases))
    held_out = [list(rescaled(name, sample.blocks())) for name, sample in counts.held_out.items()]
    return TrainingData(words, phrases, held_out, sample_below, counts.excerpts, counts.readings)


def _single_counts(counts: Counts, scale: int, sample_below: float | None) -> frozenset[int]:
    """The counts that a word which was seen once can have."""
    singles: set[int] = set()
    for corpus in (count.corpus for count in counts.by_language.values()):
        factor = scale // corpus.scale
        singles.update(count * factor for each in corpus.single_counts for count in each)
        if sample_below:
            singles.add(sampled_count(sample_below, corpus.scale) * factor)
    return frozenset(singles)


def without_held_out(plan: Plan, data: TrainingData, memory: Memory) -> TrainingData:
    def subtract(languages: Sequence[LanguageCounts], pipeline: Pipeline) -> list[LanguageCounts]:
        rest = []
        for language, blocks in zip(languages, data.held_out, strict=False):
            held = _count(blocks, pipeline, 1, memory).words
            corpus = language.corpus.plus([held._replace(counts=-held.counts)])
            rest.append(language._replace(corpus=corpus))
        return rest

    words = subtract(data.words, plan.for_counting)
    return replace(data, words=words, phrases=subtract(data.phrases, plan.for_phrases))


def read_excerpts(plan: Plan, resources: Resources, progress: Progress) -> TrainingData:
    """For a plan that learns nothing from its corpus, and is only checked on it."""
    if resources.scheduler is not None:
        raise InputError("this build counts no words, so it needs no cluster.", "Drop --scheduler.")
    if not plan.has_corpus:
        return TrainingData()
    if plan.base:
        note = "The corpus is only checked on. To learn from it, set adapt.extend_by."
        progress.note("corpus", note)
    [corpus] = list_corpora(plan, resources).values()
    for _ in corpus.blocks(progress):
        pass
    settle_mix([corpus])
    return TrainingData(excerpts=all_excerpts(corpus.readings), readings=corpus.readings)


def _count(blocks: Iterable[Block], pipeline: Pipeline, scale: int, memory: Memory) -> WordCounts:
    # One thread, as the second stage of superwords needs the phrases in the text's order.
    return count_words(blocks, pipeline, 1, scale, memory)
