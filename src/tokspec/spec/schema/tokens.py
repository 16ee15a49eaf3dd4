"""The `special_tokens` and `added_tokens` sections."""

import json
import os
from collections.abc import Container, Iterable, Iterator
from itertools import count
from typing import Annotated, Any, ClassVar, Literal

from pydantic import BeforeValidator, ConfigDict, Discriminator, Field, Tag, field_validator

from tokspec.errors import BadValue, suggest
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

Position = Literal["first", "last"]
SeriesLength = Annotated[int, Field(ge=0, le=MAX_SERIES), WholeNumber]


class Flagged(Section):
    position: Position | None = Field(None, description="Before or after the learned tokens.")
    lstrip: bool = Field(False, description="Absorb the spaces before it. True for a mask.")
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

    def tokens(self) -> Iterator[Token]:
        flags = {key: getattr(self, key) for key in Flagged.model_fields if self.is_set(key)}
        numbers = range(self.start, self.start + self.count)
        for number in reversed(numbers) if self.descending else numbers:
            token = Token.model_construct(content=self.series.replace("{}", str(number)), **flags)
            token._origins = self._origins
            yield token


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
    is_bare = isinstance(entries, Text) and not entries.quoted
    if is_bare and len(names := entries.replace(",", " ").split()) > 1:
        raise BadValue(
            f"is ambiguous: it may be one token or {len(names)}.",
            f"Write a list, {json.dumps(names, ensure_ascii=False)}, or quote the one token.",
        )
    if is_ambiguous(entries):
        raise BadValue(
            f"is ambiguous: [{entries[0]}] may be that token, or a list that holds {entries[0]}.",
            f'Quote it: ["[{entries[0]}]"] or ["{entries[0]}"]',
        )
    if isinstance(entries, Text) and _names_a_file(entries):
        raise BadValue(
            f"is ambiguous: {entries} may be one token, or the file of that name.",
            f'Write {{file: {entries}}} to read it, or ["{entries}"] for the token.',
        )
    return [token for entry in as_list(entries) for token in _read_if_a_file(entry)]


def _names_a_file(text: Text) -> bool:
    try:
        return os.path.isfile(locate(text))  # noqa: PTH113 (Path's own raises for a long name)
    except BadValue:
        return False


def _read_if_a_file(entry: Any) -> list[Any]:
    """Expand `{file: PATH}` to a token for each line, all with the flags beside it."""
    if not (isinstance(entry, dict) and "file" in entry):
        return [entry]
    flags = {key: value for key, value in entry.items() if key != "file"}
    if unknown := flags.keys() - Flagged.model_fields.keys():
        raise BadValue(
            f"has {min(unknown)} beside file.", suggest(min(unknown), Flagged.model_fields)
        )
    lines = (line.rstrip(" \t") for line in read_named(entry["file"]).split("\n"))
    texts = list(filter(None, dict.fromkeys(lines)))
    if not texts:
        raise BadValue(f"names {entry['file']}, which holds no token.")
    origin = getattr(entry, "origin", Origin())
    return [from_python({"content": text, **flags}, origin) for text in texts]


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
        default_factory=dict, description="Tokens of the base, each with a new text for its id."
    )
    written_order: tuple[str, ...] = Field((), exclude=True)

    @classmethod
    def prepare(cls, values: dict[str, Any]) -> dict[str, Any]:
        return {**values, "written_order": tuple(values)}

    @property
    def roles(self) -> dict[str, str]:
        return {role: token.content for role in ROLES if (token := getattr(self, role))}

    def keys_in_order(self) -> list[str]:
        keys = (*ROLES, "additional_special_tokens", "reserve")
        return [key for key in dict.fromkeys((*self.written_order, *keys)) if key in keys]

    def mentions(self) -> Iterator[Token]:
        """Yield the tokens in the order written. One that has two roles comes twice."""
        for key in self.keys_in_order():
            if key == "reserve":
                yield from self._reserved().tokens()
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
