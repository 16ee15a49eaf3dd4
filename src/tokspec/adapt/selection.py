"""Find the base's tokens that `adapt.remove` and `adapt.keep` name, and its spare slots."""

from collections.abc import Iterator

from tokspec import bytelevel
from tokspec.checks.findings import first_few
from tokspec.pipeline.bundle import Bundle
from tokspec.pipeline.ids import is_spare
from tokspec.progress import Progress
from tokspec.spec.schema.root import Spec
from tokspec.spec.schema.tokens import expand
from tokspec.spec.tree import Problem, refuse_any
from tokspec.spec.writing import to_line

_SHOWN_RENAMES = 3


def tokens_to_remove(spec: Spec, base: Bundle) -> frozenset[str]:
    """Look up the entries of `adapt.remove`. Each is a token or its text: `Ġthe` or `" the"`."""
    entries = {
        entry.content: _token_for(entry.content, base) for entry in expand(spec.adapt.remove)
    }
    refuse_any(_unremovable(spec, base, entries))
    return frozenset(filter(None, entries.values()))


def _token_for(text: str, base: Bundle) -> str | None:
    forms = [text, text.replace(" ", base.spacing.marker or " ")]
    if base.spacing.byte_level:
        # To a user, é is that letter, and not the byte that it stands for.
        as_bytes = bytelevel.to_unicode(text.encode())
        forms = [as_bytes, text] if len(text) == 1 else [text, as_bytes]
    if text in base.added_ids:
        return text
    return next((form for form in forms if form in base.model.ids), None)


def _unremovable(spec: Spec, base: Bundle, entries: dict[str, str | None]) -> Iterator[Problem]:
    origin = spec.adapt.origin("remove")
    if absent := [text for text, token in entries.items() if token is None]:
        cause = f"adapt.remove names {first_few(absent)}, which the base does not have."
        yield Problem(origin, cause, "`tokspec explain` shows the tokens of a text.")
    uses = dict(_uses(spec, base))
    for text, token in entries.items():
        if token and (use := uses.get(token) or _use_in_chats(token, spec, base)):
            yield Problem(origin, f"{text} cannot be removed: {use}.", "Take it off the list.")


def _uses(spec: Spec, base: Bundle) -> Iterator[tuple[str, str]]:
    """Yield each token that the result needs, with the reason."""
    model = base.model
    needed = [
        base.spacing.marker or "",
        *(bytelevel.FALLBACK_TOKENS if model.byte_fallback else ()),
    ]
    if base.spacing.byte_level or not (model.unk_token or model.byte_fallback):
        needed += [token for token in model.ids if len(model.strip_affixes(token)) == 1]
    yield from ((token, "the base needs it to encode other text") for token in needed)
    if not spec.is_set("post_processor"):
        yield from ((token, "the post-processor adds it") for token, _ in base.template_ids)
    for role, token in spec.special_tokens.roles_over(base.roles).items():
        yield token, f"it is the {role}"
    yield model.unk_token or "", "it is the unknown token"
    for entry in (*spec.named_tokens(), *expand(spec.adapt.keep)):
        yield entry.content, "the spec also lists it as a token to have"


def _use_in_chats(token: str, spec: Spec, base: Bundle) -> str | None:
    templates = str(spec.chat_template or base.chat_templates)
    is_written = token in base.special_ids and token in templates
    return "the chat template writes it" if is_written else None


def tokens_to_keep(spec: Spec, base: Bundle, progress: Progress) -> frozenset[str]:
    """Look up the entries of `adapt.keep`. A text keeps its tokens and its characters' tokens."""
    tokens, unknown = set[str](), list[str]()
    for entry in expand(spec.adapt.keep):
        token = _token_for(entry.content, base)
        tokens.update([token] if token else [])
        if token and len(entry.content) > 1:
            continue
        for text in dict.fromkeys([entry.content, *entry.content]):
            # A character has other tokens at the start, inside and at the end of a word.
            tokens.update(base.encode(f"{text} {text * 3}").tokens)
            forms = (text, base.model.prefix + text, text + base.model.suffix)
            tokens.update(() if base.spacing.byte_level else forms)
        unknown += filter(base.is_unknown, entry.content)
    if unknown:
        progress.note(
            f"adapt.keep names {first_few(list(dict.fromkeys(unknown)))}, which the base itself "
            "does not know. To add a character, list it in added_tokens.",
        )
    return frozenset(tokens & base.model.ids.keys())


def note_spare_slots(spec: Spec, base: Bundle, progress: Progress) -> None:
    """Suggest a spare slot for a new special token, since the model has a row for it already."""
    known = base.model.ids.keys() | base.added_ids
    new = [
        t.content for t in spec.special_tokens.tokens() if t.content not in known and t.id is None
    ]
    if not new:
        return
    used = {*base.roles.values(), *(token.content for token in spec.named_tokens())}
    template = "\n".join(base.chat_templates.values())
    slots = filter(is_spare, base.vocabulary.tokens)
    if spare := [slot for slot in slots if slot not in used and slot not in template]:
        renames = to_line(dict(zip(spare[:_SHOWN_RENAMES], new, strict=False)))
        progress.note(
            f"The base has {len(spare):,} reserved slots that look unused. A token that takes one "
            f"needs no resize: in a spec with this base, write special_tokens.rename: {renames}",
        )
