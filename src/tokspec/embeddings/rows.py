"""Where each row of a model's resized embeddings comes from."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from tokspec.embeddings.matching import TokenSplitter
from tokspec.pipeline.bundle import Bundle

_ROWS_AT_ONCE = 2048


@dataclass(frozen=True)
class Rows:
    """A row is `kept` from an old one, or is `made` as the mean of several.

    A row that is made of none, or is not listed, is the mean of all that were in use.
    """

    size: int
    kept: dict[int, int]  # Each new row with its old one.
    made: dict[int, list[int]]  # Each new token's row, with the old rows of its pieces.
    old_size: int
    in_use: int  # The old rows that stood for a token.

    def apply(self, tensor: Any, axis: int, length: int) -> Any:
        """Make a torch tensor with `length` of these rows along `axis`."""
        import torch

        old = tensor.movedim(axis, 0)
        new = old.new_zeros((length, *old.shape[1:]))
        kept = {row: was for row, was in self.kept.items() if row < length and was < len(old)}
        known = ((row, [p for p in pieces if p < len(old)]) for row, pieces in self.made.items())
        made = [(row, pieces) for row, pieces in known if pieces and row < length]
        if not old.is_floating_point():  # A table of numbers, such as each token's experts.
            kept |= {row: pieces[0] for row, pieces in made}
            made = []
            new[:] = old[0]
        elif len(kept) + len(made) < length:
            used = old[: self.in_use]
            new[:] = sum(part.float().sum(0) for part in used.split(_ROWS_AT_ONCE)) / len(used)
        # Rows beyond the vocabulary's, such as a transducer's durations, stay at the end.
        if 0 < len(old) - self.old_size == length - self.size:
            new[self.size :] = old[self.old_size :]
        for start in range(0, len(made), _ROWS_AT_ONCE):
            rows, pieces = zip(*made[start : start + _ROWS_AT_ONCE], strict=True)
            values = old[[piece for each in pieces for piece in each]].double()
            means = torch.segment_reduce(values, "mean", lengths=torch.tensor([*map(len, pieces)]))
            new[list(rows)] = means.to(old.dtype)
        new[list(kept)] = old[list(kept.values())]
        return new.movedim(0, axis).contiguous()


def plan_rows(
    base: Bundle,
    tokenizer: Bundle,
    new_ids: dict[int, int] | None,
    old: int,
    untrained: Collection[int] = (),
) -> Rows:
    """Plan each row. `old` is the model's vocab_size, and `new_ids` is None if no id moved.

    Some tensors have rows beyond vocab_size, so a token keeps its row wherever it has one. The
    `untrained` ones, by their new ids, start anew.
    """
    if new_ids is None:
        # A padded matrix keeps its size for as long as its spare rows suffice.
        size = max(old, tokenizer.size)
        kept = {row: row for row in (*range(base.size), *range(tokenizer.size, old))}
    else:
        size, kept = tokenizer.size, {row: was for was, row in new_ids.items()}
    kept = {row: was for row, was in kept.items() if row not in untrained}
    if "mask_token" in base.roles.keys() & tokenizer.roles.keys():
        # No text has a new mask, so it copies the old one's row. That of a token which the model
        # writes is never copied: the model would write the copy half of the time.
        was, now = (each.added_ids[each.roles["mask_token"]] for each in (base, tokenizer))
        kept = {now: was} | kept
    pieces = TokenSplitter(base, tokenizer)
    made = {row: pieces.of(row) for row in range(tokenizer.size) if kept.get(row, old) >= old}
    return Rows(size, kept, made, old, min(old, base.size))


def shifted_rows(length: int, shift: int) -> Rows:
    """Move every row of a table by `shift`, and change its length by as much."""
    kept = {row + shift: row for row in range(max(0, -shift), length)}
    return Rows(length + shift, kept, {}, length, length)
