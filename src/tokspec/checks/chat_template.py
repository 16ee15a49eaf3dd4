"""The chat template renders, and its markers are tokens."""

import re
from collections.abc import Iterator

from tokspec.checks.findings import Finding, error, warning
from tokspec.pipeline.bundle import Bundle

_CONVERSATION = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]
_MARKER = re.compile(r"<\|[^\s|<>]+\|>")


def check_chat_template(bundle: Bundle) -> Iterator[Finding]:
    template = bundle.config.get("chat_template")
    if isinstance(template, list):  # The others may need tools or documents.
        template = next((row["template"] for row in template if row["name"] == "default"), None)
    if not isinstance(template, str):
        return

    from tokspec.spec.chat_template import render

    try:
        named = bundle.config.get("extra_special_tokens", {})
        text = render(template, _CONVERSATION, named | bundle.roles)
    except Exception as failure:
        cause = f"the template fails on a user's and an assistant's message: {failure}."
        yield error("chat-template", cause, "Fix it, or set the token role that it uses.")
        return
    for marker in dict.fromkeys(_MARKER.findall(text)):
        if marker not in bundle.added_ids:
            cause = f"the template writes {marker}, which is not a token and would be split."
            yield error("chat-template", cause, "List it under additional_special_tokens.", marker)

    bos = bundle.added_ids.get(bundle.roles.get("bos_token", ""))
    rendered = bundle.backend.encode(text, add_special_tokens=False).ids
    if bos is None or bundle.backend.encode("").ids[:1] != [bos]:
        return
    if rendered[:1] == [bos]:
        cause = "the template and the post-processor both add BOS, so encoding a rendered chat "
        fix = "Use apply_chat_template(tokenize=True), or encode with add_special_tokens=False."
        yield warning("doubled-bos", cause + "gives it twice.", fix)
    else:
        cause = "plain text starts with BOS, but apply_chat_template gives a chat none."
        yield warning("missing-bos", cause, "Start the template with {{ bos_token }}.")
