"""Describe any tokenizer's pipeline as a spec."""

import re
from collections.abc import Iterator
from typing import Any

from pydantic import ValidationError

from tokspec.errors import InputError
from tokspec.pipeline import hf
from tokspec.pipeline.bundle import Bundle
from tokspec.spec import tree
from tokspec.spec.schema.components import STAGES
from tokspec.spec.schema.patterns import NAMED_PATTERNS
from tokspec.spec.schema.root import Spec
from tokspec.spec.schema.templates import Slot

# Where tokenizer.json and the Python API name an argument differently.
_ARGUMENTS = {"strip_left": "left", "strip_right": "right", "start": "left", "stop": "right"}
_PATTERN_NAMES = {regex: name for name, regex in NAMED_PATTERNS.items()}


def spec_of(bundle: Bundle) -> Spec:
    # Like a preset's, these are values that the user did not ask for by name.
    origin = tree.Origin(bundle.name, is_preset=True)
    try:
        return Spec.model_validate(tree.from_python(describe_pipeline(bundle), origin))
    except ValidationError as error:
        detail = error.errors()[0]
        place = ".".join(map(str, detail["loc"]))
        raise InputError(
            f"{origin}: a spec cannot express its {place}: {detail['msg']}."
        ) from error


def describe_pipeline(bundle: Bundle) -> dict[str, Any]:
    """Write, as a spec's data, every value of the pipeline, but not the vocabulary."""
    stages = {
        stage: [
            _step(step, stage) for step in hf.steps_in(hf.as_json(getattr(bundle.backend, stage)))
        ]
        for stage in STAGES
    }
    tokens = {
        token.content: {
            "content": token.content,
            **hf.flags_of(token),
            "position": "first" if 2 * token.id < bundle.size else "last",
        }
        for token in sorted(bundle.added_tokens)
    }
    special = dict.fromkeys(text for text in tokens if text in bundle.special_ids)
    roles = {role: text for role, text in bundle.roles.items() if text in tokens}
    return {
        **stages,
        "model": _model(bundle.tokenizer_json["model"]),
        "special_tokens": {
            "additional_special_tokens": [tokens[text] for text in special],
            **{role: tokens[text] for role, text in roles.items()},
        },
        "added_tokens": [
            token for text, token in tokens.items() if text not in (*special, *roles.values())
        ],
    }


def _step(step: dict[str, Any], stage: str) -> dict[str, Any]:
    if step["type"] == "ByteLevel" and stage == "decoder":
        return {"type": "ByteLevel"}
    if step["type"] == "TemplateProcessing":
        templates = {key: " ".join(map(str, _slots(step, key))) for key in ("single", "pair")}
        return {"type": "TemplateProcessing", **templates}
    data: dict[str, Any] = {}
    for key, value in step.items():
        if key == "pattern":
            name = _PATTERN_NAMES.get(value.get("Regex")) if step["type"] == "Split" else None
            key = "named" if name else "regex" if "Regex" in value else "pattern"
            value = name or next(iter(value.values()))
        elif key == "behavior":
            value = re.sub(r"\B(?=[A-Z])", "_", value).lower()
        elif key in ("cls", "sep"):
            value = value[0]
        data[_ARGUMENTS.get(key, key)] = value
    return data


def _slots(step: dict[str, Any], key: str) -> Iterator[Slot]:
    for piece in step[key]:
        ((kind, slot),) = piece.items()
        is_text = kind == "Sequence"
        names = ["$" + slot["id"]] if is_text else step["special_tokens"][slot["id"]]["tokens"]
        yield from (Slot(name, slot["type_id"]) for name in names)


def _model(model: dict[str, Any]) -> dict[str, Any]:
    data = {key: value for key, value in model.items() if key not in ("vocab", "merges", "unk_id")}
    if model.get("unk_id") is not None:
        data["unk_token"] = model["vocab"][model["unk_id"]][0]
    is_optional = model["type"] == "BPE"
    return {key: None if value == "" and is_optional else value for key, value in data.items()}
