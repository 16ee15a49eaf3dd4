"""An optimizer for a few thousand embedding rows, each of which is seen only a few times.

It is RMSProp, as momentum only delays the few updates that a row gets, with two changes:

- Rows share their updates. A row moves by the sum of the updates of its groups: itself, all rows,
  the rows of its length, and those that start or end with the same pieces. So what is learned
  about " kitap" also helps " kitaplar".
- It runs in the eigenbasis of the gradients' covariance, as in one-sided SOAP. A model's hidden
  states vary far more in a few directions than in the rest, and only those would be learned.
"""

from collections.abc import Hashable, Iterator, Sequence

import torch

_DECAY, _COVARIANCE_DECAY = 0.998, 0.95
_STEPS_PER_BASIS = 10
_LONGEST_AFFIX, _LONGEST_LENGTH = 3, 5  # In pieces.


class RowGroups:
    """Which rows share their updates, from the old tokens that each row's token is made of."""

    def __init__(self, pieces: Sequence[Sequence[int]], device: torch.device) -> None:
        numbers: dict[Hashable, int] = {}
        memberships = [
            (row, numbers.setdefault(key, len(numbers)))
            for row, own in enumerate(pieces)
            for key in _group_keys(row, own)
        ]
        self._rows, self._groups = torch.tensor(memberships, device=device).T.contiguous()
        self.size, self._row_count = len(numbers), len(pieces)

    def sum_by_group(self, by_row: torch.Tensor) -> torch.Tensor:
        sums = by_row.new_zeros(self.size, by_row.shape[1])
        return sums.index_add_(0, self._groups, by_row[self._rows])

    def sum_by_row(self, by_group: torch.Tensor) -> torch.Tensor:
        sums = by_group.new_zeros(self._row_count, by_group.shape[1])
        return sums.index_add_(0, self._rows, by_group[self._groups])


def _group_keys(row: int, pieces: Sequence[int]) -> Iterator[Hashable]:
    yield "all"
    yield "row", row
    yield "length", min(len(pieces), _LONGEST_LENGTH)
    for length in range(1, min(len(pieces), _LONGEST_AFFIX) + 1):
        yield "start", *pieces[:length]
        yield "end", *pieces[-length:]


class RowOptimizer:
    """Moves `rows`, a float32 matrix, in place."""

    def __init__(self, rows: torch.Tensor, groups: RowGroups) -> None:
        self.rows = rows
        self._groups = groups
        self._steps = 0
        width = rows.shape[1]
        self._covariance = rows.new_zeros(width, width)
        self._basis = torch.eye(width, device=rows.device)
        self._mean_square = rows.new_zeros(groups.size, width)  # In the basis.

    def step(self, gradient: torch.Tensor, rate: float) -> None:
        norm = gradient.norm()
        if not 0 < norm < torch.inf:
            return
        gradient = gradient / norm  # A rare batch has a gradient many times the usual one.
        self._covariance.lerp_(gradient.T @ gradient, 1 - _COVARIANCE_DECAY)
        if self._steps < _STEPS_PER_BASIS / 2 or self._steps % _STEPS_PER_BASIS == 0:
            self._change_basis()
        self._steps += 1
        by_group = self._groups.sum_by_group(gradient @ self._basis)
        self._mean_square.lerp_(by_group.square(), 1 - _DECAY)
        update = self._groups.sum_by_row(by_group / (self._mean_square.sqrt() + 1e-12))
        bias_correction = (1 - _DECAY**self._steps) ** 0.5
        self.rows.sub_(update @ self._basis.T, alpha=rate * bias_correction)

    def _change_basis(self) -> None:
        # In float32 `eigh` may fail on a matrix of low rank, and not every GPU has float64.
        covariance = self._covariance if self._covariance.is_cuda else self._covariance.cpu()
        vectors = torch.linalg.eigh(covariance.double()).eigenvectors
        basis = vectors.float().to(self.rows.device)
        rotation = self._basis.T @ basis
        self._mean_square = self._mean_square @ rotation.square()
        self._basis = basis
