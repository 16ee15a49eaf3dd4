"""Put trained rows into a saved model's files, and leave every other byte of its tensors."""

from dataclasses import dataclass
from pathlib import Path

import torch

from tokspec.embeddings.checkpoint import load_tensors, save_tensors
from tokspec.embeddings.fitting import FittedTable
from tokspec.errors import InputError


@dataclass(frozen=True)
class SavedRows:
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


def by_saved_name(
    tables: list[FittedTable], saved: dict[str, torch.Tensor]
) -> dict[str, torch.Tensor]:
    """Give the trained rows of each saved tensor that was loaded as one of the `tables`.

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
