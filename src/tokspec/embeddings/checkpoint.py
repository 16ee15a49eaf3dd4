"""A model's files. Its weights are rewritten as tensors, so none is lost and no code is run."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tokspec.checks.model import text_part
from tokspec.embeddings.architecture import Architecture, with_defaults
from tokspec.errors import InputError, import_extra, reported_as
from tokspec.folders import CONFIG, GENERATION_CONFIG
from tokspec.formats import hub
from tokspec.formats.huggingface.extra_files import PROCESSOR_FILES
from tokspec.formats.names import Repository, locate_name
from tokspec.formats.reading import damage_in, read_object
from tokspec.pipeline.bundle import to_json
from tokspec.pipeline.hf import Json

_WHOLE_WEIGHTS = ("model.safetensors", "pytorch_model.bin")  # Each may be in shards, with an index.
_INDEX = "{}.index.json"
# What else a model needs, of transformers' files and sentence-transformers'.
_HANDED_ON = (
    *PROCESSOR_FILES,
    "modules.json",
    "*sentence*.json",
    "[0-9]_*/*",
    "LICENSE*",
    "*configuration_*.py",
    "*modeling_*.py",
)


@dataclass(frozen=True)
class Checkpoint:
    name: str
    folder: Path
    config: Json
    weights: list[Path]
    index: Path | None
    rows: int  # Its vocab_size.

    def other_files(self) -> list[Path]:
        found = (path for pattern in _HANDED_ON for path in self.folder.glob(pattern))
        return [path for path in found if path.is_file()]


def open_checkpoint(model: Any) -> Checkpoint:
    """Open a folder, or download a Hub repository."""
    import_extra("torch", "models", "Resizing a model")
    place, name = locate_name(model, Path()), os.fspath(model)

    def fetch(patterns: list[str]) -> Any:
        return hub.snapshot(*place, patterns) if isinstance(place, Repository) else place

    folder = fetch([CONFIG, GENERATION_CONFIG, *map(_INDEX.format, _WHOLE_WEIGHTS), *_HANDED_ON])
    if not isinstance(folder, Path) or not (folder / CONFIG).is_file():
        raise InputError(
            f"{name}: is not a model: it has no {CONFIG}.", "Give a model's folder or Hub id."
        )
    config = read_object(folder / CONFIG)
    if config.get("quantization_config"):
        raise InputError(f"{name}: is quantized.", "Resize the original, then quantize that.")
    rows = text_part(with_defaults(config, name)).get("vocab_size")
    if not isinstance(rows, int):
        raise InputError(f"{name}: its {CONFIG} has no vocab_size, so it does not read tokens.")
    for whole in _WHOLE_WEIGHTS:
        if (fetch([whole]) / whole).is_file():
            return Checkpoint(name, folder, config, [folder / whole], None, rows)
        index = folder / _INDEX.format(whole)
        if shards := _shard_names(index):
            fetch(shards)
            return Checkpoint(name, folder, config, [folder / each for each in shards], index, rows)
    raise InputError(f"{name}: has no weights in model.safetensors or pytorch_model.bin.")


def _shard_names(index: Path) -> list[str]:
    with damage_in(index):
        names = sorted(set(read_object(index).get("weight_map", {}).values()))
        if any(Path(name).name != name for name in names):
            raise ValueError("it names a file in another folder")
    return names


def write_weights(source: Checkpoint, architecture: Architecture, folder: Path) -> list[str]:
    """Write the weights and their index. Return the resized tensors' names."""
    resized, more_bytes, more_values = [], 0, 0
    for path in source.weights:
        tensors, metadata = load_tensors(path)
        done: dict[tuple[int, ...], Any] = {}  # Tied tensors stay tied.
        for name, old in tensors.items():
            if plan := architecture.plan(name, tuple(old.shape)):
                rows, axis, length = plan
                key = (old.data_ptr(), axis, length)
                if key not in done:
                    done[key] = old, rows.apply(old, axis, length)
                    more_bytes += done[key][1].nbytes - old.nbytes
                    more_values += done[key][1].numel() - old.numel()
                tensors[name] = done[key][1]
                resized.append(name)
            architecture.require_shape(name, tuple(old.shape), tuple(tensors[name].shape))
        save_tensors(tensors, metadata, folder / path.name)
    if not resized:
        raise InputError(
            f"{source.name}: its {CONFIG} has a vocab_size of {source.rows:,}, "
            "but none of its weights has that many rows."
        )
    if source.index:
        index = read_object(source.index)
        for total, more in (("total_size", more_bytes), ("total_parameters", more_values)):
            if total in index.get("metadata", ()):
                index["metadata"][total] += more
        (folder / source.index.name).write_bytes(to_json(index))
    return resized


def load_tensors(path: Path) -> tuple[dict[str, Any], dict[str, str] | None]:
    import torch
    from safetensors import safe_open

    with reported_as(f"{path}: cannot be read as weights"):
        if path.suffix == ".bin":
            return torch.load(path, map_location="cpu", weights_only=True), None
        with safe_open(path, "pt") as file:
            return {name: file.get_tensor(name) for name in file.keys()}, file.metadata()  # noqa: SIM118


def save_tensors(tensors: dict[str, Any], metadata: dict[str, str] | None, path: Path) -> None:
    import torch
    from safetensors.torch import save_file

    with reported_as(f"{path.name}: cannot be written"):
        if path.suffix == ".bin":
            torch.save(tensors, path)
        else:
            save_file(tensors, path, metadata)
            path.chmod(path.parent.stat().st_mode & 0o666)  # safetensors makes it private.
