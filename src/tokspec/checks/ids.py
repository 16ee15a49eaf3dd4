"""Ids agree across the vocabulary, the templates and the three files."""

from collections.abc import Iterator
from typing import Any

from tokspec.bundle import Bundle
from tokspec.checks.findings import Finding, error
from tokspec.pipeline.stock import steps_in


def check_ids(bundle: Bundle) -> Iterator[Finding]:
    ids = {*bundle.model_ids.values(), *bundle.added_ids.values()}
    if len(ids) < bundle.size:
        gap = next(number for number in range(bundle.size) if number not in ids)
        what = f"no token has id {gap}, so the highest id is beyond the tokenizer's length."
        yield error("id-gaps", what, "Fill the gaps with reserved tokens.")
    for place, token, stated in _stated_ids(bundle):
        if (real := bundle.backend.token_to_id(token)) != stated:
            what = f"{place} gives {token} id {stated}, but the tokenizer gives it {real}."
            yield error("ids", what, "Use the id that the vocabulary has.")
    for key, value in bundle.special_tokens_map.items():
        if (other := bundle.config.get(key, value)) != value:
            what = f"{key} is {value} in special_tokens_map.json, but {other} in the config."
            yield error("files", what, "Make the two files agree.")


def _stated_ids(bundle: Bundle) -> Iterator[tuple[str, str, int]]:
    for token, number in bundle.added_ids.items():
        yield "added_tokens", token, number
    for number, entry in bundle.config.get("added_tokens_decoder", {}).items():
        yield "tokenizer_config.json", entry["content"], int(number)
    for step in steps_in(bundle.tokenizer["post_processor"]):
        for token, number in template_tokens(step):
            yield "the post-processor", token, number


def template_tokens(step: dict[str, Any]) -> Iterator[tuple[str, int]]:
    yield from (tuple(step[key]) for key in ("cls", "sep") if key in step)
    for entry in step.get("special_tokens", {}).values():
        yield from zip(entry["tokens"], entry["ids"], strict=False)
