"""Write files into a folder that may hold someone's work, and destroy none of it.

The record lists the digest of each file that we wrote. A file that it does not list, or that
has changed since, is foreign.
"""

import hashlib
import json
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from tokspec.atomic import finish_interrupted, staged_folder
from tokspec.corpus.io.files import RECORD
from tokspec.errors import BadValue, InputError, unwritable
from tokspec.formats.displaced import DISPLACED, backup_of_models_tokenizer, displaced_entry
from tokspec.formats.huggingface.new_class import FEATURE_EXTRACTOR
from tokspec.formats.overwriting import backup_of, model_in, needs_backup
from tokspec.pipeline.bundle import to_json
from tokspec.progress import Progress
from tokspec.spec.schema.fields import locate

FORMAT_VERSION = 1
README = "README.md"
PROCESSOR_CONFIGS = "*processor_config.json"
# Ours are only defaults, so those that someone else wrote are left alone.
_DEFAULTS = {README, FEATURE_EXTRACTOR}

_VOCABULARIES = (
    "tokenizer.json",
    "vocab.txt",
    "vocab.json",
    "tokenizer.model",
    "spiece.model",
    "sentencepiece.bpe.model",
)
# Ours, and those that would override ours or be read in their place.
_TOKENIZER_FILES = (
    RECORD,
    "tokspec.yaml",
    *_VOCABULARIES,
    "tokenizer_config.json",
    "special_tokens_map.json",
    "added_tokens.json",
    "chat_template.jinja",
    "chat_template.json",
    "additional_chat_templates",
    "merges.txt",
)


def read_record(folder: Path) -> dict[str, Any]:
    """The folder's record, or an empty one if it has none that can be read."""
    with suppress(OSError, ValueError):
        record = json.loads((folder / RECORD).read_bytes())
        if isinstance(record, dict) and isinstance(record.get("files"), dict):
            return record
    return {}


def record_for_a_copy(folder: Path) -> bytes:
    """The record, less what it says of the weights beside it."""
    return _record_json({k: v for k, v in read_record(folder).items() if k != DISPLACED})


def own_files(folder: Path) -> set[str]:
    listed = read_record(folder).get("files")
    if listed is None:
        return set()

    def is_unchanged(path: Path) -> bool:
        if path.is_dir():  # Such as the folder of further chat templates.
            return all(map(is_unchanged, path.iterdir()))
        return has_digest(path, listed.get(path.relative_to(folder).as_posix()))

    return {p.name for p in recorded_files(folder) if p.name == RECORD or is_unchanged(p)}


def recorded_files(folder: Path) -> list[Path]:
    """The record and what it lists, changed or not. Unlike `own_files`, this hashes nothing."""
    if not (record := read_record(folder)):
        return []
    names = {RECORD, *(name.partition("/")[0] for name in record["files"])}
    return [path for path in folder.iterdir() if path.name in names]


def has_tokenizer_files(folder: Path) -> bool:
    return any(os.path.lexists(folder / name) for name in _TOKENIZER_FILES)


def has_digest(path: Path, digest: str | None) -> bool:
    return path.is_file() and _digest(path.read_bytes()) == digest


def foreign_files(folder: Path, names: Iterable[str] = ()) -> list[str]:
    """The tokenizer files, and those of these names, that are there and are not ours."""
    return _foreign(folder, names, own_files(folder))


def _foreign(folder: Path, names: Iterable[str], ours: set[str]) -> list[str]:
    wanted = dict.fromkeys(name.partition("/")[0] for name in (*_TOKENIZER_FILES, *names))
    harmless = ours | _DEFAULTS
    return [name for name in wanted if name not in harmless and os.path.lexists(folder / name)]


def holds_files(folder: Path, files: dict[str, bytes]) -> bool:
    """Whether the folder has all of these files, but for their line ends."""
    paths = {folder / name: content for name, content in files.items()}
    return all(
        path.is_file() and _with_lf(path.read_bytes()) == _with_lf(content)
        for path, content in paths.items()
    )


def files_in_the_way(folder: Path, force: bool, names: tuple[str, ...] = ()) -> list[str]:
    """The foreign files that must go to a backup. Without `force` they are an error."""
    _make_ready(folder)
    return _in_the_way(folder, force, names, own_files(folder))


def _make_ready(folder: Path) -> None:
    """Refuse a folder that cannot be written, and complete any save that was interrupted."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
    if not nearest.is_dir():
        raise InputError(f"{folder}: cannot be a folder, because {nearest} is a file.")
    if not os.access(nearest, os.R_OK | os.W_OK):  # Better said now than after the training.
        raise InputError(f"{folder}: cannot be written: no permission to write in {nearest}.")
    try:
        locate(str(folder))
    except BadValue as error:
        raise InputError(f"the output {error.cause}", error.fix) from error
    try:
        finish_interrupted(folder)
    except (OSError, ValueError) as error:
        raise InputError(f"{folder}: an interrupted save cannot be completed: {error}.") from error


def _in_the_way(folder: Path, force: bool, names: Iterable[str], ours: set[str]) -> list[str]:
    foreign = _foreign(folder, names, ours)
    cause = (
        f"{folder} holds {', '.join(foreign)}, which tokspec did not write or which changed since."
    )
    needs_backup(cause if foreign else None, force)
    return foreign


def write_folder(
    folder: Path,
    files: dict[str, bytes],
    record: dict[str, Any],
    force: bool,
    progress: Progress,
    back_up_own: bool = False,
    keeps_ids: bool = False,
) -> None:
    """Write the files and their record. If that fails, the folder is as it was."""
    _make_ready(folder)
    ours = own_files(folder)
    moved = _in_the_way(folder, force, files, ours)
    if model_in(folder):  # It goes on needing the processor that came with the earlier tokenizer.
        ours -= {path.name for path in folder.glob(PROCESSOR_CONFIGS)} - files.keys()
    if back_up_own:
        moved += sorted(ours)
    theirs = {name for name in _DEFAULTS - ours if os.path.lexists(folder / name)}
    files = {name: content for name, content in files.items() if name not in theirs}
    digests = {name: _digest(content) for name, content in files.items()}
    backup = backup_of(folder)
    record = {"format": FORMAT_VERSION, "files": digests, **record}
    earlier = read_record(folder)
    displaced = earlier.get(DISPLACED)  # `resize` needs the tokenizer that the model had.
    displaces = not keeps_ids and any(name in _VOCABULARIES for name in moved)
    if displaces and not backup_of_models_tokenizer(folder, earlier):
        displaced = displaced_entry(folder, backup)
    if displaced:
        record[DISPLACED] = displaced
    files[RECORD] = _record_json(record)
    _write(folder, files, {name: backup / name for name in moved}, stale=ours)
    if moved:
        progress.note("files", f"Moved {', '.join(moved)} to {backup}.")


def write_loose_files(
    folder: Path, files: dict[str, bytes], force: bool, progress: Progress
) -> None:
    """Write files that no record lists. Any other content under their names needs `force`."""
    changed = {name: data for name, data in files.items() if not _holds(folder / name, data)}
    in_the_way = [name for name in changed if os.path.lexists(folder / name)]
    needs_backup(f"{folder / in_the_way[0]} exists already." if in_the_way else None, force)
    backups = {name: backup_of(folder / name) for name in in_the_way}
    _write(folder, changed, backups)
    for name, backup in backups.items():
        progress.note("files", f"Moved {folder / name} to {backup}.")


@contextmanager
def staged_output(path: Path, force: bool, progress: Progress) -> Iterator[Path]:
    """Yield a path for another program to write, which then becomes `path`."""
    exists = os.path.lexists(path)
    needs_backup(f"{path} exists already." if exists else None, force)
    backups = {path.name: backup_of(path)} if exists else {}
    try:
        with staged_folder(path.parent, backups) as staging:
            yield staging / "partial"  # The converter would read {ftype} in a name as a field.
            (staging / "partial").replace(staging / path.name)
    except OSError as error:
        raise unwritable(path, error) from error
    for backup in backups.values():
        progress.note("files", f"Moved {path} to {backup}.")


def remove_own_files(folder: Path) -> None:
    """Remove what we wrote there, and the folder if that was all."""
    for name in own_files(folder):
        if (folder / name).is_dir():
            shutil.rmtree(folder / name)
        else:
            (folder / name).unlink()
    with suppress(OSError):
        folder.rmdir()


def _write(
    folder: Path, files: dict[str, bytes], backups: dict[str, Path], stale: Iterable[str] = ()
) -> None:
    try:
        with staged_folder(folder, backups, stale) as staging:
            for name, content in files.items():
                (staging / name).parent.mkdir(exist_ok=True)
                (staging / name).write_bytes(content)
    except OSError as error:
        raise unwritable(folder, error) from error


def _holds(path: Path, data: bytes) -> bool:
    return path.is_file() and path.stat().st_size == len(data) and path.read_bytes() == data


def _digest(content: bytes) -> str:
    return "sha256:" + hashlib.sha256(_with_lf(content)).hexdigest()


def _with_lf(content: bytes) -> bytes:
    """Line ends do not count: git changes them on Windows, and nobody has edited the file."""
    return content.replace(b"\r\n", b"\n") if b"\r" in content else content


def _record_json(record: dict[str, Any]) -> bytes:
    """Indented, but with each long list of numbers on one line."""
    long = {k: v for k, v in record.items() if isinstance(v, list) and len(v) > 64}
    head = to_json({key: value for key, value in record.items() if key not in long})[:-3]
    tails = (f",\n  {json.dumps(key)}: {json.dumps(value)}" for key, value in long.items())
    return head + "".join(tails).encode() + b"\n}\n"
