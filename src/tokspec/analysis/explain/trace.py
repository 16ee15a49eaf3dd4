"""Trace what a model does with its words: a first list of pieces, and the moves that change it.

Hugging Face `tokenizers` tells only the result. WordPiece's and Unigram's moves are read from that.
BPE's are replayed from its list of merges.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from heapq import heappop, heappush
from itertools import groupby
from typing import Any, NamedTuple

from tokspec.analysis.explain.passage import PreToken
from tokspec.analysis.tokens import SPECIAL, UNKNOWN, WORD_START, DisplayPiece
from tokspec.bytelevel import FALLBACK_TOKENS, readable
from tokspec.formats.folder import read_record
from tokspec.pipeline.bundle import Bundle

_piece = lru_cache(1 << 14)(DisplayPiece.of)


class Splice(NamedTuple):
    """`pieces[at : at + taken] = made`"""

    at: int
    taken: int
    made: list[DisplayPiece]


@dataclass(frozen=True)
class Move:
    """BPE joins `left` and `right`. The other models take `left` from a word, and leave `right`."""

    left: str
    right: str
    edits: list[Splice]
    rule: int | None = None
    count: float | None = None
    score: float | None = None


@dataclass(frozen=True)
class Trace:
    start: list[DisplayPiece]
    moves: list[Move]

    def states(self) -> Iterator[tuple[Move, list[DisplayPiece]]]:
        """Yield each move with the pieces after it. They are one list, changed in place."""
        pieces = list(self.start)
        for move in self.moves:
            for at, taken, made in move.edits:
                pieces[at : at + taken] = made
            yield move, pieces

    def page_data(self) -> dict[str, Any]:
        return {"start": self.start, "moves": [vars(move) for move in self.moves]}


class Tracer:
    def __init__(self, bundle: Bundle) -> None:
        self._bundle = bundle
        counts = read_record(bundle.folder).get("merge_counts") if bundle.folder else None
        is_complete = isinstance(counts, list) and len(counts) == len(bundle.model.merges)
        # How often each merge's pair stood in the training data. An inherited merge has no count.
        self._counts = dict(enumerate(counts, 1)) if counts and is_complete else {}

    def trace(self, words: Sequence[PreToken]) -> Trace:
        bundle = self._bundle
        if bundle.model.type != "BPE":
            return _trace_matches(bundle, words)
        replay = _MergeReplay(bundle, [_word_symbols(bundle, word) for word in words])
        trace = replay.run(self._counts)
        if bundle.model.ignore_merges:
            trace.moves.extend(_whole_word_moves(bundle, words, replay.lengths))
        return trace

    def trace_token(self, token: str) -> Trace:
        """Trace how the merges make one token of a BPE vocabulary from its characters."""
        model = self._bundle.model
        continues = token != model.prefix and token.startswith(model.prefix)
        ends = token != model.suffix and token.endswith(model.suffix)
        symbols = _symbols(self._bundle, model.strip_affixes(token), continues, ends)
        return _MergeReplay(self._bundle, [list(symbols)]).run(self._counts)


def _first_look(word: PreToken) -> int:
    return WORD_START if word.follows_space else 0


def _added_piece(bundle: Bundle, word: PreToken) -> DisplayPiece:
    # The match may hold the spaces that the token strips, or be its normalized form.
    ids = bundle.backend.encode(word.text, add_special_tokens=False).ids
    look = SPECIAL if bundle.control_ids.intersection(ids) else 0
    data = bundle.bytes_of_id(ids[0]) if len(ids) == 1 else word.text.encode()
    return _piece(data, look | _first_look(word))


def _trace_matches(bundle: Bundle, words: Sequence[PreToken]) -> Trace:
    """Make one move for each token that WordPiece, Unigram or WordLevel takes from a word."""
    start, moves, at = [], [], 0
    for word in words:
        if word.is_added:
            start.append(_added_piece(bundle, word))
            at += 1
            continue
        look, encoded = _first_look(word), word.text.encode()
        start.append(_piece(bundle.bytes_of_word(word.text), look))
        # The bytes that unknown text falls back to all have that text's span.
        found = groupby(bundle.backend.model.tokenize(word.text), lambda token: token.offsets)
        for (first, last), group in found:
            ids = [token.id for token in group]
            data = b"".join(map(bundle.bytes_of_id, ids))
            taken = _piece(data, look | UNKNOWN if ids == [bundle.unknown_id] else look)
            rest = _piece(bundle.bytes_of_word(encoded[last:].decode()))
            score = None
            if bundle.model.scores and len(ids) == 1:
                is_learned = data == bundle.bytes_of_token(encoded[first:last].decode())
                score = bundle.model.scores[ids[0]] if is_learned else None
            splice = Splice(at, 1, [taken, rest] if rest.text else [taken])
            moves.append(Move(taken.text, rest.text, [splice], score=score))
            at, look = at + 1, 0
    return Trace(start, moves)


@dataclass(slots=True)
class _Symbol:
    token: str | None  # None for what no rule can touch.
    data: bytes
    look: int = 0


def _symbols(bundle: Bundle, word: str, continues: bool, ends: bool) -> Iterator[_Symbol]:
    """Yield a symbol for each character, but for those that the model drops or fuses."""
    model, was_unknown = bundle.model, False
    for i, character in enumerate(word):
        prefix = model.prefix if i or continues else ""
        suffix = model.suffix if ends and i == len(word) - 1 else ""
        token = prefix + character + suffix
        if token in model.ids:
            yield _Symbol(token, bundle.bytes_of_word(character))
        elif model.byte_fallback and all(FALLBACK_TOKENS[b] in model.ids for b in token.encode()):
            yield _Symbol(None, token.encode())
        elif bundle.unknown_id is not None:
            if not (was_unknown and model.fuse_unk):
                yield _Symbol(None, bundle.bytes_of_id(bundle.unknown_id), UNKNOWN)
            was_unknown = True
            continue
        was_unknown = False


def _word_symbols(bundle: Bundle, word: PreToken) -> list[_Symbol]:
    if word.is_added:
        text, look = _added_piece(bundle, word)
        return [_Symbol(None, text.encode(), look)]
    symbols = list(_symbols(bundle, word.text, continues=False, ends=True))
    if symbols:
        symbols[0].look |= _first_look(word)
    return symbols


def _whole_word_moves(
    bundle: Bundle, words: Sequence[PreToken], lengths: list[int]
) -> Iterator[Move]:
    """Join each word that is in the vocabulary but that no rules reach, for `ignore_merges`."""
    at = 0
    for word, length in zip(words, lengths, strict=True):
        if length > 1 and word.text in bundle.model.ids:
            whole = _piece(bundle.bytes_of_token(word.text), _first_look(word))
            yield Move(whole.text, "", [Splice(at, length, [whole])])
            length = 1
        at += length


class _MergeReplay:
    """Replays BPE: the earliest rule that applies anywhere goes next, from the left.

    `cells` holds the symbols of all the words. A merged symbol stays in its left part's cell, and
    `is_live` is 0 for the cells that it swallowed.
    """

    def __init__(self, bundle: Bundle, words: list[list[_Symbol]]) -> None:
        self.bundle = bundle
        self.lengths = list(map(len, words))  # How many symbols each word has by now.
        self.cells = [symbol for word in words for symbol in word]
        self.word_of = [number for number, word in enumerate(words) for _ in word]
        self.is_live = bytearray([1]) * len(self.cells)
        self.queue: list[tuple[int, int]] = []

    def run(self, counts: dict[int, float | None]) -> Trace:
        trace = Trace([_piece(symbol.data, symbol.look) for symbol in self.cells], [])
        for cell in range(len(self.cells)):
            self._enqueue(cell)
        for rule, group in groupby(self._merges(), lambda merge: merge[0]):
            _, lefts, rights, edits = zip(*group, strict=True)
            left, right = readable(lefts[0])[0], readable(rights[0])[0]
            trace.moves.append(Move(left, right, list(edits), rule, counts.get(rule) or None))
        return trace

    def _merges(self) -> Iterator[tuple[int, bytes, bytes, Splice]]:
        while self.queue:
            rule, cell = heappop(self.queue)
            if not self.is_live[cell] or self._rule_at(cell) != rule:
                continue
            following = self.is_live.find(1, cell + 1)
            left, right = self.cells[cell], self.cells[following]
            token = f"{left.token}{str(right.token).removeprefix(self.bundle.model.prefix)}"
            merged = self.cells[cell] = _Symbol(token, left.data + right.data, left.look)
            self.is_live[following] = 0
            self.lengths[self.word_of[cell]] -= 1
            self._enqueue(self.is_live.rfind(1, 0, cell))
            self._enqueue(cell)
            edit = Splice(self.is_live.count(1, 0, cell), 2, [_piece(merged.data, merged.look)])
            yield rule, left.data, right.data, edit

    def _rule_at(self, cell: int) -> int | None:
        following = self.is_live.find(1, cell + 1)
        if cell < 0 or following < 0 or self.word_of[cell] != self.word_of[following]:
            return None
        left, right = self.cells[cell].token, self.cells[following].token
        return self.bundle.merge_ranks.get((left, right)) if left and right else None

    def _enqueue(self, cell: int) -> None:
        if rule := self._rule_at(cell):
            heappush(self.queue, (rule, cell))
