"""Apply a spec to its base's pipeline and tokens. What it leaves unset comes from the base."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from tokspec import bytelevel
from tokspec.checks.findings import first_few
from tokspec.pipeline import hf, resolve
from tokspec.pipeline.bundle import Bundle
from tokspec.pipeline.crashes import find_crashes
from tokspec.pipeline.decoder import (
    completed_decoder,
    derived_decoder,
    drops_prefix_after_tokens,
    with_word_spaces,
    without_guards,
    without_prefix_after_special_tokens,
)
from tokspec.pipeline.describe import spec_of
from tokspec.pipeline.ids import is_spare
from tokspec.pipeline.pipeline import Pipeline
from tokspec.pipeline.plan import Base
from tokspec.progress import Progress
from tokspec.spec.language_rules import apply_language_rules
from tokspec.spec.schema.adapt import Adapt
from tokspec.spec.schema.components import STAGES
from tokspec.spec.schema.root import Spec
from tokspec.spec.schema.tokens import ROLES, SpecialTokens, Token, expand
from tokspec.spec.tree import Problem, refuse_any
from tokspec.spec.validation import conversations_without_template, stage_conflicts


def without_repeated_stages(spec: Spec, base: Bundle) -> Spec:
    """Unset each stage that the spec writes out just as the base has it: it replaces nothing."""
    written = set(filter(spec.is_set, STAGES))
    if not written:
        return spec
    own = spec_of(base)
    repeated = {stage for stage in written if getattr(spec, stage) == getattr(own, stage)}
    if (written - repeated) & {"normalizer", "pre_tokenizer"}:
        repeated.discard("decoder")  # Unset, it would follow the new stage.
    return spec.without(*repeated)


def resolve_over(spec: Spec, base: Base, progress: Progress) -> Pipeline:
    """Resolve the pipeline of the result: every stage, and the old tokens with the new."""
    own = spec_of(base.renamed)
    refuse_any([*_conflicts_with_base(spec, own, base.renamed), *_undone_renames(spec, base)])
    removed = [token.content for token in expand(spec.adapt.remove)]
    own = own.replace(decoder=without_guards(own.decoder, removed, base.renamed.stages.normalizer))
    explicit = set(filter(spec.is_set, STAGES))
    if base.took_pre_tokenizer:
        explicit.discard("pre_tokenizer")
    whole = _written_out(spec, own, explicit)
    writes_anew = explicit & {"normalizer", "pre_tokenizer"}
    if "decoder" not in explicit and writes_anew and _needs_another_decoder(whole, base.renamed):
        whole = _written_out(spec, own, explicit | {"decoder"})  # Unset, it follows from the rest.
    if spec.adapt.retrain:  # A new vocabulary gets all the defaults of one that has no base.
        model = whole.model.with_size(spec.adapt.retrain, "adapt.retrain", spec.origin("adapt"))
        pipeline = resolve.resolve(apply_language_rules(whole.replace(model=model)), progress)
    else:
        pipeline = _resolve_explicit(whole, explicit)
    refuse_any(_misread_tokens(pipeline, base.renamed))
    _note_tokens_made_special(spec, base, progress)
    if nulls := list(filter(spec.is_null, (*STAGES, "chat_template", "response_template"))):
        progress.note(
            f"null leaves a key unset, so the result keeps the base's {' and '.join(nulls)}. "
            "To remove the steps of a stage, write []."
        )
    if any(map(drops_prefix_after_tokens, own.decoder)) or (
        spec.runtimes and "normalizer" in explicit
    ):
        decoder = without_prefix_after_special_tokens(pipeline.decoder, pipeline)
        pipeline = pipeline if "decoder" in explicit else replace(pipeline, decoder=decoder)
    words = {token.content for token in spec.ordinary_tokens()}
    return replace(pipeline, decoder=with_word_spaces(pipeline.decoder, pipeline, words))


def _needs_another_decoder(whole: Spec, base: Bundle) -> bool:
    """Tell whether the new stages write bytes or spaces that the base's decoder misreads."""
    pipeline = Pipeline.of(whole)
    refuse_any(find_crashes(pipeline))
    if whole.is_set("pre_tokenizer"):
        pipeline = resolve.with_pre_tokenizer_defaults(pipeline)
    old, new = base.spacing, pipeline.spacing
    if old.byte_level and new.byte_level:
        return old.marker != new.marker
    return replace(new, splits_lines=old.splits_lines, drops_spaces=old.drops_spaces) != old


def _written_out(spec: Spec, own: Spec, explicit: set[str]) -> Spec:
    """Copy the base's stages and tokens into the spec, so that it needs no `base`."""
    stages = {stage: getattr(own, stage) for stage in STAGES if stage not in explicit}
    if not stages.get("decoder"):
        stages.pop("decoder", None)  # Left unset, it follows from the rest.
    named = None if own.is_byte_level else spec.special_tokens.roles.get("unk_token")
    model = own.model.replace(unk_token=own.model.unk_token or named).under(spec.model)
    special, added = _tokens(spec, own)
    whole = spec.replace(**stages, model=model, special_tokens=special, added_tokens=added)
    return whole.replace(base=None, adapt=Adapt(), expect=())


def _resolve_explicit(whole: Spec, explicit: set[str]) -> Pipeline:
    """Fill in only the stages that the spec sets. The base's own stay as they are."""
    pipeline = Pipeline.of(whole)
    if explicit:
        refuse_any([*find_crashes(pipeline), *stage_conflicts(whole)])
    if "normalizer" in explicit:
        pipeline = resolve.with_normalizer_defaults(pipeline)
    if "pre_tokenizer" in explicit:
        pipeline = resolve.with_pre_tokenizer_defaults(pipeline)
    if "post_processor" in explicit:
        pipeline = resolve.with_post_processor_defaults(pipeline)
    pipeline = resolve.with_token_defaults(pipeline, "last")
    decoder = completed_decoder(pipeline) if whole.is_set("decoder") else derived_decoder(pipeline)
    return replace(pipeline, decoder=decoder)


def _tokens(spec: Spec, own: Spec) -> tuple[SpecialTokens, tuple[Token, ...]]:
    old_special = {token.content: token for token in own.special_tokens.tokens()}
    old_added = {token.content: token for token in own.ordinary_tokens()}
    for token in expand(spec.adapt.remove):
        old_special.pop(token.content, None)
        old_added.pop(token.content, None)
    written = spec.special_tokens
    if spec.adapt.retrain:  # Reserved slots lead a new vocabulary, as they do without a base.
        written = written.with_defaults(position="first")
    special = old_special | _over(old_special, written.tokens())
    words = _over(old_added, spec.ordinary_tokens())
    # A renamed slot is a special token, unless the spec lists it as a word.
    for text in spec.special_tokens.rename.values():
        special.setdefault(text, Token(content=text))
    roles = spec.special_tokens.roles_over(own.special_tokens.roles)
    special = {text: token for text, token in special.items() if text not in words}
    added = {text: token for text, token in (old_added | words).items() if text not in special}
    section = SpecialTokens(
        additional_special_tokens=tuple(special.values()),
        position=spec.special_tokens.with_defaults(position="last").position,
        **{role: special[roles[role]] for role in ROLES if role in roles},
    )
    return section, tuple(added.values())


def _over(old: dict[str, Token], tokens: list[Token]) -> dict[str, Token]:
    """Fill in each token's unset flags from the base's token with the same text."""

    def settings(text: str) -> dict[str, Any]:
        return old[text].model_dump(include={*hf.FLAGS, "position"}) if text in old else {}

    return {token.content: token.with_defaults(**settings(token.content)) for token in tokens}


def _note_tokens_made_special(spec: Spec, base: Base, progress: Progress) -> None:
    new = [t for t in spec.special_tokens.tokens() if t.content not in base.renamed.special_ids]
    markers = (token.content for token in new if not token.content.isalnum())
    kept = (text for text in markers if text in base.as_loaded.ids and text in base.renamed.ids)
    in_use = [text for text in kept if not is_spare(text)]
    if in_use and not spec.adapt.retrain:
        progress.note(
            f"The base has {first_few(in_use)} already. Such a token keeps its id and becomes "
            "special, so it is split out of any text, and dropped by skip_special_tokens.\n"
            "To keep it as the base's model knows it, leave it out.",
        )
    if words := [token for token in new if token.content.isalnum()]:
        is_split = not all(token.single_word for token in words)
        split = "is split out of longer words, and " if is_split else ""
        progress.note(
            f"This makes ordinary words special: {first_few([token.content for token in words])}. "
            f"A special token {split}is dropped by skip_special_tokens.\n"
            "For a word, use `tokspec add --require`, or model.require in a spec.",
        )


def _conflicts_with_base(spec: Spec, own: Spec, base: Bundle) -> Iterator[Problem]:
    """Find what a spec asks that its base cannot give. `own` is the base's pipeline as a spec."""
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
    kept_roles = spec.special_tokens.roles_over(own.special_tokens.roles)
    for token in spec.ordinary_tokens():
        for role in (role for role, text in kept_roles.items() if text == token.content):
            cause = f"{token.content} is the base's {role}, so it cannot be an added token."
            yield Problem(token.origin(), cause, "Remove it from added_tokens.")
    if spec.chat_template is None and not base.chat_templates:
        yield from conversations_without_template(spec)


def _undone_renames(spec: Spec, base: Base) -> Iterator[Problem]:
    """Find a renamed token that the spec still uses as the base did, as `init` writes it out."""
    old, names = base.as_loaded, spec.special_tokens.rename
    roles = dict(spec.special_tokens.roles.items() & old.roles.items())
    templates = str(spec.chat_templates.items() & old.chat_templates.items())
    freed = names.keys() - names.values()
    for token in spec.special_tokens.tokens():
        if (text := token.content) in freed and (text in roles.values() or text in templates):
            cause = f"{text} is renamed, and this spec would bring it back with a new id."
            yield Problem(token.origin(), cause, f"Write {names[text]} in its place throughout.")


def _misread_tokens(pipeline: Pipeline, base: Bundle) -> Iterator[Problem]:
    """Find new tokens that a byte-level vocabulary would decode as other bytes."""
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
