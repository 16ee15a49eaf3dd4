"""All that is known of each token, as columns. The TSV, the page and the JSON show these."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from tokspec.analysis.inspect.make_up import KINDS, MakeUp
from tokspec.kernels.pieces import Array
from tokspec.pipeline.characters import SCRIPTS

if TYPE_CHECKING:
    from tokspec.analysis.inspect.usage import TokenUsage

STATUSES = ("unused", "rare", "used")


def token_columns(
    ids: Sequence[int], make_up: MakeUp, usage: "TokenUsage | None"
) -> dict[str, list[Any]]:
    """Give each column a value for each id. What is not known, or does not apply, is None."""
    chosen = np.array(ids, np.int64)
    columns: dict[str, list[Any]] = {
        "id": list(ids),
        "text": list(map(make_up.text, ids)),
        "uses": [None] * len(ids),
        "documents": [None] * len(ids),
        "token": [make_up.tokens.listed[number] for number in ids],
        "kind": _named(make_up.kinds[chosen], KINDS),
        "script": _named(make_up.scripts[chosen], SCRIPTS),
    }
    if usage is None:
        return columns
    uses = usage.uses
    columns["uses"] = uses.total[chosen].tolist()
    if any(uses.has_text):
        columns["documents"] = _known(uses.documents[chosen])
    if uses.is_weighted:
        columns["weighted_uses"] = uses.weighted[chosen].round(3).tolist()
    if len(uses.names) > 1:
        for name, row in zip(uses.names, uses.by_source, strict=True):
            columns[f"uses in {name}"] = row[chosen].tolist()
    statuses = np.select([usage.is_unused, usage.is_rare, make_up.tokens.is_text], [0, 1, 2], -1)
    return columns | {
        "status": _named(statuses[chosen], STATUSES),
        "step_to": _known(usage.steps_to[chosen]),
        "source": _named(uses.sources[chosen], uses.names),
        "passage": [uses.passages[number] or None for number in ids],
    }


def _named(indexes: Array, names: Sequence[str]) -> list[str | None]:
    """Look each index up. -1 has no name."""
    return np.array([*names, None], object)[indexes].tolist()


def _known(numbers: Array) -> list[int | None]:
    return [None if number < 0 else number for number in numbers.tolist()]
