"""A model's files. Its weights are rewritten as tensors, so none is lost and no code is run."""

import copy
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tokspec.atomic import finish_interrupted
from tokspec.embeddings.model_config import text_part
from tokspec.embeddings.rows import Rows
from tokspec.errors import InputError, import_extra
from tokspec.formats import hub
from tokspec.formats.folder import foreign_files, own_files
from tokspec.formats.names import Repository, locate_name
from tokspec.formats.overwriting import needs_backup
from tokspec.formats.reading import read_object
from tokspec.pipeline.bundle import to_json
from tokspec.pipeline.hf import Json

CONFIG, GENERATION_CONFIG = "config.json", "generation_config.json"

_WEIGHTS = (
    ("model.safetensors", "model-*-of-*.safetensors"),
    ("pytorch_model.bin", "pytorch_model-*-of-*.bin"),
)
_INDEXES = {".safetensors": "model.safetensors.index.json", ".bin": "pytorch_model.bin.index.json"}
# What else a model needs, of transformers' files and sentence-transformers'.
_HANDED_ON = (
    "*processor_config.json",
    "modules.json",
    "*sentence*.json",
    "[0-9]_*/*",
    "LICENSE*",
    "*configuration_*.py",
    "*modeling_*.py",
)
_MODEL_FILES = (CONFIG, GENERATION_CONFIG, *_WEIGHTS[0], *_WEIGHTS[1], *_INDEXES.values())


@dataclass(frozen=True)
class Checkpoint:
    name: str
    folder: Path
    config: Json
    weights: list[Path]

    @property
    def rows(self) -> int:
        return text_part(self.config)["vocab_size"]

    def other_files(self) -> list[Path]:
        found = (path for pattern in _HANDED_ON for path in self.folder.glob(pattern))
        return [path for path in found if path.is_file()]


def refuse_a_used_folder(output: Path, may_hold_others: bool, force: bool) -> list[str]:
    """Return the files that `force` moves to a backup: a model's, and another tokenizer's."""
    finish_interrupted(output)
    model = sorted(path.name for pattern in _MODEL_FILES for path in output.glob(pattern))
    found = model if may_hold_others else sorted(path.name for path in output.glob("[!.]*"))
    if found:
        cause = f"{output} already holds {found[0]}, and the resized model is always a copy."
        needs_backup(cause, force)
    return model if may_hold_others else [*model, *own_files(output), *foreign_files(output)]


def open_checkpoint(model: Any) -> Checkpoint:
    """Open a folder, or download a Hub repository."""
    import_extra("torch", "models", "Resizing a model")
    place, name = locate_name(model, Path()), os.fspath(model)
    for patterns in _WEIGHTS:
        folder = place
        if isinstance(place, Repository):
            wanted = [CONFIG, GENERATION_CONFIG, *_INDEXES.values(), *_HANDED_ON, *patterns]
            folder = hub.snapshot(*place, wanted)
        if not isinstance(folder, Path) or not (folder / CONFIG).is_file():
            raise InputError(
                f"{name}: is not a model: it has no {CONFIG}.", "Give a model's folder or Hub id."
            )
        if weights := sorted(path for pattern in patterns for path in folder.glob(pattern)):
            break
    else:
        raise InputError(f"{name}: has no weights in model.safetensors or pytorch_model.bin.")
    config = read_object(folder / CONFIG)
    if not isinstance(text_part(config).get("vocab_size"), int):
        raise InputError(f"{name}: its {CONFIG} has no vocab_size, so it does not read tokens.")
    if config.get("quantization_config"):
        raise InputError(f"{name}: is quantized.", "Resize the original, then quantize that.")
    return Checkpoint(name, folder, config, weights)


def write_weights(source: Checkpoint, rows: Rows, config: Json, folder: Path) -> list[str]:
    """Write the weights and their index. Return the resized tensors' names."""
    shapes = _shapes_with_another_size(source, config)
    resized, more_bytes, more_values = [], 0, 0
    for path in source.weights:
        tensors, metadata = _load(path)
        done: dict[tuple[int, int], Any] = {}  # Tied tensors stay tied.
        for name, old in tensors.items():
            axis = _vocabulary_axis(name, old.shape, source.rows, shapes)
            if axis is None:
                continue
            key = (old.data_ptr(), axis)
            if key not in done:
                done[key] = old, rows.apply(old, axis)
                more_bytes += done[key][1].nbytes - old.nbytes
                more_values += done[key][1].numel() - old.numel()
            tensors[name] = done[key][1]
            resized.append(name)
        _save(tensors, metadata, folder / path.name)
    if not resized:
        raise InputError(
            f"{source.name}: its {CONFIG} has a vocab_size of {source.rows:,}, "
            "but none of its weights has that many rows."
        )
    index_name = _INDEXES[source.weights[0].suffix]
    if index := read_object(source.folder / index_name):
        for total, more in (("total_size", more_bytes), ("total_parameters", more_values)):
            if total in index.get("metadata", ()):
                index["metadata"][total] += more
        (folder / index_name).write_bytes(to_json(index))
    return resized


def _vocabulary_axis(name: str, shape: Any, size: int, others: dict[str, Any]) -> int | None:
    """Another dimension may be `size` by chance, but it would be so in the `others` too."""
    if size not in shape:
        return None
    # A checkpoint may have its names with or without the base model's prefix.
    alike = (v for k, v in others.items() if f".{k}".endswith(f".{name}") or name.endswith(f".{k}"))
    other = next((other for other in alike if len(other) == len(shape)), [0] * len(shape))
    return next((axis for axis, length in enumerate(shape) if length == size != other[axis]), None)


def _shapes_with_another_size(source: Checkpoint, config: Json) -> dict[str, Any]:
    """Of the same architecture with the new config, if transformers has it. No memory is used."""
    import torch
    import transformers

    if config.get("model_type") not in transformers.CONFIG_MAPPING:
        return {}
    config = copy.deepcopy(config)
    if text_part(config)["vocab_size"] == source.rows:
        text_part(config)["vocab_size"] += 1
    named = (getattr(transformers, name, None) for name in config.get("architectures") or ())
    make = next(filter(None, named), transformers.AutoModel.from_config)
    try:
        with torch.device("meta"):
            model = make(transformers.CONFIG_MAPPING[config["model_type"]].from_dict(config))
    except Exception as error:  # Each architecture has its own.
        raise InputError(
            f"{source.name}: transformers cannot make this model with the new vocabulary and "
            f"token ids: {error}"
        ) from error
    return {name: tensor.shape for name, tensor in model.state_dict().items()}


def _load(path: Path) -> tuple[dict[str, Any], dict[str, str] | None]:
    import torch
    from safetensors import safe_open

    try:
        if path.suffix == ".bin":
            return torch.load(path, map_location="cpu", weights_only=True), None
        with safe_open(path, "pt") as file:
            return {name: file.get_tensor(name) for name in file.keys()}, file.metadata()  # noqa: SIM118
    except Exception as error:  # Neither library has one type for a damaged file.
        cause = str(error).partition("\n")[0][:200]
        raise InputError(f"{path}: cannot be read as weights: {cause}") from error


def _save(tensors: dict[str, Any], metadata: dict[str, str] | None, path: Path) -> None:
    import torch
    from safetensors import SafetensorError
    from safetensors.torch import save_file

    try:
        if path.suffix == ".bin":
            torch.save(tensors, path)
        else:
            save_file(tensors, path, metadata)
            path.chmod(path.parent.stat().st_mode & 0o666)  # safetensors makes it private.
    except (SafetensorError, RuntimeError) as error:
        raise InputError(f"{path.name}: cannot be written: {error}") from error
