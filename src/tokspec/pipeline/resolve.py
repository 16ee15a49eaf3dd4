"""Fill in what a spec leaves unstated. A stated value is never changed.

Resolving a resolved spec changes nothing, so the one that a folder holds repeats its build.
"""

import unicodedata
from collections.abc import Collection
from typing import Any, TypeVar

from tokspec.pipeline import hf
from tokspec.pipeline.crashes import find_crashes
from tokspec.pipeline.decoder import decoder_for
from tokspec.pipeline.spacing import Spacing, is_unspaced
from tokspec.progress import Progress
from tokspec.spec import tree
from tokspec.spec.schema.components import (
    BertNormalizer,
    ByteLevel,
    Metaspace,
    PostProcessor,
    PreTokenizer,
    RobertaProcessing,
    TemplateProcessing,
)
from tokspec.spec.schema.fields import SectionT
from tokspec.spec.schema.models import DEFAULT_VOCAB_SIZE, AlphabetModel, Unigram
from tokspec.spec.schema.root import Spec
from tokspec.spec.schema.templates import pair_template, uses_type_ids
from tokspec.spec.schema.tokens import ROLES, Series, Token, expand
from tokspec.spec.validation import find_conflicts

Entry = TypeVar("Entry", bound=Token | Series)


def resolve(spec: Spec, progress: Progress, given: list[str] | None = None) -> Spec:
    """`given` is the vocabulary, where the spec gives it outright."""
    if problems := list(find_crashes(spec)):
        raise tree.refusal(problems)
    normalizer = [
        _but(step, strip_accents=step.lowercase)
        if isinstance(step, BertNormalizer) and step.strip_accents is None
        else step
        for step in spec.normalizer
    ]
    spec = _but(spec, normalizer=tuple(normalizer))
    spec = _but(spec, pre_tokenizer=_pre_tokenizer(spec))
    spacing = spacing_of(spec)
    spec = _with_full_coverage(spec, given or [], progress)
    spec = with_token_defaults(spec, spacing, "last" if spec.model.is_fixed else "first")
    spec = _but(spec, model=_model(spec, spacing))
    if problems := list(find_conflicts(spec, set())):
        raise tree.refusal(problems)
    post_processor = tuple(_post_processor(step, spec) for step in spec.post_processor)
    type_ids = ["token_type_ids"] if uses_type_ids(post_processor) else []
    spec = _but(spec, post_processor=post_processor, decoder=decoder_for(spec, spacing))
    return spec.with_defaults(model_input_names=("input_ids", *type_ids, "attention_mask"))


def spacing_of(spec: Spec) -> Spacing:
    return Spacing.of(hf.word_splitter(spec))


def _but(section: SectionT, **values: Any) -> SectionT:
    return section.model_copy(update=values)


def _pre_tokenizer(spec: Spec) -> tuple[PreTokenizer, ...]:
    steps: list[PreTokenizer] = []
    for step in spec.pre_tokenizer:
        if isinstance(step, ByteLevel):
            step = step.with_defaults(use_regex=all(earlier.type != "Split" for earlier in steps))
        elif isinstance(step, Metaspace) and (steps or spec.added_tokens):
            # A marker before every piece would decode as a space that the text never had.
            keeps_spaces = not spacing_of(_but(spec, pre_tokenizer=tuple(steps))).drops_spaces
            step = step.with_defaults(prepend_scheme="first" if keeps_spaces else "always")
        steps.append(step)
    return tuple(steps)


def _with_full_coverage(spec: Spec, given: list[str], progress: Progress) -> Spec:
    """See to it that the model drops no character: it needs bytes or an unknown token."""
    model, special = spec.model, spec.special_tokens
    unk_id = model.unk_id if isinstance(model, Unigram) else None
    name = special.roles.get("unk_token") or model.unk_token
    if name is None and unk_id is not None and unk_id < len(given):
        name = given[unk_id]
    if name is None:
        can_use_bytes = model.type in ("BPE", "Character") and not (model.prefix or model.suffix)
        if can_use_bytes and (spec.is_byte_level or model.falls_back):
            return spec
        if can_use_bytes and not model.is_set("byte_fallback"):
            return _with_byte_fallback(spec, progress)
        name = _unknown_name(model.type, given)
        progress.note(
            "pipeline", f"This model needs an unknown token and the spec names none: added {name}."
        )
    token = special.unk_token or Token(content=name)
    token = token if unk_id is None else token.with_defaults(id=unk_id)
    order = (*special.written_order, "unk_token")
    special = _but(special, unk_token=token, written_order=order)
    return _but(spec, special_tokens=special, model=_but(model, unk_token=name))


def _unknown_name(model_type: str, given: Collection[str]) -> str:
    names = ["[UNK]", "<unk>"] if model_type == "WordPiece" else ["<unk>", "[UNK]"]
    return next((name for name in names if name in given), names[0])


def _with_byte_fallback(spec: Spec, progress: Progress) -> Spec:
    needed = len(spec.named_tokens()) + 257
    if (size := spec.model.vocab_size) and size < needed:
        problem = tree.Problem(
            spec.model.origin("vocab_size"),
            "the model has no unknown token, so it needs byte fallback for the characters that "
            f"it has not seen, and those 256 tokens do not fit a vocab_size of {size}.",
            f'Set special_tokens.unk_token: "<unk>", or raise vocab_size well above {needed}.',
        )
        raise tree.refusal([problem])
    progress.note(
        "pipeline", "The spec names no unknown token, so unseen characters fall back to bytes."
    )
    return _but(spec, model=_but(spec.model, byte_fallback=True))


def with_token_defaults(spec: Spec, spacing: Spacing, position: str) -> Spec:
    special = spec.special_tokens.with_defaults(position=position)
    # The mask stands for a word with its space, so it must take in the space before it.
    has_spaced_words = spacing.byte_level or spacing.marker is not None
    if special.mask_token and has_spaced_words:
        special = _but(special, mask_token=special.mask_token.with_defaults(lstrip=True))
    merged = {token.content: token for token in special.tokens()}

    def placed(entry: Any) -> Any:
        entry = merged.get(getattr(entry, "content", ""), entry)
        return entry.with_defaults(position=special.position)

    roles = {role: placed(token) for role in ROLES if (token := getattr(special, role))}
    additional = tuple(map(placed, special.additional_special_tokens))
    added = (_word_defaults(entry, spec) for entry in spec.added_tokens)
    return _but(
        spec,
        special_tokens=_but(special, **roles, additional_special_tokens=additional),
        added_tokens=tuple(entry.with_defaults(position=special.position) for entry in added),
    )


def _word_defaults(entry: Entry, spec: Spec) -> Entry:
    """A word is matched whole and in any spelling that normalizes to it. A marker is not."""
    text = next(expand([entry]), Token(content="-")).content
    ends = text[0], text[-1]
    is_word = all(unicodedata.category(end)[0] in "LMN" for end in ends)
    is_spaced = not any(map(is_unspaced, ends))
    normalizer = hf.normalizer(spec)
    form = normalizer.normalize_str(text) if normalizer else ""
    # A normalizer that adds or changes spaces would make the token swallow them.
    is_kept = bool(form) and form.count(" ") == text.count(" ") and "▁" not in form
    return entry.with_defaults(  # type: ignore[return-value]
        single_word=is_word and is_spaced, normalized=is_word and is_kept
    )


def _model(spec: Spec, spacing: Spacing) -> Any:
    model = spec.model
    if model.is_fixed:
        return model
    if getattr(model, "merges", None) is None:
        model = model.with_defaults(vocab_size=DEFAULT_VOCAB_SIZE)
    if not isinstance(model, AlphabetModel) or spec.is_byte_level:
        return model
    needed = set(spacing.marker or "") if model.falls_back else set()
    if isinstance(model, Unigram):
        # Text that spells a special token stays text only if its characters have pieces.
        spellable = [token.content for token in spec.special_tokens.tokens() if spec.normalizer]
        letters = set("".join(spellable) + "<0x123456789ABCDEF>" * model.falls_back)
        room = (model.vocab_size or 0) - len(spec.named_tokens()) - 256 * model.falls_back
        needed |= letters if 2 * len(letters) < min(room, model.limit_alphabet or room) else set()
    return model.with_defaults(initial_alphabet=tuple(sorted(needed)))


def _post_processor(step: PostProcessor, spec: Spec) -> PostProcessor:
    if isinstance(step, TemplateProcessing):
        return step.with_defaults(pair=pair_template(step.single, spec.special_tokens.roles))
    if isinstance(step, RobertaProcessing | ByteLevel):
        adds_space = any(getattr(each, "add_prefix_space", False) for each in spec.pre_tokenizer)
        return step.with_defaults(add_prefix_space=adds_space)
    return step
