"""Fit a model to a tokenizer: its weights, its configs and the other files of its folder."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from tokspec.adapt.lineage import is_unmoved, read_id_map, recorded_base, vocabulary_digest
from tokspec.checks.rebuilt_pipeline import check_rebuilt_beside
from tokspec.embeddings.architecture import Architecture
from tokspec.embeddings.checkpoint import Checkpoint, write_weights
from tokspec.embeddings.matching import match_by_bytes
from tokspec.embeddings.model_config import Renumbering
from tokspec.embeddings.row_job import RowReport, TrainingOptions
from tokspec.embeddings.rows import plan_rows
from tokspec.errors import Error, InputError
from tokspec.folders import (
    CONFIG,
    GENERATION_CONFIG,
    PROCESSOR_CONFIGS,
    files_matching,
    read_record,
)
from tokspec.formats.huggingface.base_class import with_own_class
from tokspec.formats.huggingface.extra_files import MORE_TEMPLATES, TEMPLATE
from tokspec.formats.huggingface.reader import VOCABULARY_FILES
from tokspec.formats.loader import load_tokenizer
from tokspec.formats.reading import damage_in, read_object
from tokspec.output.contents import ModelFiles, TokenizerFolder
from tokspec.output.model_fit import displaced_tokenizer
from tokspec.pipeline.bundle import Bundle, to_json
from tokspec.pipeline.hf import Json
from tokspec.progress import Progress
from tokspec.spec.loading import load_spec


class Resizing:
    """A model that is about to be resized. Saving `folder` writes its weights, and trains them.

    `built_from` names the tokenizer's base, for a model that was saved without its own.
    """

    def __init__(
        self,
        source: Checkpoint,
        tokenizer: TokenizerFolder,
        progress: Progress,
        built_from: str | None = None,
        options: TrainingOptions | None = None,
    ) -> None:
        self._source, bundle = source, tokenizer.bundle
        self.tensors: list[str] = []
        self.report: RowReport | None = None

        base = _own_tokenizer(source, bundle.folder, built_from)
        new_ids = _follow_ids(base, tokenizer)
        self.rows = plan_rows(base, bundle, new_ids, source.rows)
        renumbering = Renumbering(source.name, base, bundle, new_ids, source.rows, self.rows.size)
        self._architecture = Architecture.of(source.config, renumbering, self.rows)

        if not self._architecture.new:
            text = f"transformers has no class for {source.name}, so its shapes were not checked."
            progress.note(text)
        for finding in check_rebuilt_beside(self._architecture.config, tokenizer.files, bundle):
            if finding.severity == "error":
                progress.note(str(finding))

        self._training = None
        if options:
            from tokspec.embeddings.row_training import RowTraining

            self._training = RowTraining(source, base, bundle, self.rows.made, options, progress)
        extras = source.other_files()
        if not bundle.chat_templates and (source.folder / TEMPLATE).is_file():
            extras.append(source.folder / TEMPLATE)
        configs = self._configs(renumbering)
        model = ModelFiles(configs, _contents(source.folder, extras), self._write_weights)
        self.folder = replace(tokenizer, model=model)

    def _configs(self, renumbering: Renumbering) -> dict[str, bytes]:
        folder, configs = self._source.folder, {CONFIG: self._architecture.config}
        if generation := read_object(folder / GENERATION_CONFIG):
            configs[GENERATION_CONFIG] = renumbering.token_ids(generation)
        for path in folder.glob(PROCESSOR_CONFIGS):
            old = read_object(path)
            if (new := _without_paths(renumbering.token_ids(old, has_roles=False))) != old:
                configs[path.name] = new
        return {name: to_json(_without_paths(config)) for name, config in configs.items()}

    def _write_weights(self, folder: Path) -> None:
        self.tensors = write_weights(self._source, self._architecture, folder)
        if self._training:
            self.report = self._training.run(folder, self.tensors)


def copy_of_tokenizer(bundle: Bundle, progress: Progress) -> TokenizerFolder:
    """Take a folder that tokspec wrote as it is, and any other tokenizer as `export` would."""
    folder = bundle.folder
    if not (folder and (record := read_record(folder))):
        return TokenizerFolder(bundle, with_own_class(bundle, progress).files(), None)
    names = {*record["files"], TEMPLATE}.intersection(files_matching(folder, ["*", MORE_TEMPLATES]))
    return TokenizerFolder(bundle, _contents(folder, (folder / name for name in names)), record)


def _own_tokenizer(source: Checkpoint, built: Path | None, built_from: str | None) -> Bundle:
    """Load the model's tokenizer. If it was saved without one, take the new tokenizer's base."""
    if backup := displaced_tokenizer(source.folder):
        if not backup.is_dir():
            raise InputError(
                f"{source.name}: --force replaced the model's tokenizer, and its backup is gone.",
                f"Save the tokenizer that the weights were trained with in {backup}.",
            )
        return load_tokenizer(backup)
    if not Path(source.name).expanduser().exists() or files_matching(
        source.folder, VOCABULARY_FILES
    ):
        return load_tokenizer(source.name)
    lack, fix = f"{source.name}: has no tokenizer", "Save the model's own tokenizer beside it."
    try:
        base = load_tokenizer(built_from or (built and load_spec(built).base) or "")
    except Error as error:
        raise InputError(f"{lack}, and the new one has no base that can be found.", fix) from error
    if base.size != source.rows:  # Nothing else can be compared.
        sizes = f"{source.rows:,} rows where the new one's base has {base.size:,} tokens"
        raise InputError(f"{lack}, and has {sizes}.", fix)
    return base


def _follow_ids(base: Bundle, tokenizer: TokenizerFolder) -> dict[int, int] | None:
    """Map the model's token ids to the tokenizer's. Return None if no id has moved."""
    folder = tokenizer.bundle.folder
    # Only the record of a build knows of a renamed token.
    recorded = recorded_base(folder) if folder else (tokenizer.record or {}).get("base")
    if recorded and vocabulary_digest(base) in (recorded["vocabulary"], *recorded["earlier"]):
        return read_id_map(folder, recorded) if folder else None  # Unsaved, it is from `add`.
    new_ids = match_by_bytes(base, tokenizer.bundle)
    return None if is_unmoved(base, new_ids) else new_ids


def _without_paths(config: Json) -> Json:
    """Drop the path that the model was loaded from, which transformers 4 writes into configs."""
    return {
        key: _without_paths(value) if isinstance(value, dict) else value
        for key, value in config.items()
        if key != "_name_or_path"
    }


def _contents(folder: Path, paths: Iterable[Path]) -> dict[str, bytes]:
    with damage_in(folder):
        return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}
