"""A Hugging Face folder: one file with the vocabulary, and the settings beside it."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

from tokspec.errors import InputError
from tokspec.formats import hub
from tokspec.formats.huggingface import class_defaults
from tokspec.formats.huggingface.class_pipeline import read_by_class
from tokspec.formats.huggingface.extra_files import (
    MORE_TEMPLATES,
    PROCESSOR_FILES,
    TEMPLATE,
    read_files,
)
from tokspec.formats.huggingface.rank_folder import code_files
from tokspec.formats.reading import read_object, read_small_text, refuse_placeholder
from tokspec.formats.tiktoken import holds_ranks
from tokspec.formats.tokenizer_files import TokenizerFiles, parse_tokenizer_json
from tokspec.formats.version_2 import parse_version_2
from tokspec.pipeline.bundle import PLAIN_CLASS, SourceFolder
from tokspec.pipeline.hf import Json
from tokspec.spec.schema.components import STAGES
from tokspec.spec.schema.tokens import ROLES
from tokspec.terminal import clip

_JSON_FILES = (
    "tokenizer_config.json",
    "special_tokens_map.json",
    "config.json",
    "added_tokens.json",
)
_SETTINGS_FILES = (*_JSON_FILES, TEMPLATE, MORE_TEMPLATES, *PROCESSOR_FILES)
# In the order in which they are looked for.
VOCABULARY_FILES = (
    "tokenizer.json",
    "vocab.txt",
    "vocab.json",
    "*.model",
    "*.tiktoken",
    "tekken.json",
)
_SIDES = ("padding_side", "truncation_side")
_TYPES: dict[str, Any] = {
    **dict.fromkeys(ROLES, str | dict),
    **dict.fromkeys(("additional_special_tokens", "model_input_names", "init_inputs"), list),
    **dict.fromkeys(("added_tokens_decoder", "model_specific_special_tokens"), dict),
    **dict.fromkeys(("extra_special_tokens", "auto_map"), list | dict),
    **dict.fromkeys(_SIDES, str),
    "tokenizer_class": str,
    "chat_template": str | list | dict,
}


def download(repository: str, revision: str | None) -> Path:
    """Download a tokenizer's files, but no weights. Return their folder in the cache."""
    folder = hub.snapshot(repository, revision, ["tokenizer.json", *_SETTINGS_FILES])
    if not (folder / "tokenizer.json").exists():
        folder = hub.snapshot(repository, revision, [*VOCABULARY_FILES, "merges.txt"])
        if holds_ranks(vocabulary_file(folder, repository)):  # Its pattern is read from the code.
            config = read_object(folder / "tokenizer_config.json")
            hub.snapshot(repository, revision, ["tokenizer_config.json", *code_files(config)])
    return folder


def vocabulary_file(folder: Path, name: str) -> Path:
    for pattern in (*VOCABULARY_FILES, "*.gguf"):  # A GGUF is too large to fetch from the Hub.
        found = sorted(path for path in folder.glob(pattern) if not path.name.startswith("."))
        if len(found) > 1:
            names = " and ".join(path.name for path in found)
            raise InputError(f"{name}: holds {names}.", "Name one of these files.")
        if found:
            return found[0]
    inner = next(iter(sorted(folder.glob("*/tokenizer.json"))), None)
    raise InputError(
        f"{name}: holds no tokenizer: none of {', '.join(VOCABULARY_FILES)} is there.",
        f"Did you mean {inner.parent}?" if inner else "",
    )


def read_with_settings(path: Path) -> TokenizerFiles:
    files = read_settings(path)
    if path.name != "tokenizer.json":
        return read_by_class(path, files)
    return with_tokenizer_json(files, read_object(path))


def with_tokenizer_json(files: TokenizerFiles, content: Json) -> TokenizerFiles:
    """Add a tokenizer.json of either version to the settings that were found beside it."""
    files = replace(files, is_tokenizer_json=True)
    if content.get("version") == "2.0":
        # No class of transformers reads it, so there is no source whose class could be kept.
        config = (content.get("role_to_token") or {}) | files.config
        files = replace(files, config=config, source=None, is_version_2=True)
        return replace(files, tokenizer_json=parse_version_2(content, files.file))
    tokenizer, merges = parse_tokenizer_json(content), content["model"].get("merges")
    if source := files.source:
        others = {**source.files, "tokenizer.json": without_pipeline(content)}
        size = 1 + max(tokenizer["model"].ids.values(), default=-1)
        files = replace(files, source=source._replace(files=others, model_size=size))
    as_text = bool(merges) and isinstance(merges[0], str)
    return replace(files, tokenizer_json=tokenizer, has_text_merges=as_text)


def read_settings(path: Path) -> TokenizerFiles:
    """Read the files beside a vocabulary's."""
    config, roles, model_config, added_ids = map(read_object, map(path.with_name, _JSON_FILES))
    for name, content in zip(_JSON_FILES, (config, roles), strict=False):
        _refuse_wrong_types(path.with_name(name), content)
    templates = {"default": path.with_name(TEMPLATE)}
    templates |= {file.stem: file for file in sorted(path.parent.glob(MORE_TEMPLATES))}
    texts = {}
    for name, file in templates.items():
        if file.exists():
            refuse_placeholder(file)
            texts[name] = read_small_text(file)
    files = TokenizerFiles(str(path), {}, config, roles, model_config, added_ids, texts)
    own_class = class_defaults.defaults_of(files).tokenizer_class or PLAIN_CLASS
    others = dict(zip(_JSON_FILES[1:], (roles, model_config, added_ids), strict=True))
    source = SourceFolder(path.parent, config, own_class, bool(texts), others)
    return replace(files, source=source, extra_files=read_files(path.parent, PROCESSOR_FILES))


def _refuse_wrong_types(file: Path, config: Json) -> None:
    """Refuse a value on which transformers would fail, and which tokspec would skip."""
    for key, kinds in _TYPES.items():
        value = config.get(key)
        templates = value if key == "chat_template" and isinstance(value, list) else []
        is_valid = isinstance(value, kinds | None) and all(map(_is_named, templates))
        if not is_valid or (key in _SIDES and value not in ("left", "right", None)):
            shown = clip(json.dumps(value), 60)
            raise InputError(f"{file}: is damaged: {key} cannot be {shown}.", "Correct that key.")


def _is_named(template: object) -> bool:
    keys = ("name", "template")
    return isinstance(template, dict) and all(isinstance(template.get(key), str) for key in keys)


def without_pipeline(tokenizer_json: Json) -> Json:
    return {key: value for key, value in tokenizer_json.items() if key not in (*STAGES, "model")}
