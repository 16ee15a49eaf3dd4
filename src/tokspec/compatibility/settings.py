"""Compare the roles and the settings of two normal forms."""

from collections.abc import Iterator
from typing import Any

from tokspec.compatibility.as_stated import WITH_TYPES, WITHOUT_TYPES, DefaultInputs
from tokspec.compatibility.change import Change
from tokspec.compatibility.meanings import IdMatch
from tokspec.formats.huggingface.portable import named_tokens
from tokspec.pipeline.bundle import Bundle

_LISTED = "additional_special_tokens"


def setting_changes(old: Bundle, new: Bundle, match: IdMatch) -> Iterator[Change]:
    before, after = _roles(old), _roles(new)
    for role in before | after:
        if before.get(role) != after.get(role):
            yield Change(role, before.get(role), after.get(role), rule=_role_rule(role, old, new))

    kept = (token for token in old.config[_LISTED] if old.added_ids.get(token) in match.new_ids)
    accounted_for = {*new.config[_LISTED], *before.values(), *after.values()}
    if lost := [token for token in kept if token not in accounted_for]:
        yield Change(_LISTED, lost, [])

    skipped = {*before, *after, _LISTED, "chat_template"}
    for key in old.config | new.config:
        was, now = old.config.get(key), new.config.get(key)
        is_shared = key != "add_prefix_space" or None not in (was, now)
        if was != now and is_shared and key not in skipped:
            yield Change(key, was, now, rule=_setting_rule(key, was, now))


def _roles(bundle: Bundle) -> dict[str, str]:
    return bundle.roles | named_tokens(bundle.config)


def _role_rule(role: str, old: Bundle, new: Bundle) -> str | None:
    if any(role in template for template in old.chat_templates.values()):
        return None
    if role not in _roles(old):
        return "the old one had no such role"
    if role == "pad_token" and _roles_of_pad_token(old) > 1 and _roles_of_pad_token(new) == 1:
        return "padding gets a token of its own"
    return None


def _roles_of_pad_token(bundle: Bundle) -> int:
    return list(bundle.roles.values()).count(bundle.roles.get("pad_token", ""))


def _setting_rule(key: str, was: Any, now: Any) -> str | None:
    match key:
        case "model_max_length":
            return "it applies only where a caller asks to truncate or pad"
        case "padding_side" | "truncation_side" if now in ("left", "right"):
            return "it applies only where a caller asks to truncate or pad"
        case "model_input_names" if isinstance(was, DefaultInputs):
            is_a_default = now in (WITH_TYPES, WITHOUT_TYPES)
            return "the old one left it to the version of transformers" if is_a_default else None
        case "truncation" | "padding":
            return "transformers sets it anew on every call"
        case "response_template":
            return "only parse_response reads it"
    return None
