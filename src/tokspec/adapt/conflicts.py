"""Mistakes in a spec that show only once its base has been loaded."""

from collections.abc import Iterator

from tokspec import bytelevel
from tokspec.pipeline.bundle import Bundle
from tokspec.pipeline.pipeline import Pipeline
from tokspec.spec.schema.root import Spec
from tokspec.spec.tree import Problem
from tokspec.spec.validation import conversations_without_template


def conflicts_with_base(spec: Spec, own: Spec, base: Bundle) -> Iterator[Problem]:
    """`own` describes the base."""
    model, kind = spec.model, own.model.type
    if model.is_set("type") and model.type != kind:
        cause = f"model.type is {model.type}, but the base is {kind}."
        yield Problem(model.origin("type"), cause, "Remove it.")
    for key in sorted(model.model_fields_set.difference(type(own.model).model_fields)):
        yield Problem(model.origin(key), f"model.{key} is not a key of {kind}.", "Remove it.")
    if kind == "WordLevel" and (spec.adapt.extend_by or spec.adapt.prune_to):
        cause = "extend_by and prune_to take BPE, WordPiece or Unigram, and the base is WordLevel."
        yield Problem(spec.origin("adapt"), cause, "Use retrain, or added_tokens.")
    unknown, old = spec.special_tokens.unk_token, own.model.unk_token
    if unknown and old not in (None, unknown.content):
        fix = f'Rename it instead: special_tokens.rename: {{"{old}": "{unknown.content}"}}'
        yield Problem(unknown.origin(), f"the base's unknown token is {old}.", fix)
    kept_roles = own.special_tokens.roles | spec.special_tokens.roles
    for token in spec.ordinary_tokens():
        for role in (role for role, text in kept_roles.items() if text == token.content):
            cause = f"{token.content} is the base's {role}, so it cannot be an added token."
            yield Problem(token.origin(), cause, "Remove it from added_tokens.")
    if spec.chat_template is None and not base.chat_templates:
        yield from conversations_without_template(spec)


def misread_tokens(pipeline: Pipeline, base: Bundle) -> Iterator[Problem]:
    """In a byte-level vocabulary, a new token must not read as some other bytes."""
    if not pipeline.is_byte_level:
        return
    for token in pipeline.named_tokens():
        text = token.content
        if text in base.added_ids or not bytelevel.is_misread(text):
            continue
        if text in pipeline.merged_characters:
            is_new = bytelevel.to_unicode(text.encode()) not in base.model.ids
            if is_new and pipeline.model.type != "BPE":
                cause = f"the added token {text} would stand for a byte in this base."
                yield Problem(token.origin(), cause, "Use a longer token.")
        elif text in base.model.ids or len(text) == 1:
            cause = f"{text} stands for other bytes in the base's byte-level vocabulary."
            yield Problem(token.origin(), cause, f"Use a longer token, such as <{text}>.")
