"""The JSON Schema of a spec as people write it, short forms included."""

from typing import Any

from tokspec.spec.extending import PRESETS
from tokspec.spec.root import Spec

_TEXT = {"type": "string"}
_NULL = {"type": "null"}
_STAGES = {
    "normalizer": "normalizers",
    "pre_tokenizer": "pretokenizers",
    "post_processor": "processors",
    "decoder": "decoders",
}


def schema() -> dict[str, Any]:
    """The JSON Schema of a spec, for editors."""
    root = Spec.model_json_schema()
    sections, keys = root["$defs"], root["properties"]
    for name, hidden in _hidden_fields():
        sections[name]["properties"].pop(hidden)
    for section in [root, *sections.values()]:
        section.pop("required", None)  # What is missing may come through `extends`.

    for stage, steps_key in _STAGES.items():
        step = _one_of(keys[stage]["items"])
        steps = {"type": "array", "items": {"$ref": f"#/properties/{stage}"}}
        sequence = {"properties": {"type": {"const": "Sequence"}, steps_key: steps}}
        sequence |= {"type": "object", "required": ["type", steps_key]}  # type: ignore[dict-item]
        keys[stage] = {"description": keys[stage]["description"], "anyOf": [*step, steps, sequence]}
    keys["model"] = {
        "description": keys["model"]["description"],
        "anyOf": _one_of(keys["model"]),
    }

    for name, section in list(sections.items()):
        for key, value in section["properties"].items():
            _also(section["properties"], key, *_short_forms(key, value))
        if name in ("Token", "Source", "Limit", "Entry"):
            sections[name] = {"anyOf": [section, _TEXT, {"type": ["array", "integer"]}]}
    for key, value in keys.items():
        _also(keys, key, *_short_forms(key, value))
    keys["extends"] = {
        "description": "A preset's name or another spec's path.",
        "anyOf": [{"enum": list(PRESETS)}, _TEXT],
    }
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **root, "title": "tokspec"}


def _hidden_fields() -> list[tuple[str, str]]:
    models = ("BPE", "WordPiece", "Unigram", "WordLevel", "CharacterModel")
    return [("SpecialTokens", "written_order"), *((model, "vocab_file") for model in models)]


def _one_of(union: dict[str, Any]) -> list[dict[str, Any]]:
    """The members of a union, each as a mapping or by its bare name."""
    return [{"enum": list(union["discriminator"]["mapping"])}, *union["oneOf"]]


def _short_forms(key: str, value: dict[str, Any]) -> list[dict[str, Any]]:
    forms: list[dict[str, Any]] = [_NULL]
    if "items" in value:
        forms.append(value["items"])
    if key in ("vocab", "pair", "single"):
        forms.append({"type": ["string", "array"]})
    if key == "chat_template":
        forms.append({"type": "object", "properties": {"file": _TEXT}, "required": ["file"]})
    return forms


def _also(properties: dict[str, Any], key: str, *forms: dict[str, Any]) -> None:
    value = properties[key]
    about = {name: value.pop(name) for name in ("description", "default") if name in value}
    value.pop("title", None)
    known = value.pop("anyOf", None) or [value]
    properties[key] = {**about, "anyOf": [*known, *(form for form in forms if form not in known)]}
