"""The `special_tokens` and `added_tokens` sections."""

import json
import os
import re
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence, Set
from functools import lru_cache
from itertools import count, islice
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal

import yaml
from pydantic import BeforeValidator, ConfigDict, Discriminator, Field, Tag, field_validator

from tokspec.errors import BadValue, suggest
from tokspec.holding.rule import hold
from tokspec.spec.schema.fields import (
    Count,
    Section,
    WholeNumber,
    Word,
    as_list,
    locate,
    read_named,
)
from tokspec.spec.tree import Items, Origin, Text, from_python

ROLES = (
    "bos_token",
    "eos_token",
    "unk_token",
    "sep_token",
    "pad_token",
    "cls_token",
    "mask_token",
)
RESERVED = "<|reserved_{}|>"
MAX_SERIES = 100_000
SAVE_AS_A_LIST = (
    "Save one entry a line, with no header and no other column, in a .txt file. Or save a list "
    'such as ["a", "b c"] in a .json file, whose entries are taken as they are.'
)

_ENTRY_BYTES = 4000  # Of memory, for an entry of a list in a loaded spec.
_JSON_START = re.compile(r"""[\[{]\s*(["']).+?\1\s*[,:\]]""")
# One such line puts a list in doubt.
_STRAY_LINES = {
    "has a tab, as in a table": re.compile(r"\t.*\S"),
    "is indented": re.compile(r"^  +\w"),  # One space may mark the start of a word.
    "may be a comment or a heading": re.compile(r"^(#+|//) \w"),
}
# A token may look like this too, so these count only where most lines do.
_OTHER_FORMATS = {
    "have a number beside their text, as in a table": re.compile(
        r"[ ,;|]-?\d[\d.]*$|^\d+[.)]?[ ,;|]"
    ),
    "have a comma or another delimiter, as in a table": re.compile(r"\w[,;]|\w ?\| ?\w"),
    "are in quotes or start with a bullet, as in a list of another format": re.compile(
        r"""^(["']).+\1,?$|^[-*•] """
    ),
}

Position = Literal["first", "last"]
SeriesLength = Annotated[int, Field(ge=0, le=MAX_SERIES), WholeNumber]


class Flagged(Section):
    position: Position | None = Field(None, description="Before or after the learned tokens.")
    lstrip: bool = Field(False, description="Absorb the spaces before it.")
    rstrip: bool = Field(False, description="Absorb the spaces after it.")
    single_word: bool = Field(False, description="Never match inside a word.")
    normalized: bool = Field(False, description="Match in the normalized text.")


class Token(Flagged):
    model_config = ConfigDict(title="a token")
    shorthand: ClassVar = "content"

    content: Word
    id: Count | None = Field(None, description="Pin the token to this id.")


class Series(Flagged):
    model_config = ConfigDict(title="a series")

    series: Word = Field(description="The tokens' text, with {} for the number.")
    count: SeriesLength
    start: Count = 0
    descending: bool = False

    @field_validator("series")
    @classmethod
    def _has_a_slot(cls, series: str) -> str:
        if "{}" not in series:
            raise BadValue("has no place for the number.", 'Mark it with {}: "<extra_id_{}>"')
        return series

    def tokens(self) -> Sequence[Token]:
        flags = tuple((key, getattr(self, key)) for key in Flagged.model_fields if self.is_set(key))
        numbers = range(self.start, self.start + self.count)[:: -1 if self.descending else 1]
        return _numbered(self.series, numbers, flags, tuple(self._origins.items()))


@lru_cache(8)  # A build lists its tokens dozens of times, and a series may have 100,000.
def _numbered(
    series: str, numbers: range, flags: tuple[Any, ...], origins: tuple[Any, ...]
) -> tuple[Token, ...]:
    hold(_ENTRY_BYTES * len(numbers), f"the series {series}", "ask for fewer of its tokens")
    first = Token.model_construct(content=series, **dict(flags))
    first._origins = dict(origins)
    texts = (series.replace("{}", str(number)) for number in numbers)
    return tuple(first.model_copy(update={"content": text}) for text in texts)


def expand(entries: Iterable[Token | Series]) -> Iterator[Token]:
    for entry in entries:
        yield from entry.tokens() if isinstance(entry, Series) else [entry]


def unused_names(used: Container[str]) -> Iterator[str]:
    """Yield unused names for reserved tokens."""
    return (name for name in map(RESERVED.format, count()) if name not in used)


def is_ambiguous(entries: Any) -> bool:
    """Tell whether a list was written like one token: `[CLS]`, `[/E1]` or `[unused0]`."""
    if not (isinstance(entries, Items) and entries.span and len(entries) == 1):
        return False
    name = entries[0]
    is_name = isinstance(name, Text) and not name.quoted and name.strip("/").isidentifier()
    return is_name and name.isascii() and (name.isupper() or not name.isalpha())


def _token_list(entries: Any) -> Any:
    if is_ambiguous(entries):
        raise BadValue(
            f"is ambiguous: [{entries[0]}] may be that token, or a list that holds {entries[0]}.",
            f'Quote it: ["[{entries[0]}]"] or ["{entries[0]}"]',
        )
    return list_entries(entries, "token", "content", Flagged.model_fields.keys())


def list_entries(
    entries: Any, noun: str = "text", key: str = "text", flags: Set[str] = frozenset()
) -> list[Any]:
    """Let one entry stand for a list, and expand each `{file: PATH}` to the file's entries.

    Each of those has its text under `key`, and the `flags` that were written beside `file`.
    """
    is_bare = isinstance(entries, Text) and not entries.quoted
    if is_bare and len(names := entries.replace(",", " ").split()) > 1:
        raise BadValue(
            f"is ambiguous: it may be one {noun} or {len(names)}.",
            f"Write a list, {json.dumps(names, ensure_ascii=False)}, or quote the one {noun}.",
        )
    if isinstance(entries, Text) and _names_a_file(entries):
        raise BadValue(
            f"is ambiguous: {entries} may be one {noun}, or the file of that name.",
            f'Write {{file: {entries}}} to read it, or ["{entries}"] for the {noun}.',
        )
    written = _held(as_list(entries), getattr(entries, "origin", ""))
    return [each for entry in written for each in _read_if_a_file(entry, key, flags)]


def _names_a_file(text: Text) -> bool:
    try:
        return os.path.isfile(locate(text))  # noqa: PTH113 (Path's own raises for a long name)
    except BadValue:
        return False


def _read_if_a_file(entry: Any, key: str, flags: Set[str]) -> list[Any]:
    if not (isinstance(entry, dict) and "file" in entry):
        return [entry]
    beside = {name: value for name, value in entry.items() if name != "file"}
    if unknown := beside.keys() - flags:
        raise BadValue(f"has {min(unknown)} beside file.", suggest(min(unknown), flags))
    origin = getattr(entry, "origin", Origin())
    return [from_python({key: text, **beside}, origin) for text in read_list(entry["file"])]


def read_list(name: str) -> list[str]:
    """Read a list file's entries in order, without repeats: JSON, YAML, or else one a line.

    Entries may be secrets, so no message quotes one.
    """
    text, suffix = read_named(name), Path(name).suffix.lower()
    if suffix in (".csv", ".tsv", ".jsonl", ".ndjson") or "\0" in text:
        raise BadValue(f"names {name}, which is not a plain list.", SAVE_AS_A_LIST)
    if suffix in (".json", ".yaml", ".yml"):
        entries = _parse_list(text, name, is_json=suffix == ".json")
    else:
        # Joined files repeat their byte-order mark. A line of only rare spaces is a token.
        lines = (line.removeprefix("\ufeff") for line in text.split("\n"))
        entries = [line.rstrip() or line.rstrip(" \t") for line in lines]
        if doubt := doubt_about_lines(entries):
            raise BadValue(f"names {name}, {doubt}.", SAVE_AS_A_LIST)
    if not any(entries):
        raise BadValue(f"names {name}, which holds no token.")
    return _held(list(filter(None, dict.fromkeys(entries))), name)


def _held(entries: list[Any], place: object) -> list[Any]:
    hold(_ENTRY_BYTES * len(entries), f"a list of {len(entries):,} entries", "shorten it", place)
    return entries


def _parse_list(text: str, name: str, is_json: bool) -> list[str]:
    try:
        # YAML's base loader converts nothing, so `no` and `010` stay text.
        entries = json.loads(text) if is_json else yaml.load(text, yaml.BaseLoader)
    except (ValueError, RecursionError, yaml.YAMLError) as error:
        line = re.search(r"line \d+", str(error))
        cause = f"names {name}, which is not valid {'JSON' if is_json else 'YAML'}"
        raise BadValue(f"{cause} at {line[0]}." if line else f"{cause}.", SAVE_AS_A_LIST) from None
    if not isinstance(entries, list):
        raise BadValue(f"names {name}, which holds no list at its top level.", SAVE_AS_A_LIST)
    for number, entry in enumerate(entries, 1):
        if not (isinstance(entry, str) and entry) or re.search("[\ud800-\udfff]", entry):
            cause = f"names {name}, whose entry {number} is empty, or is not text."
            raise BadValue(cause, "Write each entry in quotes.")
    return entries


def doubt_about_lines(lines: Sequence[str]) -> str | None:
    """Say why the lines of a file may not be one token each, or return None.

    >>> doubt_about_lines(["the 120", "of 87"])
    'where 2 of 2 lines, from line 1, have a number beside their text, as in a table'
    >>> doubt_about_lines(["the", "iPhone 15", "of"])
    """
    filled = {number: line.strip() for number, line in enumerate(lines, 1) if line.strip()}
    if _JSON_START.match("".join(islice(filled.values(), 3))):
        return "which starts as JSON does"
    for sign, pattern in _OTHER_FORMATS.items():
        found = [number for number, line in filled.items() if pattern.search(line)]
        if len(found) > max(1, len(filled) / 2):
            return f"where {len(found):,} of {len(filled):,} lines, from line {found[0]}, {sign}"
    for sign, pattern in _STRAY_LINES.items():
        if found := [number for number in filled if pattern.search(lines[number - 1])]:
            return f"whose line {found[0]} {sign}"
    if len(filled) == 1 and re.search(r"\w[,;\t] ?\w", "".join(filled.values())):
        return "whose only line may hold several entries"
    return None


def _kind(entry: Any) -> str:
    is_series = isinstance(entry, Series) or (isinstance(entry, dict) and "series" in entry)
    return "Series" if is_series else "Token"


TokenList = Annotated[
    tuple[
        Annotated[
            Annotated[Token, Tag("Token")] | Annotated[Series, Tag("Series")], Discriminator(_kind)
        ],
        ...,
    ],
    BeforeValidator(_token_list),
]


class SpecialTokens(Section):
    model_config = ConfigDict(title="special_tokens")
    refused: ClassVar = {"extra_special_tokens": "It is called additional_special_tokens here."}
    removable: ClassVar = ROLES

    bos_token: Token | None = None
    eos_token: Token | None = None
    unk_token: Token | None = None
    sep_token: Token | None = None
    pad_token: Token | None = None
    cls_token: Token | None = None
    mask_token: Token | None = None
    additional_special_tokens: TokenList = Field((), description="Special tokens with no role.")
    reserve: SeriesLength = Field(0, description="The number of spare special tokens.")
    position: Position = Field("first", description="Before or after the learned tokens.")
    rename: dict[Word, Word] = Field(
        default_factory=dict, description="Maps tokens of the base to new texts, keeping their ids."
    )
    written_order: tuple[str, ...] = Field((), exclude=True)

    @classmethod
    def prepare(cls, values: dict[str, Any]) -> dict[str, Any]:
        return {**values, "written_order": tuple(key for key in values if values[key] is not None)}

    @property
    def roles(self) -> dict[str, str]:
        return {role: token.content for role in ROLES if (token := getattr(self, role))}

    @property
    def removed_roles(self) -> list[str]:
        return [role for role in ROLES if self.is_set(role) and not getattr(self, role)]

    def roles_over(self, base: Mapping[str, str]) -> dict[str, str]:
        """Apply these roles to a base's. A null removes a role, and its token stays special."""
        return {role: base[role] for role in base if role not in self.removed_roles} | self.roles

    def keys_in_order(self) -> list[str]:
        keys = (*ROLES, "additional_special_tokens", "reserve")
        return [key for key in dict.fromkeys((*self.written_order, *keys)) if key in keys]

    def followed_by(self, token: Token) -> "SpecialTokens":
        """Add a token after these. All are listed, so each keeps its place if it loses its role."""
        listed: list[Token | Series] = []
        for key in self.keys_in_order():
            if key == "additional_special_tokens":
                listed += self.additional_special_tokens
            elif key in self.roles and getattr(self, key) not in listed:
                listed.append(getattr(self, key))
        order = ("additional_special_tokens",)
        return self.replace(additional_special_tokens=(*listed, token), written_order=order)

    def mentions(self) -> Iterator[Token]:
        """Yield the tokens in the order written. One that has two roles comes twice."""
        for key in self.keys_in_order():
            if key == "reserve":
                yield from self._reserved().tokens() if self.reserve else ()
            elif key == "additional_special_tokens":
                yield from expand(self.additional_special_tokens)
            elif token := getattr(self, key):
                yield token

    def _reserved(self) -> Series:
        series = Series.model_construct(series=RESERVED, count=self.reserve)
        return series.replace(position=self.position) if self.is_set("position") else series

    def tokens(self) -> list[Token]:
        """List each token once, in the order written, with the settings of all its mentions."""
        tokens: dict[str, Token] = {}
        for token in self.mentions():
            first = tokens.get(token.content)
            tokens[token.content] = token.under(first) if first else token
        return list(tokens.values())
