"""The two pipelines of a superword tokenizer.

The saved one cuts only at numbers and line ends, into phrases. The first stage of training cuts
there and also wherever the spec's own pre-tokenizer does.
"""

from tokenizers import Regex, pre_tokenizers

from tokspec.pipeline import hf
from tokspec.pipeline.decoder import escape
from tokspec.pipeline.spacing import Spacing
from tokspec.spec.schema.components import ByteLevel, Metaspace, PreTokenizer, Split
from tokspec.spec.schema.root import Spec


def phrase_regex(spec: Spec, spacing: Spacing) -> str:
    """Line ends, and numbers cut as the spec's pre-tokenizer cuts them."""
    space, probe = spacing.marker or " ", "a 1234567"
    words = map(spacing.readable, hf.words_function(hf.word_splitter(spec))(probe))
    wanted = [word.replace(" ", space) for word in words if word[-1].isdigit()]
    ways = [rf"{escape(space)}?\p{{N}}+", r"\p{N}+", r"\p{N}{1,3}", r"\p{N}"]

    def cuts_alike(way: str) -> bool:
        finder = pre_tokenizers.Split(Regex(way), "removed", invert=True)
        return [word for word, _ in finder.pre_tokenize_str(probe.replace(" ", space))] == wanted

    return next(filter(cuts_alike, ways), r"\p{N}{1,3}") + r"|[\r\n]+"


def word_spec(spec: Spec) -> Spec:
    """The pipeline by which words are counted."""
    if not spec.model.superword_settings:
        return spec
    steps = [step for step in spec.pre_tokenizer if not isinstance(step, ByteLevel)]
    if any(isinstance(step, ByteLevel) and step.use_regex for step in spec.pre_tokenizer):
        steps.append(Split(named="gpt2"))
    return _ending_in_phrases(spec, list(steps))


def saved_spec(spec: Spec) -> Spec:
    """The pipeline that is saved."""
    if not spec.model.superword_settings:
        return spec
    marking = [step for step in spec.pre_tokenizer if isinstance(step, Metaspace)]
    return _ending_in_phrases(spec, [step.model_copy(update={"split": False}) for step in marking])


def _ending_in_phrases(spec: Spec, steps: list[PreTokenizer]) -> Spec:
    assert spec.model.superword_settings
    byte_level = [step for step in spec.pre_tokenizer if isinstance(step, ByteLevel)]
    steps.append(Split(regex=spec.model.superword_settings.regex))
    steps += [step.model_copy(update={"use_regex": False}) for step in byte_level]
    return spec.model_copy(update={"pre_tokenizer": tuple(steps)})
