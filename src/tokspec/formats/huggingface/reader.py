"""A Hugging Face folder: one file with the vocabulary, and the settings beside it."""

import json
from dataclasses import replace
from pathlib import Path

from tokspec._version import __version__
from tokspec.errors import InputError
from tokspec.formats import hub
from tokspec.formats.folder import files_in_the_way, own_files, read_record, write_folder
from tokspec.formats.huggingface import class_defaults
from tokspec.formats.huggingface.class_pipeline import read_by_class
from tokspec.formats.huggingface.extra_files import (
    MORE_TEMPLATES,
    PROCESSOR_FILES,
    TEMPLATE,
    read_files,
)
from tokspec.formats.overwriting import needs_backup
from tokspec.formats.reading import read_object, read_small_text, refuse_placeholder
from tokspec.formats.tokenizer_files import TokenizerFiles, parse_tokenizer_json
from tokspec.pipeline.bundle import PLAIN_CLASS, Bundle, SourceFolder
from tokspec.progress import Progress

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


def download(repository: str, revision: str | None) -> Path:
    """A folder in the Hub's cache, named by the commit. It gets no weights, and no code."""
    folder = hub.snapshot(repository, revision, ["tokenizer.json", *_SETTINGS_FILES])
    if not (folder / "tokenizer.json").exists():
        folder = hub.snapshot(repository, revision, [*VOCABULARY_FILES, "merges.txt"])
    return folder


def vocabulary_file(folder: Path, name: str) -> Path:
    for pattern in VOCABULARY_FILES:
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
    config, roles, model_config, added_ids = map(read_object, map(path.with_name, _JSON_FILES))
    templates = {"default": path.with_name(TEMPLATE)}
    templates |= {file.stem: file for file in sorted(path.parent.glob(MORE_TEMPLATES))}
    texts = {}
    for name, file in templates.items():
        if file.exists():
            refuse_placeholder(file)
            texts[name] = read_small_text(file)
    files = TokenizerFiles(str(path), {}, config, roles, model_config, added_ids, texts)
    own_class = class_defaults.defaults_of(files).tokenizer_class or PLAIN_CLASS
    source = SourceFolder(path.parent, config, own_class, has_template_files=bool(texts))
    files = replace(files, source=source, extra_files=read_files(path.parent, PROCESSOR_FILES))
    if path.name != "tokenizer.json":
        return read_by_class(path, files)
    files = replace(files, is_tokenizer_json=True, is_transformers_folder=True)
    return replace(files, tokenizer_json=parse_tokenizer_json(read_object(path)))


def write_portable(
    bundle: Bundle, folder: Path, force: bool, progress: Progress, back_up: bool, keeps_ids: bool
) -> list[Path]:
    """Write a tokenizer's files into a folder, unless they are there already."""
    contents = bundle.files()
    if files_in_the_way(folder, force) or not _holds(folder, contents):
        # A build may replace an earlier one, but an export cannot make that again.
        holds_build = bool(own_files(folder)) and not read_record(folder).get("exported")
        obstacle = f"{folder} holds a tokenizer that tokspec built." if holds_build else None
        back_up = needs_backup(obstacle, force) or back_up
        record = {"versions": {"tokspec": __version__}, "exported": True}
        write_folder(folder, contents, record, force, progress, back_up, keeps_ids)
    return [folder / name for name in contents]


def _holds(folder: Path, contents: dict[str, bytes]) -> bool:
    """JSON counts as the same however it is laid out."""
    return all(
        read_object(folder / name) == json.loads(data)
        if name.endswith(".json")
        else (folder / name).is_file() and (folder / name).read_bytes() == data
        for name, data in contents.items()
    )
