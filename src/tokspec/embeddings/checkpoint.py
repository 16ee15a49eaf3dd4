"""A model's files. Its weights are rewritten as tensors, so none is lost and no code is run."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tokspec.checks.model import text_part
from tokspec.embeddings.architecture import Architecture, with_defaults
from tokspec.errors import InputError, import_extra, reported_as
from tokspec.folders import CONFIG
from tokspec.formats import hub
from tokspec.formats.names import Repository, locate_name
from tokspec.formats.reading import damage_in, read_object
from tokspec.pipeline.bundle import to_json
from tokspec.pipeline.hf import Json

_INDEXES = ("model.safetensors.index.json", "pytorch_model.bin.index.json")
_WEIGHTS = ("model.safetensors", _INDEXES[0], "pytorch_model.bin", _INDEXES[1])
ADAPTER_CONFIG = "adapter_config.json"
# These two are known by their paths, so that they need no download.
_OTHER_FORMATS = ("onnx*", "gguf", "h5", "keras", "msgpack", "ot", "tflite", "ckpt*", "nemo", "pte")
WEIGHT_COPIES = (
    *("model.*safetensors*", "model-[0-9]*.safetensors", "consolidated*", "original/*"),
    *("pytorch_model.*bin*", "pytorch_model-[0-9]*.bin", "*_model.*.index.json"),
    *(f"*.{suffix}" for suffix in _OTHER_FORMATS),
    *("onnx/*", "*openvino*", "*.mlmodel*", "*.mlpackage/*"),
)
TRAINING_STATE = (
    *("*optimizer*.pt", "*optimizer*.bin", "*scheduler*.pt", "*scheduler*.bin", "*scaler.pt"),
    *("*rng_state*.pth", "*random_states*.pkl", "*trainer_state.json", "*training_args.*"),
    *("checkpoint-*/*", "global_step*/*", "wandb/*", "*tfevents*", "*.log"),
)


@dataclass(frozen=True)
class Checkpoint:
    name: str
    folder: Path
    config: Json
    weights: list[Path]
    index: Path | None
    rows: int  # Its vocab_size.


def open_checkpoint(model: Any) -> Checkpoint:
    """Open a folder, or download a Hub repository."""
    import_extra("torch", "models", "Resizing a model")
    place, name = locate_name(model, Path()), os.fspath(model)

    def fetch(patterns: list[str], ignored: Sequence[str] = ()) -> Any:
        return hub.snapshot(*place, patterns, ignored) if isinstance(place, Repository) else place

    folder = fetch([CONFIG, ADAPTER_CONFIG])
    if isinstance(folder, Path) and (folder / ADAPTER_CONFIG).is_file():
        raise InputError(
            f"{name}: has a PEFT adapter, which transformers applies to the weights.",
            "Merge it with merge_and_unload(), save that model in a new folder, and resize that.",
        )
    if not isinstance(folder, Path) or not (folder / CONFIG).is_file():
        raise InputError(
            f"{name}: is not a model: it has no {CONFIG}.", "Give a model's folder or Hub id."
        )
    config = read_object(folder / CONFIG)
    if _is_quantized(config):
        raise InputError(f"{name}: is quantized.", "Resize the original, then quantize that.")
    rows = text_part(with_defaults(config, name)).get("vocab_size")
    if not isinstance(rows, int):
        raise InputError(f"{name}: its {CONFIG} has no vocab_size, so it does not read tokens.")
    candidates = _weight_names(config, name)
    for each in candidates:
        path = fetch([each]) / each
        index = path if path.suffix == ".json" else None
        if path.is_file() and (names := _shard_names(path) if index else [each]):
            fetch(names)
            fetch(["*"], [*WEIGHT_COPIES, *TRAINING_STATE])
            return Checkpoint(name, folder, config, [folder / n for n in names], index, rows)
    listed = " or ".join(each for each in candidates if each not in _INDEXES)
    raise InputError(f"{name}: has no weights in {listed}.")


def _is_quantized(config: Json) -> bool:
    sections = (value for value in config.values() if isinstance(value, dict))
    return bool(config.get("quantization_config")) or any(map(_is_quantized, sections))


def _weight_names(config: Json, name: str) -> Sequence[str]:
    """List the files that transformers looks for, in its order."""
    if not (named := config.get("transformers_weights")):
        return _WEIGHTS
    if not isinstance(named, str) or Path(named).name != named:
        raise InputError(
            f"{name}: its transformers_weights, {named}, is not a file beside its {CONFIG}.",
            "Move the weights there, and correct that key.",
        )
    return [named]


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
        if path.suffix != ".safetensors":
            return torch.load(path, map_location="cpu", weights_only=True), None
        with safe_open(path, "pt") as file:
            return {name: file.get_tensor(name) for name in file.keys()}, file.metadata()  # noqa: SIM118


def load_empty_tensors(paths: list[Path]) -> dict[str, Any]:
    """Load tensors with their shapes and types, and no values."""
    from transformers.modeling_utils import load_state_dict

    tensors: dict[str, Any] = {}
    for path in paths:
        with reported_as(f"{path}: cannot be read as weights"):
            tensors |= load_state_dict(str(path), map_location="meta")
    return tensors


def save_tensors(tensors: dict[str, Any], metadata: dict[str, str] | None, path: Path) -> None:
    import torch
    from safetensors.torch import save_file

    with reported_as(f"{path.name}: cannot be written"):
        if path.suffix != ".safetensors":
            torch.save(tensors, path)
        else:
            save_file(tensors, path, metadata)
            path.chmod(path.parent.stat().st_mode & 0o666)  # safetensors makes it private.
