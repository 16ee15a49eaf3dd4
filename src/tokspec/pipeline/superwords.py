"""The two pipelines of a superword (SuperBPE) tokenizer.

The saved one splits only at numbers and line ends, into phrases. The first stage of training
splits there and also wherever the spec's own pre-tokenizer does, into words.
"""

from dataclasses import replace

from tokenizers import Regex, pre_tokenizers

from tokspec.pipeline.hf import escape
from tokspec.pipeline.pipeline import Pipeline
from tokspec.spec.schema.components import ByteLevel, Metaspace, PreTokenizer, Split
from tokspec.spec.schema.patterns import NAMED_PATTERNS


def phrase_regex(pipeline: Pipeline) -> str:
    """Match line ends, and numbers as the pipeline's pre-tokenizer splits them."""
    space, probe = pipeline.spacing.marker or " ", "a 1234567"
    words = map(pipeline.spacing.readable, pipeline.words_function()(probe))
    wanted = [word.replace(" ", space) for word in words if word[-1].isdigit()]
    ways = [rf"{escape(space)}?\p{{N}}+", r"\p{N}+", r"\p{N}{1,3}", r"\p{N}"]

    def splits_alike(way: str) -> bool:
        finder = pre_tokenizers.Split(Regex(way), "removed", invert=True)
        return [word for word, _ in finder.pre_tokenize_str(probe.replace(" ", space))] == wanted

    return next(filter(splits_alike, ways), r"\p{N}{1,3}") + r"|[\r\n]+"


def word_pipeline(pipeline: Pipeline) -> Pipeline:
    """Return the pipeline by which words are counted. Without superwords it is unchanged."""
    steps: list[PreTokenizer] = [s for s in pipeline.pre_tokenizer if not isinstance(s, ByteLevel)]
    if any(isinstance(step, ByteLevel) and step.use_regex for step in pipeline.pre_tokenizer):
        steps.append(Split(named="gpt2"))
    return _ending_in_phrases(pipeline, steps)


def phrase_pipeline(pipeline: Pipeline) -> Pipeline:
    """Return the pipeline of the second stage, which is saved. Without superwords, the same."""
    steps = (step for step in pipeline.pre_tokenizer if isinstance(step, Metaspace))
    return _ending_in_phrases(pipeline, [step.replace(split=False) for step in steps])


def _ending_in_phrases(pipeline: Pipeline, steps: list[PreTokenizer]) -> Pipeline:
    if not (superwords := pipeline.model.superword_settings):
        return pipeline
    last = (s.replace(use_regex=False) for s in pipeline.pre_tokenizer if isinstance(s, ByteLevel))
    phrases = [Split(regex=superwords.regex)]
    if superwords.regex == NAMED_PATTERNS["superbpe"]:  # It would let a token span lines.
        phrases.append(Split(regex=r"[\r\n]+", training_only=True))
    return replace(pipeline, pre_tokenizer=(*steps, *phrases, *last))
