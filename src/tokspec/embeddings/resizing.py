"""Write the folder of a resized model: its weights, its configs and its new tokenizer."""

import os
import shutil
from pathlib import Path

from tokspec.atomic import staged_folder
from tokspec.base.lineage import replaced_base
from tokspec.embeddings.checkpoint import CONFIG, GENERATION_CONFIG, Checkpoint, write_weights
from tokspec.embeddings.model_config import Renumbering
from tokspec.embeddings.rows import Rows
from tokspec.errors import InputError, unwritable
from tokspec.formats.folder import RECORD, read_record
from tokspec.formats.loader import load_tokenizer
from tokspec.formats.overwriting import backup_of
from tokspec.formats.reading import read_object
from tokspec.formats.transformers_folder import VOCABULARY_FILES
from tokspec.pipeline.bundle import Bundle, to_json
from tokspec.progress import Progress
from tokspec.spec.loading import load_spec


def own_tokenizer(source: Checkpoint, built: Path) -> Bundle:
    """Load the model's tokenizer. If it was saved without one, take the base of `built`."""
    if backup := replaced_base(source.folder, source.weights):
        return load_tokenizer(backup)
    is_local = Path(source.name).expanduser().exists()
    if not is_local or any(any(source.folder.glob(name)) for name in VOCABULARY_FILES):
        return load_tokenizer(source.name)
    lack, fix = f"{source.name}: has no tokenizer", "Save the model's own tokenizer beside it."
    try:
        base = load_tokenizer(load_spec(built).base or "")
    except InputError as error:
        raise InputError(f"{lack}, and the base of {built} was not found.", fix) from error
    if base.size != source.rows:  # Nothing else can be compared.
        sizes = f"{source.rows:,} rows where the base of {built} has {base.size:,} tokens"
        raise InputError(f"{lack}, and has {sizes}.", fix)
    return base


def write_resized(
    source: Checkpoint,
    rows: Rows,
    renumbering: Renumbering,
    built: Path,
    output: Path,
    in_the_way: list[str],
) -> list[str]:
    """Write the model with the tokenizer that is in `built`. Return the resized tensors' names."""
    configs = {CONFIG: renumbering.model_config(source.config)}
    if generation := read_object(source.folder / GENERATION_CONFIG):
        configs[GENERATION_CONFIG] = renumbering.token_ids(generation)
    tokenizer_files = {*read_record(built)["files"], RECORD, "chat_template.jinja"}
    copies = {path.relative_to(source.folder): path for path in source.other_files()}
    copies |= {Path(path.name): path for path in built.iterdir() if path.name in tokenizer_files}
    backup = backup_of(output)
    try:
        with staged_folder(output, {name: backup / name for name in in_the_way}) as staging:
            tensors = write_weights(source, rows, configs[CONFIG], staging)
            for name, config in configs.items():
                (staging / name).write_bytes(to_json(config))
            for target, path in copies.items():
                is_taken = os.path.lexists(output / target.parts[0])  # Such as the user's LICENSE.
                if not is_taken or target.parts[0] in in_the_way:
                    (staging / target).parent.mkdir(exist_ok=True)
                    shutil.copyfile(path, staging / target)
    except OSError as error:
        raise unwritable(output, error) from error
    if in_the_way:
        Progress().note("files", f"Moved {', '.join(in_the_way)} to {backup}.")
    return tensors
