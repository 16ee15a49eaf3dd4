"""`tokspec resize`: fit a model's embeddings to another tokenizer."""

import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from tokspec.api.corpus_argument import load_corpus
from tokspec.api.entry_point import entry_point
from tokspec.corpus.corpus import Corpus
from tokspec.embeddings.checkpoint import open_checkpoint
from tokspec.embeddings.resizing import Resizing, copy_of_tokenizer, untrained_text
from tokspec.embeddings.row_job import RowReport, TrainingOptions
from tokspec.errors import InputError
from tokspec.formats.loader import TokenizerLike, load_tokenizer
from tokspec.output.destination import Destination
from tokspec.output.held import TokenizerResult, snapshot_of
from tokspec.output.save import save
from tokspec.progress import Progress
from tokspec.snapshot import Snapshot
from tokspec.terminal import titled


@dataclass(frozen=True, repr=False)
class Resized(TokenizerResult):
    """A saved model folder. Printing it shows its summary."""

    path: Path
    snapshot: Snapshot
    old_rows: int
    rows: int
    new_tokens: int
    tensors: list[str]  # The names of those that have a row for each token.
    notes: Sequence[str] = ()
    training: RowReport | None = None  # With a corpus.
    was_run: bool = False  # Whether it was run, and gave its old outputs on text of old tokens.
    untrained_rows: int = 0  # With a corpus, those of the special tokens that it lacks.
    training_command: str | None = None

    def to_dict(self) -> dict[str, Any]:
        data = asdict(self)
        del data["snapshot"]
        training = data.pop("training") or {}
        return data | training | {"path": str(self.path), "notes": list(self.notes)}

    def __repr__(self) -> str:
        rows = f"old_rows={self.old_rows}, rows={self.rows}, untrained_rows={self.untrained_rows}"
        return f"Resized({rows}, path={str(self.path)!r})"

    def __str__(self) -> str:
        rows = f"{self.old_rows:,} -> {self.rows:,}, {self.new_tokens:,} new"
        summary = {"rows": rows, "tensors": ", ".join(self.tensors)}
        summary["outputs"] = "as before on text of old tokens" if self.was_run else "not run"
        if self.training_command:
            summary["untrained"] = untrained_text(self.untrained_rows, self.training_command)
        if self.training:
            summary |= self.training.summary()
        return titled(f"Resized the model into {self.path}", summary)


@entry_point
def resize(
    model: str | os.PathLike[str] | TokenizerResult,
    tokenizer: TokenizerLike,
    output: str | os.PathLike[str],
    *,
    corpus: Any = None,
    steps: int | None = None,
    device: str | None = None,
    seed: int | None = None,
    force: bool = False,
    progress: bool = False,
) -> Resized:
    """Write a copy of a model that fits another tokenizer. Shared tokens keep their rows.

    Args:
        model: A folder, a Hub id, or a result that has a model.
        tokenizer: A folder, a file, a Hub id, a tiktoken name, a result or a live tokenizer.
        output: A new or empty folder, or the tokenizer's. It gets the model and the tokenizer.
        corpus: Text to train the new rows on, in any form that `build` takes.
        steps: The training steps. By default 600, or fewer for a small corpus.
        device: Where to train, such as "cpu" or "cuda:1". By default a GPU, if there is one.
        seed: Chooses the batches. By default 0.
        force: Replace the model and the tokenizer in `output`, and keep a backup.
        progress: Draw progress bars.
    """
    options = _training_options(corpus, steps, device, seed)
    bundle, report = load_tokenizer(tokenizer), Progress(bars=progress)
    destination = Destination(Path(output).expanduser(), force)
    destination.check_model_folder(may_hold_tokenizer=destination.is_folder_of(bundle))
    source = open_checkpoint(_name_of(model))
    resizing = Resizing(source, copy_of_tokenizer(bundle, report), report, options=options)
    needs_training = resizing.untrained and not options
    command = resizing.training_command(destination) if needs_training else None
    save(resizing.folder, destination, report)
    return Resized(
        destination.path,
        snapshot_of(resizing.folder, destination.path),
        old_rows=source.rows,
        rows=resizing.rows.size,
        new_tokens=len(resizing.rows.made),
        tensors=resizing.tensors,
        notes=report.notes,
        training=resizing.report,
        was_run=resizing.was_run,
        untrained_rows=resizing.untrained,
        training_command=command,
    )


def _name_of(model: Any) -> str | os.PathLike[str]:
    name = model.snapshot.folder if isinstance(model, TokenizerResult) and model.snapshot else model
    if not isinstance(name, str | os.PathLike):
        raise InputError(
            f"resize reads a model from its folder, and this {type(model).__name__} has none.",
            "Save the model and its tokenizer with save_pretrained(DIR), and give DIR.",
        )
    return name


def _training_options(
    corpus: Any, steps: int | None, device: str | None, seed: int | None
) -> TrainingOptions | None:
    if corpus is None:
        options = {"steps": steps, "device": device, "seed": seed}
        if unused := [name for name, value in options.items() if value is not None]:
            raise InputError(
                f"{unused[0]} applies only with a corpus to train the new rows on.",
                "Add --corpus PATH.",
            )
        return None
    if steps is not None and not (isinstance(steps, int) and steps > 0):
        raise InputError(f"steps must be a whole number above 0, not {steps!r}.")
    return TrainingOptions(Corpus(load_corpus(corpus, "--corpus")), steps, device, seed or 0)
