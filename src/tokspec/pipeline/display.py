"""Decide what a token reads as, for the terminal and the pages alike. They only draw it."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import groupby
from typing import Any, Literal, NamedTuple

from tokspec.bytelevel import readable
from tokspec.pipeline.bundle import Bundle

_SIGNS = {" ": "␣", "\n": "↵", "\r": "␍", "\t": "⇥"}
_ABBREVIATIONS = {"\xa0": "NBSP", "\u200c": "ZWNJ", "\u200d": "ZWJ"}
_INVISIBLE = r"[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}]"
_JOINING = r"[\p{Joining_Type=Dual_Joining}\p{Joining_Type=Right_Joining}]"
# Unicode's own stand-in for the letter that a combining mark lacks.
_MARK_BASE = "◌"

PartKind = Literal["text", "sign", "code", "bytes", "affix"]


class DisplayPart(NamedTuple):
    """A run of a piece. White space is a `sign`, and any other invisible character a `code`."""

    kind: PartKind
    shown: str

    def __str__(self) -> str:
        if self.kind == "bytes":
            return "".join(f"<0x{byte}>" for byte in self.shown.split())
        return f"<{self.shown}>" if self.kind == "code" else self.shown


class DisplayPiece(NamedTuple):
    """A token, a word or any other run of bytes, as a person reads it.

    >>> print(DisplayPiece(" «می\\u200c".encode() + b"\\xd8"), DisplayPiece(b"ing", prefix="##"))
    ␣«می<ZWNJ><0xD8> ##ing
    """

    data: bytes
    prefix: str = ""
    suffix: str = ""
    follows_space: bool = False
    special: bool = False
    unknown: bool = False

    @property
    def text(self) -> str:
        """Return its text without affixes or signs. Part of a character reads as <0xD9>."""
        return readable(self.data)[0]

    @property
    def parts(self) -> list[DisplayPart]:
        parts = [DisplayPart("affix", self.prefix), *_parts_of(self.data)]
        parts.append(DisplayPart("affix", self.suffix))
        return [part for part in parts if part.shown]

    def __str__(self) -> str:
        return "".join(map(str, self.parts))

    @lru_cache(1 << 14)  # noqa: B019 (a piece is a small value)
    def page_data(self) -> tuple[list[Any], str]:
        """Return the parts, with plain text as a string, and the style sheet's classes."""
        parts, text = self.parts, self.data.decode(errors="ignore")
        is_blank = self.data.isspace()
        classes = {
            _bidi_class("".join(part.shown for part in parts if part.kind == "text")): True,
            "start": (self.follows_space or self.data[:1].isspace()) and not is_blank,
            "spaced": self.data.startswith(b" ") and not self.data[1:2].isspace() and not is_blank,
            "blank": is_blank,
            "break": self.data.endswith(b"\n"),
            "cursive": not text.isascii() and _has(_JOINING, text),
            "special": self.special,
            "unknown": self.unknown,
        }
        drawn = [part.shown if part.kind == "text" else part for part in parts]
        return drawn, " ".join(name for name, applies in classes.items() if name and applies)


def display_id(bundle: Bundle, number: int) -> DisplayPiece:
    """Return what the token with this id reads as."""
    token, model = bundle.backend.id_to_token(number) or "", bundle.model
    prefix, suffix = "", ""
    if token not in bundle.added_ids:
        prefix = model.prefix if token != model.prefix and token.startswith(model.prefix) else ""
        rest = token.removeprefix(prefix)
        suffix = model.suffix if rest != model.suffix and rest.endswith(model.suffix) else ""
    special, unknown = number in bundle.control_ids, number == bundle.unknown_id
    return DisplayPiece(bundle.bytes_of_id(number), prefix, suffix, False, special, unknown)


def display_text(text: str) -> DisplayPiece:
    return DisplayPiece(text.encode())


def bytes_shown_as(shown: str) -> bytes:
    """Parse what a person typed, who may have used the signs for white space and bytes.

    >>> bytes_shown_as("␣a<0xD9>")
    b' a\\xd9'
    """
    text = shown.translate({ord(sign): character for character, sign in _SIGNS.items()})
    return re.sub(rb"<0x([0-9A-Fa-f]{2})>", lambda byte: bytes([int(byte[1], 16)]), text.encode())


def direction_of(text: str) -> Literal["ltr", "rtl"]:
    """Choose the direction of most letters: Persian may well start with a Latin name."""
    classes = list(map(unicodedata.bidirectional, text))
    return "rtl" if classes.count("R") + classes.count("AL") > classes.count("L") else "ltr"


def code_point(character: str) -> str:
    return f"U+{ord(character):04X}"


def _parts_of(data: bytes) -> Iterator[DisplayPart]:
    for kind, group in groupby(data.decode(errors="surrogateescape"), _kind_of):
        run = "".join(group)
        if kind == "bytes":
            yield DisplayPart(kind, run.encode(errors="surrogateescape").hex(" ").upper())
        elif kind == "sign":
            yield DisplayPart(kind, "".join(map(_SIGNS.__getitem__, run)))
        elif kind == "code":
            yield from (DisplayPart(kind, _ABBREVIATIONS.get(c) or code_point(c)) for c in run)
        elif unicodedata.category(run[0]).startswith("M"):
            yield DisplayPart(kind, _MARK_BASE + run)
        else:
            yield DisplayPart(kind, run)


@cache
def _kind_of(character: str) -> PartKind:
    if "\udc80" <= character <= "\udcff":
        return "bytes"
    if character in _SIGNS:
        return "sign"
    if character.isascii():
        return "text" if character.isprintable() else "code"
    return "code" if _has(_INVISIBLE, character) else "text"


def _has(pattern: str, text: str) -> bool:
    import regex  # Here, so that the summary of a build on ASCII text does not wait for it.

    return bool(regex.search(pattern, text))


def _bidi_class(text: str) -> str:
    """Classify a piece for bidirectional layout. Punctuation follows its neighbours."""
    classes = set(map(unicodedata.bidirectional, text))
    if classes & {"L", "R", "AL"}:
        return direction_of(text)
    return "number" if classes & {"EN", "AN"} else ""
