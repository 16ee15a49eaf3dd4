"""Train the new rows of a resized model in its folder, and measure the gain."""

from dataclasses import dataclass
from pathlib import Path

import torch

from tokspec.embeddings.checkpoint import Checkpoint, load_tensors, open_checkpoint, save_tensors
from tokspec.embeddings.devices import choose_device, fastest_dtype, memory_of
from tokspec.embeddings.fitting import Fitted, FittedTable, fit_rows
from tokspec.embeddings.language_model import LanguageModel, Score, is_masked_model
from tokspec.embeddings.row_job import RowReport, TrainingOptions
from tokspec.embeddings.training_text import read_training_text
from tokspec.errors import InputError
from tokspec.pipeline.bundle import Bundle
from tokspec.progress import Progress


class RowTraining:
    """A training job. Creating it checks the model and reads the corpus, and writes nothing.

    `pieces` has the old ids that each new row's token is made of.
    """

    def __init__(
        self,
        source: Checkpoint,
        base: Bundle,
        tokenizer: Bundle,
        pieces: dict[int, list[int]],
        options: TrainingOptions,
        progress: Progress,
    ) -> None:
        self._is_masked = is_masked_model(source, tokenizer)
        if not pieces:
            raise InputError(
                f"{tokenizer.name}: has no new token, so there is no row to train.",
                "Leave out --corpus.",
            )
        self._source, self._tokenizer = source, tokenizer
        self._options, self._progress = options, progress
        self._device = choose_device(options.device)
        self._text = read_training_text(options.corpus, tokenizer, pieces, progress)
        self._pieces = self._trainable(pieces)
        self._original = self._measure(source.folder, base)

    def run(self, folder: Path, tensors: list[str]) -> RowReport:
        """Train the resized `tensors` in `folder`, and measure the model as saved."""
        resized = self._measure(folder, self._tokenizer)
        fitted = self._fit(folder)
        saved = _SavedRows(open_checkpoint(folder).weights, tensors, list(self._pieces))
        start = saved.read()
        saved.write(_by_saved_name(fitted.tables, start))
        trained = self._measure(folder, self._tokenizer)
        if not trained.loss < resized.loss:
            saved.write(start)
            trained = resized
            self._progress.note(
                "training did not lower the loss on the held-out text, so the new rows stay as "
                "they started. Give more text, or more steps.",
            )
        scores = {"original": self._original, "resized": resized, "trained": trained}
        return RowReport(
            bits_per_byte={name: score.bits_per_byte for name, score in scores.items()},
            masked_loss={name: s.loss for name, s in scores.items()} if self._is_masked else None,
            held_out_bytes=sum(len(text.encode()) for text in self._text.held_out),
            held_out_tokens={"original": self._original.tokens, "resized": resized.tokens},
            tokens_saved=1 - resized.tokens / self._original.tokens,
            steps=fitted.steps,
            held_out_loss_by_step=fitted.curve,
            device=str(self._device),
        )

    def _trainable(self, pieces: dict[int, list[int]]) -> dict[int, list[int]]:
        """Leave out special tokens that the text lacks: they would only learn never to occur."""
        seen = {number for passage in self._text.training for number in passage.ids}
        unseen = self._tokenizer.control_ids - seen
        return {row: own for row, own in pieces.items() if row not in unseen}

    def _fit(self, folder: Path) -> Fitted:
        steps, seed = self._options.steps, self._options.seed
        with memory_of(self._device):
            model = self._load(folder, self._tokenizer, fastest_dtype(self._device))
            return fit_rows(model, self._pieces, self._text, steps, seed, self._progress)

    def _measure(self, folder: Path, tokenizer: Bundle) -> Score:
        """Score the held-out text, in float32 unless the model was saved in 16 bits."""
        config = self._source.config
        is_half = (config.get("dtype") or config.get("torch_dtype")) in ("bfloat16", "float16")
        dtype = fastest_dtype(self._device) if is_half else torch.float32
        with self._progress.stage("Measuring"), memory_of(self._device):
            return self._load(folder, tokenizer, dtype).score(self._text.held_out)

    def _load(self, folder: Path, tokenizer: Bundle, dtype: torch.dtype) -> LanguageModel:
        return LanguageModel(folder, tokenizer, self._is_masked, self._device, dtype)


@dataclass(frozen=True)
class _SavedRows:
    """The rows `ids` of the tensors `names`, which are in `files`."""

    files: list[Path]
    names: list[str]
    ids: list[int]

    def read(self) -> dict[str, torch.Tensor]:
        return {
            name: tensor[self.ids]
            for path in self.files
            for name, tensor in load_tensors(path)[0].items()
            if name in self.names and len(tensor) > max(self.ids)
        }

    def write(self, rows: dict[str, torch.Tensor]) -> None:
        for path in self.files:
            tensors, metadata = load_tensors(path)
            if names := rows.keys() & tensors.keys():
                for name in names:
                    tensors[name][self.ids] = rows[name].to(tensors[name].dtype)
                rewritten = path.with_name(f"trained-{path.name}")  # The old file may be mapped.
                save_tensors(tensors, metadata, rewritten)
                del tensors
                rewritten.replace(path)


def _by_saved_name(
    tables: list[FittedTable], saved: dict[str, torch.Tensor]
) -> dict[str, torch.Tensor]:
    """Map the name of each saved tensor among the `tables` to its trained rows.

    transformers renames tensors as it loads them, and a tied one may be saved twice. So a tensor
    is known by its values, and by its name only where an untied head equals the embeddings.
    """
    found = {}
    for name, rows in saved.items():
        equal = [table for table in tables if torch.equal(rows.to(table.start.dtype), table.start)]
        named = [table for table in equal if table.name.endswith(name) or name.endswith(table.name)]
        if equal:
            found[name] = (named or equal)[-1]
    if lost := {table.name for table in tables} - {table.name for table in found.values()}:
        raise InputError(
            f"the model's files do not hold {min(lost)} in the form that transformers loads.",
            "Load the model and save it with save_pretrained, then resize that.",
        )
    return {name: table.rows for name, table in found.items()}
