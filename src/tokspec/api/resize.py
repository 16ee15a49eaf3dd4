"""`tokspec resize`: fit a model's embeddings to another tokenizer."""

import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from tokspec.api.corpus_argument import sources_in
from tokspec.api.entry_point import entry_point
from tokspec.corpus.corpus import Corpus
from tokspec.embeddings.checkpoint import open_checkpoint
from tokspec.embeddings.resizing import Resizing, copy_of_tokenizer
from tokspec.embeddings.row_job import RowReport, TrainingOptions
from tokspec.errors import InputError
from tokspec.formats.loader import TokenizerLike, load_tokenizer
from tokspec.output.destination import Destination
from tokspec.output.save import save
from tokspec.progress import Progress
from tokspec.spec.loading import load_sources
from tokspec.terminal import Result, titled


@dataclass(frozen=True)
class Resized(Result):
    """A saved model folder. Printing it shows its summary."""

    path: Path
    old_rows: int
    rows: int
    new_tokens: int
    tensors: list[str]  # The names of those that have a row for each token.
    notes: Sequence[str] = ()
    training: RowReport | None = None  # With a corpus.

    def to_dict(self) -> dict[str, Any]:
        data = asdict(self)
        training = data.pop("training") or {}
        return data | training | {"path": str(self.path), "notes": list(self.notes)}

    def __str__(self) -> str:
        rows = f"{self.old_rows:,} -> {self.rows:,}, {self.new_tokens:,} new"
        summary = {"rows": rows, "tensors": ", ".join(self.tensors)}
        if self.training:
            summary |= self.training.summary()
        return titled(f"Resized the model into {self.path}", summary)


@entry_point()
def resize(
    model: str | os.PathLike[str],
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
        model: A folder or a Hub id.
        tokenizer: A folder, a file, a Hub id, a tiktoken encoding's name or a build's result.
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
    source = open_checkpoint(model)
    resizing = Resizing(source, copy_of_tokenizer(bundle, report), report, options=options)
    save(resizing.folder, destination, report)
    rows = source.rows, resizing.rows.size, len(resizing.rows.made)
    return Resized(destination.path, *rows, resizing.tensors, report.notes, resizing.report)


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
    sources = sources_in(corpus)
    listed = sources if isinstance(sources, list) else [sources]
    return TrainingOptions(Corpus(load_sources(listed, "corpus")), steps, device, seed or 0)
