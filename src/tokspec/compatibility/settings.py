"""Compare what transformers reads beside tokenizer.json, and how added tokens are matched."""

from collections.abc import Iterator

from tokspec.checks.rendering import REPLY, TOOL, USER, Chat, render_chats
from tokspec.compatibility.change import Change, first_change
from tokspec.pipeline import hf
from tokspec.pipeline.bundle import CONFIG_SETTINGS, PLAIN_CLASS, AddedToken, Bundle
from tokspec.spec.schema.tokens import ROLES

_PLAIN, _WITH_TOOL = "user: Hi", "user: Hi, with a tool"
# Model-written, each under its description.
_CHATS: dict[str, Chat] = {
    _PLAIN: {"messages": [USER]},
    "user: Hi, and a generation prompt": {"messages": [USER], "add_generation_prompt": True},
    "user: Hi, assistant: Hello": {"messages": [USER, REPLY]},
    "user: Hi, assistant: Hello, user: Bye": {"messages": [USER, REPLY, USER | {"content": "Bye"}]},
    "system: Be brief, user: Hi": {"messages": [{"role": "system", "content": "Be brief"}, USER]},
    _WITH_TOOL: {"messages": [USER], "tools": [{"type": "function", "function": TOOL}]},
}


def setting_changes(old: Bundle, new: Bundle) -> Iterator[Change]:
    if has_settings(old) and has_settings(new):
        yield from _role_changes(old, new)
        yield from _chat_template_changes(old, new)
        yield from _config_changes(old, new)


def _role_changes(old: Bundle, new: Bundle) -> Iterator[Change]:
    """Compare the roles. A change breaks the model, except for a pad token with two roles."""
    for role in ROLES:
        before, after = old.roles.get(role), new.roles.get(role)
        if before != after:
            was_shared = role == "pad_token" and list(old.roles.values()).count(before or "") > 1
            yield Change(role, before, after, breaks_model=bool(before) and not was_shared)


def matching_changes(old: Bundle, new: Bundle) -> Iterator[Change]:
    """Find shared tokens whose matching flags changed, with one example of each change."""
    before, after = ({t.content: t for t in bundle.added_tokens} for bundle in (old, new))
    seen = set()
    for text in before | after:
        if old.backend.token_to_id(text) is None or new.backend.token_to_id(text) is None:
            continue
        ways = _way(before.get(text), old), _way(after.get(text), new)
        if ways[0] == ways[1] or ways in seen:
            continue
        seen.add(ways)
        texts = (f"a {text} b", f"a{text}b", f"{text.upper()} {text.lower()}")
        tokens = (lambda t: old.encode(t).tokens), (lambda t: new.encode(t).tokens)
        shown = first_change(f"token {text}", *tokens, texts)
        yield shown or Change(f"token {text}", *ways, breaks_model=False)


def _way(token: AddedToken | None, bundle: Bundle) -> str:
    if token is None:
        return "ordinary"
    flags = [flag for flag in hf.FLAGS if getattr(token, flag)]
    if "normalized" in flags and not bundle.steps("normalizer"):
        flags.remove("normalized")
    return ", ".join(["special" if token.special else "added", *flags])


def _chat_template_changes(old: Bundle, new: Bundle) -> Iterator[Change]:
    before, after = old.chat_templates, new.chat_templates
    for name in before | after:
        if before.get(name) == after.get(name):
            continue
        part = "chat_template" if name == "default" else f"chat_template.{name}"
        was, now = _rendered(before.get(name), old), _rendered(after.get(name), new)
        differing = [text for text in _CHATS if was.get(text) != now.get(text)]
        # A model knows only the chats that its template could write.
        known = [text for text in differing if text in was]
        if was.get(_WITH_TOOL) == was.get(_PLAIN):
            known = [text for text in known if text != _WITH_TOOL]
        if differing:
            text = (known or differing)[0]
            yield Change(part, was.get(text), now.get(text), text, breaks_model=bool(known))
        else:
            yield Change(part, before.get(name), after.get(name), breaks_model=False)


def _rendered(template: str | None, bundle: Bundle) -> dict[str, str]:
    """Render each test chat that the template accepts."""
    if template is None:
        return {}
    renderings = render_chats(bundle, [(template, chat) for chat in _CHATS.values()])
    described = zip(_CHATS, renderings, strict=False)
    return {text: each.text for text, each in described if each.failure is None}


def _config_changes(old: Bundle, new: Bundle) -> Iterator[Change]:
    if old.tokenizer_class != new.tokenizer_class:
        yield Change(
            "tokenizer_class", old.tokenizer_class, new.tokenizer_class, breaks_model=False
        )
    for key in CONFIG_SETTINGS:
        # Only a loaded config has what the files leave to their class.
        is_left_to_class = key not in new.config and new.tokenizer_class != PLAIN_CLASS
        if old.config.get(key) != new.config.get(key) and (new.source or not is_left_to_class):
            yield Change(key, old.config.get(key), new.config.get(key), breaks_model=False)


def has_settings(bundle: Bundle) -> bool:
    """Tell whether it came with a config. A bare vocabulary has only the loader's defaults."""
    if bundle.folder:
        return (bundle.folder / "tokenizer_config.json").exists()
    return bool(bundle.revision) or not bundle.name  # It is from the Hub, or was just built.
