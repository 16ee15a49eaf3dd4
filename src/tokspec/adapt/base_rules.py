"""Find the rules that a base was trained under, so that its new tokens are of the same kinds.

tokenizer.json does not hold them all. Mistral's has no pre-tokenizer that splits, yet none of its
tokens joins two digits or two words: SentencePiece kept those apart only in training.
"""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

from tokspec import bytelevel
from tokspec.pipeline import hf
from tokspec.pipeline.bundle import Bundle
from tokspec.pipeline.characters import DIGIT, LINE_END, NUMERAL, PUNCTUATION, RETURN, SPACE
from tokspec.pipeline.conventions import LETTER, Conventions, Neighbours
from tokspec.pipeline.describe import spec_of
from tokspec.pipeline.pipeline import Pipeline
from tokspec.pipeline.token_texts import TokenTexts
from tokspec.spec.schema.components import PreTokenizer, Split
from tokspec.spec.schema.keep_apart import KINDS, PAIRS

_EXAMPLES = {
    LETTER: "a",
    DIGIT: "1",
    NUMERAL: "۱",
    PUNCTUATION: ".",
    SPACE: " ",
    LINE_END: "\n",
    RETURN: "\r",
}
# Any text has these joins so often that a trainer learns them, unless a rule stops it.
_EVERYDAY_JOINS = (LETTER, SPACE), (LETTER, PUNCTUATION)
_LEAST_VOCABULARY = 100  # Fewer tokens than this show no rule.
_MANY_TOKENS, _NEXT_TO_NONE = 1000, 0.005
_LARGE_VOCABULARY = 10_000  # It has numbers, unless a rule stops it.


class BaseRules:
    def __init__(self, base: Bundle) -> None:
        self._base = base

    @cached_property
    def _conventions(self) -> Conventions:
        return Conventions.of(TokenTexts(self._base))

    @property
    def _has_superwords(self) -> bool:
        is_usual = self._conventions.is_usual
        return is_usual(LETTER, SPACE) and is_usual(SPACE, LETTER)

    def keep_apart(self) -> dict[str, tuple[str, ...]]:
        """Return the value of `model.keep_apart` that the base's tokens follow."""
        own = Pipeline.of(spec_of(self._base))
        own = replace(own, pre_tokenizer=self.for_counting(own, keeps_tokens=True))
        apart = _avoided_joins(self._conventions, own)
        if self._has_superwords:  # Only model.superwords has the bounds that keep those safe.
            apart |= {(kind, SPACE) for kind in (LETTER, DIGIT, NUMERAL, PUNCTUATION)}
        table = {left: tuple(right for right in KINDS if (left, right) in apart) for left in KINDS}
        return {left: rights for left, rights in table.items() if rights}

    def for_counting(self, pipeline: Pipeline, keeps_tokens: bool) -> tuple[PreTokenizer, ...]:
        """Return the pre-tokenizer to count by. Superwords that stay are found only in phrases."""
        steps, splits = pipeline.pre_tokenizer, self._word_splits(pipeline)
        if not keeps_tokens and self._has_superwords and len(pipeline.words_function()("a b")) == 1:
            splits = [Split(named="llama2" if pipeline.spacing.marker else "multilingual")]
        at = next((at for at, step in enumerate(steps) if step.type == "ByteLevel"), len(steps))
        return *steps[:at], *splits, *steps[at:]

    def _word_splits(self, pipeline: Pipeline) -> list[Split]:
        """Return the steps that give words to count, if this pipeline leaves whole lines."""
        base, spacing = self._base, pipeline.spacing
        if len(pipeline.words_function()("a b")) > 1 or not spacing.marker or spacing.byte_level:
            return []
        if _is_split_as_by_llama2(base):
            return [Split(named="llama2", training_only=True)]
        if self._conventions.is_usual(LETTER, SPACE):
            return []
        named = base.added_ids.keys() | set(bytelevel.FALLBACK_TOKENS)
        longer = "".join(t for t in base.vocabulary.tokens if len(t) > 1 and t not in named)
        space = hf.escape(spacing.marker)
        alone = space + "".join(kind for kind in (r"\d", r"\n") if not re.search(kind, longer))
        return [Split(regex=f"{space}?[^{alone}]+|{space}+(?![^{space}])|[{alone}]")]


def _avoided_joins(conventions: Conventions, pipeline: Pipeline) -> set[Neighbours]:
    """List the joins that the base avoids.

    A missing join may only mean that its corpus had none: GPT-2 has no indents. So the join counts
    if the base has many tokens of both kinds, or if it lacks even an everyday join.
    """
    words, passes = conventions.holders[LETTER], _pre_tokenizer_test(pipeline)
    missing = {join for join in PAIRS if not conventions.is_usual(*join)}
    if words >= _LEAST_VOCABULARY and any(map(passes, missing.intersection(_EVERYDAY_JOINS))):
        return missing
    telling = {join for join in missing if _is_conspicuous(join, conventions)}
    if words >= _LARGE_VOCABULARY:
        telling |= missing & {(DIGIT, DIGIT), (SPACE, DIGIT)}
    return set(filter(passes, telling))


def _is_conspicuous(join: Neighbours, conventions: Conventions) -> bool:
    """Tell whether many tokens could make the join, and next to none do."""
    could, do = conventions.could_join(*join), conventions.joins.get(join)
    return could >= _MANY_TOKENS and not (do and do.tokens > _NEXT_TO_NONE * could)


def _pre_tokenizer_test(pipeline: Pipeline) -> Callable[[Neighbours], bool]:
    """Make a function that tells whether a join gets past the pre-tokenizer.

    One that does not is the pre-tokenizer's to decide, exceptions such as GPT-2's `'s` included.
    """
    split = pipeline.words_function()

    def passes(join: Neighbours) -> bool:
        text = "aя" if join == (LETTER, LETTER) else _EXAMPLES[join[0]] + _EXAMPLES[join[1]]
        return any(text in pipeline.spacing.readable(word) for word in split(text))

    return passes


def _is_split_as_by_llama2(base: Bundle) -> bool:
    """Tell whether that preset trained the base. The preset's count files then serve it too."""
    steps = (*base.steps("normalizer"), *base.steps("pre_tokenizer"))
    if [step["type"] for step in steps] != ["Prepend", "Metaspace"] or base.model.type != "BPE":
        return False
    words = hf.stage_of("pre_tokenizer", [Split(named="llama2")]).pre_tokenize_str
    return all(len(words("".join(merge))) == 1 for merge in base.model.merges)
