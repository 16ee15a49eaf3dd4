"""The one rule for what a command may replace.

Without `force`, it replaces only what tokspec wrote and nothing needs: not its own input, not a
file that it cannot tell is its own, and not the tokenizer of a model beside it. With `force`, all
of these go to a backup first. folder.py applies the rule to folders, and builder/replacing.py to
what only a comparison with the result can tell.
"""

import os
from collections.abc import Iterable, Mapping
from fnmatch import fnmatch
from itertools import count
from pathlib import Path

from tokspec.errors import InputError, unwritable
from tokspec.progress import Progress

_WEIGHTS = ("safetensors", "bin", "pt", "pth", "ckpt", "gguf", "onnx", "h5", "keras", "msgpack")
# The Trainer of transformers keeps its checkpoints in folders beside the tokenizer.
_MODEL_FILES = (
    *(f"*.{suffix}" for suffix in _WEIGHTS),
    "config.json",
    "adapter_config.json",
    "checkpoint-*/*.*",
)


def needs_backup(obstacle: str | None, force: bool, option: str = "-o") -> bool:
    """Tell whether there is an obstacle to writing. Without `force`, it is an error."""
    if obstacle and not force:
        raise InputError(
            obstacle, f"Choose another path with {option}, or pass --force to keep a backup."
        )
    return bool(obstacle)


def model_in(folder: Path) -> str | None:
    """Name a file which shows that the folder holds a model."""
    found = (path for pattern in _MODEL_FILES for path in sorted(folder.glob(pattern)))
    return next((path.relative_to(folder).as_posix() for path in found), None)


def input_obstacle(targets: Iterable[Path], inputs: Iterable[object]) -> str | None:
    """Say which of the targets the command also reads. An input is a path, a glob or a source."""
    existing = [path for path in targets if path.exists()]
    locations = (each.get("path") if isinstance(each, Mapping) else each for each in inputs)
    names = [os.path.expanduser(n) for n in locations if isinstance(n, str | os.PathLike)]  # noqa: PTH111
    for path in existing:
        for name in names:
            is_same = os.path.exists(name) and path.samefile(name)  # noqa: PTH110
            if is_same or fnmatch(str(path.absolute()), str(Path(name).absolute())):
                return f"{path} is also an input of this command, and would be lost."
    return None


def beside(path: Path, extension: str) -> Path:
    named = path if path.name not in ("", "..") else path.resolve()
    return named.with_name(f"{named.name}.{extension}")


def backup_of(path: Path) -> Path:
    """The first name for a backup that is free."""
    names = (beside(path, f"backup-{number}") for number in count(1))
    return next(name for name in names if not os.path.lexists(name))


def back_up(path: Path, progress: Progress) -> None:
    backup = backup_of(path)
    try:
        path.rename(backup)
    except OSError as error:
        raise unwritable(backup, error) from error
    progress.note("files", f"Moved {path} to {backup}.")
