"""Keep a trained result that may not go into its folder, in `<output>.failed` or `<output>.new`.

Such a folder is marked in its record. Only one so marked, and put to no use since, is ever
replaced or removed.
"""

import os
from itertools import chain, count
from pathlib import Path
from typing import Any, Literal

from tokspec.builder.replacing import own_input
from tokspec.formats import folder
from tokspec.formats.overwriting import beside, input_obstacle, model_in
from tokspec.progress import Progress
from tokspec.spec.schema.root import Spec

Reason = Literal["failed", "new"]


def set_aside(
    output: Path,
    reason: Reason,
    files: dict[str, bytes],
    record: dict[str, Any],
    spec: Spec,
    progress: Progress,
) -> Path:
    place = _place(output, reason, spec)
    folder.write_folder(place, files, record | {"set_aside": reason}, False, progress)
    return place


def clear_set_aside(output: Path, files: dict[str, bytes], spec: Spec) -> None:
    """Once a build is saved, remove a failed one, and a refused copy of this very one."""
    folder.remove_own_files(_place(output, "failed", spec))
    refused = _place(output, "new", spec)
    if folder.holds_files(refused, {n: data for n, data in files.items() if n != "tokspec.yaml"}):
        folder.remove_own_files(refused)


def _place(output: Path, reason: Reason, spec: Spec) -> Path:
    extensions = chain([reason], (f"{reason}-{number}" for number in count(2)))
    places = (beside(output, extension) for extension in extensions)
    return next(p for p in places if not os.path.lexists(p) or _is_disposable(p, reason, spec))


def _is_disposable(place: Path, reason: Reason, spec: Spec) -> bool:
    if folder.read_record(place).get("set_aside") != reason:
        return False
    is_read = own_input(spec, place) or input_obstacle(place.iterdir(), [spec.model.vocab_file])
    return not (is_read or model_in(place) or folder.foreign_files(place, os.listdir(place)))  # noqa: PTH208
