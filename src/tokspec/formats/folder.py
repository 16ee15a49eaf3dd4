"""Write files into a folder that may hold someone's work, and destroy none of it.

The record lists the digest of each file that we wrote. A file that it does not list, or that
has changed since, is foreign.
"""

import hashlib
import json
import os
import shutil
import tempfile
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

from tokspec.corpus.files import RECORD
from tokspec.errors import InputError, unwritable
from tokspec.pipeline.bundle import to_json
from tokspec.progress import Progress
from tokspec.spec.schema.fields import locate

FORMAT_VERSION = 1
README = "README.md"

# Ours, and those that would override ours or be read in their place.
_TOKENIZER_FILES = (
    RECORD,
    "tokspec.yaml",
    "tokenizer.json",
    "tokenizer_config.json",
    "special_tokens_map.json",
    "added_tokens.json",
    "chat_template.jinja",
    "chat_template.json",
    "additional_chat_templates",
    "vocab.txt",
    "vocab.json",
    "merges.txt",
    "tokenizer.model",
    "spiece.model",
    "sentencepiece.bpe.model",
)


def read_record(folder: Path) -> dict[str, Any]:
    """The folder's record, or an empty one if it has none that can be read."""
    with suppress(OSError, ValueError):
        record = json.loads((folder / RECORD).read_bytes())
        if isinstance(record, dict) and isinstance(record.get("files"), dict):
            return record
    return {}


def own_files(folder: Path) -> set[str]:
    listed = read_record(folder).get("files")
    if listed is None:
        return set()
    present = (path for path in folder.iterdir() if path.name in listed and path.is_file())
    return {RECORD, *(p.name for p in present if _digest(p.read_bytes()) == listed[p.name])}


def files_in_the_way(folder: Path, force: bool, names: tuple[str, ...] = ()) -> list[str]:
    """The foreign files that must go to a backup. Without `force` they are an error."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
    if not nearest.is_dir():
        raise InputError(f"{folder}: cannot be a folder, because {nearest} is a file.")
    if not os.access(nearest, os.R_OK | os.W_OK):  # Better said now than after the training.
        raise InputError(f"{folder}: cannot be written: no permission to write in {nearest}.")
    try:
        locate(str(folder))
    except ValueError as error:
        raise InputError(f"the output {error}") from error
    ours = own_files(folder) | {README}
    wanted = dict.fromkeys((*_TOKENIZER_FILES, *names))
    foreign = [name for name in wanted if name not in ours and os.path.lexists(folder / name)]
    if foreign and not force:
        raise InputError(
            f"{folder} holds {', '.join(foreign)}, which tokspec did not write or which changed "
            "since.",
            "Choose another folder with -o, or pass --force to move them to a backup.",
        )
    return foreign


def write_folder(
    folder: Path, files: dict[str, bytes], record: dict[str, Any], force: bool, progress: Progress
) -> None:
    """Write the files and their record. If that fails, the folder is as it was."""
    foreign = files_in_the_way(folder, force, tuple(files))
    ours = own_files(folder)
    if README not in ours and os.path.lexists(folder / README):
        files = {name: content for name, content in files.items() if name != README}
    digests = {name: _digest(content) for name, content in files.items()}
    files = {**files, RECORD: _record_json({"format": FORMAT_VERSION, "files": digests, **record})}
    backup = backup_of(folder)
    is_new = not folder.exists()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".tokspec-", dir=folder) as staging:
            new, old = Path(staging, "new"), Path(staging, "old")
            for made in (new, old, *([backup] if foreign else [])):
                made.mkdir()
            for name, content in files.items():
                (new / name).write_bytes(content)
            moves = [(folder / name, backup / name) for name in foreign]
            for name in [*sorted(ours.difference(files)), *files]:
                moves += [(folder / name, old / name)] if name in ours else []
                moves += [(new / name, folder / name)] if name in files else []
            move_all(moves)
    except BaseException as error:
        for made in [backup, *([folder] if is_new else [])]:
            with suppress(OSError):
                made.rmdir()
        if isinstance(error, OSError):
            raise unwritable(folder, error) from error
        raise
    if foreign:
        progress.note("files", f"Moved {', '.join(foreign)} to {backup}.")


def remove_own_files(folder: Path) -> None:
    """Remove what we wrote there, and the folder if that was all."""
    for name in own_files(folder):
        (folder / name).unlink()
    with suppress(OSError):
        folder.rmdir()


def beside(folder: Path, extension: str) -> Path:
    named = folder if folder.name not in ("", "..") else folder.resolve()
    return named.with_name(f"{named.name}.{extension}")


def backup_of(path: Path) -> Path:
    """The first name for a backup that is free."""
    return next(new for n in count(1) if not (new := beside(path, f"backup-{n}")).exists())


def move_all(moves: list[tuple[Path, Path]]) -> None:
    started = []
    try:
        for source, target in moves:
            started.append((source, target))
            shutil.move(source, target)
    except BaseException:
        for source, target in reversed(started):
            if not os.path.lexists(source):
                shutil.move(target, source)
        raise


def _digest(content: bytes) -> str:
    # Line ends do not count: git changes them on Windows, and nobody has edited the file.
    plain = content.replace(b"\r\n", b"\n") if b"\r" in content else content
    return "sha256:" + hashlib.sha256(plain).hexdigest()


def _record_json(record: dict[str, Any]) -> bytes:
    """Indented, but with each long list of numbers on one line."""
    long = {k: v for k, v in record.items() if isinstance(v, list) and len(v) > 64}
    head = to_json({key: value for key, value in record.items() if key not in long})[:-3]
    tails = (f",\n  {json.dumps(key)}: {json.dumps(value)}" for key, value in long.items())
    return head + "".join(tails).encode() + b"\n}\n"
