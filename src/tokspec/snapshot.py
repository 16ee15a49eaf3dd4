"""A tokenizer that Python holds: a result's own, or a live one of transformers or `tokenizers`.

Either is read as a folder, so whatever takes a tokenizer's path takes it too.
"""

import copy
import json
import os
import shutil
import tempfile
import weakref
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from tokspec.atomic import write_files
from tokspec.errors import COPY_PREFIX, InputError, reported_as
from tokspec.folders import OPTIONAL_FILES, RECORD, foreign_files, holds_files, listing

IN_MEMORY = " (in memory)"  # Follows the name of one that has no folder, in a stored spec too.
# transformers saves these if they were passed to `from_pretrained`, but not if they were set later.
_UNSAVED_SETTINGS = (
    *("padding_side", "truncation_side", "model_input_names"),
    *("split_special_tokens", "clean_up_tokenization_spaces"),
)
_STAGES = ("normalizer", "pre_tokenizer", "post_processor", "decoder")


class Snapshot:
    """A tokenizer's files as they were at one time, with the folder that they were saved in."""

    def __init__(
        self,
        name: str,
        files: Mapping[str, bytes],
        record: dict[str, Any] | None = None,
        folder: Path | None = None,
    ) -> None:
        self.name, self.files, self._record = name, files, record
        self._folder, self._anchored = folder, folder and folder.absolute()

    @classmethod
    def of(cls, value: Any) -> "Snapshot | None":
        """Take a result or a live tokenizer. Return None for anything else, such as a path."""
        if isinstance(held := getattr(value, "snapshot", value), cls):
            return held
        kind = type(value).__name__
        with reported_as(f"this {kind} cannot be saved, so tokspec cannot read it"):
            if is_of_transformers(value):
                if not value.vocab_files_names:
                    cause = f"{kind} computes its ids in Python, and has no vocabulary to read."
                    raise InputError(cause)
                name = os.path.basename(os.path.abspath(value.name_or_path or kind))  # noqa: PTH100, PTH119
                return cls(name, _as_saved(value))
            if hasattr(value, "token_to_id") and hasattr(value, "to_str"):
                return cls(kind, {f"{kind}.json": value.to_str().encode()})
        return None

    @property
    def folder(self) -> Path | None:
        """Return the folder that it was saved in, if that still holds this tokenizer."""
        given, folder = self._folder, self._anchored
        needed = {name: data for name, data in self.files.items() if name not in OPTIONAL_FILES}
        ours = {RECORD, *(name.partition("/")[0] for name in needed)}
        if not (given and folder and holds_files(folder, needed)) or foreign_files(folder, ours):
            return None
        is_still_valid = given.exists() and given.samefile(folder)  # The working folder may change.
        return given if is_still_valid else folder

    @property
    def path(self) -> Path:
        """Return its folder, or else a temporary copy, which lasts as long as this object."""
        return self.folder or self._copy

    @cached_property
    def _copy(self) -> Path:
        temporary = Path(tempfile.mkdtemp(prefix=COPY_PREFIX))
        weakref.finalize(self, shutil.rmtree, temporary, ignore_errors=True)
        if len(self.files) == 1:  # A file alone has no settings, and so is compared without them.
            write_files(temporary, self.files)
            return temporary.joinpath(*self.files)
        write_files(temporary / self.name, self.files)
        if self._record is not None:
            record = listing(self.files) | self._record
            (temporary / self.name / RECORD).write_text(json.dumps(record))
        return temporary / self.name

    def __reduce__(self) -> tuple[Any, ...]:
        return Snapshot, (self.name, self.files, self._record, self._anchored)  # Without the copy.

    def __repr__(self) -> str:
        return str(self.folder or self.name + IN_MEMORY)


def is_of_transformers(value: Any) -> bool:
    return hasattr(value, "convert_tokens_to_ids")  # Importing it to ask would take seconds.


def local_path(tokenizer: str | os.PathLike[str] | Snapshot | None) -> Path | None:
    """Find a tokenizer's own folder or file. One on the Hub or in memory has none."""
    if isinstance(tokenizer, Snapshot):
        return tokenizer.folder
    path = os.path.expanduser(tokenizer or "")  # noqa: PTH111 (Path's own raises for ~nobody)
    return Path(path) if os.path.exists(path) else None  # noqa: PTH110


def _as_saved(tokenizer: Any) -> dict[str, bytes]:
    """Return the files that a tokenizer of transformers saves."""
    backend = getattr(tokenizer, "backend_tokenizer", None)
    if backend and (backend.truncation or backend.padding):  # They are only those of its last call.
        tokenizer = copy.deepcopy(tokenizer)
        tokenizer.backend_tokenizer.no_truncation()
        tokenizer.backend_tokenizer.no_padding()
    with tempfile.TemporaryDirectory(prefix="tokspec-") as folder:
        tokenizer.save_pretrained(folder)
        config = Path(folder, "tokenizer_config.json")
        settings = json.loads(config.read_bytes()) | _set_on(tokenizer)
        if backend and _class_undoes_edits(tokenizer, folder):
            settings |= {key: getattr(tokenizer, key) for key in _UNSAVED_SETTINGS}
            settings["tokenizer_class"] = "PreTrainedTokenizerFast"
        config.write_text(json.dumps(settings, indent=2, ensure_ascii=False) + "\n", "utf-8")
        paths = filter(Path.is_file, Path(folder).rglob("*"))
        return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def _class_undoes_edits(tokenizer: Any, folder: str) -> bool:
    """Tell whether the class would load the saved files with other stages than the object has."""
    if type(tokenizer).__name__ in ("PreTrainedTokenizerFast", "TokenizersBackend"):
        return False

    def stages(each: Any) -> list[bytes | None]:
        steps = (getattr(each.backend_tokenizer, name) for name in _STAGES)
        return [None if step is None else step.__getstate__() for step in steps]

    try:
        return stages(type(tokenizer).from_pretrained(folder)) != stages(tokenizer)
    except Exception:  # In version 4.57, a class may fail on stages that are not its own.
        return True


def _set_on(tokenizer: Any) -> dict[str, Any]:
    """Return the settings that transformers may not save, where they differ from the class's."""
    values, kind = {key: getattr(tokenizer, key) for key in _UNSAVED_SETTINGS}, type(tokenizer)
    return {key: value for key, value in values.items() if value != getattr(kind, key, False)}
