"""Tell whose the files in a folder are: tokspec's, another tool's, or a model's.

A folder's record lists the digest of each file that tokspec wrote. A tokenizer file that it does
not list, or that has changed since, is foreign.
"""

import hashlib
import json
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

RECORD, STORED_SPEC = "tokspec-build.json", "tokspec.yaml"
RECORD_FORMAT = 2
FEATURE_EXTRACTOR, PROCESSOR_CONFIGS = "preprocessor_config.json", "*processor_config.json"
# Ours are only defaults, so someone else's files of these names are left alone.
OPTIONAL_FILES = {"README.md", FEATURE_EXTRACTOR}

VOCABULARIES = (
    "tokenizer.json",
    "vocab.txt",
    "vocab.json",
    "tokenizer.model",
    "spiece.model",
    "sentencepiece.bpe.model",
)
# Ours, and those that would override ours or be read in their place.
TOKENIZER_FILES = (
    RECORD,
    STORED_SPEC,
    *VOCABULARIES,
    "tokenizer_config.json",
    "special_tokens_map.json",
    "added_tokens.json",
    "chat_template.jinja",
    "chat_template.json",
    "additional_chat_templates",
    "merges.txt",
)

CONFIG, GENERATION_CONFIG = "config.json", "generation_config.json"
MODULES = "modules.json"  # Lists the parts of a sentence-transformers model.
WEIGHTS = ("*.safetensors", "pytorch_model*.bin")
# What transformers loads a model from, and then the files of other tools and of training.
CHECKPOINT_FILES = (*WEIGHTS, "*.index.json", CONFIG, GENERATION_CONFIG)
MODEL_FILES = (
    *CHECKPOINT_FILES,
    *(
        f"*.{kind}"
        for kind in ("bin", "pt", "pth", "ckpt", "gguf", "onnx", "h5", "keras", "msgpack")
    ),
    "adapter_config.json",
    "checkpoint-*/*.*",
)


def files_matching(folder: Path, patterns: Iterable[str]) -> list[str]:
    found = (path for pattern in patterns for path in sorted(folder.glob(pattern)))
    return list(dict.fromkeys(path.relative_to(folder).as_posix() for path in found))


def model_in(folder: Path) -> str | None:
    """Name a file which shows that the folder holds a model."""
    return next(iter(files_matching(folder, MODEL_FILES)), None)


def modules_in(folder: Path) -> set[str]:
    """Name the entries that load with a model: its processor, and sentence-transformers' own."""
    names = set(files_matching(folder, [PROCESSOR_CONFIGS, "*sentence*.json", MODULES]))
    with suppress(OSError, ValueError, TypeError, KeyError):
        names |= {module["path"] for module in json.loads((folder / MODULES).read_bytes())}
    return names


def read_record(folder: Path) -> dict[str, Any]:
    """Return the folder's record, or an empty one if it has none that can be read."""
    with suppress(OSError, ValueError):
        record = json.loads((folder / RECORD).read_bytes())
        if isinstance(record, dict) and isinstance(record.get("files"), dict):
            return record
    return {}


def listing(files: Mapping[str, bytes]) -> dict[str, Any]:
    """Make the start of a record: its format, and the digest of each file."""
    return {"format": RECORD_FORMAT, "files": {name: digest_of(files[name]) for name in files}}


def own_files(folder: Path) -> set[str]:
    """Name the entries that tokspec wrote, and that have not changed since."""
    if not (record := read_record(folder)):
        return set()

    def is_unchanged(path: Path) -> bool:
        if path.is_dir():  # Such as the folder of additional chat templates.
            return all(map(is_unchanged, path.iterdir()))
        return has_digest(path, record["files"].get(path.relative_to(folder).as_posix()))

    listed = {name.partition("/")[0] for name in record["files"]}
    return {RECORD, *(p.name for p in folder.iterdir() if p.name in listed and is_unchanged(p))}


def foreign_files(folder: Path, ours: set[str], names: Iterable[str] = ()) -> list[str]:
    """List the tokenizer files, and the files of these names, that are there and are not `ours`."""
    wanted = dict.fromkeys(name.partition("/")[0] for name in (*TOKENIZER_FILES, *names))
    harmless = ours | OPTIONAL_FILES
    return [name for name in wanted if name not in harmless and os.path.lexists(folder / name)]


def holds_files(folder: Path, files: Mapping[str, bytes]) -> bool:
    """Tell whether the folder has these files, apart from line ends and the layout of JSON."""

    def is_same(path: Path, content: bytes) -> bool:
        with suppress(OSError, ValueError):
            found = _with_lf(path.read_bytes())
            is_json = path.suffix == ".json"
            return found == _with_lf(content) or (
                is_json and json.loads(found) == json.loads(content)
            )
        return False

    return all(
        (folder / name).is_file() and is_same(folder / name, data) for name, data in files.items()
    )


def has_digest(path: Path, digest: str | None) -> bool:
    return path.is_file() and digest_of(path.read_bytes()) == digest


def digest_of(content: bytes) -> str:
    return "sha256:" + hashlib.sha256(_with_lf(content)).hexdigest()


def _with_lf(content: bytes) -> bytes:
    """Ignore line ends, which git changes on Windows without anyone editing the file."""
    return content.replace(b"\r\n", b"\n") if b"\r" in content else content
