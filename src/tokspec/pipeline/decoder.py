"""Derive the decoder that undoes a spec's pipeline."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from tokspec import bytelevel
from tokspec.pipeline import ids
from tokspec.pipeline.hf import escape, normalized
from tokspec.pipeline.pipeline import Pipeline
from tokspec.spec.schema.components import (
    CTC,
    BPEDecoder,
    Decoder,
    Metaspace,
    PlainDecoder,
    Prepend,
    Replace,
    Split,
    StripDecoder,
    WordPieceDecoder,
)
from tokspec.spec.schema.tokens import Token

WORD_END = "\ufdd1"  # Used only while decoding. Unicode reserves it for such uses.
_CLOSING = r"[,.;:!?)\]}'’،؟]"


def as_saved(pipeline: Pipeline) -> Pipeline:
    """Drop the splits that only training makes. No default may follow from them."""
    steps = (s for s in pipeline.pre_tokenizer if not (isinstance(s, Split) and s.training_only))
    return replace(pipeline, pre_tokenizer=tuple(steps))


def completed_decoder(pipeline: Pipeline) -> tuple[Decoder, ...]:
    """Fill in the unset values of the pipeline's own decoder."""
    pipeline = as_saved(pipeline)
    return _guarded([_completed(step, pipeline) for step in pipeline.decoder], pipeline)


def derived_decoder(pipeline: Pipeline) -> tuple[Decoder, ...]:
    pipeline = as_saved(pipeline)
    decoder = _guarded(list(_derived(pipeline)), pipeline)
    decoder = without_prefix_after_special_tokens(decoder, pipeline)
    return with_word_spaces(decoder, pipeline, {t.content for t in pipeline.ordinary_tokens()})


def without_prefix_after_special_tokens(
    decoder: tuple[Decoder, ...], pipeline: Pipeline
) -> tuple[Decoder, ...]:
    """End the decoder by dropping the space that Prepend puts after a special token."""
    model, fuses = pipeline.model, PlainDecoder(type="Fuse") in decoder
    texts = [
        token.content
        for token in pipeline.special_tokens.tokens()
        if not token.normalized and (model.falls_back or token.content != model.unk_token)
    ]
    if not (texts and fuses and _prepends_marker(pipeline)):
        return decoder
    others = (step for step in decoder if not drops_prefix_after_tokens(step))
    return (*others, _replace(f"(?<={'|'.join(map(escape, texts))}) ", ""))


def drops_prefix_after_tokens(step: Decoder) -> bool:
    regex = step.regex if isinstance(step, Replace) and not step.content else None
    return bool(regex and re.fullmatch(r"\(\?<=.+\) ", regex, re.DOTALL))


def _prepends_marker(pipeline: Pipeline) -> bool:
    marker = pipeline.spacing.marker
    prepends = any(isinstance(s, Prepend) and s.prepend == marker for s in pipeline.normalizer)
    return prepends and not pipeline.spacing.drops_spaces


def _guarded(steps: list[Decoder], pipeline: Pipeline) -> tuple[Decoder, ...]:
    return (*(guard for guard in _guards(pipeline, steps) if guard not in steps), *steps)


def with_word_spaces(
    decoder: tuple[Decoder, ...], pipeline: Pipeline, words: set[str]
) -> tuple[Decoder, ...]:
    """Add decoder steps that restore the spaces around the added tokens in `words`.

    Where a marker such as ▁ stands for a space, the text after an added token may be encoded as
    a new text, with a marker that stands for no space. The space before the token may be dropped.
    """
    pipeline = as_saved(pipeline)
    normalizer, spacing = pipeline.hf_stage("normalizer"), pipeline.spacing
    schemes = {
        step.prepend_scheme for step in pipeline.pre_tokenizer if isinstance(step, Metaspace)
    }
    is_only_first = "first" in schemes and not _prepends_marker(pipeline)
    if not (spacing.marker and spacing.adds_prefix) or spacing.byte_level or is_only_first:
        return decoder
    split = pipeline.words_function()
    lead = "" if "".join(split("a ")).endswith(spacing.marker) else spacing.marker
    is_prepended = split("a") != split(" a")  # The marker is added to a real space too.
    guards = [
        whole_token(text, lead + text + WORD_END)
        for token in pipeline.ordinary_tokens()
        if token.content in words and (is_prepended or lead or token.single_word)
        for text in _decoded_forms(token, normalizer)
    ]
    # Prepend adds its marker to a real space too. Metaspace does not, so there "a," and "a ,"
    # have the same ids, and the first is far likelier.
    surplus = " ?" if is_prepended else f"(?: (?={_CLOSING}))?"
    ending = [PlainDecoder(type="Fuse"), _replace(WORD_END + surplus, "")]
    guards = [guard for guard in guards if guard not in decoder]
    has_ending = not guards or ending[-1] in decoder
    return (*guards, *decoder, *(() if has_ending else ending))


def without_guards(
    decoder: tuple[Decoder, ...], tokens: list[str], normalizer: Any
) -> tuple[Decoder, ...]:
    """Drop the steps that protect these tokens, and so hold their text."""
    patterns = {_whole(form) for text in tokens for form in (text, normalized(normalizer, text))}
    return tuple(s for s in decoder if not (isinstance(s, Replace) and s.regex in patterns))


def _decoded_forms(token: Token, normalizer: Any) -> list[str]:
    """List a token as written and as normalized, since versions decode either form."""
    normal = normalized(normalizer, token.content) if token.normalized else None
    return list(dict.fromkeys([token.content, normal or token.content]))


def _completed(step: Decoder, pipeline: Pipeline) -> Decoder:
    if isinstance(step, WordPieceDecoder):
        return step.with_defaults(prefix=pipeline.model.prefix or step.prefix)
    if isinstance(step, BPEDecoder):
        return step.with_defaults(suffix=pipeline.model.suffix or step.suffix)
    if isinstance(step, CTC):
        blank = pipeline.special_tokens.roles.get("pad_token", step.pad_token)
        delimiter = pipeline.spacing.marker or step.word_delimiter_token
        return step.with_defaults(pad_token=blank, word_delimiter_token=delimiter)
    if isinstance(step, Metaspace):
        scheme = "always" if pipeline.spacing.adds_prefix else "never"
        return step.with_defaults(replacement=pipeline.spacing.marker or "▁", prepend_scheme=scheme)
    return step


def _derived(pipeline: Pipeline) -> Iterator[Decoder]:
    model, spacing = pipeline.model, pipeline.spacing
    # Without spaces or a marker in the tokens, only the model knows where a word ends.
    by_model = spacing.drops_spaces and not spacing.adds_prefix
    space = "Ġ" if spacing.byte_level else " "
    if by_model and not spacing.byte_level and not model.falls_back:
        if model.suffix:
            if model.prefix:
                yield _replace(rf"\A{escape(model.prefix)}", "")
            yield BPEDecoder(suffix=model.suffix)
        elif model.prefix:
            yield WordPieceDecoder(prefix=model.prefix)
        return  # With no decoder at all, tokens are joined by spaces.
    if by_model and not spacing.byte_level:
        # The same with byte fallback, whose runs of bytes come out as one piece with no space.
        yield _replace(r"(?<!\A<0x[0-9A-F]{2}>)\z", " ")
        yield PlainDecoder(type="ByteFallback")
        yield _replace(r"(?<=[^ ])(?=[^ ]*\z)", " ")
        yield from (PlainDecoder(type="Fuse"), _replace(r" \z", ""))
        return
    if model.prefix:
        if by_model and not model.suffix:
            yield _replace(rf"\A(?!{escape(model.prefix)})(?=(?m:.))", space)
        yield _replace(rf"\A{escape(model.prefix)}", "")
    if model.suffix:
        yield _replace(rf"{escape(model.suffix)}\z", space if by_model else "")

    if spacing.byte_level:
        yield PlainDecoder(type="ByteLevel")
    metaspace = next((step for step in pipeline.pre_tokenizer if isinstance(step, Metaspace)), None)
    if metaspace and metaspace.split and not (model.falls_back or spacing.byte_level):
        yield metaspace
        return
    to_space = [Replace(pattern=spacing.marker, content=" ")] if spacing.marker else []
    spans_tokens = len(spacing.marker or "") > 1
    if not spans_tokens:
        yield from to_space
    if model.falls_back:
        yield PlainDecoder(type="ByteFallback")
    if not spacing.byte_level:
        yield PlainDecoder(type="Fuse")
    if spans_tokens:
        yield from to_space
    if spacing.adds_prefix or (by_model and model.prefix):
        yield StripDecoder(left=1)


def _guards(pipeline: Pipeline, steps: list[Decoder]) -> Iterator[Replace]:
    """Protect special and added tokens from decoders that would rewrite their text."""
    types = {step.type for step in steps}
    normalizer = pipeline.hf_stage("normalizer")
    for token in pipeline.matched_tokens:
        for text in _decoded_forms(token, normalizer):
            if "ByteLevel" in types and bytelevel.is_misread(text):
                yield whole_token(text, bytelevel.to_unicode(text.encode()))
            elif "BPEDecoder" in types and _is_a_word(text, pipeline):
                yield whole_token(text, text + (pipeline.model.suffix or "</w>"))


def _is_a_word(token: str, pipeline: Pipeline) -> bool:
    return not ids.is_reserved(token) and token != pipeline.model.unk_token and len(token) > 1


def whole_token(token: str, replacement: str) -> Replace:
    return _replace(_whole(token), replacement)


def _whole(token: str) -> str:
    return rf"\A{escape(token)}\z"


def _replace(regex: str, content: str) -> Replace:
    return Replace(regex=regex, content=content)
