"""The one loader behind every command that takes a TOKENIZER."""

import json
import os
from dataclasses import dataclass
from pathlib import Path

from tokspec.bundle import Bundle
from tokspec.errors import InputError


@dataclass(frozen=True)
class Loaded:
    name: str  # Short, and safe to publish.
    bundle: Bundle
    folder: Path | None  # Where its files are, if it is a local folder.


def load_tokenizer(tokenizer: str | os.PathLike[str]) -> Loaded:
    folder = Path(tokenizer)
    names = ("tokenizer.json", "tokenizer_config.json", "special_tokens_map.json")
    try:
        files = [json.loads((folder / name).read_bytes()) for name in names]
    except (OSError, ValueError) as error:
        raise InputError(f"{folder}: is not a tokenizer folder: {error}.") from error
    return Loaded(folder.name, Bundle(*files), folder)
