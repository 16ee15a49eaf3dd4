"""Steps that split text: the pre-tokenizers, and the search for special and added tokens."""

import re
from collections import Counter
from collections.abc import Sequence
from threading import Lock
from typing import Any

import numpy as np
import tokenizers

from tokspec.counting.pretokenize import text_kernels
from tokspec.counting.pretokenize.automaton import Kind
from tokspec.counting.pretokenize.regex import Node
from tokspec.counting.pretokenize.step import Boundary, PatternStep, Step, Verdict
from tokspec.kernels.pieces import TOKEN, Pieces
from tokspec.spec.schema.tokens import Token

# For each behavior, the neighbours that become one piece: 1 is a delimiter, and 0 is not.
_JOINED = {
    "removed": [],
    "isolated": [],
    "merged_with_previous": [(0, 1)],
    "merged_with_next": [(1, 0)],
    "contiguous": [(0, 0), (1, 1)],
}


class SplitStep(PatternStep):
    def __init__(
        self, pattern: Node, behavior: str = "isolated", invert: bool = False, component: Any = None
    ) -> None:
        super().__init__(pattern, component)
        self._kept = [int(invert)] if behavior == "removed" else [0, 1]
        self._joined = [(left ^ invert, right ^ invert) for left, right in _JOINED[behavior]]
        self._verdicts: dict[tuple[Kind, Kind], Boundary | None] = {}

    def _apply_tables(self, pieces: Pieces) -> Pieces:
        keeps = sum(1 << kind for kind in self._kept)
        joins = sum(1 << (2 * left + right) for left, right in self._joined)
        out = Pieces.room(pieces.data, pieces.total_bytes)
        size = text_kernels.split(pieces, self._automaton.tables, keeps, joins, out)
        return out.select(slice(size))

    def is_safe_boundary(self, before: str, after: str) -> Verdict:
        kinds = self._kinds(before, after)
        if kinds not in self._verdicts:
            self._verdicts[kinds] = self._boundary_between(*kinds)
        return self._verdicts[kinds] or (before, after)

    def _boundary_between(self, before: Kind, after: Kind) -> Boundary | None:
        automaton = self._automaton
        if not automaton.is_local(before, after):
            return Boundary.UNSAFE
        if automaton.must_start(after):
            may_join = (0, 1) in self._joined or (1, 1) in self._joined
            return Boundary.UNSAFE if may_join else Boundary.SAFE
        if automaton.can_start(after):
            return Boundary.UNSAFE
        return None if 0 in self._kept else Boundary.SAFE


class DropTokensStep(Step):
    """Removes special and added tokens, as the encoder does before a model sees the text.

    With `edges_matter`, a later step treats the text after a token otherwise than other text.
    """

    def __init__(self, tokens: Sequence[Token], edges_matter: bool) -> None:
        self.dropped, self._lock = Counter[int](), Lock()  # Of the tokens that have an id.
        self._finder = tokenizers.Tokenizer(tokenizers.models.WordLevel({"": 0}, ""))
        flags = {"lstrip", "rstrip", "single_word"}
        self._finder.add_tokens(
            [tokenizers.AddedToken(t.content, **t.model_dump(include=flags)) for t in tokens]
        )
        self._ids = {self._finder.token_to_id(token.content): token.id for token in tokens}
        beginnings = sorted({token.content.encode()[:4] for token in tokens})
        self._beginning = re.compile(b"|".join(map(re.escape, beginnings)))
        self._first_pairs = np.zeros((256, 256), np.uint8)  # By the second byte, then the first.
        for first, *rest in beginnings:
            self._first_pairs[rest[0] if rest else slice(None), first] = 1
        self._inner = {t.content[i : i + 2] for t in tokens for i in range(len(t.content) - 1)}
        self._last = {token.content[-1] for token in tokens if token.rstrip or edges_matter}
        words = [token.content for token in tokens if token.single_word]
        self._word_starts, self._word_ends = {w[0] for w in words}, {w[-1] for w in words}

    def apply(self, pieces: Pieces) -> Pieces:
        is_marked = np.empty(pieces.size, bool)
        text_kernels.mark_pieces_with(pieces, self._first_pairs.ravel(), is_marked)
        marked = np.flatnonzero(is_marked)
        hits = map(self._beginning.search, pieces.select(marked).texts())
        chosen = marked[np.fromiter(map(bool, hits), bool)]
        if not len(chosen):
            return pieces
        texts = [text.decode() for text in pieces.select(chosen).texts()]
        found = list(map(self._spans, texts, pieces.counts[chosen].tolist()))
        repeats = np.ones(pieces.size, np.int64)
        repeats[chosen] = [len(spans) for spans in found]
        parents = np.repeat(np.arange(pieces.size), repeats)
        out, parts = pieces.select(parents), np.isin(parents, chosen)
        spans = np.array([span for spans in found for span in spans], np.int64).reshape(-1, 2)
        out.ends[parts] = out.starts[parts] + spans[:, 1]
        out.starts[parts] += spans[:, 0]
        out.preceded_by[parts] = np.where(spans[:, 0], TOKEN, out.preceded_by[parts])
        return out

    def _spans(self, text: str, count: int) -> list[tuple[int, int]]:
        """Return the byte ranges that lie between tokens."""
        encoding = self._finder.encode(text)
        spans, character, byte = [], 0, 0
        for token_id, (start, end) in zip(encoding.ids, encoding.offsets, strict=True):
            if token_id == 0:
                first = byte + len(text[character:start].encode())
                character = end
                byte = first + len(text[start:end].encode())
                spans.append((first, byte))
            elif (number := self._ids[token_id]) is not None:
                with self._lock:
                    self.dropped[number] += count
        return spans

    def is_safe_boundary(self, before: str, after: str) -> Verdict:
        touches = before + after in self._inner or before in self._last
        touches |= after in self._word_starts or (before in self._word_ends and not after.isspace())
        return Boundary.UNSAFE if touches or before.isspace() else (before, after)
