"""A spec's components as objects of the `tokenizers` library."""

import base64
import json
from collections.abc import Callable, Iterable
from types import ModuleType
from typing import Any

import tokenizers
from tokenizers import decoders, normalizers, pre_tokenizers

from tokspec.pipeline.ids import merged_characters
from tokspec.spec.schema.components import Component, Patterned, Precompiled
from tokspec.spec.schema.root import Spec
from tokspec.spec.schema.tokens import Token

Json = dict[str, Any]

FLAGS = ("single_word", "lstrip", "rstrip", "normalized")


def component(stage: ModuleType, step: Component) -> Any:
    """The stock object for one step. `stage` is a module such as `tokenizers.normalizers`."""
    arguments = {key: value for key, value in step if key not in ("type", "regex", "named")}
    if isinstance(step, Patterned) and step.expression is not None:
        arguments["pattern"] = tokenizers.Regex(step.expression)
    if isinstance(step, Precompiled):
        return stage.Precompiled(base64.b64decode(step.precompiled_charsmap))
    return getattr(stage, step.type)(**arguments)


def chain(stage: ModuleType, objects: Iterable[Any]) -> Any:
    """One object for a whole stage: None, the only step, or a Sequence."""
    steps = list(objects)
    return stage.Sequence(steps) if len(steps) > 1 else next(iter(steps), None)


def normalizer(spec: Spec) -> Any:
    return chain(normalizers, (component(normalizers, step) for step in spec.normalizer))


def pre_tokenizer(spec: Spec) -> Any:
    return chain(pre_tokenizers, (component(pre_tokenizers, step) for step in spec.pre_tokenizer))


def decoder(spec: Spec) -> Any:
    return chain(decoders, (component(decoders, step) for step in spec.decoder))


def as_json(stage: Any) -> dict[str, Any] | None:
    return None if stage is None else json.loads(stage.__getstate__())


def steps_in(stage: dict[str, Any] | None) -> list[dict[str, Any]]:
    """The steps of a stage of tokenizer.json, with every Sequence opened."""
    if stage is None or stage["type"] != "Sequence":
        return [stage] if stage else []
    children = next(value for value in stage.values() if isinstance(value, list))
    return [step for child in children for step in steps_in(child)]


def matched_tokens(spec: Spec) -> list[Token]:
    """The tokens that the encoder finds in the text itself."""
    merged = merged_characters(spec)
    return [token for token in spec.named_tokens() if token.content not in merged]


def word_splitter(spec: Spec) -> tokenizers.Tokenizer:
    """All of the spec's tokenizer that comes before the model."""
    tokenizer = tokenizers.Tokenizer(tokenizers.models.WordLevel({"": 0}, ""))
    tokenizer.normalizer, tokenizer.pre_tokenizer = normalizer(spec), pre_tokenizer(spec)
    tokenizer.add_tokens(
        [
            tokenizers.AddedToken(token.content, **{flag: getattr(token, flag) for flag in FLAGS})
            for token in matched_tokens(spec)
        ]
    )
    return tokenizer


def words_function(tokenizer: tokenizers.Tokenizer) -> Callable[[str], list[str]]:
    """A function from a text to its normalized words."""
    normalize, cut = tokenizer.normalizer, tokenizer.pre_tokenizer

    def words(text: str) -> list[str]:
        text = normalize.normalize_str(text) if normalize else text
        return [word for word, _ in cut.pre_tokenize_str(text)] if cut else [text]

    return words
