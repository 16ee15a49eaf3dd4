"""Fit a model's embeddings to an adapted tokenizer."""

import os
import shutil
import tempfile
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from tokspec.base import lineage
from tokspec.embeddings import checkpoint
from tokspec.embeddings.checkpoint import CONFIG, GENERATION_CONFIG, Checkpoint
from tokspec.embeddings.model_config import Renumbering
from tokspec.embeddings.rows import plan_rows
from tokspec.errors import InputError, unwritable
from tokspec.formats.folder import RECORD, read_record
from tokspec.formats.loader import TokenizerLike, load_tokenizer
from tokspec.formats.tokenizer_files import read_object
from tokspec.formats.transformers_folder import VOCABULARY_FILES
from tokspec.pipeline.bundle import Bundle, to_json
from tokspec.spec.loading import load_spec


@dataclass(frozen=True)
class Resized:
    """A saved model folder. Printing it shows its summary."""

    path: Path
    old_rows: int
    rows: int
    new_tokens: int
    tensors: list[str]  # The names of those that have a row for each token.

    def to_dict(self) -> dict[str, Any]:
        return asdict(self) | {"path": str(self.path)}

    def __str__(self) -> str:
        return (
            f"Resized the model into {self.path}\n"
            f"  rows             {self.old_rows:,} -> {self.rows:,}, {self.new_tokens:,} new\n"
            f"  tensors          {', '.join(self.tensors)}"
        )


def resize(
    model: str | os.PathLike[str], tokenizer: TokenizerLike, output: str | os.PathLike[str]
) -> Resized:
    """Write a copy of a model that fits a tokenizer which was built on the model's own.

    Args:
        model: A folder or a Hub id.
        tokenizer: A folder that was built from a `base`, or the result of that build.
        output: A new or empty folder, or the tokenizer's. It gets the model and the tokenizer.
    """
    output = Path(output).expanduser()
    loaded = load_tokenizer(tokenizer)
    recorded = read_record(loaded.folder).get("base") if loaded.folder else None
    if not (loaded.folder and recorded):
        raise InputError(
            f"{loaded.name}: is not a folder that tokspec built from a base, so it does not say "
            "where its tokens came from.",
            f"Build it from a spec with `base: {model}`.",
        )
    is_beside = output.exists() and output.samefile(loaded.folder)
    refuse_a_used_folder(output, may_hold_others=is_beside)
    source = checkpoint.open_checkpoint(model)
    base = _own_tokenizer(model, source, loaded.folder, recorded)
    new_ids = lineage.read_id_map(loaded.folder, recorded)
    rows = plan_rows(base, loaded, new_ids, source.rows)
    renumbering = Renumbering(base, loaded, new_ids, source.rows, rows.size)
    configs = {CONFIG: renumbering.model_config(source.config)}
    if generation := read_object(source.folder / GENERATION_CONFIG):
        configs[GENERATION_CONFIG] = renumbering.token_ids(generation)

    is_new = not output.exists()
    try:
        output.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".tokspec-", dir=output) as name:
            staging = Path(name)
            tensors = checkpoint.write_resized(source, rows, configs[CONFIG], staging)
            for file, config in configs.items():
                (staging / file).write_bytes(to_json(config))
            for path in () if is_beside else _tokenizer_files(loaded.folder):
                shutil.copyfile(path, staging / path.name)
            for path in list(staging.iterdir()):
                if not (output / path.name).exists():  # Such as the user's own LICENSE.
                    path.rename(output / path.name)
    except OSError as error:
        raise unwritable(output, error) from error
    finally:
        with suppress(OSError):
            if is_new:
                output.rmdir()  # It is empty only after a failure.
    return Resized(output, source.rows, rows.size, len(rows.made), tensors)


def refuse_a_used_folder(output: Path, may_hold_others: bool) -> None:
    patterns = (*checkpoint.MODEL_FILES, GENERATION_CONFIG) if may_hold_others else ("[!.]*",)
    if found := sorted(path.name for pattern in patterns for path in output.glob(pattern)):
        raise InputError(
            f"{output} already holds {found[0]}, and the resized model is always a copy.",
            "Choose a new folder with -o.",
        )


def _own_tokenizer(model: Any, source: Checkpoint, built: Path, recorded: dict[str, Any]) -> Bundle:
    """The model's tokenizer, which must be the recorded base."""
    is_local = Path(model).expanduser().exists()
    if is_local and not any(any(source.folder.glob(name)) for name in VOCABULARY_FILES):
        own = _base_of(built, source)
    else:
        own = load_tokenizer(model)
    if lineage.fingerprint(own) not in (recorded["vocabulary"], *recorded["earlier"]):
        raise InputError(
            f"{source.name}: its tokenizer ({own.size:,} tokens) is not the one that {built} was "
            f"built from, {recorded['name']} ({recorded['vocab_size']:,} tokens).",
            f"Build the tokenizer with `base: {source.name}`, or resize another model.",
        )
    return own


def _base_of(built: Path, source: Checkpoint) -> Bundle:
    """For a checkpoint that was saved without its tokenizer. Only its size can be compared."""
    fix = "Save the model's own tokenizer beside it."
    try:
        base = load_tokenizer(load_spec(built).base or "")
    except InputError as error:
        what = f"{source.name}: has no tokenizer, and the base of {built} was not found."
        raise InputError(f"{what}", f"{fix}") from error
    if base.size != source.rows:
        raise InputError(
            f"{source.name}: has no tokenizer, and has {source.rows:,} rows where the base of "
            f"{built} has {base.size:,} tokens.",
            f"{fix}",
        )
    return base


def _tokenizer_files(folder: Path) -> list[Path]:
    names = {*read_record(folder)["files"], RECORD, "chat_template.jinja"}
    return [path for path in folder.iterdir() if path.name in names]
