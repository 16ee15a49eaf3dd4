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
_CODE = "|".join([r"U\+[0-9A-F]+", *_ABBREVIATIONS.values()])
_INVISIBLE = r"[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}]"
_JOINING = r"[\p{Joining_Type=Dual_Joining}\p{Joining_Type=Right_Joining}]"
_BYTES_IN_BRACKETS = re.compile(r"(?:<0x[0-9A-F]{2}>)+", re.IGNORECASE)
_CODE_IN_BRACKETS = re.compile(rf"<({_CODE})>", re.IGNORECASE)
_SPACE_OUTSIDE_BYTES = re.compile(r"(?<![89A-F][0-9A-F]) | (?![89A-F][0-9A-F])")
# Unicode's own stand-in for the letter that a combining mark lacks.
_MARK_BASE = "◌"

PartKind = Literal["text", "sign", "code", "bytes", "affix", "source"]


class DisplayPart(NamedTuple):
    """A run of a piece. White space is a `sign`, and any other invisible character a `code`.

    A `source` is the text that an unknown token replaced.
    """

    kind: PartKind
    shown: str

    def __str__(self) -> str:
        if self.kind == "bytes":
            return "".join(f"<0x{byte}>" for byte in self.shown.split())
        if self.kind == "source":
            return f"({self.shown})"
        return f"<{self.shown}>" if self.kind == "code" else self.shown


class DisplayPiece(NamedTuple):
    """A token, a word or any other run of bytes, as a person reads it.

    >>> print(DisplayPiece(" «می\\u200c".encode() + b"\\xd8"), DisplayPiece(b"ing", prefix="##"))
    ␣«می<ZWNJ><0xD8> ##ing
    """

    data: bytes
    prefix: str = ""
    suffix: str = ""
    gap: str = ""  # A space if it starts a word, and a line feed if it follows one.
    special: bool = False
    unknown: bool = False
    source: str = ""  # The text that it replaced, if it is the unknown token.

    @property
    def text(self) -> str:
        """Return its text without affixes or signs. Part of a character reads as <0xD9>."""
        return readable(self.data)[0]

    @property
    def parts(self) -> list[DisplayPart]:
        parts = [DisplayPart("affix", self.prefix), *_parts_of(self.data)]
        parts.append(DisplayPart("affix", self.suffix))
        if self.source:
            parts.append(DisplayPart("source", str(display_text(self.source))))
        return [part for part in parts if part.shown]

    def replacing(self, text: str) -> "DisplayPiece":
        """Note the text that this unknown token replaced, unless that is the token itself."""
        source = text.strip() or text
        return self._replace(source="" if source == self.text else source)

    def __str__(self) -> str:
        return "".join(map(str, self.parts))

    @lru_cache(1 << 14)  # noqa: B019 (a piece is a small value)
    def page_data(self) -> tuple[list[Any], str]:
        """Return the parts, with plain text as a string, and the style sheet's classes."""
        parts, text = self.parts, self.data.decode(errors="ignore")
        is_blank = self.data.isspace()
        classes = {
            "start": (self.gap or self.data[:1].isspace()) and not is_blank,
            "spaced": self.data.startswith(b" ") and not self.data[1:2].isspace() and not is_blank,
            "blank": is_blank,
            "starts-line": self.gap == "\n" and b"\n" not in self.data,
            "ends-line": b"\n" in self.data,
            "cursive": not text.isascii() and _has(_JOINING, text),
            "special": self.special,
            "unknown": self.unknown,
        }
        drawn: list[Any] = [part.shown if part.kind == "text" else part for part in parts]
        if self.source:  # It has parts of its own, such as a ZWNJ.
            drawn[-1] = ("source", display_text(self.source).page_data()[0])
        return drawn, " ".join(name for name, applies in classes.items() if applies)


def display_id(bundle: Bundle, number: int) -> DisplayPiece:
    """Return what the token with this id reads as."""
    prefix, suffix = _affixes(bundle, bundle.backend.id_to_token(number) or "")
    special, unknown = number in bundle.control_ids, number == bundle.unknown_id
    return DisplayPiece(bundle.bytes_of_id(number), prefix, suffix, "", special, unknown)


def display_text(text: str) -> DisplayPiece:
    return DisplayPiece(text.encode())


def shown_forms(bundle: Bundle) -> list[str]:
    """List each token as a page shows it, for a search: `␣the`, `##ing`, `ZWNJها`, `E2 80`."""
    forms = list(map(_shown_form, bundle.bytes_by_id))
    if not (bundle.model.prefix or bundle.model.suffix):
        return forms
    affixes = (_affixes(bundle, bundle.backend.id_to_token(n) or "") for n in range(bundle.size))
    return [prefix + form + suffix for form, (prefix, suffix) in zip(forms, affixes, strict=True)]


def as_shown(typed: str) -> str:
    """Write what was typed, or copied from a page or a terminal, as `shown_forms` would.

    >>> as_shown(" a<0xE2><0x80>"), as_shown("<ZWNJ>"), as_shown("E2 80")
    ('␣aE2 80', 'ZWNJ', 'E2 80')
    """
    text = _CODE_IN_BRACKETS.sub(r"\1", _SPACE_OUTSIDE_BYTES.sub(_SIGNS[" "], typed))
    return _BYTES_IN_BRACKETS.sub(lambda run: " ".join(re.findall(r"(..)>", run[0])), text)


def code_point(character: str) -> str:
    return f"U+{ord(character):04X}"


def _affixes(bundle: Bundle, token: str) -> tuple[str, str]:
    if token in bundle.added_ids:
        return "", ""
    model = bundle.model
    prefix = model.prefix if token != model.prefix and token.startswith(model.prefix) else ""
    rest = token.removeprefix(prefix)
    suffix = model.suffix if rest != model.suffix and rest.endswith(model.suffix) else ""
    return prefix, suffix


def _shown_form(data: bytes) -> str:
    if data.isascii() and (text := data.decode()).isprintable():  # Most tokens, and quick.
        return text.replace(" ", _SIGNS[" "])
    return "".join(part.shown for part in _parts_of(data))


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
