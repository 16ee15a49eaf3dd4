"""Find what differs between a text and what a stage made of it, and name each change."""

import unicodedata
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

import regex

# White space or an invisible character alone, and any other character with its diacritics.
_UNIT = regex.compile(r"[\s\p{C}]|\X")
_NO_LETTER = regex.compile(r"[\s\p{C}\p{M}]")

COMPOSED, DECOMPOSED = "composed into fewer code points", "decomposed into more code points"


class AlignedSpan(NamedTuple):
    """A part of the first text, the matching part of the second, and how they differ."""

    before: str
    after: str
    how: str = ""


class _Unit(NamedTuple):
    text: str
    key: str  # What normalizers and decoders leave of it. Empty if it cannot anchor an alignment.


def align(
    before: str, after: str, unknown_spans: Sequence[tuple[int, int]] = (), unknown_token: str = ""
) -> list[AlignedSpan]:
    """Split both texts into spans. The `unknown_spans` of `before` became the `unknown_token`.

    >>> [tuple(span) for span in align("The cat", "the cat")]
    [('T', 't', 'case changed'), ('he cat', 'he cat', '')]
    """
    if before == after:
        return [AlignedSpan(before, after)]
    found = regex.finditer(regex.escape(unknown_token), after) if unknown_spans else ()
    old, new = _units(before, unknown_spans), _units(after, [match.span() for match in found])
    spans: list[AlignedSpan] = []
    for pair in _paired(old, new):
        parts = [pair] if unknown_spans and pair[1] == unknown_token else _trimmed(*pair)
        for was, now in filter(any, parts):
            how = _how(was, now, unknown_token)
            if spans and spans[-1].how == how:
                last = spans.pop()
                was, now = last.before + was, last.after + now
            spans.append(AlignedSpan(was, now, how))
    return spans


def changes_in(spans: Sequence[AlignedSpan]) -> list[AlignedSpan]:
    return [span for span in spans if span.how]


def _units(text: str, whole: Sequence[tuple[int, int]]) -> list[_Unit]:
    """Split a text into characters as a reader counts them, but leave some spans whole."""
    units, done = [], 0
    for start, end in [*whole, (len(text), len(text))]:
        units += [_Unit(unit, _folded(unit)) for unit in _UNIT.findall(text[done:start])]
        if unknown := text[max(start, done) : end]:
            units.append(_Unit(unknown, ""))
        done = max(done, end)
    return units


def _folded(text: str) -> str:
    return _NO_LETTER.sub("", unicodedata.normalize("NFKD", text).casefold())


def _paired(old: list[_Unit], new: list[_Unit]) -> Iterator[tuple[str, str]]:
    """Align the letters first, and then the gaps, so that a space never displaces a letter."""
    shared = ({unit.key for unit in old} & {unit.key for unit in new}) - {""}
    olds, news = ([i for i, unit in enumerate(units) if unit.key in shared] for units in (old, new))
    old_done, new_done = 0, 0
    for i, j in _matches([old[i].key for i in olds], [new[j].key for j in news]):
        yield from _paired_gap(old[old_done : olds[i]], new[new_done : news[j]])
        yield old[olds[i]].text, new[news[j]].text
        old_done, new_done = olds[i] + 1, news[j] + 1
    yield from _paired_gap(old[old_done:], new[new_done:])


def _matches(old: list[str], new: list[str]) -> list[tuple[int, int]]:
    if old == new:  # The usual case, for which matching would take quadratic time.
        return [(i, i) for i in range(len(old))]
    blocks = SequenceMatcher(None, old, new, autojunk=False).get_matching_blocks()
    return [(i + step, j + step) for i, j, size in blocks for step in range(size)]


def _paired_gap(old: list[_Unit], new: list[_Unit]) -> Iterator[tuple[str, str]]:
    was, now = [unit.text for unit in old], [unit.text for unit in new]
    if was == now or (len(was) == len(now) and "".join(was + now).isspace()):
        yield from zip(was, now, strict=True)
        return
    for _, i, j, k, m in SequenceMatcher(None, was, now, autojunk=False).get_opcodes():
        yield "".join(was[i:j]), "".join(now[k:m])


def _trimmed(before: str, after: str) -> list[tuple[str, str]]:
    """Split off a first letter that both share, as when it lost only its diacritic."""
    start = before[:1] if before[:1] == after[:1] else ""
    return [(start, start), (before.removeprefix(start), after.removeprefix(start))]


def _how(before: str, after: str, unknown_token: str) -> str:
    if before == after:
        return ""
    if unknown_token and unknown_token in after:
        return "unknown"
    if (before + after).isspace():
        return "white space changed"
    if not (before and after):
        return "added" if after else "removed"
    if unicodedata.normalize("NFD", before) == unicodedata.normalize("NFD", after):
        return DECOMPOSED if len(after) > len(before) else COMPOSED
    if before.casefold() == after.casefold():
        return "case changed"
    return "reduced to its base form" if _folded(before) == _folded(after) else "replaced"
