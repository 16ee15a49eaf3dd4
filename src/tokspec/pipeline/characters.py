"""Classify characters: a letter by its script, and any other by what it is."""

import unicodedata
from collections.abc import Callable, Sequence
from functools import cache, cached_property
from typing import Any

import numpy as np
import regex
from numpy.typing import NDArray

DIGIT, NUMERAL, PUNCTUATION = "digit", "numeral", "punctuation"  # A numeral is not in ASCII.
# A carriage return has its own class: Mistral joins it to punctuation, and never a line feed.
WHITE_SPACE = SPACE, LINE_END, RETURN = "space", "line end", "carriage return"
MARK = "mark"  # It has no script of its own and belongs to its neighbour, as an accent does.
BYTE = "byte"  # Part of a character, as the error handler `surrogateescape` decodes it.

_NAMED_SCRIPTS = (
    "Latin Cyrillic Greek Armenian Georgian Hebrew Arabic Syriac Thaana Ethiopic Devanagari "
    "Bengali Gurmukhi Gujarati Oriya Tamil Telugu Kannada Malayalam Sinhala Thai Lao Khmer Myanmar "
    "Tibetan Mongolian Han Hiragana Katakana Bopomofo Hangul Cherokee Tifinagh"
)
_OTHER_SCRIPTS = "other scripts"
SCRIPTS = (*_NAMED_SCRIPTS.split(), _OTHER_SCRIPTS)
CLASSES = (*SCRIPTS, DIGIT, NUMERAL, PUNCTUATION, *WHITE_SPACE, MARK, BYTE)

_SCRIPT = regex.compile("|".join(rf"(?P<{name}>\p{{sc={name}}})" for name in SCRIPTS[:-1]))
_OF_NO_SCRIPT = regex.compile(r"[\p{sc=Common}\p{sc=Inherited}]")
_LETTER = regex.compile(r"[[\p{L}\p{M}]--[\p{sc=Common}\p{sc=Inherited}]]", regex.VERSION1)


@cache
def script_of(character: str) -> str | None:
    """Name a letter's script. Any other character has none."""
    if not _LETTER.match(character):
        return None
    found = _SCRIPT.match(character)
    return found.lastgroup if found else _OTHER_SCRIPTS


@cache
def character_class(character: str) -> str:
    """
    >>> [character_class(character) for character in "я7७\\t\\n€\\u0301"]
    ['Cyrillic', 'digit', 'numeral', 'space', 'line end', 'punctuation', 'mark']
    """
    if script := script_of(character):
        return script
    if character.isspace():
        return {"\n": LINE_END, "\r": RETURN}.get(character, SPACE)
    category = unicodedata.category(character)
    if category.startswith("N"):
        return DIGIT if character.isascii() else NUMERAL
    if category.startswith(("L", "M", "Cf")):
        return MARK
    return BYTE if category == "Cs" else PUNCTUATION


def join_class(character: str) -> str:
    """Classify a character for joins. A script's own sign, such as Tibetan's dot, is a mark."""
    found = character_class(character)
    return MARK if found == PUNCTUATION and not _OF_NO_SCRIPT.match(character) else found


class Characters:
    """The characters of many texts, end to end, each with its class and the number of its text."""

    def __init__(self, texts: Sequence[str]) -> None:
        self.lengths = np.fromiter(map(len, texts), np.int64, len(texts))
        self.owners = np.repeat(np.arange(len(texts)), self.lengths)
        self.codes = np.frombuffer("".join(texts).encode("utf-32-le", "surrogatepass"), np.uint32)
        self.classes = self.classified(character_class)

    def classified(self, classify: Callable[[str], str]) -> NDArray[np.uint8]:
        """Return the class of each character, as an index into CLASSES."""
        amounts = np.bincount(self.codes)
        distinct = np.flatnonzero(amounts).tolist()
        table = np.zeros(len(amounts), np.uint8)
        table[distinct] = [CLASSES.index(classify(chr(code))) for code in distinct]
        return table[self.codes]

    @cached_property
    def is_first(self) -> NDArray[np.bool_]:
        """Tell for each character whether its text starts with it."""
        return np.diff(self.owners, prepend=-1) > 0

    def are(self, *classes: str) -> NDArray[np.bool_]:
        """Tell for each character whether it is of one of the classes."""
        return np.isin(CLASSES, classes)[self.classes]

    def amounts(self, chosen: NDArray[np.bool_]) -> NDArray[np.int64]:
        """Count the chosen characters of each text."""
        return np.bincount(self.owners[chosen], minlength=len(self.lengths))

    def texts_with(self, chosen: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """Tell for each text whether it holds one of the chosen characters."""
        return self.amounts(chosen) > 0

    def first_of(self, chosen: NDArray[np.bool_], values: NDArray[Any]) -> NDArray[np.int64]:
        """Return for each text the value of its first chosen character, or -1 if it has none."""
        owners = self.owners[chosen]
        is_first = np.diff(owners, prepend=-1) > 0
        found = np.full(len(self.lengths), -1)
        found[owners[is_first]] = values[chosen][is_first]
        return found
