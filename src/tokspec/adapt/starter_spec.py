"""A tokenizer's pipeline as a spec that people can read and edit."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from tokspec.adapt.base_rules import BaseRules
from tokspec.pipeline.bundle import CONFIG_SETTINGS, Bundle
from tokspec.pipeline.describe import describe_pipeline, spec_of
from tokspec.pipeline.pipeline import Pipeline
from tokspec.spec.schema.tokens import ROLES
from tokspec.spec.writing import to_data

_SHORTEST_SERIES = 4
_ADDITIONAL = "additional_special_tokens"


def starter_spec(bundle: Bundle) -> dict[str, Any]:
    """Write, as plain data, a spec that trains a tokenizer like this one."""
    data, rules = _described(bundle), BaseRules(bundle)
    data["model"] = {"type": None, "vocab_size": bundle.size} | data["model"]
    if bundle.model.type != "WordLevel":
        own = Pipeline.of(spec_of(bundle))
        for at, step in enumerate(rules.for_counting(own, keeps_tokens=False)):
            if step not in own.pre_tokenizer:
                split = to_data(step.replace(training_only=True), set_only=True)
                data["pre_tokenizer"].insert(at, split)
        data["model"]["keep_apart"] = to_data(rules.keep_apart())
    steps = data["normalizer"] + data["pre_tokenizer"]
    if any(step["type"] == "ByteLevel" for step in steps[:-1]):
        data["lossy"] = True  # A later step may split a character's bytes, as Falcon's does.
    return _without_blanks(data)


def spec_over(bundle: Bundle) -> dict[str, Any]:
    """Write out, for a spec with this tokenizer as its base, the values that it can change."""
    data = _described(bundle)
    del data["model"], data["added_tokens"]  # Both are part of the vocabulary.
    data["special_tokens"] = _without_positions(data["special_tokens"])
    return _without_blanks(data)


def _described(bundle: Bundle) -> dict[str, Any]:
    data = describe_pipeline(bundle)
    data["special_tokens"] = _special_tokens(data["special_tokens"], bundle)
    words = as_series(data["added_tokens"])
    data["added_tokens"] = [_short(word, ("single_word", "normalized")) for word in words]
    data |= {key: bundle.config.get(key) for key in CONFIG_SETTINGS}
    if (data["model_max_length"] or 0) >= 2**63:
        del data["model_max_length"]  # It means no limit.
    templates = bundle.chat_templates
    data["chat_template"] = templates["default"] if list(templates) == ["default"] else templates
    return data | {"response_template": bundle.config.get("response_template")}


def _without_positions(value: Any) -> Any:
    """Drop each token's `position`, since a base's tokens keep their ids."""
    if isinstance(value, list):
        return list(map(_without_positions, value))
    if not isinstance(value, dict):
        return value
    kept = {key: _without_positions(item) for key, item in value.items() if key != "position"}
    return kept["content"] if list(kept) == ["content"] else kept


def _special_tokens(section: dict[str, Any], bundle: Bundle) -> dict[str, Any]:
    """List each special token once and in id order, so that the new ids keep that order."""
    every = section[_ADDITIONAL]
    roles = sorted(section.keys() & ROLES, key=lambda r: bundle.added_ids[section[r]["content"]])
    others = [token for token in every if token not in map(section.get, roles)]
    at = every.index(others[0]) if others else len(every)
    if every[at : at + len(others)] != others:
        others, at = every, 0
    before = [role for role in roles if section[role] in every[:at]]
    entries = {
        role: _short(section[role], ("lstrip",) if role == "mask_token" else ()) for role in roles
    }
    return {
        **{role: entries[role] for role in before},
        _ADDITIONAL: [_short(token, ()) for token in as_series(others)],
        **entries,
    }


def _short(token: dict[str, Any], derived: tuple[str, ...]) -> Any:
    """Drop the flags that have their default value. The `derived` ones have no fixed default."""
    needed = {
        key: value
        for key, value in token.items()
        if key in derived or (value and (key, value) != ("position", "first"))
    }
    return needed if len(needed) > 1 else token["content"]


def _without_blanks(value: Any) -> Any:
    if isinstance(value, list):
        return [_without_blanks(item) for item in value]
    if not isinstance(value, dict):
        return value
    kept = {k: _without_blanks(v) for k, v in value.items()}
    kept = {key: item for key, item in kept.items() if item not in (None, [], {})}
    return kept["type"] if list(kept) == ["type"] else kept


def as_series(tokens: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """Collapse each run of tokens such as <extra_id_99> ... <extra_id_0> into one series."""

    def shape(token: dict[str, Any]) -> dict[str, Any]:
        return {**token, "content": re.sub(r"0|[1-9][0-9]*", "{}", token["content"], count=1)}

    for common, group in groupby(tokens, shape):
        run, series = list(group), common.pop("content")
        texts = [token["content"] for token in run]
        start = min(int(n[0]) if (n := re.search("[0-9]+", text)) else 0 for text in texts)
        rising = [series.replace("{}", str(start + i)) for i in range(len(run))]
        if len(run) >= _SHORTEST_SERIES and texts in (rising, rising[::-1]):
            counting = {"count": len(run), "start": start, "descending": texts != rising}
            yield {"series": series, **counting, **common}
        else:
            yield from run
