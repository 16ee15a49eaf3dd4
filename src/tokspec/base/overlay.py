"""Lay a spec over its base's pipeline and tokens. What it leaves unstated is the base's."""

import re
from collections.abc import Iterator
from typing import Any

from pydantic import ValidationError

from tokspec import bytelevel
from tokspec.base.describe import describe
from tokspec.errors import InputError
from tokspec.pipeline import hf, ids
from tokspec.pipeline.bundle import Bundle
from tokspec.pipeline.decoder import decoder_for, escape, with_word_spaces
from tokspec.pipeline.resolve import resolve, spacing_of, with_token_defaults
from tokspec.pipeline.vocabulary import Vocabulary
from tokspec.progress import Progress
from tokspec.spec import language_rules, tree
from tokspec.spec.schema.adapt import Adapt
from tokspec.spec.schema.components import STAGES, Split
from tokspec.spec.schema.models import MAX_VOCAB_SIZE
from tokspec.spec.schema.root import Spec
from tokspec.spec.schema.tokens import ROLES, SpecialTokens, Token
from tokspec.spec.tree import Origin, Problem
from tokspec.spec.validation import conversations_without_template


def spec_of(bundle: Bundle, name: str) -> Spec:
    # Like a preset's, these are values that the user did not ask for by name.
    origin = Origin(name, is_preset=True)
    try:
        return Spec.model_validate(tree.from_python(describe(bundle), origin))
    except ValidationError as error:
        detail = error.errors()[0]
        place = ".".join(map(str, detail["loc"]))
        raise InputError(f"{name}: a spec cannot express its {place}: {detail['msg']}.") from error


def overlay(written: Spec, base: Bundle, name: str, progress: Progress) -> Spec:
    """A resolved spec of the whole result: every stage, and the old tokens with the new."""
    own = spec_of(base, name)
    if problems := list(_conflicts(written, own, base)):
        raise tree.refusal(problems)
    stated = [stage for stage in STAGES if written.is_set(stage)]
    model_keys = {key: getattr(written.model, key) for key in written.model.model_fields_set}
    size = written.adapt.retrain or MAX_VOCAB_SIZE
    special, added = _tokens(written, own)
    named = None if own.is_byte_level else written.special_tokens.roles.get("unk_token")
    unknown = own.model.unk_token or named
    model = own.model.model_copy(update={"unk_token": unknown, **model_keys, "vocab_size": size})
    model._origins = {**written.model._origins, "vocab_size": written.adapt.origin("retrain")}
    values = {stage: getattr(own, stage) for stage in STAGES if stage not in stated}
    if not values.get("decoder"):
        values.pop("decoder", None)  # Left unstated, it follows from the rest.
    values |= {"model": model, "special_tokens": special, "added_tokens": added}
    spec = written.model_copy(update={**values, "base": None, "adapt": Adapt(), "expect": ()})
    if written.adapt.retrain:
        spec = resolve(language_rules.apply_language_rules(spec), progress)
    else:  # The rules for a new pipeline apply only to the stages that the spec states.
        if stated:
            resolved = resolve(spec, Progress())
            keys = (*stated, "model_input_names")
            spec = spec.model_copy(update={key: getattr(resolved, key) for key in keys})
        spacing = spacing_of(spec)
        spec = with_token_defaults(spec, spacing, "last")
        spec = spec.model_copy(update={"decoder": decoder_for(spec, spacing)})
    words = {token.content for token in written.ordinary_tokens()}
    decoder = with_word_spaces(spec.decoder, spec, spacing_of(spec), words)
    return spec.model_copy(update={"decoder": decoder})


def _tokens(written: Spec, own: Spec) -> tuple[SpecialTokens, tuple[Token, ...]]:
    old_special = {token.content: token for token in own.special_tokens.tokens()}
    old_added = {token.content: token for token in own.ordinary_tokens()}
    special = old_special | _over(old_special, written.special_tokens.tokens())
    words = _over(old_added, written.ordinary_tokens())
    # A renamed slot is a special token, unless the spec lists it as a word.
    for text in written.special_tokens.rename.values():
        if text not in special:
            special[text] = Token(content=text)
    roles = own.special_tokens.roles | written.special_tokens.roles
    special = {text: token for text, token in special.items() if text not in words}
    added = {text: token for text, token in (old_added | words).items() if text not in special}
    section = SpecialTokens(
        additional_special_tokens=tuple(special.values()),
        position=written.special_tokens.with_defaults(position="last").position,
        **{role: special[roles[role]] for role in ROLES if role in roles},
    )
    return section, tuple(added.values())


def _over(old: dict[str, Token], tokens: list[Token]) -> dict[str, Token]:
    """The tokens, each with the settings that the base has for it where the spec has none."""

    def settings(text: str) -> dict[str, Any]:
        return old[text].model_dump(include={*hf.FLAGS, "position"}) if text in old else {}

    return {token.content: token.with_defaults(**settings(token.content)) for token in tokens}


def _conflicts(written: Spec, own: Spec, base: Bundle) -> Iterator[Problem]:
    model, kind = written.model, own.model.type
    if model.is_set("type") and model.type != kind:
        what = f"model.type is {model.type}, but the base is {kind}."
        yield Problem(model.origin("type"), what, "Remove it.")
    for key in sorted(model.model_fields_set.difference(type(own.model).model_fields)):
        yield Problem(model.origin(key), f"model.{key} is not a key of {kind}.", "Remove it.")
    if kind == "WordLevel" and (written.adapt.extend_by or written.adapt.prune_to):
        what = "extend_by and prune_to take BPE, WordPiece or Unigram, and the base is WordLevel."
        yield Problem(written.origin("adapt"), what, "Use retrain, or added_tokens.")
    unknown, old = written.special_tokens.unk_token, own.model.unk_token
    if unknown and old not in (None, unknown.content):
        fix = f'Rename it instead: special_tokens.rename: {{"{old}": "{unknown.content}"}}'
        yield Problem(unknown.origin(), f"the base's unknown token is {old}.", fix)
    kept_roles = own.special_tokens.roles | written.special_tokens.roles
    for token in written.ordinary_tokens():
        for role in (role for role, text in kept_roles.items() if text == token.content):
            what = f"{token.content} is the base's {role}, so it cannot be an added token."
            yield Problem(token.origin(), what, "Remove it from added_tokens.")
    if written.chat_template is None and not base.config.get("chat_template"):
        yield from conversations_without_template(written)


def cut_as_trained(spec: Spec, vocabulary: Vocabulary) -> Spec:
    """SentencePiece cuts words apart only for training, so its cuts show only in its tokens."""
    spacing = spacing_of(spec)
    is_cut = len(hf.words_function(hf.word_splitter(spec))("a b")) > 1
    if is_cut or spacing.marker is None or spacing.byte_level:
        return spec
    marker, fixed = escape(spacing.marker), ids.fixed_tokens(spec).union(bytelevel.FALLBACK_TOKENS)
    longer = [text for text in vocabulary.tokens if len(text) > 1 and text not in fixed]
    if any(spacing.marker in text.lstrip(spacing.marker) for text in longer):
        return spec
    letters = "".join(longer)
    alone = marker + "".join(kind for kind in (r"\d", r"\n") if not re.search(kind, letters))
    regex = f"{marker}?[^{alone}]+|{marker}+(?![^{marker}])|[{alone}]"
    return spec.model_copy(update={"pre_tokenizer": (*spec.pre_tokenizer, Split(regex=regex))})
