"""`tokspec resize`: fit a model's embeddings to another tokenizer."""

import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from tokspec.checks.rebuilt_pipeline import check_rebuilt_pipeline
from tokspec.embeddings.architecture import Architecture
from tokspec.embeddings.checkpoint import open_checkpoint, refuse_a_used_folder
from tokspec.embeddings.model_config import Renumbering
from tokspec.embeddings.resizing import follow_ids, own_tokenizer, tokenizer_files, write_resized
from tokspec.embeddings.rows import plan_rows
from tokspec.formats.loader import TokenizerLike, find_tokenizer, load_tokenizer
from tokspec.progress import Note, Progress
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

    def to_dict(self) -> dict[str, Any]:
        return asdict(self) | {"path": str(self.path), "notes": list(map(str, self.notes))}

    def __str__(self) -> str:
        rows = f"{self.old_rows:,} -> {self.rows:,}, {self.new_tokens:,} new"
        summary = {"rows": rows, "tensors": ", ".join(self.tensors)}
        return titled(f"Resized the model into {self.path}", summary)


def resize(
    model: str | os.PathLike[str],
    tokenizer: TokenizerLike,
    output: str | os.PathLike[str],
    *,
    force: bool = False,
) -> Resized:
    """Write a copy of a model that fits another tokenizer. Shared tokens keep their rows.

    Args:
        model: A folder or a Hub id.
        tokenizer: A folder, a file, a Hub id, a tiktoken encoding's name or a build's result.
        output: A new or empty folder, or the tokenizer's. It gets the model and the tokenizer.
        force: Replace the model and the tokenizer in `output`, and keep a backup.
    """
    output = Path(output).expanduser()
    bundle = load_tokenizer(tokenizer)
    is_beside = bool(bundle.folder and output.exists() and output.samefile(bundle.folder))
    in_the_way = refuse_a_used_folder(output, is_beside, force)
    source, progress = open_checkpoint(model), Progress()
    base = own_tokenizer(source, bundle.folder)
    new_ids = follow_ids(base, bundle)
    rows = plan_rows(base, bundle, new_ids, source.rows)
    renumbering = Renumbering(source.name, base, bundle, new_ids, source.rows, rows.size)
    architecture = Architecture.of(source.config, renumbering, rows)
    files = tokenizer_files(bundle, progress)
    tensors = write_resized(source, architecture, renumbering, files, output, in_the_way, progress)
    if not architecture.new:
        text = f"transformers has no class for {source.name}, so its shapes were not checked."
        progress.note("check", text)
    for finding in check_rebuilt_pipeline(find_tokenizer(output), bundle):
        if finding.severity == "error":
            progress.note("check", str(finding))
    return Resized(output, source.rows, rows.size, len(rows.made), tensors, progress.notes)
