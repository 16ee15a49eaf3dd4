"""A model's own tokenizer, once `force` has moved it to a backup and put another in its place.

The folder's record names the backup, and has a digest of the weights. While those are unchanged,
their rows belong to the ids of the backup. Weights that were saved since belong to the new ones.
"""

import zlib
from pathlib import Path
from typing import Any

from tokspec.formats.overwriting import model_in

DISPLACED = "displaced"  # The record's key.

_WEIGHTS = ("*.safetensors", "pytorch_model*.bin")
_BLOCK_BYTES = 1 << 22


def displaced_entry(folder: Path, backup: Path) -> dict[str, Any] | None:
    """What to record as the folder's tokenizer goes to `backup`. None if it has no weights."""
    paths = sorted(path for pattern in _WEIGHTS for path in folder.glob(pattern) if path.is_file())
    weights = {path.name: _digest(path) for path in paths}
    return {"backup": backup.name, "weights": weights} if weights else None


def backup_of_models_tokenizer(folder: Path, record: dict[str, Any]) -> Path | None:
    """Where the tokenizer of the folder's weights went. None if it is the folder's own."""
    if not (entry := record.get(DISPLACED)):
        return None
    backup = folder.resolve().with_name(Path(entry["backup"]).name)
    if model_in(backup):  # It was resized in place, and the old weights went there too.
        return None
    weights = {folder / name: digest for name, digest in entry["weights"].items()}
    is_unchanged = all(path.is_file() and _digest(path) == was for path, was in weights.items())
    return backup if is_unchanged else None


def _digest(path: Path) -> str:
    digest = 0
    with path.open("rb") as file:
        while block := file.read(_BLOCK_BYTES):
            digest = zlib.crc32(block, digest)
    return f"crc32:{digest:08x}"
