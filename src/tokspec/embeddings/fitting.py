"""The training loop: a language model's own loss, with only its new rows free."""

import math
import random
from collections import Counter
from collections.abc import Collection, Iterator
from itertools import accumulate
from typing import NamedTuple

import torch

from tokspec.embeddings.language_model import LanguageModel
from tokspec.embeddings.row_optimizer import RowGroups, RowOptimizer
from tokspec.embeddings.training_text import EncodedPassage, TrainingText
from tokspec.progress import Progress

_WINDOW_TOKENS, _WINDOWS_PER_STEP = 48, 8
_OWN_WINDOWS, _STEPS_PER_OWN_WINDOW, _OWN_WEIGHT = 48, 3, 6
_DEFAULT_STEPS, _FEWEST_DEFAULT_STEPS, _MOST_DEFAULT_EPOCHS = 600, 30, 3
_RATE = 0.016  # As a part of the spread of a table's values.
_WARMUP_STEPS = 5
_CHECKS = 4


class FittedTable(NamedTuple):
    name: str
    start: torch.Tensor  # The new rows before training, in the model's dtype.
    rows: torch.Tensor


class Fitted(NamedTuple):
    tables: list[FittedTable]
    steps: int
    curve: dict[int, float]  # The held-out loss, by step.


@torch.enable_grad()
def fit_rows(
    model: LanguageModel,
    pieces: dict[int, list[int]],
    text: TrainingText,
    steps: int | None,
    seed: int,
    progress: Progress,
) -> Fitted:
    """Train the rows that are the keys of `pieces`, and return the best on held-out text."""
    chance = random.Random(seed)
    length = min(_WINDOW_TOKENS, model.longest_window)
    windows = _Windows(text.training, pieces, length)
    # Text that the model generates keeps the new tokens unlikely in the languages that it knew.
    own_windows = model.write_windows(_OWN_WINDOWS, length, list(pieces), seed)
    steps = steps or windows.default_steps
    new_ids = torch.tensor(list(pieces), device=model.device)
    groups = RowGroups(list(pieces.values()), model.device)
    tables = {name: _NewRows(table, new_ids, groups) for name, table in model.tables.items()}
    parameters = [table.parameter for table in tables.values()]
    curve: dict[int, float] = {}
    best_loss, recent_loss = math.inf, 0.0
    best = [FittedTable(name, table.start, table.start) for name, table in tables.items()]

    with progress.stage("Training", steps, lambda: f"loss {recent_loss:.2f}") as advance:
        for step in range(1, steps + 1):
            batch, weights = windows.draw(chance)
            if own_windows and step % _STEPS_PER_OWN_WINDOW == 0:
                batch[0], weights[0] = chance.choice(own_windows), _OWN_WEIGHT
            losses, predicted = model.losses(batch, chance)
            loss = (losses * losses.new_tensor(weights)).sum() / max(1, predicted)
            rate = _RATE * min(step / _WARMUP_STEPS, 1 - (step - 1) / steps)
            gradients = torch.autograd.grad(loss, parameters)
            for table, gradient in zip(tables.values(), gradients, strict=True):
                table.step(gradient, rate)
            recent_loss += (losses.sum().item() / max(1, predicted) - recent_loss) / min(step, 20)
            if step == steps or step % math.ceil(steps / _CHECKS) == 0:
                curve[step] = model.score(text.held_out).loss
                if curve[step] < best_loss:
                    best_loss = curve[step]
                    best = [table._replace(rows=tables[table.name].copy()) for table in best]
            advance(1)
    return Fitted(best, steps, curve)


class _NewRows:
    """The new rows of one parameter. They are kept in float32, whatever the model runs in."""

    def __init__(
        self, parameter: torch.nn.Parameter, new_ids: torch.Tensor, groups: RowGroups
    ) -> None:
        self.start = parameter.detach()[new_ids].cpu()
        self._new_ids = new_ids
        self._spread = parameter.std(0).float().mean().item() if parameter.ndim > 1 else 1.0
        self._rows = parameter.detach()[new_ids].float()
        self._optimizer = RowOptimizer(self._rows.view(len(new_ids), -1), groups)
        self.parameter = parameter.requires_grad_()

    @torch.no_grad()
    def step(self, gradient: torch.Tensor, rate: float) -> None:
        own = gradient[self._new_ids].float().view(len(self._new_ids), -1)
        self._optimizer.step(own, rate * self._spread)
        self.parameter[self._new_ids] = self._rows.to(self.parameter.dtype)

    def copy(self) -> torch.Tensor:
        return self._rows.to("cpu", copy=True)


class _Windows:
    """Short runs of ids to train on. Half of the draws favour those with rare new tokens.

    A window's loss is weighted to undo that, or the model would learn that they are common.
    """

    def __init__(
        self, passages: list[EncodedPassage], new_ids: Collection[int], length: int
    ) -> None:
        self._windows, weights = [], []
        for passage in passages:
            for window in _split(passage.ids, length):
                self._windows.append(window)
                weights.append(passage.weight)
        counts = Counter(i for window in self._windows for i in window if i in new_ids)
        rarities = [sum(1 / counts[i] for i in window if i in counts) for window in self._windows]
        usual = sum(r * weight for r, weight in zip(rarities, weights, strict=True)) / sum(weights)
        self._boosts = [(1 + rarity / usual) / 2 for rarity in rarities]
        chances = (boost * weight for boost, weight in zip(self._boosts, weights, strict=True))
        self._cumulative = list(accumulate(chances))

    @property
    def default_steps(self) -> int:
        most = _MOST_DEFAULT_EPOCHS * len(self._windows) // _WINDOWS_PER_STEP
        return min(_DEFAULT_STEPS, max(_FEWEST_DEFAULT_STEPS, most))

    def draw(self, chance: random.Random) -> tuple[list[list[int]], list[float]]:
        """Draw a batch, and return it with each window's weight in the loss."""
        everyone = range(len(self._windows))
        drawn = chance.choices(everyone, cum_weights=self._cumulative, k=_WINDOWS_PER_STEP)
        return [self._windows[i] for i in drawn], [1 / self._boosts[i] for i in drawn]


def _split(ids: list[int], length: int) -> Iterator[list[int]]:
    """Yield windows. The last overlaps the one before it, so that it needs no padding."""
    for end in range(length, len(ids) + length, length):
        yield ids[:end][-length:]
