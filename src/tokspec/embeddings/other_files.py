"""Carry a model's other files over to its resized copy: its card, code, heads and modules.

A file that does not depend on the vocabulary is copied. A config or a head that does is resized.
Other copies of the weights, the old tokenizer and the state of a training run are left out.
"""

import json
import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum, auto
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from tokspec.adapt.lineage import vocabulary_digest
from tokspec.embeddings.architecture import Architecture
from tokspec.embeddings.checkpoint import (
    ADAPTER_CONFIG,
    TRAINING_STATE,
    WEIGHT_COPIES,
    Checkpoint,
    load_empty_tensors,
    load_tensors,
    save_tensors,
)
from tokspec.embeddings.model_config import Renumbering, with_widths, without_paths
from tokspec.errors import InputError
from tokspec.folders import CONFIG, GENERATION_CONFIG, MODULES, RECORD, TOKENIZER_FILES, own_files
from tokspec.formats.huggingface.extra_files import BINARY_VOCABULARIES, PROCESSOR_FILES, TEMPLATE
from tokspec.formats.huggingface.reader import VOCABULARY_FILES
from tokspec.formats.loader import load_tokenizer
from tokspec.formats.reading import damage_in, read_object
from tokspec.pipeline.bundle import to_json

_TENSOR_SUFFIXES = (".safetensors", ".pt", ".pth", ".bin")
_SMALL_BYTES = 1 << 20


class _Fate(Enum):
    """What happens to a file that is not rewritten."""

    COPIED = auto()
    LEFT_OUT = auto()
    OUTDATED = auto()  # Left out with its whole subfolder: it is made for the old vocabulary.


@dataclass
class OtherFiles:
    """Files by their paths within the model's folder."""

    copied: dict[str, bytes] = field(default_factory=dict)
    changed: dict[str, bytes] = field(default_factory=dict)
    left_out: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Carrier:
    source: Checkpoint
    renumbering: Renumbering
    architecture: Architecture

    def carry(self) -> OtherFiles:
        result = OtherFiles()
        with damage_in(self.source.folder):
            for entry in self._entries():
                self._carry_entry(entry, result)
        return result

    def _entries(self) -> list[Path]:
        """List what is neither the checkpoint nor its tokenizer, which are both written anew."""
        source = self.source
        checkpoint = {source.folder / CONFIG, source.index, *source.weights}
        tokenizer = (*TOKENIZER_FILES, *VOCABULARY_FILES, *BINARY_VOCABULARIES)
        built = own_files(source.folder)
        wanted = list(PROCESSOR_FILES)
        if not self.renumbering.tokenizer.chat_templates:
            wanted.append(TEMPLATE)
        return [
            path
            for path in sorted(source.folder.iterdir())
            if path not in checkpoint and not _is_hidden(path.name)
            if _matches(path.name, wanted)
            or not (path.name in built or _matches(path.name, tokenizer))
        ]

    def _carry_entry(self, entry: Path, result: OtherFiles) -> None:
        fates = {self._name(path): self._fate(path) for path in _files_in(entry)}
        if outdated := [name for name, fate in fates.items() if fate is _Fate.OUTDATED]:
            self._refuse_if_module(entry.name, outdated[0])
            result.left_out.append(entry.name)
            return
        left_out = []
        for name, fate in fates.items():
            if isinstance(fate, bytes):
                result.changed[name] = fate
            elif fate is _Fate.COPIED:
                result.copied[name] = (self.source.folder / name).read_bytes()
            else:
                left_out.append(name)
        result.left_out += [entry.name] if left_out and len(left_out) == len(fates) else left_out

    def _fate(self, path: Path) -> _Fate | bytes:
        """Return the file's new content, or what else happens to it."""
        name = self._name(path)
        if _matches(name, (*TRAINING_STATE, *WEIGHT_COPIES)):
            return _Fate.LEFT_OUT
        if name == GENERATION_CONFIG:
            return to_json(self.renumbering.token_ids(without_paths(read_object(path))))
        if path.name in (RECORD, ADAPTER_CONFIG) or self._is_old_tokenizer(path):
            return _Fate.OUTDATED
        if loaded := _tensors_in(path):
            return self._tensors_fate(path, *loaded)
        # A file that cannot be looked into may be the whole model, in four bits for each weight.
        model_bytes = sum(weights.stat().st_size for weights in self.source.weights)
        if path.stat().st_size > max(_SMALL_BYTES, model_bytes // 8):
            return _Fate.LEFT_OUT
        return self._json_fate(path) if path.suffix == ".json" else _Fate.COPIED

    def _is_old_tokenizer(self, path: Path) -> bool:
        """Tell a copy of the model's tokenizer from a second one, such as InstructBLIP's."""
        with suppress(InputError):
            if _matches(path.name, VOCABULARY_FILES):
                old = vocabulary_digest(self.renumbering.base)
                return vocabulary_digest(load_tokenizer(path)) == old
        return False

    def _json_fate(self, path: Path) -> _Fate | bytes:
        old = _json_in(path)
        lengths = {len(value) for value in _values_in(old) if isinstance(value, list | dict)}
        if lengths & self._sizes.keys() and not _matches(path.name, PROCESSOR_FILES):
            return _Fate.OUTDATED
        if not isinstance(old, dict):
            return _Fate.COPIED
        new = without_paths(old)
        if "config" in path.name:
            new = self.renumbering.other_config(new)
            if path.parent != self.source.folder and self.architecture.is_size_unique:
                new = with_widths(new, self.renumbering.old_size, self.renumbering.new_size)
        return _Fate.COPIED if new == old else to_json(new)

    def _tensors_fate(self, path: Path, content: Any, metadata: Any) -> _Fate | bytes:
        values = list(_values_in(content))
        if any(isinstance(value, dict) and "param_groups" in value for value in values):
            return _Fate.LEFT_OUT  # An optimizer's state.
        shapes = [value.shape for value in values if hasattr(value, "shape")]
        if not any(length in self._sizes for shape in shapes for length in shape):
            return _Fate.COPIED
        if len(shapes) >= len(load_empty_tensors(self.source.weights)) / 2:
            return _Fate.OUTDATED  # A copy of the model. A head has only a few tensors.
        with tempfile.TemporaryDirectory() as folder:
            resized = Path(folder, path.name)
            save_tensors(self._resized(content, path), metadata, resized)
            return resized.read_bytes()

    def _resized(self, value: Any, path: Path) -> Any:
        if isinstance(value, dict):
            return {key: self._resized(each, path) for key, each in value.items()}
        if isinstance(value, list | tuple):
            return type(value)(self._resized(each, path) for each in value)
        shape = list(getattr(value, "shape", ()))
        axes = [axis for axis, length in enumerate(shape) if length in self._sizes]
        if not axes:
            return value
        if len(axes) > 1 or not self.architecture.is_size_unique:
            raise InputError(
                f"{self.source.name}: {self._name(path)} has a tensor of the shape {shape}, and "
                "it is unclear which axis, if any, follows the vocabulary.",
                "Resize a copy of the folder without that file.",
            )
        [axis] = axes
        return self.architecture.rows.apply(value.detach(), axis, self._sizes[shape[axis]])

    @property
    def _sizes(self) -> dict[int, int]:
        """Map each length that follows the vocabulary to its new value."""
        change = self.renumbering
        return {change.base.size: change.tokenizer.size, change.old_size: change.new_size}

    def _refuse_if_module(self, entry: str, file: str) -> None:
        """Refuse to leave out a folder that sentence-transformers loads."""
        if entry in _values_in(_json_in(self.source.folder / MODULES)):
            raise InputError(
                f"{self.source.name}: its module {entry} has the file {file}, which cannot be "
                "fitted to the new vocabulary.",
                "Resize a copy of the model without that module, and then make the module anew.",
            )

    def _name(self, path: Path) -> str:
        return path.relative_to(self.source.folder).as_posix()


def _tensors_in(path: Path) -> tuple[Any, Any] | None:
    """Load a file of tensors and plain values. Loading any other pickle could run its code."""
    with suppress(InputError):
        return load_tensors(path) if path.suffix in _TENSOR_SUFFIXES else None
    return None


def _json_in(path: Path) -> Any:
    with suppress(FileNotFoundError, ValueError):
        return json.loads(path.read_bytes())
    return None


def _files_in(entry: Path) -> Iterator[Path]:
    """Yield the files that are not hidden. A link to a folder is followed only at the top."""
    if entry.is_file():
        yield entry
    for folder, subfolders, names in os.walk(entry):
        subfolders[:] = sorted(name for name in subfolders if not _is_hidden(name))
        paths = (Path(folder, name) for name in sorted(names) if not _is_hidden(name))
        yield from filter(Path.is_file, paths)


def _is_hidden(name: str) -> bool:
    return name.startswith(".") or name == "__pycache__"


def _matches(name: str, patterns: Iterable[str]) -> bool:
    return any(fnmatch(name, pattern) for pattern in patterns)


def _values_in(value: Any) -> Iterator[Any]:
    """Yield a value and all that are nested in it."""
    yield value
    if isinstance(value, dict | list | tuple):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _values_in(each)
