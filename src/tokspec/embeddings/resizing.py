"""Fit a model to a tokenizer: its weights, its configs and the other files of its folder."""

import shlex
from dataclasses import replace
from pathlib import Path

from tokspec.adapt.lineage import is_unmoved, read_id_map, recorded_base, vocabulary_digest
from tokspec.compatibility.stages import word_changes
from tokspec.embeddings.architecture import Architecture
from tokspec.embeddings.checkpoint import Checkpoint, write_weights
from tokspec.embeddings.matching import match_by_bytes
from tokspec.embeddings.model_config import Renumbering, without_paths
from tokspec.embeddings.other_files import Carrier
from tokspec.embeddings.row_job import RowReport, TrainingOptions
from tokspec.embeddings.rows import Rows, plan_rows
from tokspec.embeddings.tokenizer_proof import prove_tokenizer
from tokspec.embeddings.untrained import untrained_rows
from tokspec.errors import Error, InputError
from tokspec.folders import CONFIG, files_matching, read_record
from tokspec.formats.huggingface.base_class import with_own_class
from tokspec.formats.huggingface.extra_files import MORE_TEMPLATES, TEMPLATE
from tokspec.formats.huggingface.reader import VOCABULARY_FILES
from tokspec.formats.loader import load_tokenizer
from tokspec.formats.reading import damage_in
from tokspec.output.contents import ModelFiles, TokenizerFolder
from tokspec.output.destination import Destination
from tokspec.output.model_fit import DISPLACED, displaced_tokenizer
from tokspec.pipeline.bundle import Bundle, to_json
from tokspec.pipeline.hf import Json
from tokspec.pipeline.post_processor import Frame
from tokspec.progress import Progress
from tokspec.spec.loading import validated_spec
from tokspec.wording import for_caller

_CARD = "README.md"


class Resizing:
    """A model that is about to be resized. Saving `folder` writes, proves and trains its weights.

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
        self._source, self._progress, bundle = source, progress, tokenizer.bundle
        self.tensors: list[str] = []
        self.report: RowReport | None = None
        self.was_run = False

        base = _own_tokenizer(source, bundle.folder, built_from, progress)
        new_ids = _follow_ids(base, tokenizer)
        rows = plan_rows(base, bundle, new_ids, source.rows)
        self._renumbering = Renumbering(source.name, base, bundle, new_ids, source.rows, rows.size)
        architecture = Architecture.of(source.config, self._renumbering, rows)
        if untrained := untrained_rows(source, architecture, base, bundle):
            rows = plan_rows(base, bundle, new_ids, source.rows, untrained)
        self.rows, self._architecture = rows, replace(architecture, rows=rows)

        config = without_paths(architecture.config)
        prove_tokenizer(source.name, config, tokenizer, base, progress)
        if parts := _changed_stages(base, bundle, self.rows):
            progress.note(
                f"The new tokenizer has another {' and '.join(parts)}, so the model's input "
                "changes even on text without new tokens. Fine-tune the model on it."
            )
        self.folder = self._with_model(tokenizer, config)

        self._training, self.untrained = None, len(self.rows.made)
        if options:
            from tokspec.embeddings.row_training import RowTraining

            self._training = RowTraining(source, base, bundle, self.rows.made, options, progress)
            self.untrained = len(self._training.unseen)

    def training_command(self, destination: Destination) -> str:
        """Return the command that trains the new rows. Call it before the save."""
        model, output = self._source.name, destination.path
        if output.exists() and output.samefile(self._source.folder):
            model = str(destination.model_backup)
        named = output.resolve() if output.name in ("", "..") else output
        arguments = [model, str(output), "-o", f"{named}-trained", "--corpus", "PATH"]
        return f"tokspec resize {shlex.join(arguments)}"

    def _with_model(self, tokenizer: TokenizerFolder, config: Json) -> TokenizerFolder:
        other = Carrier(self._source, self._renumbering, self._architecture).carry()
        if other.left_out:
            self._progress.note(
                f"Left out {', '.join(other.left_out)}: a resized model takes no other copy of "
                "the weights or the vocabulary, no training state and no large unknown file."
            )
        files, record = dict(tokenizer.files), tokenizer.record
        if _CARD in other.copied:  # A model's card says more than a tokenizer's.
            files.pop(_CARD, None)
            if record and "files" in record:
                digests = {name: each for name, each in record["files"].items() if name != _CARD}
                record = record | {"files": digests}
        extras = {name: data for name, data in other.copied.items() if name not in files}
        configs = other.changed | {CONFIG: to_json(config)}
        model = ModelFiles(configs, extras, other.left_out, self._write_weights)
        return replace(tokenizer, files=files, record=record, model=model)

    def _write_weights(self, folder: Path) -> None:
        from tokspec.embeddings.proof import prove

        self.tensors = write_weights(self._source, self._architecture, folder)
        with self._progress.stage("Checking"):
            obstacle = prove(self._source, folder, self._renumbering, self._architecture)
        self.was_run = not obstacle
        if obstacle:
            self._progress.note(f"The resized model was not run: {obstacle}.")
        if self._training:
            self.report = self._training.run(folder, self.tensors)


def untrained_text(count: int, command: str) -> str:
    rows = "1 new row is" if count == 1 else f"{count:,} new rows are"
    return for_caller(f"{rows} untrained. To train: {command}")


def copy_of_tokenizer(bundle: Bundle, progress: Progress) -> TokenizerFolder:
    """Take a folder that tokspec wrote as it is, and any other tokenizer as `export` would."""
    folder = bundle.folder
    if not (folder and (record := read_record(folder))):
        return TokenizerFolder(bundle, with_own_class(bundle, progress).files(), None)
    names = {*record["files"], TEMPLATE}.intersection(files_matching(folder, ["*", MORE_TEMPLATES]))
    with damage_in(folder):
        return TokenizerFolder(bundle, {n: (folder / n).read_bytes() for n in names}, record)


def _changed_stages(old: Bundle, new: Bundle, rows: Rows) -> list[str]:
    """Name the stages that now give the model other rows for the same tokens."""
    parts = [change.part for change in word_changes(old.backend, new.backend) if change.text]
    framing = tuple([rows.kept.get(number) for number in ids] for ids in Frame.of(new))
    return parts if framing == Frame.of(old) else [*parts, "post_processor"]


def _own_tokenizer(
    source: Checkpoint, built: Path | None, built_from: str | None, progress: Progress
) -> Bundle:
    """Load the model's tokenizer. If it was saved without one, take the new tokenizer's base."""
    if backup := displaced_tokenizer(source.folder):
        if not backup.is_dir():
            raise InputError(
                f"{source.name}: --force replaced the model's tokenizer, and its backup is gone.",
                f"Save the tokenizer that the weights were trained with in {backup}.",
            )
        return load_tokenizer(backup)
    if displaced := read_record(source.folder).get(DISPLACED):
        progress.note(
            f"The weights in {source.name} changed after --force replaced its tokenizer, so they "
            "are taken to fit the new one. If they were only converted, resize a copy of them "
            f"with the tokenizer of {displaced['backup']}."
        )
    if not Path(source.name).expanduser().exists() or files_matching(
        source.folder, VOCABULARY_FILES
    ):
        return load_tokenizer(source.name)
    lack, fix = f"{source.name}: has no tokenizer", "Save the model's own tokenizer beside it."
    try:
        base = load_tokenizer(built_from or (built and validated_spec(built).base) or "")
    except Error as error:
        raise InputError(f"{lack}, and the new one has no base that can be found.", fix) from error
    if base.size != source.rows:  # Nothing else can be compared.
        sizes = f"{source.rows:,} rows where the new one's base has {base.size:,} tokens"
        raise InputError(f"{lack}, and has {sizes}.", fix)
    earlier = recorded_base(base.folder) if base.folder else None
    if earlier and earlier["id_map"] and earlier["vocab_size"] == source.rows:
        raise InputError(f"{lack}, and its size fits both {base.name} and {earlier['name']}.", fix)
    progress.note(f"{lack}, so it is taken to have used the new one's base, {base.name}.")
    return base


def _follow_ids(base: Bundle, tokenizer: TokenizerFolder) -> dict[int, int] | None:
    """Map the model's token ids to the tokenizer's. Return None if no id has moved."""
    folder = tokenizer.bundle.folder
    # Only the record of a build knows of a renamed token.
    recorded = recorded_base(folder) if folder else (tokenizer.record or {}).get("base")
    if recorded and vocabulary_digest(base) in (recorded["vocabulary"], *recorded["earlier"]):
        return read_id_map(folder, recorded) if folder else None  # Unsaved, it is from `add`.
    new_ids = match_by_bytes(base, tokenizer.bundle, (recorded or {}).get("renamed", {}))
    return None if is_unmoved(base, new_ids) else new_ids
