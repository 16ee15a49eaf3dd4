"""A tokenizer's stages and named tokens: all of it but the learned vocabulary."""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import tokenizers

from tokspec import bytelevel
from tokspec.pipeline import hf
from tokspec.pipeline.spacing import Spacing
from tokspec.spec.schema.components import (
    Decoder,
    Normalizer,
    PostProcessor,
    Prepend,
    PreTokenizer,
    Replace,
    Split,
)
from tokspec.spec.schema.forbid import CUT
from tokspec.spec.schema.models import AnyModel
from tokspec.spec.schema.root import HasStages, Spec
from tokspec.spec.schema.segmenters import Segmenter
from tokspec.spec.schema.tokens import Series, SpecialTokens, Token


@dataclass(frozen=True)
class Pipeline(HasStages):
    """Each field is the spec's key of that name. `resolve` returns one with no value left open."""

    normalizer: tuple[Normalizer, ...]
    pre_tokenizer: tuple[PreTokenizer, ...]
    segmenter: Segmenter | None
    model: AnyModel
    post_processor: tuple[PostProcessor, ...]
    decoder: tuple[Decoder, ...]
    special_tokens: SpecialTokens
    added_tokens: tuple[Token | Series, ...]
    model_input_names: tuple[str, ...] | None

    @classmethod
    def of(cls, spec: Spec) -> "Pipeline":
        return cls(*(getattr(spec, field.name) for field in fields(cls)))

    def written_into(self, spec: Spec) -> Spec:
        """Return the spec with these values in place of its own."""
        return spec.replace(**{field.name: getattr(self, field.name) for field in fields(self)})

    @cached_property
    def merged_characters(self) -> list[str]:
        """List the added tokens such as é that would be taken for a byte, and become merges."""
        texts = (token.content for token in self.ordinary_tokens() if len(token.content) == 1)
        return [text for text in texts if self.is_byte_level and bytelevel.is_misread(text)]

    @cached_property
    def matched_tokens(self) -> list[Token]:
        """List the tokens that the encoder matches in the text, before the model sees it."""
        return [t for t in self.named_tokens() if t.content not in self.merged_characters]

    @cached_property
    def cut_tokens(self) -> list[Token]:
        """List what counting cuts out of the text: the matched tokens and the forbidden texts."""
        normalizer = self.hf_stage("normalizer")

        def token(text: str) -> Token:
            # Matched after normalization, it is also found in the other spellings that become it.
            form = hf.normalized(normalizer, text)
            is_kept = bool(normalizer and form) and form in hf.normalized(normalizer, f"a{text}a")
            return Token.model_construct(content=text, normalized=is_kept)

        forbidden = {entry.text: token(entry.text) for entry in self.model.forbid if entry.text}
        return list(({t.content: t for t in self.matched_tokens} | forbidden).values())

    @property
    def cut_patterns(self) -> list[Split]:
        """List the steps that cut out the forbidden regular expressions."""
        return [Split(regex=e.regex, behavior="removed") for e in self.model.forbid if e.regex]

    @cached_property
    def fixed_tokens(self) -> frozenset[str]:
        """Return the tokens that have an id whatever is learned."""
        fallback = bytelevel.FALLBACK_TOKENS if self.model.falls_back else ()
        return frozenset(token.content for token in self.matched_tokens).union(fallback)

    @property
    def unlearnable_tokens(self) -> frozenset[str]:
        """Return the fixed tokens that ordinary text must never be encoded as."""
        words = (token.content for token in self.ordinary_tokens())
        return self.fixed_tokens.difference(
            word for word in words if word.isascii() or not self.is_byte_level
        )

    @property
    def written_by_normalizer(self) -> dict[int, str]:
        """Map the index of each of the user's Replace and Prepend steps to what it writes."""
        return {
            index: step.content if isinstance(step, Replace) else step.prepend
            for index, step in enumerate(self.normalizer)
            if isinstance(step, Replace | Prepend) and not step.origin().is_preset
        }

    @cached_property
    def spacing(self) -> Spacing:
        return Spacing.of(self._before_the_model())

    def hf_stage(self, stage: str) -> Any:
        """Make a stage such as "normalizer" as a `tokenizers` object, or None if it is empty."""
        return hf.stage_of(stage, getattr(self, stage))

    def words_function(self) -> Callable[[str], list[str]]:
        """Make a function that normalizes and pre-tokenizes a text."""
        return hf.words_function(self._before_the_model())

    def word_splitter(self) -> tokenizers.Tokenizer:
        """Make a tokenizer that does all that precedes the model, and cuts what counting cuts."""
        pipeline, cuts = self, self.cut_patterns
        if cuts:  # A pattern is looked for before normalization, and again after it.
            marks = [Replace(regex=cut.regex, content=CUT) for cut in cuts]
            cuts.append(Split(pattern=CUT, behavior="removed"))
            pipeline = replace(
                self,
                normalizer=(*marks, *self.normalizer),
                pre_tokenizer=(*cuts, *self.pre_tokenizer),
            )
        tokenizer = pipeline._before_the_model()
        tokenizer.add_tokens(
            [tokenizers.AddedToken(t.content, **hf.flags_of(t)) for t in self.cut_tokens]
        )
        return tokenizer

    def _before_the_model(self) -> tokenizers.Tokenizer:
        tokenizer = tokenizers.Tokenizer(tokenizers.models.WordLevel({"": 0}, ""))
        tokenizer.normalizer = self.hf_stage("normalizer")
        tokenizer.pre_tokenizer = self.hf_stage("pre_tokenizer")
        return tokenizer
