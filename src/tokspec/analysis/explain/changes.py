"""Find what a stage changed in a text, and name each change.

The library's offsets say which part of the text each output came from. Characters are compared
only within such a part, to narrow a change down from `The`→`the` to `T`→`t`.
"""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import accumulate
from os.path import commonprefix
from typing import NamedTuple

import regex

from tokspec.analysis.tokens import MARKS

# White space or an invisible character alone, and any other character with its marks.
_UNIT = regex.compile(rf"[\s\p{{C}}]|.{MARKS.pattern}", regex.VERSION1)
_NO_LETTER = regex.compile(r"[\s\p{C}\p{M}]")

COMPOSED, DECOMPOSED = "composed into fewer code points", "decomposed into more code points"


class Output(NamedTuple):
    """What a stage made of the characters of a text from `start` to `end`."""

    start: int
    end: int
    text: str
    is_unknown: bool = False


class AlignedSpan(NamedTuple):
    """A part of a text, what a stage made of it, and how they differ."""

    before: str
    after: str
    how: str = ""


def align(text: str, outputs: Iterable[Output]) -> list[AlignedSpan]:
    """Split a text into the spans that a stage kept, and those that it changed.

    >>> [tuple(span) for span in align("The 猫", [Output(0, 3, "the"), Output(4, 5, " ?", True)])]
    [('T', 't', 'case changed'), ('he ', 'he ', ''), ('猫', '?', 'unknown')]
    """
    spans: list[AlignedSpan] = []
    for span in _spans(text, _in_whole_units(text, outputs)):
        if spans and spans[-1].how == span.how:
            last = spans.pop()
            span = AlignedSpan(last.before + span.before, last.after + span.after, span.how)
        spans.append(span)
    return spans


def changes_in(spans: Sequence[AlignedSpan]) -> list[AlignedSpan]:
    return [span for span in spans if span.how]


def _in_whole_units(text: str, outputs: Iterable[Output]) -> list[Output]:
    """Join the outputs that share a character, or that part a letter from its diacritics."""
    boundaries = set(accumulate(map(len, _UNIT.findall(text))))
    joined: list[Output] = []
    for output in outputs:
        if joined:
            last = joined[-1]
            is_unknown = last.is_unknown or output.is_unknown
            if output.start < last.end or not (output.start in boundaries or is_unknown):
                end = max(last.end, output.end)
                joined[-1] = Output(last.start, end, last.text + output.text, is_unknown)
                continue
        joined.append(output)
    return joined


def _spans(text: str, outputs: list[Output]) -> Iterator[AlignedSpan]:
    """Cut both sides at each output's first letter, so that spaces are compared with spaces."""
    done, made = 0, ""
    for start, end, new, is_unknown in outputs:
        source, visible = text[start:end].strip(), new.strip()
        if not (source and visible):
            made += new
            continue
        start = text.index(source, start)
        lead, _, trail = new.partition(visible)
        yield from _compared(text[done:start], made + lead)
        if is_unknown and source != visible:
            yield AlignedSpan(source, visible, "unknown")
            done, made = start + len(source), trail
        else:
            done, made = start, visible + trail
    yield from _compared(text[done:], made)


def _compared(before: str, after: str) -> Iterator[AlignedSpan]:
    for was, now in _paired(before, after):
        # A letter that lost one diacritic is itself unchanged, and so are its other marks.
        head = commonprefix([was, now])  # noqa: RUF071 (these are texts, and not paths)
        was, now = was.removeprefix(head), now.removeprefix(head)
        tail = now if head and was.endswith(now) else ""
        changed = was.removesuffix(tail), now.removesuffix(tail)
        for pair in filter(any, [(head, head), changed, (tail, tail)]):
            yield AlignedSpan(*pair, _how(*pair))


def _paired(before: str, after: str) -> Iterator[tuple[str, str]]:
    old, new = _UNIT.findall(before), _UNIT.findall(after)
    in_order = list(zip(old, new, strict=False))
    if len(old) == len(new) and all(b.isspace() or _key(a) == _key(b) for a, b in in_order):
        yield from in_order
        return
    matcher = SequenceMatcher(None, list(map(_key, old)), list(map(_key, new)), autojunk=False)
    for tag, i, j, k, m in matcher.get_opcodes():
        if tag == "equal":
            yield from zip(old[i:j], new[k:m], strict=True)
        else:
            yield "".join(old[i:j]), "".join(new[k:m])


def _key(unit: str) -> str:
    """Return what two units share if they match. Any white space matches any other."""
    return " " if unit.isspace() else _folded(unit) or unit


def _folded(text: str) -> str:
    """Return what normalizers leave of a text: its letters, without case or diacritics."""
    return _NO_LETTER.sub("", unicodedata.normalize("NFKD", text).casefold())


def _how(before: str, after: str) -> str:
    if before == after:
        return ""
    if (before + after).isspace():
        return "white space changed"
    if not (before and after):
        return "added" if after else "removed"
    if unicodedata.normalize("NFD", before) == unicodedata.normalize("NFD", after):
        return DECOMPOSED if len(after) > len(before) else COMPOSED
    if before.lower() == after.lower():
        return "case changed"
    is_reduced = _folded(before) and _folded(before) == _folded(after)
    return "reduced to its base form" if is_reduced else "replaced"
