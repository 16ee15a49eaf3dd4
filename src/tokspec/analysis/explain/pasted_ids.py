"""Read token ids as people paste them: a list, a printed tensor, or a tokenizer's output."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from tokspec.errors import InputError

_EXAMPLE = 'Give whole numbers, as in "101 2292 102" or "[101, 2292, 102]".'
# Of a printed encoding, what stands between this key and the next. Its masks are not ids.
_INPUT_IDS = re.compile(
    r"""\binput_ids["']?\s*[:=](.*?)(?:\b\w+["']\s*:|\b\w+_\w+\s*[:=]|$)""", re.S
)
# What a printed array has besides its values: a label, its type's name, and its attributes.
_WRAPPING = re.compile(
    r"""^\W*[a-z_][\w .]*(?:\[\d+\])?["']?\s*[:=]
    | \b(?:shape|size|dtype|device)=(?:\([^)]*\)|'[^']*'|[\w.]+)
    | \bnumpy=
    | \b[a-z_][\w.]*(?=\()""",
    re.IGNORECASE | re.VERBOSE,
)
_SEPARATORS = re.compile(r"""[\s\ufeff\u200b-\u200f,;，、،()\[\]{}<>"'`“”‘’]+""")
_LIST, _TUPLE = re.compile(r"\[[^\[\]]*\]"), re.compile(r"\(\s*\d+,\s*\d[^()]*\)")
_INTEGER = re.compile(r"(-?\d{1,18})(?:\.0*)?")
_GROUPED_NUMBER = re.compile(r"(?<![\d,])\d{1,3}(?:,\d{3})+(?!,?\d)")
_SPACE_BETWEEN_NUMBERS = re.compile(r"\d,?[ \t]+\d")


def read_ids(given: Any) -> list[int]:
    """Return the ids of one sequence, from text, a list, an array, a tensor or an encoding.

    >>> read_ids("tensor([[ 101, 2292,  102]], device='cuda:0')")
    [101, 2292, 102]
    """
    if isinstance(given, Mapping) and "input_ids" in given:
        given = given["input_ids"]
    text = given if isinstance(given, str) else str(_as_lists(getattr(given, "ids", given)))
    if found := _INPUT_IDS.search(text):
        text = found[1]
    text = _WRAPPING.sub(" ", text)
    _refuse_what_is_unclear(text)
    ids = []
    for word in filter(None, _SEPARATORS.split(text)):
        if not (number := _INTEGER.fullmatch(word)):
            raise InputError(f"{word[:40]!r} is not a token id.", _EXAMPLE)
        ids.append(int(number[1]))
    if not ids:
        raise InputError("there are no ids to explain.", _EXAMPLE)
    return ids


def _as_lists(value: Any) -> Any:
    """Convert arrays and other iterables to lists, which print in full."""
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping):
        return list(map(_as_lists, value))
    return value


def _refuse_what_is_unclear(text: str) -> None:
    if "..." in text or "…" in text:
        raise InputError(
            "the ids were cut short when they were printed, as the ... shows.",
            "Print them with .tolist(), and paste that.",
        )
    if (rows := max(len(_LIST.findall(text)), len(_TUPLE.findall(text)))) > 1:
        raise InputError(f"these are {rows:,} sequences of ids.", "Give one of them.")
    grouped = _GROUPED_NUMBER.search(text)
    if grouped and (_SPACE_BETWEEN_NUMBERS.search(text) or ",0" in grouped[0]):
        raise InputError(
            f"{grouped[0]} could be one id or several.",
            "Write an id without commas in it, and put a space between two ids.",
        )
