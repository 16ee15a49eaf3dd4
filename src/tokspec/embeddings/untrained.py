"""Find the renamed tokens whose rows were never trained, such as Llama 3's reserved slots."""

from collections.abc import Iterator
from typing import Any

from tokspec.embeddings.architecture import Architecture
from tokspec.embeddings.checkpoint import Checkpoint, load_tensors
from tokspec.pipeline.bundle import Bundle
from tokspec.pipeline.ids import is_spare

_ZERO = 1e-8  # Weight decay has shrunk Llama 3's unused rows to about 1e-21.
_OUTLIER = 3  # Times the usual distance of a spare row from their centre.


def untrained_rows(
    source: Checkpoint, architecture: Architecture, base: Bundle, tokenizer: Bundle
) -> set[int]:
    """Return the new ids of renamed tokens whose row is zero, or is like that of any spare slot."""
    old, new = base.vocabulary.tokens, tokenizer.vocabulary.tokens
    spare = {was for was, token in enumerate(old[: source.rows]) if is_spare(token)}
    added = {was for token, was in base.added_ids.items() if token not in base.roles.values()}
    slots = spare | added
    renamed = {
        row: was
        for row, was in architecture.rows.kept.items()
        if was in slots and was < source.rows and old[was] != new[row] and not is_spare(new[row])
    }
    if not renamed:
        return set()
    zero, trained = set(), set()
    for table in _tables(source, architecture):
        zero |= {was for was in renamed.values() if table[was].abs().max() < _ZERO}
        trained |= _outliers(table, sorted(spare))
    untrained = zero | (spare - trained)
    return {row for row, was in renamed.items() if was in untrained}


def _tables(source: Checkpoint, architecture: Architecture) -> Iterator[Any]:
    """Yield each matrix that has a row for each token."""
    for path in source.weights:
        for name, tensor in load_tensors(path)[0].items():
            plan = architecture.plan(name, tuple(tensor.shape))
            if plan and plan[0] is architecture.rows and tensor.is_floating_point():
                table = tensor.movedim(plan[1], 0)
                if table.dim() == 2 and len(table) >= source.rows and table.shape[1] > 1:
                    yield table


def _outliers(table: Any, spare: list[int]) -> set[int]:
    """Find the spare slots that someone has trained. The others lie close together."""
    if not spare:
        return set()
    rows = table[spare].float()
    distances = (rows - rows.median(0).values).norm(dim=1)
    is_far = distances > _OUTLIER * distances.median() + _ZERO
    return {was for was, far in zip(spare, is_far, strict=True) if far}
