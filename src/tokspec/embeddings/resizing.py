"""Write the folder of a resized model: its weights, its configs and its new tokenizer."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path

from tokspec.adapt.lineage import is_unmoved, read_id_map, recorded_base, vocabulary_digest
from tokspec.atomic import staged_folder
from tokspec.corpus.io.files import RECORD
from tokspec.embeddings.architecture import Architecture
from tokspec.embeddings.checkpoint import CONFIG, GENERATION_CONFIG, Checkpoint, write_weights
from tokspec.embeddings.matching import match_by_bytes
from tokspec.embeddings.model_config import Renumbering
from tokspec.embeddings.row_job import RowReport
from tokspec.errors import InputError, unwritable
from tokspec.formats.displaced import backup_of_models_tokenizer
from tokspec.formats.folder import PROCESSOR_CONFIGS, read_record, record_for_a_copy
from tokspec.formats.huggingface.base_class import with_own_class
from tokspec.formats.huggingface.extra_files import MORE_TEMPLATES, TEMPLATE
from tokspec.formats.huggingface.reader import VOCABULARY_FILES
from tokspec.formats.loader import load_tokenizer
from tokspec.formats.overwriting import backup_of
from tokspec.formats.reading import damage_in, read_object
from tokspec.pipeline.bundle import Bundle, to_json
from tokspec.progress import Progress
from tokspec.spec.loading import load_spec


def own_tokenizer(source: Checkpoint, built: Path | None) -> Bundle:
    """Load the model's tokenizer. If it was saved without one, take the base of `built`."""
    if backup := backup_of_models_tokenizer(source.folder, read_record(source.folder)):
        if not backup.is_dir():
            raise InputError(
                f"{source.name}: --force replaced the model's tokenizer, and its backup is gone.",
                f"Save the tokenizer that the weights were trained with in {backup}.",
            )
        return load_tokenizer(backup)
    is_local = Path(source.name).expanduser().exists()
    if not is_local or any(any(source.folder.glob(name)) for name in VOCABULARY_FILES):
        return load_tokenizer(source.name)
    lack, fix = f"{source.name}: has no tokenizer", "Save the model's own tokenizer beside it."
    if built is None:
        raise InputError(f"{lack}.", fix)
    try:
        base = load_tokenizer(load_spec(built).base or "")
    except InputError as error:
        raise InputError(f"{lack}, and the base of {built} was not found.", fix) from error
    if base.size != source.rows:  # Nothing else can be compared.
        sizes = f"{source.rows:,} rows where the base of {built} has {base.size:,} tokens"
        raise InputError(f"{lack}, and has {sizes}.", fix)
    return base


def follow_ids(base: Bundle, tokenizer: Bundle) -> dict[int, int] | None:
    """Lead from the model's ids to the tokenizer's. None says that no id has moved."""
    # Only the record of a build knows of a renamed token.
    if tokenizer.folder and (recorded := recorded_base(tokenizer.folder)):
        bases = (recorded["vocabulary"], *recorded["earlier"])
        if vocabulary_digest(base) in bases:
            return read_id_map(tokenizer.folder, recorded)
    new_ids = match_by_bytes(base, tokenizer)
    return None if is_unmoved(base, new_ids) else new_ids


def tokenizer_files(tokenizer: Bundle, progress: Progress) -> dict[str, bytes]:
    """Take a folder that tokspec wrote as it is, and any other tokenizer as `export` would."""
    folder = tokenizer.folder
    if not (folder and read_record(folder)):
        return with_own_class(tokenizer, progress).files()
    names = {*read_record(folder)["files"], TEMPLATE}
    present = (*folder.glob("*"), *folder.glob(MORE_TEMPLATES))
    paths = (path for path in present if path.relative_to(folder).as_posix() in names)
    return _contents(folder, paths) | {RECORD: record_for_a_copy(folder)}


def write_resized(
    source: Checkpoint,
    architecture: Architecture,
    renumbering: Renumbering,
    tokenizer: dict[str, bytes],
    output: Path,
    in_the_way: list[str],
    progress: Progress,
    train: Callable[[Path, list[str]], RowReport] | None,
) -> tuple[list[str], RowReport | None]:
    """Write the model with the tokenizer's files, and `train` it before it moves into `output`.

    Return the resized tensors' names, and what `train` returned.
    """
    configs = {CONFIG: architecture.config}
    if generation := read_object(source.folder / GENERATION_CONFIG):
        configs[GENERATION_CONFIG] = renumbering.token_ids(generation)
    copies = _contents(source.folder, source.other_files())
    has_template = bool(renumbering.tokenizer.config.get("chat_template"))
    if not has_template and (source.folder / TEMPLATE).is_file():
        copies |= _contents(source.folder, [source.folder / TEMPLATE])
    copies |= tokenizer
    for path in source.folder.glob(PROCESSOR_CONFIGS):
        old = read_object(path)
        new = renumbering.token_ids(old, has_roles=False)
        if new != old:
            configs[path.name] = new
    backup = _backup_for(output, in_the_way)
    try:
        with staged_folder(output, {name: backup / name for name in in_the_way}) as staging:
            tensors = write_weights(source, architecture, staging)
            for name, content in copies.items():
                entry = name.partition("/")[0]
                is_taken = os.path.lexists(output / entry)  # Such as the user's LICENSE.
                if not is_taken or entry in in_the_way:
                    (staging / name).parent.mkdir(exist_ok=True)
                    (staging / name).write_bytes(content)
            for name, config in configs.items():
                (staging / name).write_bytes(to_json(config))
            report = train(staging, tensors) if train else None
    except OSError as error:
        raise unwritable(output, error) from error
    if in_the_way:
        progress.note("files", f"Moved {', '.join(in_the_way)} to {backup}.")
    return tensors, report


def _backup_for(output: Path, in_the_way: list[str]) -> Path:
    """Put a replaced model with its tokenizer, if that is in a backup, so that the two load."""
    earlier = backup_of_models_tokenizer(output, read_record(output)) if in_the_way else None
    if earlier and not any((earlier / name).exists() for name in in_the_way):
        return earlier
    return backup_of(output)


def _contents(folder: Path, paths: Iterable[Path]) -> dict[str, bytes]:
    with damage_in(folder):
        return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}
