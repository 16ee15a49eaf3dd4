"""Read the text that a path such as `messages.content` names in a record.

A path passes through lists. Each string at or below its end is a document, but for roles, ids and
media.
"""

import re
from collections.abc import Mapping
from functools import lru_cache
from math import isnan
from typing import Any

KeyPath = tuple[str, ...]

MEDIA_TYPES = tuple(
    name
    for medium in ("image", "audio", "video", "file", "document")
    for name in (medium, f"{medium}_url", f"input_{medium}")
)
TOOL_ARGUMENTS = "arguments"  # They are text whatever their names, even `file` or `type`.
ID_KEY = re.compile(r"(?i:(.*[\W_])?(u?u?id|guid|idx|index)s?)|.*[a-z](Id|ID)s?")
_MESSAGE_TEXTS = {"content", "value", "text", "parts", "refusal", "tool_calls", "function_call"}
_MESSAGE_TEXTS |= {"reasoning", "reasoning_content", "thinking"}
_LANGUAGE = re.compile(r"[a-z]{2}(-[A-Za-z]{2,4}|_[A-Z]{2})?|[A-Z]{2}")
_NEVER_TEXT = {"role", "type", "signature", "cache_control", *MEDIA_TYPES} - {"document"}


def is_message(keys: Any) -> bool:
    """Tell whether these are the keys of a chat's turn, in OpenAI's form or in ShareGPT's."""
    if "role" in keys:
        return not _MESSAGE_TEXTS.isdisjoint(keys)
    if "from" not in keys:
        return False
    return "value" in keys or set(keys) in ({"from", "text"}, {"from", "content"})


def with_fields(record: Any) -> Any:
    """Wrap a record that is a bare list of chat turns as {"messages": turns}."""
    is_chat = isinstance(record, list) and record and isinstance(record[0], dict)
    return {"messages": record} if is_chat and is_message(record[0]) else record


def is_null(value: Any) -> bool:
    """Tell whether a value is missing. pandas writes a missing text as NaN."""
    return value is None or (isinstance(value, float) and isnan(value))


@lru_cache(1024)
def text_keys(keys: tuple[Any, ...]) -> tuple[Any, ...]:
    """Choose the keys of a mapping that may hold text.

    >>> text_keys(("role", "name", "content")), text_keys(("doc_id", "title", "body"))
    (('content',), ('title', 'body'))
    """
    if is_message(keys):
        return tuple(key for key in keys if key in _MESSAGE_TEXTS)
    if len(keys) > 1 and all(_LANGUAGE.fullmatch(str(key)) for key in keys):
        return keys  # These are languages, and `id` is Indonesian.
    return tuple(key for key in keys if key not in _NEVER_TEXT and not ID_KEY.fullmatch(str(key)))


def plain(value: Any) -> Any:
    """Convert any mapping to a dict, and any tuple or array to a list."""
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, tuple):
        return list(value)
    return value.tolist() if hasattr(value, "tolist") else value


def collect(value: Any, path: KeyPath, texts: list[str]) -> None:
    """Append the strings that `path` leads to.

    >>> texts = []
    >>> collect({"qa": [{"q": "Why?", "id": "7"}, {"q": None}, {"q": "How?"}]}, ("qa",), texts)
    >>> texts
    ['Why?', 'How?']
    """
    if isinstance(value, dict):
        if path:
            collect(value.get(path[0]), path[1:], texts)
        elif "type" in value and plain(value["type"]) in MEDIA_TYPES:
            collect(value.get("text"), path, texts)  # A caption, or a document's text.
        else:
            for key in text_keys(tuple(value)):
                child = value[key]
                if type(child) is str:  # The usual case is worth saving a call.
                    texts.append(child)
                elif key == TOOL_ARGUMENTS:
                    texts += _strings_in(child)
                else:
                    collect(child, path, texts)
    elif isinstance(value, list):
        for item in value:
            collect(item, path, texts)
    elif isinstance(value, str):
        if not path:
            texts.append(value)
    elif value is not None and isinstance(plain(value), dict | list):
        collect(plain(value), path, texts)


def _strings_in(value: Any) -> list[str]:
    value = plain(value)
    if isinstance(value, dict | list):
        items = value.values() if isinstance(value, dict) else value
        return [text for item in items for text in _strings_in(item)]
    return [value] if isinstance(value, str) else []
