"""Find the base's tokens that `adapt.remove` and `adapt.keep` name, and its spare slots."""

from collections.abc import Callable, Iterator
from itertools import combinations

from tokspec import bytelevel
from tokspec.adapt.starter_spec import as_series
from tokspec.checks.findings import first_few
from tokspec.folders import read_record
from tokspec.pipeline.bundle import Bundle
from tokspec.pipeline.ids import is_spare
from tokspec.pipeline.saved_model import SavedModel
from tokspec.pipeline.vocabulary import NEVER_CHOSEN
from tokspec.progress import Progress
from tokspec.spec.schema.root import Spec
from tokspec.spec.schema.tokens import Token, expand
from tokspec.spec.tree import Problem, refusal, refuse_any
from tokspec.spec.writing import to_line
from tokspec.terminal import amount_of
from tokspec.training.prune import with_followers

_SHOWN_RENAMES = 3
_NEARLY_ALL = 0.9
_MANY_SLOTS, _SHARE_OF_SLOTS = 256, 0.02


def with_all_removed(spec: Spec, base: Bundle, progress: Progress) -> tuple[Spec, list[int]]:
    """List under `adapt.remove` each token that goes, as the base writes it. Also return the ids.

    An entry is a token or its text: `Ġthe` or `" the"`.
    """
    tokens, adapt = base.vocabulary.tokens, spec.adapt
    if beyond := [number for number in adapt.remove_ids if number >= len(tokens)]:
        cause = f"adapt.remove_ids has {beyond[0]}, and the base's last id is {len(tokens) - 1}."
        raise refusal([Problem(adapt.origin("remove_ids"), cause)])
    named = {entry.content: _token_for(entry.content, base) for entry in expand(adapt.remove)}
    by_id = {tokens[number]: tokens[number] for number in adapt.remove_ids}
    refuse_any(_unremovable(spec, base, named | by_id))
    removed = set(filter(None, named.values()))
    needed = {token for token, _ in _uses(spec, base)} | tokens_to_keep(spec, base, progress)
    if steps := _steps_towards(removed, needed, base):
        progress.note(
            f"adapt.remove also takes out {len(steps):,} shorter tokens that served only the "
            "listed ones. To keep one, list it in adapt.keep."
        )
    removed |= steps | by_id.keys()
    entries = tuple(Token(content=token) for token in sorted(removed))
    ids = [number for number, token in enumerate(tokens) if token in removed]
    return spec.replace(adapt=adapt.replace(remove=entries)), ids


def _steps_towards(removed: set[str], needed: set[str], base: Bundle) -> set[str]:
    """Find the parts of removed tokens that hardly occur alone, and that no other token holds.

    So ` Massachus` goes with ` Massachusetts`, and ` dog` stays when ` dogs` goes.
    """
    model, learned = base.model, removed - base.added_ids.keys()
    if not learned or model.type == "WordLevel":
        return set()
    serves_only = _service_test(base)
    candidates = {
        part
        for token in learned
        for part in _parts_of(token, model)
        if part in model.ids and serves_only(part, token)
    }
    candidates -= removed | needed | base.added_ids.keys()
    gone = with_followers(removed, base) | candidates
    others = "\0".join(token for token in model.ids if token not in gone)
    steps = set()
    for part in sorted(candidates, key=lambda part: (-len(part), part)):
        if model.strip_affixes(part) in others:
            others += "\0" + part
        else:
            steps.add(part)
    return steps


def _parts_of(token: str, model: SavedModel) -> Iterator[str]:
    core = model.strip_affixes(token)
    for start, end in combinations(range(len(core) + 1), 2):
        if end - start > 1:
            text = core[start:end]
            yield from (text, model.prefix + text, text + model.suffix)


def _service_test(base: Bundle) -> Callable[[str, str], bool]:
    """Make a function that tells whether nearly every occurrence of a part is within a token."""
    model = base.model
    if model.scores:  # Unigram gives its lowest score to the pieces that it never used.
        lowest = min(score for score in model.scores if score > NEVER_CHOSEN)
        return lambda part, token: model.scores[model.ids[part]] <= lowest
    counts = read_record(base.folder).get("merge_counts", ()) if base.folder else ()
    seen = {model.joined(*pair): n for pair, n in zip(model.merges, counts, strict=False) if n}

    def serves_only(part: str, token: str) -> bool:
        if part in seen and token in seen:
            return _NEARLY_ALL <= seen[token] / seen[part] <= 1
        # By Zipf's law, a token's count falls as one over its id.
        return _NEARLY_ALL <= (model.ids[part] + 1) / (model.ids[token] + 1) <= 1

    return serves_only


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
    origin = spec.adapt.origin("remove" if spec.adapt.remove else "remove_ids")
    if absent := [text for text, token in entries.items() if token is None]:
        cause = f"adapt.remove names {first_few(absent)}, which the base does not have."
        yield Problem(origin, cause, "`tokspec explain` shows the tokens of a text.")
    uses = dict(_uses(spec, base))
    learned = [text for text, token in entries.items() if token and token not in base.added_ids]
    if spec.adapt.retrain and learned:
        cause = (
            f"adapt.remove names {first_few(learned)}, but retrain keeps no learned token anyway."
        )
        yield Problem(origin, cause, "To keep a text from being learned, list it in model.forbid.")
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


def tokens_in_chats(spec: Spec, base: Bundle) -> frozenset[str]:
    """List the tokens of the chat templates' own text, for a pruning. Every request has them."""
    templates = (spec.chat_templates or base.chat_templates).values()
    if not (templates and spec.adapt.prune_to):
        return frozenset()
    from tokspec.spec.chat_template import syntax_error, written_texts  # Jinja is slow to import.

    texts = [text for each in templates if not syntax_error(each) for text in written_texts(each)]
    # In SentencePiece's pipelines, a word has other tokens at the start of a text and of a line.
    texts += [f"{role}\n{role}" for role in ("system", "user", "assistant", "tool")]
    return frozenset(token for text in texts for token in base.encode(text).tokens)


def note_spare_slots(spec: Spec, base: Bundle, progress: Progress) -> None:
    """Suggest a spare slot for a new special token, since the model has a row for it already."""
    unpinned = (token.content for token in spec.special_tokens.tokens() if token.id is None)
    new = [text for text in unpinned if text not in base.ids]
    if not new:
        return
    used = {*base.roles.values(), *(token.content for token in spec.named_tokens())}
    template = "\n".join(base.chat_templates.values())
    slots = filter(is_spare, base.vocabulary.tokens)
    if spare := [slot for slot in slots if slot not in used and slot not in template]:
        renames = to_line(dict(zip(spare[:_SHOWN_RENAMES], new, strict=False)))
        progress.note(
            f"The base has {amount_of(len(spare), 'spare slot')}. A token that takes one "
            f"needs no resize: in a spec with this base, write special_tokens.rename: {renames}",
        )


def note_kept_slots(spec: Spec, base: Bundle, progress: Progress) -> None:
    """Say if the base's reserved slots would fill much of a smaller vocabulary."""
    size = spec.adapt.retrain or spec.adapt.prune_to or base.size
    removed = {token.content for token in expand(spec.adapt.remove)}
    others = removed.union(token for token, _ in _uses(spec, base))
    slots = [t.content for t in sorted(base.added_tokens) if is_spare(t.content)]
    slots = [slot for slot in slots if slot not in others and not _use_in_chats(slot, spec, base)]
    if len(slots) > max(_MANY_SLOTS, _SHARE_OF_SLOTS * size):
        entries = [
            e if "series" in e else e["content"]
            for e in as_series([{"content": slot} for slot in slots])
        ]
        progress.note(
            f"The base's unused reserved slots take {len(slots):,} ids, of {size:,}. To give "
            f"their room to learned tokens, write adapt.remove: {to_line(entries)}"
        )
