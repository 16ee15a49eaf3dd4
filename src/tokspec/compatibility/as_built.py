"""The normal form of what AutoTokenizer really builds from a tokenizer's files."""

import json
from typing import Any

from tokspec.compatibility.as_stated import DefaultInputs, Stated
from tokspec.folders import CONFIG, digest_of
from tokspec.formats.huggingface.auto_tokenizer import (
    class_of,
    has_own_entry_points,
    load_auto,
    load_auto_from,
)
from tokspec.formats.tokenizer_files import new_tokenizer_json, parse_tokenizer_json
from tokspec.pipeline.assemble import NO_LIMIT
from tokspec.pipeline.bundle import CONFIG_SETTINGS, AddedToken, Bundle, to_json
from tokspec.pipeline.hf import Json, flags_of

# The attributes that the methods of every class read. All others act through the pipeline.
_SETTINGS = (
    *CONFIG_SETTINGS,
    "split_special_tokens",
    "clean_up_tokenization_spaces_for_bpe_even_though_it_will_corrupt_output",
    "chat_control_tokens",
    "sanitize_control_tokens",
)


def as_built(stated: Stated) -> Bundle:
    """Load a tokenizer in transformers and name it after its class, or raise Unloadable."""
    bundle, model_config = stated.bundle, stated.file(CONFIG)
    if bundle.source:
        auto = load_auto(bundle.source.folder)
    else:
        beside = {CONFIG: to_json(model_config)} if model_config else {}
        auto = load_auto_from(bundle.files() | beside)

    config = {key: getattr(auto, key, None) for key in _SETTINGS}
    config["model_max_length"] = min(auto.model_max_length, NO_LIMIT)
    if isinstance(stated.normal_form.config["model_input_names"], DefaultInputs):
        config["model_input_names"] = DefaultInputs(auto.model_input_names)
    config |= {key: text for key, text in auto.special_tokens_map.items() if key.endswith("_token")}
    config["additional_special_tokens"] = auto.all_special_tokens
    backend = getattr(auto, "backend_tokenizer", None)
    if backend is None or has_own_entry_points(auto):
        config |= {"tokenizer_class": class_of(auto), **_own_attributes(auto)}
    if backend is None:
        return Bundle(_vocabulary_alone(auto), config, name=class_of(auto))
    return Bundle(parse_tokenizer_json(json.loads(backend.to_str())), config, name=class_of(auto))


def has_own_code(built: Bundle) -> bool:
    """Tell whether the class encodes or decodes in Python, which no pipeline describes."""
    return "tokenizer_class" in built.config


def _own_attributes(auto: Any) -> Json:
    """Collect what a class with code of its own may act on: its attributes and its other files."""
    skipped = {"name_or_path", "chat_template", "backend", *_SETTINGS}
    values = {
        key.lstrip("_"): value
        for key, value in vars(auto).items()
        if isinstance(value, bool | int | float | str | None)
        and key not in skipped
        and not key.endswith(("_file", "_size"))
    }
    if merges := getattr(auto, "bpe_ranks", None):
        values["merges"] = digest_of(repr(merges).encode())
    if model := getattr(auto, "sp_model", None):
        values["sp_model"] = digest_of(model.serialized_model_proto())
    return values


def _vocabulary_alone(auto: Any) -> Json:
    """Describe a slow class, which has its pipeline in Python code."""
    added = (
        AddedToken(number, token.content, **flags_of(token), special=token.special)
        for number, token in sorted(auto.added_tokens_decoder.items())
    )
    model = {"type": "WordLevel", "vocab": auto.get_vocab(), "unk_token": auto.unk_token or ""}
    return new_tokenizer_json(model, added)
