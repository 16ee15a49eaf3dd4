"""The pipeline that splits text into the words that any tokenizer's model encodes one by one."""

from dataclasses import replace

from tokspec.pipeline import hf
from tokspec.pipeline.bundle import Bundle
from tokspec.pipeline.describe import spec_of
from tokspec.pipeline.pipeline import Pipeline
from tokspec.spec.schema.components import Split
from tokspec.spec.schema.tokens import SpecialTokens, Token


def splitting_pipeline(bundle: Bundle) -> Pipeline:
    """Make the tokenizer's pipeline, with every added token treated as a special one."""
    tokens = (Token(content=t.content, id=t.id, **hf.flags_of(t)) for t in bundle.added_tokens)
    pipeline = replace(
        Pipeline.of(spec_of(bundle)),
        special_tokens=SpecialTokens(additional_special_tokens=tuple(tokens)),
        added_tokens=(),
    )
    return replace(pipeline, pre_tokenizer=(*pipeline.pre_tokenizer, *_free_splits(bundle)))


def _free_splits(bundle: Bundle) -> list[Split]:
    """Return a split before each space and line end that no merge crosses. It changes no id.

    Gemma's model takes a whole text as one word. But its only merge across a space is that of
    `>▁</`, so the text may be split before any space that does not follow `>`.
    """
    model, marker = bundle.model, bundle.spacing.marker
    if not marker or bundle.spacing.byte_level or model.type != "BPE":
        return []
    if model.prefix or model.suffix or model.ignore_merges or marker not in model.ids:
        return []
    gaps = {marker, "\n"} & model.ids.keys()
    lefts = {left for left, right in model.merges if right[:1] in gaps}
    if any(left.endswith(">") and ("<0x" in left or left == model.unk_token) for left in lefts):
        return []  # It stands for characters that it does not show.
    gap, joining = _one_of(gaps), {left[-1] for left in lefts} - gaps
    within = f"[^{_one_of(gaps | joining)[1:]}"
    if joining:
        within = f"(?:{within}|{_one_of(joining)}{gap}*)"
    return [Split(regex=f"{gap}*{within}+|{gap}+")]


def _one_of(characters: set[str]) -> str:
    return "[" + "".join(rf"\x{{{ord(character):x}}}" for character in sorted(characters)) + "]"
