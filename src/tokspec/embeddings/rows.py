"""Where each row of a model's resized embeddings comes from."""

from dataclasses import dataclass
from typing import Any

from tokspec.pipeline.bundle import Bundle


@dataclass(frozen=True)
class Rows:
    """A row is `kept` from an old one, or is `made` as the mean of several."""

    size: int
    kept: dict[int, int]
    made: dict[int, list[int]]
    in_use: int  # The old rows that stood for a token.

    def apply(self, tensor: Any, axis: int) -> Any:
        """A torch tensor with these rows along `axis`."""
        old = tensor.movedim(axis, 0)
        new = old.new_empty((self.size, *old.shape[1:]))
        new[list(self.kept)] = old[list(self.kept.values())]
        average = None if all(self.made.values()) else old[: self.in_use].float().mean(0)
        for row, pieces in self.made.items():
            new[row] = old[pieces].double().mean(0) if pieces else average
        return new.movedim(0, axis).contiguous()


def plan_rows(base: Bundle, tokenizer: Bundle, new_ids: dict[int, int] | None, old: int) -> Rows:
    """`old` is how many rows the model has. `new_ids` is None if no id has moved."""
    in_use = min(old, base.size)
    if new_ids is None:
        # A padded matrix keeps its size for as long as its spare rows suffice.
        size = max(old, tokenizer.size)
        kept = {row: row for row in (*range(in_use), *range(tokenizer.size, old))}
    else:
        size, kept = tokenizer.size, {row: was for was, row in new_ids.items() if was < in_use}
    tokens = tokenizer.vocabulary.tokens
    made = {
        row: [piece for piece in _pieces(tokens[row], base, tokenizer) if piece < in_use]
        for row in range(tokenizer.size)
        if row not in kept
    }
    return Rows(size, kept, made, in_use)


def _pieces(token: str, base: Bundle, tokenizer: Bundle) -> list[int]:
    """The base's ids for a new token, less the unknown one, which says nothing about it."""
    if token in tokenizer.added_ids:
        pieces = base.backend.encode(token, add_special_tokens=False).ids
    else:
        # BPE puts its affixes on by itself. WordPiece reads `##ing` as the rest of a word.
        word = base.model.strip_affixes(token) if base.model.type == "BPE" else token
        pieces = [piece.id for piece in base.backend.model.tokenize(word)]
    return [piece for piece in pieces if piece != base.unknown_id]
