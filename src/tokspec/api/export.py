"""`tokspec export`: write a tokenizer as another tool's files, and destroy nothing."""

import json
import os
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tokspec._version import __version__
from tokspec.checks import agreement, rebuilt_pipeline
from tokspec.errors import InputError, suggest, unwritable
from tokspec.formats import folder, writers
from tokspec.formats.loader import TokenizerLike, load_tokenizer
from tokspec.formats.tokenizer_files import TokenizerFiles, read_object
from tokspec.pipeline.bundle import Bundle
from tokspec.progress import Progress

_WRITERS = {
    "tiktoken": writers.as_ranks,
    "vocab.txt": writers.as_word_pieces,
    "vocab-merges": writers.as_vocab_and_merges,
}
FORMATS = ("transformers", *_WRITERS)


@dataclass(frozen=True)
class Exported:
    """The files that were written. Printing it shows them."""

    files: list[Path]
    settings: dict[str, Any]  # What the files cannot hold, as the arguments of their reader.
    notes: Sequence[str]

    def to_dict(self) -> dict[str, Any]:
        files = list(map(str, self.files))
        return {"files": files, "settings": self.settings, "notes": list(self.notes)}

    def __str__(self) -> str:
        lines = [f"Wrote {path}" for path in self.files]
        lines += ["Give the reader these settings:"] if self.settings else []
        return "\n".join([*lines, *(f"  {key}={value!r}" for key, value in self.settings.items())])


def export(
    tokenizer: TokenizerLike, to: str, output: str | os.PathLike[str], *, force: bool = False
) -> Exported:
    """Write a tokenizer in another format, or refuse if the format cannot express it.

    Args:
        tokenizer: A folder, a file, a Hub id, a tiktoken encoding's name or a build's result.
        to: "transformers", "tiktoken", "vocab.txt" or "vocab-merges".
        output: A folder, which may be a checkpoint. For a format of one file, that file.
        force: Move the files that are in the way to a backup.
    """
    if to not in FORMATS:
        raise InputError(f"There is no format {to!r}. {suggest(to, FORMATS)}")
    loaded, path, progress = load_tokenizer(tokenizer), Path(output).expanduser(), Progress()
    if to == "transformers":
        return Exported(_write_portable(loaded, path, force, progress), {}, progress.notes)
    try:
        written = _WRITERS[to](loaded)
    except writers.Inexpressible as reason:
        raise InputError(
            f"{loaded.name} cannot be written as {to}: {reason}.",
            "The transformers format holds any tokenizer.",
        ) from None
    is_file = len(written.files) == 1 and not path.is_dir()
    files = {path if is_file else path / name: data for name, data in written.files.items()}
    _write_files(files, force, progress)
    for note in written.notes:
        progress.note("files", note)
    return Exported(list(files), written.settings, progress.notes)


def _write_portable(bundle: Bundle, path: Path, force: bool, progress: Progress) -> list[Path]:
    files = bundle.files()
    model_config = read_object(path / "config.json")
    foreign = folder.files_in_the_way(path, force)
    if foreign or any(read_object(path / name) != json.loads(files[name]) for name in files):
        _keep_build(path, force, progress)
        record = {"versions": {"tokspec": __version__}, "exported": True}
        folder.write_folder(path, files, record, force, progress)
    beside_model = TokenizerFiles(
        str(path / "tokenizer.json"),
        bundle.tokenizer_json,
        bundle.config,
        model_config=model_config,
        is_whole=True,
        has_folder=True,
    )
    for check in (agreement.check_model, rebuilt_pipeline.check_class):
        for finding in check(beside_model, bundle) if model_config else ():
            progress.note("files", str(finding))
    return [path / name for name in files]


def _keep_build(path: Path, force: bool, progress: Progress) -> None:
    """A build may replace an earlier one, but an export cannot make it again."""
    ours = sorted(folder.own_files(path))
    if not ours or folder.read_record(path).get("exported"):
        return
    if not force:
        raise InputError(
            f"{path} holds a tokenizer that tokspec built.",
            "Choose another folder with -o, or pass --force to move it to a backup.",
        )
    backup = folder.backup_of(path)
    try:
        backup.mkdir()
        for name in ours:
            shutil.copy2(path / name, backup)
    except OSError as error:
        raise unwritable(backup, error) from error
    progress.note("files", f"Kept {', '.join(ours)} in {backup}.")


def _write_files(files: dict[Path, bytes], force: bool, progress: Progress) -> None:
    changed = {path: data for path, data in files.items() if not _holds(path, data)}
    in_the_way = [path for path in changed if os.path.lexists(path)]
    if in_the_way and not force:
        raise InputError(
            f"{in_the_way[0]} exists already.",
            "Choose another path with -o, or pass --force to move it to a backup.",
        )
    parent = next(iter(files)).parent
    backups = {path: folder.backup_of(path) for path in in_the_way}
    try:
        parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".tokspec-", dir=parent) as staging:
            for path, data in changed.items():
                Path(staging, path.name).write_bytes(data)
            folder.move_all([*backups.items(), *((Path(staging, p.name), p) for p in changed)])
    except OSError as error:
        raise unwritable(parent, error) from error
    for path, backup in backups.items():
        progress.note("files", f"Moved {path} to {backup}.")


def _holds(path: Path, data: bytes) -> bool:
    return path.is_file() and path.stat().st_size == len(data) and path.read_bytes() == data
