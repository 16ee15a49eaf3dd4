"""`tokspec resize`: fit a model's embeddings to an adapted tokenizer."""

import os
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from tokspec.base import lineage
from tokspec.embeddings.checkpoint import open_checkpoint, refuse_a_used_folder
from tokspec.embeddings.model_config import Renumbering
from tokspec.embeddings.resizing import own_tokenizer, write_resized
from tokspec.embeddings.rows import plan_rows
from tokspec.errors import InputError
from tokspec.formats.folder import read_record
from tokspec.formats.loader import TokenizerLike, load_tokenizer
from tokspec.terminal import Result, titled


@dataclass(frozen=True)
class Resized(Result):
    """A saved model folder. Printing it shows its summary."""

    path: Path
    old_rows: int
    rows: int
    new_tokens: int
    tensors: list[str]  # The names of those that have a row for each token.

    def to_dict(self) -> dict[str, Any]:
        return asdict(self) | {"path": str(self.path)}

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
    """Write a copy of a model that fits a tokenizer which was built on the model's own.

    Args:
        model: A folder or a Hub id.
        tokenizer: A folder that was built from a `base`, or the result of that build.
        output: A new or empty folder, or the tokenizer's. It gets the model and the tokenizer.
        force: Replace the model and the tokenizer in `output`, and keep a backup.
    """
    output = Path(output).expanduser()
    bundle = load_tokenizer(tokenizer)
    recorded = read_record(bundle.folder).get("base") if bundle.folder else None
    if not (bundle.folder and recorded):
        raise InputError(
            f"{bundle.name}: is not a folder that tokspec built from a base, so it does not say "
            "where its tokens came from.",
            f"Build it from a spec with `base: {model}`.",
        )
    is_beside = output.exists() and output.samefile(bundle.folder)
    in_the_way = refuse_a_used_folder(output, is_beside, force)
    source = open_checkpoint(model)
    base = own_tokenizer(source, bundle.folder)
    if lineage.vocabulary_digest(base) not in (recorded["vocabulary"], *recorded["earlier"]):
        raise InputError(
            f"{model}: its tokenizer ({base.size:,} tokens) is not the one that {bundle.folder} "
            f"was built from, {recorded['name']} ({recorded['vocab_size']:,} tokens).",
            f"Build the tokenizer with `base: {model}`, or resize another model.",
        )
    new_ids = lineage.read_id_map(bundle.folder, recorded)
    rows = plan_rows(base, bundle, new_ids, source.rows)
    renumbering = Renumbering(base, bundle, new_ids, source.rows, rows.size)
    tensors = write_resized(source, rows, renumbering, bundle.folder, output, in_the_way)
    return Resized(output, source.rows, rows.size, len(rows.made), tensors)
