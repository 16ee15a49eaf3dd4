"""The decoder that undoes a spec's pipeline."""

import re
from collections.abc import Iterator

from tokspec import bytelevel
from tokspec.pipeline import stock
from tokspec.pipeline.spacing import Spacing
from tokspec.spec.components import (
    BPEDecoder,
    Decoder,
    Metaspace,
    PlainDecoder,
    Replace,
    StripDecoder,
    WordPieceDecoder,
)
from tokspec.spec.root import Spec
from tokspec.spec.tokens import RESERVED


def decoder_for(spec: Spec, spacing: Spacing) -> tuple[Decoder, ...]:
    """The stated decoder with its unstated values filled in, or else a derived one."""
    stated = (_completed(step, spec, spacing) for step in spec.decoder)
    steps = list(stated if spec.states("decoder") else _derived(spec, spacing))
    guards = [guard for guard in _guards(spec, steps) if guard not in steps]
    return (*guards, *steps)


def _completed(step: Decoder, spec: Spec, spacing: Spacing) -> Decoder:
    if isinstance(step, WordPieceDecoder):
        return step.with_defaults(prefix=spec.model.prefix or step.prefix)
    if isinstance(step, BPEDecoder):
        return step.with_defaults(suffix=spec.model.suffix or step.suffix)
    if isinstance(step, Metaspace):
        scheme = "always" if spacing.adds_prefix else "never"
        return step.with_defaults(replacement=spacing.marker or "▁", prepend_scheme=scheme)
    return step


def _derived(spec: Spec, spacing: Spacing) -> Iterator[Decoder]:
    model = spec.model
    # Without spaces or a marker in the tokens, only the model knows where a word ends.
    by_model = spacing.drops_spaces and not spacing.adds_prefix
    space = "Ġ" if spacing.byte_level else " "
    if by_model and not spacing.byte_level and not model.falls_back:
        if model.suffix:
            yield from [_replace(rf"\A{escape(model.prefix)}", "")] if model.prefix else []
            yield BPEDecoder(suffix=model.suffix)
        elif model.prefix:
            yield WordPieceDecoder(prefix=model.prefix)
        return  # With no decoder at all, tokens are joined by spaces.
    if model.prefix:
        if by_model and not model.suffix:
            yield _replace(rf"\A(?!{escape(model.prefix)})(?=(?m:.))", space)
        yield _replace(rf"\A{escape(model.prefix)}", "")
    if model.suffix:
        yield _replace(rf"{escape(model.suffix)}\z", space if by_model else "")

    if spacing.byte_level:
        yield PlainDecoder(type="ByteLevel")
    metaspace = next((step for step in spec.pre_tokenizer if isinstance(step, Metaspace)), None)
    if metaspace and metaspace.split and not (model.falls_back or spacing.byte_level):
        yield metaspace
        return
    if spacing.marker:
        yield Replace(pattern=spacing.marker, content=" ")
    if model.falls_back:
        yield PlainDecoder(type="ByteFallback")
    if not spacing.byte_level:
        yield PlainDecoder(type="Fuse")
    if spacing.adds_prefix or (by_model and model.prefix):
        yield StripDecoder(left=1)


def _guards(spec: Spec, steps: list[Decoder]) -> Iterator[Replace]:
    """Special and added tokens are plain text, which some decoders would take for their code."""
    types = {step.type for step in steps}
    normalizer = stock.normalizer(spec)
    for token in stock.matched_tokens(spec):
        forms = [token.content]
        if token.normalized and normalizer:  # Which of the two is decoded depends on the version.
            forms.append(normalizer.normalize_str(token.content))
        for text in dict.fromkeys(forms):
            if "ByteLevel" in types and bytelevel.is_misread(text):
                yield whole_token(text, bytelevel.spell(text.encode()))
            elif "BPEDecoder" in types and _is_a_word(text, spec):
                yield whole_token(text, text + (spec.model.suffix or "</w>"))


def _is_a_word(token: str, spec: Spec) -> bool:
    is_spare = token.startswith(RESERVED.partition("{")[0])
    return not is_spare and token != spec.model.unk_token and len(token) > 1


def whole_token(token: str, replacement: str) -> Replace:
    return _replace(rf"\A{escape(token)}\z", replacement)


def _replace(regex: str, content: str) -> Replace:
    return Replace(regex=regex, content=content)


def escape(text: str) -> str:
    """A regular expression for this very text, in a form that JavaScript reads too."""
    return re.sub(r"[\\^$.*+?()\[\]{}|]", r"\\\g<0>", text)
