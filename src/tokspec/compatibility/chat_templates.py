"""Compare chat templates as programs, and show a chat that they render differently."""

import json
from collections.abc import Iterator
from dataclasses import replace

from tokspec.checks.chat_template import TOOL_CHATS
from tokspec.checks.rendering import REPLY, USER, Chat, render_chats
from tokspec.compatibility.change import Change
from tokspec.formats.huggingface.extra_files import PROCESSOR_TEMPLATE
from tokspec.formats.reading import damage_in
from tokspec.pipeline.bundle import Bundle

# Model-written, each under its description.
_CHATS: dict[str, Chat] = {
    "user: Hi": {"messages": [USER]},
    "user: Hi, and a generation prompt": {"messages": [USER], "add_generation_prompt": True},
    "user: Hi, assistant: Hello": {"messages": [USER, REPLY]},
    "user: Hi, assistant: Hello, user: Bye": {"messages": [USER, REPLY, USER | {"content": "Bye"}]},
    "system: Be brief, user: Hi": {"messages": [{"role": "system", "content": "Be brief"}, USER]},
    "messages with spaces around them": {
        "messages": [USER | {"content": " Hi\n"}, REPLY | {"content": " Hello\n"}]
    },
    "a reply with reasoning": {"messages": [USER, REPLY | {"reasoning_content": "A greeting."}]},
    "a tool call and its result": TOOL_CHATS[0],
}


def chat_template_changes(old: Bundle, new: Bundle) -> Iterator[Change]:
    before, after = old.chat_templates, new.chat_templates
    if any(PROCESSOR_TEMPLATE in bundle.extra_files for bundle in (old, new)):
        before, after = _with_processors(old), _with_processors(new)
    for name in before | after:
        was, now = before.get(name), after.get(name)
        if was == now:
            continue
        part = "chat_template" if name == "default" else f"chat_template.{name}"
        change = Change(part, was, now, rule=_rule(name, before, after))
        yield _illustrated(change, old, new) if change.breaks_model else change


def _with_processors(bundle: Bundle) -> dict[str, str]:
    """Add the template that a processor would use, which may be in a file of its own."""
    with damage_in(PROCESSOR_TEMPLATE):
        own = json.loads(bundle.extra_files.get(PROCESSOR_TEMPLATE, "{}")).get("chat_template")
    templates = bundle.chat_templates
    used = own or templates.get("default")
    return templates | ({"processor": used} if used else {})


def _rule(name: str, before: dict[str, str], after: dict[str, str]) -> str | None:
    from tokspec.spec.chat_template import program_of  # Most comparisons need no Jinja.

    # Without a template of its own, a chat with tools gets the default one.
    fallback = "default" if name == "tool_use" else name
    was, now = (each.get(name, each.get(fallback)) for each in (before, after))
    if was is None:
        return "the old one had no such template"
    if now is not None and program_of(was) == program_of(now):
        return "only comments and the layout of its code differ"
    return None


def _illustrated(change: Change, old: Bundle, new: Bundle) -> Change:
    was, now = _rendered(change.old, old), _rendered(change.new, new)
    text = next((text for text in was if was[text] != now.get(text)), None)
    return replace(change, old=was[text], new=now.get(text), text=text) if text else change


def _rendered(template: str | None, bundle: Bundle) -> dict[str, str]:
    """Render each test chat that the template accepts."""
    if template is None:
        return {}
    renderings = render_chats(bundle, [(template, chat) for chat in _CHATS.values()])
    described = zip(_CHATS, renderings, strict=False)
    return {text: each.text for text, each in described if each.failure is None}
