"""`tokspec resize`: fit a model's embeddings to another tokenizer."""

import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from tokspec.api.corpus_argument import sources_in
from tokspec.api.garbage import collecting_seldom
from tokspec.checks.rebuilt_pipeline import check_rebuilt_pipeline
from tokspec.corpus.corpus import Corpus
from tokspec.embeddings.architecture import Architecture
from tokspec.embeddings.checkpoint import open_checkpoint, refuse_a_used_folder
from tokspec.embeddings.model_config import Renumbering
from tokspec.embeddings.resizing import follow_ids, own_tokenizer, tokenizer_files, write_resized
from tokspec.embeddings.row_job import RowReport, TrainingOptions
from tokspec.embeddings.rows import plan_rows
from tokspec.errors import InputError
from tokspec.formats.loader import TokenizerLike, find_tokenizer, load_tokenizer
from tokspec.progress import Note, Progress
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
    notes: Sequence[Note] = ()
    training: RowReport | None = None  # With a corpus.

    def to_dict(self) -> dict[str, Any]:
        data = asdict(self)
        training = data.pop("training") or {}
        return data | training | {"path": str(self.path), "notes": list(map(str, self.notes))}

    def __str__(self) -> str:
        rows = f"{self.old_rows:,} -> {self.rows:,}, {self.new_tokens:,} new"
        summary = {"rows": rows, "tensors": ", ".join(self.tensors)}
        if self.training:
            summary |= self.training.summary()
        return titled(f"Resized the model into {self.path}", summary)


@collecting_seldom()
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
    output = Path(output).expanduser()
    bundle = load_tokenizer(tokenizer)
    is_beside = bool(bundle.folder and output.exists() and output.samefile(bundle.folder))
    in_the_way = refuse_a_used_folder(output, is_beside, force)
    source, report = open_checkpoint(model), Progress(bars=progress)
    base = own_tokenizer(source, bundle.folder)
    new_ids = follow_ids(base, bundle)
    rows = plan_rows(base, bundle, new_ids, source.rows)
    renumbering = Renumbering(source.name, base, bundle, new_ids, source.rows, rows.size)
    architecture = Architecture.of(source.config, renumbering, rows)
    files = tokenizer_files(bundle, report)
    train = None
    if options:
        from tokspec.embeddings.row_training import RowTraining

        train = RowTraining(source, base, bundle, rows.made, options, report).run
    tensors, training = write_resized(
        source, architecture, renumbering, files, output, in_the_way, report, train
    )
    if not architecture.new:
        text = f"transformers has no class for {source.name}, so its shapes were not checked."
        report.note("check", text)
    for finding in check_rebuilt_pipeline(find_tokenizer(output), bundle):
        if finding.severity == "error":
            report.note("check", str(finding))
    return Resized(output, source.rows, rows.size, len(rows.made), tensors, report.notes, training)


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
