"""Compile a pattern to a finite automaton, as tables that one kernel can run.

The tree becomes a small program. A state is the list of places in that program that a
backtracking matcher would still try, in the order it would try them, so the match found is the
one Oniguruma finds. Characters that belong to the same classes share a column of the table.
"""

from collections.abc import Iterable
from threading import Lock
from typing import NamedTuple

import numpy as np

from tokspec.counting.pretokenize import regex
from tokspec.counting.pretokenize.regex import Ahead, Chain, Choice, Node, One, Unsupported
from tokspec.kernels.pieces import CODE_POINTS, Array

_MAX_PROGRAM = 1000
_MAX_STATES = 2000
_MATCH = 0
_ASCII = "".join(map(chr, range(128)))

# The classes that a character belongs to. None is the end of the text.
Kind = frozenset[regex.CharacterClass] | None


class Transitions(NamedTuple):
    """`moves[state + columns[code_point]]` is twice the next state, plus 1 if a match ends before
    that character. Column 0 is the end of the text, and state 0 is a dead end."""

    columns: Array
    moves: Array
    start: int


class _Instruction(NamedTuple):
    test: One | Ahead | None
    then: list[int]


class Automaton:
    """A pattern's automaton. New characters can multiply its states until it `is_too_large`."""

    def __init__(self, pattern: Node) -> None:
        if regex.can_be_empty(pattern):
            raise Unsupported("a pattern that matches nothing")
        self._program = [_Instruction(None, [])]
        self._entry = self._compile(pattern, _MATCH)
        self._classes = {test.members for test, _ in self._program if test and test.members}
        self._kinds: list[Kind] = [None]
        self._lock = Lock()
        self.tables = Transitions(np.zeros(CODE_POINTS, np.uint16), np.zeros(0, np.int32), 0)
        self.is_too_large = False
        self.learn(_ASCII)

    def learn(self, characters: str) -> None:
        """Extend the tables to cover these characters."""
        with self._lock:
            columns = self.tables.columns
            if new := "".join(c for c in characters if not columns[ord(c)]):
                members = {test: set(test(new)) for test in self._classes}
                known = len(self._kinds)
                for character in new:
                    kind = frozenset(test for test in members if character in members[test])
                    if kind not in self._kinds:
                        self._kinds.append(kind)
                    columns[ord(character)] = self._kinds.index(kind)
                if len(self._kinds) > known and not self.is_too_large:
                    self._tabulate()

    def kind(self, character: str) -> Kind:
        return self._kinds[self.tables.columns[ord(character)]]

    def is_local(self, before: Kind, after: Kind) -> bool:
        """Tell whether a split between these neighbours leaves every match as it is."""
        return all(
            self._advance(then, after) == ((), self._advance(then, None)[1])
            for then in self._places_after(before)
        )

    def can_hold(self, kind: Kind) -> bool:
        return bool(self._places_after(kind))

    def can_start(self, kind: Kind) -> bool:
        return bool(self._advance([self._entry], kind)[0])

    def must_start(self, kind: Kind) -> bool:
        """Tell whether a match starts at this character, whatever follows it."""
        places = list(self._advance([self._entry], kind)[0])
        for place in places:
            test, then = self._program[place]
            if not test:
                places += [later for later in then if later not in places]
        return _MATCH in places

    def _places_after(self, kind: Kind) -> list[list[int]]:
        return [
            then
            for test, then in self._program
            if isinstance(test, One) and test.members in (kind or ())
        ]

    def _add(self, test: One | Ahead | None, then: list[int]) -> int:
        if len(self._program) > _MAX_PROGRAM:
            raise Unsupported("a very long pattern")
        self._program.append(_Instruction(test, then))
        return len(self._program) - 1

    def _compile(self, node: Node, then: int) -> int:
        """Add instructions that match `node` and go on to `then`. Return the first."""
        if isinstance(node, One | Ahead):
            return self._add(node, [then])
        if isinstance(node, Choice):
            return self._add(None, [self._compile(option, then) for option in node.nodes])
        if isinstance(node, Chain):
            for part in reversed(node.nodes):
                then = self._compile(part, then)
            return then
        order, rest = (1 if node.greedy else -1), then
        if node.most is None:
            rest = self._add(None, [])
            self._program[rest].then.extend([self._compile(node.node, rest), then][::order])
        for _ in range(node.least, node.most or 0):
            rest = self._add(None, [self._compile(node.node, rest), then][::order])
        return self._compile(Chain((node.node,) * node.least), rest)

    def _advance(self, places: Iterable[int], kind: Kind) -> tuple[tuple[int, ...], bool]:
        """Return the places after one more character, and whether a match ends before it."""
        stack, seen = list(places)[::-1], set()
        later: list[int] = []
        # What lies under a match on the stack would only be tried if that match failed.
        while stack and stack[-1] != _MATCH:
            place = stack.pop()
            if place in seen:
                continue
            seen.add(place)
            test, then = self._program[place]
            holds = kind is not None and (not test or not test.members or test.members in kind)
            if isinstance(test, One):
                if holds:
                    later += then
            elif not test or holds == test.wanted:
                stack += then[::-1]
        return tuple(dict.fromkeys(later)), bool(stack)

    def _tabulate(self) -> None:
        states: list[tuple[int, ...]] = [(), (self._entry,)]
        numbers = {state: number for number, state in enumerate(states)}
        moves = []
        for state in states:
            for kind in self._kinds:
                later, matched = self._advance(state, kind)
                if later not in numbers:
                    numbers[later] = len(states)
                    states.append(later)
                moves.append(2 * numbers[later] * len(self._kinds) + matched)
            if len(states) > _MAX_STATES:
                self.is_too_large = True
                return
        self.tables = self.tables._replace(moves=np.array(moves, np.int32), start=len(self._kinds))
