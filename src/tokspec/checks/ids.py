"""Ids agree across the vocabulary, the templates and the three files."""

from collections.abc import Iterator
from itertools import count
from typing import Any

from tokspec.checks.findings import REWRITE, Finding, error
from tokspec.pipeline.bundle import Bundle
from tokspec.pipeline.hf import steps_in

_MENDS = {
    "added_tokens": "An added token keeps its id only if the model's vocab lists it too.",
    "tokenizer_config.json": f"Use the id that the vocabulary has. {REWRITE}",
    "the post-processor": "Use the id that the vocabulary has: the model gets the wrong token.",
}


def check_ids(bundle: Bundle) -> Iterator[Finding]:
    tokens = bundle.added_ids | bundle.model.ids
    by_id = {number: token for token, number in tokens.items()}
    if len(by_id) < len(tokens):
        token, number = next(item for item in tokens.items() if by_id[item[1]] != item[0])
        what = f"{token!r} and {by_id[number]!r} both have id {number}."
        yield error("ids", what, "Give one of them a new id, after the last.")
    if len(by_id) <= max(by_id):
        gap = next(number for number in count() if number not in by_id)
        what = f"no token has id {gap}, so id {max(by_id)} is beyond the tokenizer's length."
        yield error("id-gaps", what, f"Fill the gaps with reserved tokens. {REWRITE}")
    wrong: dict[str, list[str]] = {}
    for place, token, stated in dict.fromkeys(_stated_ids(bundle)):
        if (real := bundle.backend.token_to_id(token)) != stated:
            found = "has no such token" if real is None else f"gives it {real}"
            wrong.setdefault(place, []).append(f"{token} id {stated}, but the tokenizer {found}")
    for place, (first, *others) in wrong.items():
        more = f" So it is with {len(others):,} more." if others else ""
        yield error("ids", f"{place} gives {first}.{more}", _MENDS[place])
    for key, value in bundle.special_tokens_map.items():
        if (other := bundle.config.get(key, value)) != value:
            what = f"{key} is {value} in special_tokens_map.json, but {other} in the config."
            yield error("files", what, "Make the two files agree.")


def _stated_ids(bundle: Bundle) -> Iterator[tuple[str, str, int]]:
    for token, number in bundle.added_ids.items():
        yield "added_tokens", token, number
    for number, entry in bundle.config.get("added_tokens_decoder", {}).items():
        yield "tokenizer_config.json", entry["content"], int(number)
    for step in steps_in(bundle.tokenizer_json["post_processor"]):
        for token, number in template_tokens(step):
            yield "the post-processor", token, number


def template_tokens(step: dict[str, Any]) -> Iterator[tuple[str, int]]:
    yield from (tuple(step[key]) for key in ("cls", "sep") if key in step)
    for entry in step.get("special_tokens", {}).values():
        yield from zip(entry["tokens"], entry["ids"], strict=False)
