"""Check that the chat templates render, tool calls too, and that their markers are tokens."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from tokspec.checks.findings import Finding, error, warning
from tokspec.checks.rendering import REPLY, TOOL, USER, Chat, Rendering, render_chats
from tokspec.pipeline.bundle import Bundle
from tokspec.spec.schema.fields import as_list

_MARKER = re.compile(r"<\|[^\s|<>]+\|>|<｜[^\s｜<>]+｜>")
_READS_TOOLS = re.compile(r"\btool(s|_calls)\b")

_PLAIN: Chat = {"messages": [USER, REPLY]}
_PROMPT: Chat = {"messages": [USER], "add_generation_prompt": True}
_CITY = "Trondheim"  # It occurs only in the call.


def _tool_chat(arguments: Any, content: str | None, is_nested: bool) -> Chat:
    number = "call00001"  # Mistral's templates want nine letters or digits.
    function = {"name": TOOL["name"], "arguments": arguments}
    calls = [
        {"id": number, "type": "function", **({"function": function} if is_nested else function)}
    ]
    result = {"role": "tool", "tool_call_id": number, "name": TOOL["name"], "content": "Rain"}
    call = {"role": "assistant", "content": content, "tool_calls": calls}
    tools = [{"type": "function", "function": TOOL}]
    return {"messages": [USER, call, result, REPLY], "tools": tools}


# Templates accept different forms of a tool call, and one that works is enough.
TOOL_CHATS = [
    _tool_chat(arguments, content, is_nested)
    for is_nested in (True, False)
    for arguments in ({"city": _CITY}, json.dumps({"city": _CITY}))
    for content in ("", None)
]


def check_chat_template(bundle: Bundle, names: Iterable[str] | None = None) -> Iterator[Finding]:
    for name in bundle.chat_templates if names is None else names:
        yield from _check_one(bundle, name)


def trial_renderings(bundle: Bundle, name: str) -> list[Rendering]:
    """Render a plain chat, a prompt and, if this template is to show them, tool calls."""
    template = bundle.chat_templates[name]
    shows_tools = _is_for_tools(bundle, name) and _READS_TOOLS.search(template)
    chats = [_PLAIN, _PROMPT, *(TOOL_CHATS if shows_tools else ())]
    return render_chats(bundle, [(template, chat) for chat in chats])


def _is_for_tools(bundle: Bundle, name: str) -> bool:
    return name == ("tool_use" if "tool_use" in bundle.chat_templates else "default")


def _check_one(bundle: Bundle, name: str) -> Iterator[Finding]:
    # Most builds need no Jinja.
    from tokspec.spec.chat_template import forbidden_attribute, syntax_error, written_texts

    template, is_default = bundle.chat_templates[name], name == "default"
    title = "the template" if is_default else f"the template {name}"
    if fault := syntax_error(template):
        yield error("chat-template", f"{title} fails to parse: {fault}", "Fix it.")
        return
    if key := forbidden_attribute(template):
        cause = f"{title} stores {key} in a namespace, and transformers 5 raises an error on that."
        yield error("chat-template", cause, "Use a name that does not start with an underscore.")
    has_tool_tokens = any("tool_call" in token.lower() for token in bundle.added_ids)
    renderings = trial_renderings(bundle, name)
    if renderings[-1].is_endless:
        cause = f"{title} fails on a short conversation: {renderings[-1].failure}."
        yield error("chat-template", cause, "Look for a loop or a number that is far too large.")
        return
    plain, prompt, *with_tools = renderings
    if is_default and plain.failure is not None:  # The others may need tools or documents.
        cause = f"{title} fails on a user's and an assistant's message: {plain.failure}."
        yield error("chat-template", cause, "Fix it, or set the token role that it uses.")
        return
    texts = [*(rendering.text for rendering in renderings), *written_texts(template)]
    for marker in dict.fromkeys(_MARKER.findall("\n".join(texts))):
        if marker not in bundle.added_ids:
            cause = f"{title} writes {marker}, which is not a token and would be split."
            yield error("chat-template", cause, "List it under additional_special_tokens.", marker)
    if _is_for_tools(bundle, name) and (_READS_TOOLS.search(template) or has_tool_tokens):
        yield from _check_tool_calls(with_tools, title)
    if is_default:
        yield from _check_turns(bundle, plain.text)
        yield from _check_bos(bundle, plain.text)
        yield from _check_response_template(bundle, plain.text + prompt.text)


def _check_tool_calls(renderings: list[Rendering], title: str) -> Iterator[Finding]:
    fix = "Render each message's tool_calls, as chatml does, or call raise_exception."
    if any(_CITY in rendering.text or rendering.is_refusal for rendering in renderings):
        return
    if renderings and all(rendering.failure is not None for rendering in renderings):
        cause = f"{title} fails on a conversation with a tool call: {renderings[0].failure}."
        yield error("chat-template", cause, fix, "tool_calls")
    else:
        cause = f"{title} leaves out tool_calls, so a model tuned on them learns empty replies."
        yield warning("chat-template", cause, fix, "tool_calls")


def _check_turns(bundle: Bundle, chat: str) -> Iterator[Finding]:
    """Check that a chat shows the user's message, and that the mark after a reply is a token."""
    ending = chat.partition(REPLY["content"])[2].strip()  # GLM has none: the next turn ends it.
    if USER["content"] not in chat:
        cause = "the template leaves out the content of a user's message, if that is a string."
        yield warning("chat-template", cause, "Write each message's `content`.", "content")
    elif len(ending.split()) == 1 and not any(token in ending for token in bundle.added_ids):
        cause = f"the template ends a reply with {ending!r}, which is no token to stop at."
        yield warning("chat-template", cause, "End it with {{ eos_token }}.", ending)


def _check_bos(bundle: Bundle, text: str) -> Iterator[Finding]:
    bos = bundle.added_ids.get(bundle.roles.get("bos_token", ""))
    rendered = bundle.encode(text).ids
    if bos is None or bundle.backend.encode("").ids[:1] != [bos]:
        return
    if rendered[:1] == [bos]:
        cause = "the template and the post-processor both add BOS, so encoding a rendered chat "
        fix = "Use apply_chat_template(tokenize=True), or encode with add_special_tokens=False."
        yield warning("doubled-bos", cause + "gives it twice.", fix)
    else:
        cause = "plain text starts with BOS, but apply_chat_template gives a chat none."
        yield warning("missing-bos", cause, "Start the template with {{ bos_token }}.")


def _check_response_template(bundle: Bundle, chat: str) -> Iterator[Finding]:
    """Check that a rendered chat has the marks at which a reply is said to start and end."""
    if (template := bundle.config.get("response_template")) is None:
        return
    try:
        # The one field that nothing opens holds the reply's text.
        texts = [f for f in template["fields"].values() if not f.keys() & {"open", "open_pattern"}]
        starts = _occurs(template, "start_anchor", chat)
        fits = starts and all(_occurs(field, "close", chat) is not False for field in texts)
    except re.error:  # transformers uses the `regex` module, which has more syntax.
        return
    except (AttributeError, KeyError, TypeError):
        fits = False
    if not fits:
        cause = "response_template does not match the start and the end of a rendered reply."
        fix = "Correct it or remove it. `chat_template: chatml` brings one that fits."
        yield warning("chat-template", cause, fix, "response_template")


def _occurs(section: dict[str, Any], key: str, text: str) -> bool | None:
    """Look for a mark that is a text, a list of texts or a pattern. Return None if it is unset."""
    if pattern := section.get(f"{key}_pattern"):
        return bool(re.search(pattern, text, re.DOTALL))
    return any(mark in text for mark in as_list(section[key])) if key in section else None
