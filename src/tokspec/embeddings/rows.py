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
    # The copies come first, so that an old row's own token has the last word on where it went.
    kept = {row: was for row, was in _rows_of_roles(base, tokenizer) if row not in kept} | kept
    pieces = TokenSplitter(base, tokenizer)
    made = {row: pieces.of(row) for row in range(tokenizer.size) if kept.get(row, old) >= old}
    return Rows(size, kept, made, old, min(old, base.size))


def _rows_of_roles(base: Bundle, tokenizer: Bundle) -> list[tuple[int, int]]:
    """Pair the new row of each role, such as the mask's, with the old row that it may copy.

    The row of EOS is never copied: the model would write the copy half of the time.
    """
    return [
        (tokenizer.added_ids[tokenizer.roles[role]], base.added_ids[text])
        for role, text in base.roles.items()
        if role in tokenizer.roles and text != base.roles.get("eos_token")
    ]


def shifted_rows(length: int, shift: int) -> Rows:
    """Move every row of a table by `shift`, and change its length by as much."""
    kept = {row + shift: row for row in range(max(0, -shift), length)}
    return Rows(length + shift, kept, {}, length, length)
