"""What a model does with its words, as a first list of pieces and the moves that change it.

The library tells only where it ends. WordPiece's and Unigram's moves are read from that result.
BPE's are replayed from its list of merges.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from heapq import heappop, heappush
from itertools import groupby
from typing import Any, NamedTuple

from tokspec.analysis.subject import Subject, Word
from tokspec.analysis.tokens import Look, Piece
from tokspec.bytelevel import readable


class Edit(NamedTuple):
    """`pieces[at : at + taken] = made`"""

    at: int
    taken: int
    made: list[Piece]


@dataclass(frozen=True)
class Move:
    """BPE joins `left` and `right`. The other models take `left` from a word, and leave `right`."""

    left: str
    right: str
    edits: list[Edit] = field(default_factory=list)
    rule: int | None = None
    count: float | None = None
    score: float | None = None


@dataclass(frozen=True)
class Work:
    start: list[Piece]
    moves: list[Move]

    def states(self) -> Iterator[list[Piece]]:
        """The pieces after each move. It is one list, changed in place."""
        pieces = list(self.start)
        for move in self.moves:
            for at, taken, made in move.edits:
                pieces[at : at + taken] = made
            yield pieces

    def page_data(self) -> dict[str, Any]:
        return {"start": self.start, "moves": [vars(move) for move in self.moves]}


def trace(subject: Subject, words: Sequence[Word]) -> Work:
    return _replay(subject, words) if subject.kind == "BPE" else _read_off(subject, words)


def trace_token(subject: Subject, token: str) -> Work:
    """How the merges make one token of a BPE vocabulary from its characters."""
    continues = token != subject.prefix and token.startswith(subject.prefix)
    ends = token != subject.suffix and token.endswith(subject.suffix)
    core = token.removeprefix(subject.prefix * continues).removesuffix(subject.suffix * ends)
    merging = _Merging(subject, [list(_symbols(subject, core, continues, ends))])
    return Work(merging.pieces(), list(merging.moves()))


@lru_cache(1 << 14)
def _piece(data: bytes, look: int = Look.PLAIN) -> Piece:
    text, partial = readable(data)
    return Piece(text, look | partial * Look.PARTIAL | text[:1].isspace())


def _first_look(word: Word) -> int:
    return Look.WORD_START if word.follows_space else Look.PLAIN


def _added_piece(subject: Subject, word: Word) -> Piece:
    # The match may hold the spaces that the token strips, or be its normalized form.
    ids = subject.backend.encode(word.spelling, add_special_tokens=False).ids
    look = Look.SPECIAL if subject.special_ids.intersection(ids) else Look.PLAIN
    data = subject.bytes_of_id(ids[0]) if len(ids) == 1 else word.spelling.encode()
    return _piece(data, look | _first_look(word))


def _read_off(subject: Subject, words: Sequence[Word]) -> Work:
    start, moves, at = [], [], 0
    for word in words:
        if word.is_added:
            start.append(_added_piece(subject, word))
            at += 1
            continue
        start.append(_piece(subject.bytes_of_word(word.spelling), _first_look(word)))
        look, spelled = _first_look(word), word.spelling.encode()
        # The bytes that an unknown stretch falls back to all have that stretch's span.
        found = groupby(subject.backend.model.tokenize(word.spelling), lambda token: token.offsets)
        for (first, last), group in found:
            ids = [token.id for token in group]
            data = b"".join(map(subject.bytes_of_id, ids))
            made = [_piece(data, look | Look.UNKNOWN * (ids == [subject.unknown_id]))]
            is_learned = subject.kind == "Unigram" and data == subject.bytes_of_token(
                spelled[first:last].decode()
            )
            score = subject.model["vocab"][ids[0]][1] if is_learned and len(ids) == 1 else None
            rest = _piece(subject.bytes_of_word(spelled[last:].decode()))
            made += [rest] if rest.text else []
            moves.append(Move(made[0].text, rest.text, [Edit(at, 1, made)], score=score))
            at, look = at + 1, Look.PLAIN
    return Work(start, moves)


@dataclass(slots=True)
class _Symbol:
    token: str | None  # None for what no rule can touch.
    data: bytes
    look: int = Look.PLAIN

    @property
    def piece(self) -> Piece:
        return _piece(self.data, self.look)


def _symbols(
    subject: Subject, word: str, continues: bool = False, ends: bool = True
) -> Iterator[_Symbol]:
    """One for each character, but for those that the model drops or fuses."""
    vocabulary, was_unknown = subject.bundle.model.ids, False
    for i, character in enumerate(word):
        prefix = subject.prefix if i or continues else ""
        token = prefix + character + (subject.suffix if ends and i == len(word) - 1 else "")
        if token in vocabulary:
            yield _Symbol(token, subject.bytes_of_word(character))
        elif subject.model.get("byte_fallback") and all(
            f"<0x{byte:02X}>" in vocabulary for byte in token.encode()
        ):
            yield _Symbol(None, token.encode())
        elif subject.unknown_id is not None:
            if not (was_unknown and subject.model.get("fuse_unk")):
                yield _Symbol(None, subject.bytes_of_id(subject.unknown_id), Look.UNKNOWN)
            was_unknown = True
            continue
        was_unknown = False


def _replay(subject: Subject, words: Sequence[Word]) -> Work:
    spelled = []
    for word in words:
        if word.is_added:
            text, look = _added_piece(subject, word)
            spelled.append([_Symbol(None, text.encode(), look)])
        else:
            spelled.append(list(_symbols(subject, word.spelling)))
            for first in spelled[-1][:1]:
                first.look |= _first_look(word)
    merging = _Merging(subject, spelled)
    work = Work(merging.pieces(), list(merging.moves()))
    if subject.model.get("ignore_merges"):
        work.moves.extend(_take_whole(subject, words, merging.word_lengths()))
    return work


def _take_whole(subject: Subject, words: Sequence[Word], lengths: list[int]) -> Iterator[Move]:
    """With `ignore_merges`, a word in the vocabulary is one token even if no rules lead to it."""
    at = 0
    for word, length in zip(words, lengths, strict=True):
        if length > 1 and word.spelling in subject.bundle.model.ids:
            whole = _piece(subject.bytes_of_token(word.spelling), _first_look(word))
            yield Move(whole.text, "", [Edit(at, length, [whole])])
            length = 1
        at += length


class _Merging:
    """The earliest rule that applies anywhere goes next, at each of its places from the left.

    `cells` holds the symbols of all the words. A merged symbol stays in its left part's cell, and
    `is_live` is 0 for the cells that it swallowed.
    """

    def __init__(self, subject: Subject, words: list[list[_Symbol]]) -> None:
        self.subject, self.words = subject, words
        self.cells = [symbol for word in words for symbol in word]
        self.word_of = [number for number, word in enumerate(words) for _ in word]
        self.is_live = bytearray([1]) * len(self.cells)
        self.queue: list[tuple[int, int]] = []

    def pieces(self) -> list[Piece]:
        return [symbol.piece for symbol in self.cells]

    def word_lengths(self) -> list[int]:
        lengths = [0] * len(self.words)
        for number, is_live in zip(self.word_of, self.is_live, strict=True):
            lengths[number] += is_live
        return lengths

    def moves(self) -> Iterator[Move]:
        for cell in range(len(self.cells)):
            self._offer(cell)
        for rule, group in groupby(self._merges(), lambda merge: merge[0]):
            _, lefts, rights, edits = zip(*group, strict=True)
            left, right = readable(lefts[0])[0], readable(rights[0])[0]
            yield Move(left, right, list(edits), rule, self.subject.count_of(rule))

    def _merges(self) -> Iterator[tuple[int, bytes, bytes, Edit]]:
        while self.queue:
            rule, cell = heappop(self.queue)
            if not self.is_live[cell] or self._rule_at(cell) != rule:
                continue
            following = self.is_live.find(1, cell + 1)
            left, right = self.cells[cell], self.cells[following]
            token = f"{left.token}{str(right.token).removeprefix(self.subject.prefix)}"
            merged = self.cells[cell] = _Symbol(token, left.data + right.data, left.look)
            self.is_live[following] = 0
            self._offer(self.is_live.rfind(1, 0, cell))
            self._offer(cell)
            edit = Edit(self.is_live.count(1, 0, cell), 2, [merged.piece])
            yield rule, left.data, right.data, edit

    def _rule_at(self, cell: int) -> int | None:
        following = self.is_live.find(1, cell + 1)
        if cell < 0 or following < 0 or self.word_of[cell] != self.word_of[following]:
            return None
        left, right = self.cells[cell].token, self.cells[following].token
        return self.subject.rules.get((left, right)) if left and right else None

    def _offer(self, cell: int) -> None:
        if rule := self._rule_at(cell):
            heappush(self.queue, (rule, cell))
