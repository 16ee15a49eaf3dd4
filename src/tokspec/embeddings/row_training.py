"""Train the new rows of a resized model in its folder, and measure the gain."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from tokspec.checks.findings import first_few
from tokspec.embeddings.alignment import Aligner
from tokspec.embeddings.checkpoint import Checkpoint, load_tensors, open_checkpoint, save_tensors
from tokspec.embeddings.devices import choose_device, fastest_dtype, running_on
from tokspec.embeddings.distillation import Distillation
from tokspec.embeddings.fitting import Fitted, Objective, Score, fit_rows
from tokspec.embeddings.language_model import LanguageModelling
from tokspec.embeddings.row_job import RowReport, TrainingOptions
from tokspec.embeddings.tasks import ModelKind, Task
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
        self._kind = kind = ModelKind(source)
        if not pieces:
            raise InputError(
                f"{tokenizer.name}: has no new token, so there is no row to train.",
                "Leave out --corpus.",
            )
        self._source, self._aligner = source, Aligner(base, tokenizer)
        self._options, self._progress = options, progress
        self._device = choose_device(options.device)
        text = read_training_text(options.corpus, tokenizer, pieces, progress)
        # A special token that the text lacks would only learn never to occur.
        seen = {number for passage in text.training for number in passage.ids}
        self.unseen = tokenizer.control_ids.intersection(pieces) - seen
        self._pieces = {row: own for row, own in pieces.items() if row not in self.unseen}
        if names := [tokenizer.vocabulary.tokens[row] for row in sorted(self.unseen)]:
            progress.note(f"The text lacks {first_few(names)}, whose rows stay untrained.")
        has_own_loss = kind.task in (Task.CAUSAL_LM, Task.MASKED_LM)
        objective = LanguageModelling if has_own_loss else Distillation
        with progress.stage("Measuring"), running_on(self._device):
            original = self._load_to_measure(source.folder)
            self._objective: Objective = objective(
                kind, original, self._aligner, text, self._pieces
            )

    def run(self, folder: Path, tensors: list[str]) -> RowReport:
        """Train the resized `tensors` in `folder`, and measure the model as saved."""
        resized = self._measure(folder)
        checkpoint = open_checkpoint(folder)
        saved = _SavedRows(checkpoint.weights, tensors, list(self._pieces))
        start = saved.read()
        fitted = self._fit(checkpoint, start)
        saved.write(fitted.rows)
        trained = self._measure(folder)
        if not trained.loss < resized.loss:
            saved.write(start)
            trained = resized
            self._progress.note(
                "training did not lower the loss on the held-out text, so the new rows stay as "
                "they started. Give more text, or more steps.",
            )
        scores = {"original": self._objective.original, "resized": resized, "trained": trained}
        figures = {
            name: {model: score.figures[name] for model, score in scores.items() if score}
            for name in resized.figures
        }
        held_out = self._objective.held_out
        before, after = (len(tokenizer.ids_of(held_out)) for tokenizer in self._aligner)
        return RowReport(
            held_out_bytes=sum(len(text.encode()) for text in held_out),
            held_out_tokens={"original": before, "resized": after},
            tokens_saved=1 - after / before,
            steps=fitted.steps,
            held_out_loss_by_step=fitted.curve,
            device=str(self._device),
            **figures,
        )

    def _fit(self, checkpoint: Checkpoint, start: dict[str, torch.Tensor]) -> Fitted:
        """Train the rows, and return them by the names of the saved tensors."""
        steps, seed, pieces = self._options.steps, self._options.seed, self._pieces
        with running_on(self._device):
            module = self._kind.load(checkpoint.folder, self._device, fastest_dtype(self._device))
            names = _parameter_names(module, checkpoint.rows, list(pieces), start)
            tables = {name: module.get_parameter(name) for name in names.values()}
            fitted = fit_rows(module, tables, self._objective, pieces, steps, seed, self._progress)
        return fitted._replace(rows={saved: fitted.rows[name] for saved, name in names.items()})

    def _measure(self, folder: Path) -> Score:
        with self._progress.stage("Measuring"), running_on(self._device):
            return self._objective.score(self._load_to_measure(folder))

    def _load_to_measure(self, folder: Path) -> torch.nn.Module:
        """Load a model in float32, unless it was saved in 16 bits."""
        config = self._source.config
        is_half = (config.get("dtype") or config.get("torch_dtype")) in ("bfloat16", "float16")
        dtype = fastest_dtype(self._device) if is_half else torch.float32
        return self._kind.load(folder, self._device, dtype)


def _parameter_names(
    module: Any, size: int, ids: list[int], saved: dict[str, torch.Tensor]
) -> dict[str, str]:
    """Map each saved tensor to the parameter that it was loaded as. `saved` has their rows `ids`.

    transformers renames tensors as it loads them, and a tied one may be saved twice. So a tensor
    is known by its values, and by its name only where an untied head equals the embeddings.
    """
    embeddings, parameters = module.get_input_embeddings().weight, dict(module.named_parameters())
    tables = {
        name: parameter[ids].cpu()
        for name, parameter in parameters.items()
        if parameter.shape[:1] in ((size,), (len(embeddings),)) and len(parameter) > max(ids)
    }
    found, wanted = {}, {name for name in parameters if parameters[name] is embeddings}
    for saved_name, rows in saved.items():
        equal = [name for name, own in tables.items() if torch.equal(rows.to(own.dtype), own)]
        named = [name for name in equal if name.endswith(saved_name) or saved_name.endswith(name)]
        if equal:
            found[saved_name] = (named or equal)[-1]
            wanted.update(equal)
    if lost := wanted.difference(found.values()):
        raise InputError(
            f"the model's files do not hold {min(lost)} in the form that transformers loads.",
            "Load the model and save it with save_pretrained, then resize that.",
        )
    return found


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
