"""Parse the part of Oniguruma's syntax that a finite automaton can run, into a tree.

Which characters a class such as `\\p{L}` holds is never decided here. Hugging Face `tokenizers` is
asked, so the answer is right for whichever version of Unicode it was built with.
"""

import re
from collections.abc import Callable, Iterable
from functools import cache
from typing import NamedTuple, Union

import tokenizers

# Returns those of some characters that belong to a class.
CharacterClass = Callable[[str], Iterable[str]]
Node = Union["One", "Ahead", "Chain", "Choice", "Repeat"]


class Unsupported(Exception):
    """This component has no exact fast path."""


class One(NamedTuple):
    members: CharacterClass


class Ahead(NamedTuple):
    """A lookahead: the next character is in a class. With no class, there is a next one."""

    members: CharacterClass | None
    wanted: bool


class Chain(NamedTuple):
    nodes: tuple[Node, ...]


class Choice(NamedTuple):
    nodes: tuple[Node, ...]


class Repeat(NamedTuple):
    node: Node
    least: int
    most: int | None
    greedy: bool = True


END = Ahead(None, False)


@cache
def _oniguruma_class(source: str) -> CharacterClass:
    remover = tokenizers.normalizers.Replace(tokenizers.Regex(source), "")
    return lambda characters: set(characters).difference(remover.normalize_str(characters))


@cache
def _only(character: str) -> CharacterClass:
    return lambda characters: character if character in characters else ""


def literal(text: str) -> Node:
    return Chain(tuple(One(_only(character)) for character in text))


def can_be_empty(node: Node) -> bool:
    if isinstance(node, Chain | Choice):
        combine = all if isinstance(node, Chain) else any
        return combine(map(can_be_empty, node.nodes))
    if isinstance(node, Repeat):
        return node.least == 0 or can_be_empty(node.node)
    return isinstance(node, Ahead)


_ESCAPE = r"\\(?:[pP]\{[^}]+\}|x\{\w+\}|x[0-7][0-9a-fA-F]|u[0-9a-fA-F]{4}|[sSdDwWrntfv]|\W|_)"
_CLASS = rf"\[\^?(?:{_ESCAPE}|\[:\w+:\]|[^\[\]\\])+\]"
_ONE = re.compile(rf"{_CLASS}|{_ESCAPE}|[^\\\[\]()|?*+{{}}^$]")
_GROUP = re.compile(r"\((?:\?(:|i:|=|!|>)|(?![?*]))")
_REPEAT = re.compile(r"([?*+])([?+]?)|\{(\d{1,2})(,?)(\d{0,2})\}")
# Letters that one character can match under case folding, as ß matches ss. Oniguruma also
# joins letters across a group or a count.
_FOLDS_FROM_ONE = re.compile(r"ss|st|f[fil]|[^ -~]|[\\^({]|.-.", re.IGNORECASE)


def parse(source: str) -> Node:
    parser = _Parser(source)
    node = parser.choice()
    if parser.position < len(source):
        raise Unsupported(source)
    return node


class _Parser:
    def __init__(self, source: str) -> None:
        self.source, self.position, self.ignores_case = source, 0, False

    def take(self, text: str) -> bool:
        found = self.source.startswith(text, self.position)
        if found:
            self.position += len(text)
        return found

    def match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := pattern.match(self.source, self.position):
            self.position = found.end()
        return found

    def choice(self) -> Node:
        options = [self.chain()]
        while self.take("|"):
            options.append(self.chain())
        return Choice(tuple(options)) if len(options) > 1 else options[0]

    def chain(self) -> Node:
        nodes = []
        while self.source[self.position : self.position + 1] not in ("", "|", ")"):
            nodes.append(self.repeated(self.item()))
        return nodes[0] if len(nodes) == 1 else Chain(tuple(nodes))

    def item(self) -> Node:
        if self.take(r"\z"):
            return END
        if self.take("$"):
            return Choice((END, Ahead(_only("\n"), True)))
        if group := self.match(_GROUP):
            return self.group(group[1])
        if not (one := self.match(_ONE)):
            raise Unsupported(self.source)
        if self.ignores_case:
            return One(_oniguruma_class(f"(?i:{one[0]})"))
        is_literal = len(one[0]) == 1 and one[0] != "."
        return One(_only(one[0]) if is_literal else _oniguruma_class(one[0]))

    def group(self, kind: str | None) -> Node:
        start, outside = self.position, self.ignores_case
        self.ignores_case |= kind == "i:"
        node = self.choice()
        inside = self.source[start : self.position]
        if not self.take(")") or (kind == "i:" and _FOLDS_FROM_ONE.search(inside)):
            raise Unsupported(self.source)
        self.ignores_case = outside
        if kind == ">":
            return _possessive(node)
        if kind not in ("=", "!"):
            return node
        if not isinstance(node, One):
            raise Unsupported(self.source)
        return Ahead(node.members, kind == "=")

    def repeated(self, node: Node) -> Node:
        if not (found := self.match(_REPEAT)):
            return node
        sign, manner, least, comma, most = found.groups()
        if sign:
            repeat = Repeat(node, int(sign == "+"), 1 if sign == "?" else None, manner != "?")
        else:
            repeat = Repeat(node, int(least), int(most or least) if most or not comma else None)
        if can_be_empty(node) or (repeat.most is not None and repeat.least > repeat.most):
            raise Unsupported(self.source)
        return _possessive(repeat) if manner == "+" else repeat


def _possessive(node: Node) -> Node:
    """Rewrite a possessive quantifier as a greedy one with a negative lookahead."""
    if not (isinstance(node, Repeat) and isinstance(node.node, One) and node.greedy):
        raise Unsupported("an atomic group")
    stopped = Chain((node, Ahead(node.node.members, False)))
    return stopped if node.most is None else Choice((node._replace(least=node.most), stopped))
