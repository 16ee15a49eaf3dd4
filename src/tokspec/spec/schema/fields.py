"""What every part of a spec is made of: the base class and the kinds of value."""

import io
import json
import os
import re
from collections.abc import Callable
from decimal import Decimal, InvalidOperation
from pathlib import Path
from typing import Annotated, Any, ClassVar, TypeVar
from urllib.parse import unquote

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainValidator,
    PrivateAttr,
    ValidationInfo,
    model_validator,
)

from tokspec.errors import BadValue, suggest
from tokspec.holding.rule import hold
from tokspec.spec.tree import Items, Origin, Problem, Table, Text

REMOVED_KEY = "Remove it. To keep a tokenizer that was built with it, write `base: FOLDER`."
_NAMED_BYTE = 40  # The memory that parsing takes for each byte of a file that a spec names.
SectionT = TypeVar("SectionT", bound="Section")


class Section(BaseModel):
    """A frozen part of a spec that knows where its keys were written."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        defer_build=True,
        protected_namespaces=(),
    )

    # The key that a bare value stands for: `NFC` is `{type: NFC}`.
    shorthand: ClassVar[str | None] = None
    # Keys that users may expect here, each with the reason why it is not taken.
    refused: ClassVar[dict[str, str]] = {}
    # Keys that count as set when they are null, because null removes the base's value.
    removable: ClassVar[tuple[str, ...]] = ()
    # Keys of which exactly one must be set, and the message if that is not so.
    one_of: ClassVar[tuple[tuple[str, ...], str] | None] = None

    _origins: dict[str, Origin] = PrivateAttr(default_factory=dict)

    def origin(self, key: str = "") -> Origin:
        """Return where `key` was written, or where the section was if it is not set."""
        return self._origins.get(key) or self._origins.get("") or Origin()

    def is_set(self, key: str) -> bool:
        return key in self.model_fields_set

    def is_null(self, key: str) -> bool:
        """Tell whether the key was written as null, where that removed nothing."""
        return key in self._origins and not self.is_set(key)

    def replace(self: SectionT, **values: Any) -> SectionT:
        """Copy the section with these keys set."""
        if unknown := values.keys() - type(self).model_fields.keys():
            raise TypeError(f"{type(self).__name__} has no key {min(unknown)}")
        return self.model_copy(update=values)

    def without(self: SectionT, *keys: str) -> SectionT:
        """Copy the section with these keys unset."""
        copy = self.replace(**{key: type(self).model_fields[key].default for key in keys})
        copy.model_fields_set.difference_update(keys)
        copy._origins = {key: at for key, at in self._origins.items() if key not in keys}
        return copy

    def with_defaults(self: SectionT, **values: Any) -> SectionT:
        """Copy the section with these values for the keys that it does not set."""
        unset = {key: value for key, value in values.items() if not self.is_set(key)}
        return self.replace(**unset) if unset else self

    def under(self: SectionT, other: "Section") -> SectionT:
        """Copy the section with the keys that `other` sets, which keep their origins."""
        copy = self.replace(**{key: getattr(other, key) for key in other.model_fields_set})
        copy._origins = self._origins | other._origins
        return copy

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and self.__dict__ == other.__dict__

    def __hash__(self) -> int:
        return hash(type(self))

    @classmethod
    def prepare(cls, values: dict[str, Any]) -> dict[str, Any]:
        """Rewrite other forms of this section's keys, before they are validated."""
        return values

    @model_validator(mode="wrap")
    @classmethod
    def _read(cls, node: Any, validate: Callable[[Any], Any], info: ValidationInfo) -> Any:
        origins = {"": getattr(node, "origin", Origin()), **getattr(node, "key_origins", {})}
        if cls.shorthand and isinstance(node, str | Items):
            node = {cls.shorthand: node}
        if not isinstance(node, dict):
            return validate(node)
        values = cls.prepare({k: v for k, v in node.items() if v is not None or k in cls.removable})
        if info.context is not None:
            # An unknown key is put aside, so that it hides no other mistake.
            nulls = [key for key in node if node[key] is None]
            # An excluded field is filled in by `prepare`, and is not a key to write.
            known = {key for key, f in cls.model_fields.items() if not (f.exclude and key in node)}
            for key in [key for key in (*values, *nulls) if key not in known]:
                values.pop(key, None)
                info.context.append(cls._unknown(key, origins.get(key, origins[""])))
        section = validate(values)
        if cls.one_of and len(section.model_fields_set.intersection(cls.one_of[0])) != 1:
            raise BadValue(cls.one_of[1])
        section._origins = origins
        return section

    @classmethod
    def _unknown(cls, key: str, origin: Origin) -> Problem:
        name = cls.model_fields["type"].default if "type" in cls.model_fields else None
        owner = name if isinstance(name, str) else cls.model_config.get("title", "this")
        known = [key for key, field in cls.model_fields.items() if not field.exclude]
        fix = cls.refused.get(key) or suggest(key, known)
        if ":" in key:
            fix = f"Put a space after the colon: {key.replace(':', ': ', 1)}"
        elif key.isdigit():
            fix = "Write a number without commas, as in 32000."
        return Problem(origin, f"{key} is not a key of {owner}.", fix)


def _as_written(value: Any) -> Any:
    if isinstance(value, Items) and value.span:
        return value.span
    if isinstance(value, Table):
        raise BadValue("should be text, but YAML reads it as a mapping.", "Put it in quotes.")
    return value


def _whole_number(value: Any) -> Any:
    if isinstance(value, bool):
        raise BadValue(f"should be a whole number, not {str(value).lower()}.")
    if not isinstance(value, str):
        return value
    try:
        number = Decimal(value)
        has_groups = re.fullmatch(r"\d{1,3}\.\d{3}", value)  # 32.000 may mean 32000.
        if number.adjusted() < 19 and number == int(number) and not has_groups:
            return int(number)
    except (InvalidOperation, ValueError, OverflowError):
        pass
    raise BadValue(f"should be a whole number, not {value!r}.", "Write digits alone, as in 32000.")


def parse_token_count(value: Any) -> Any:
    """
    >>> parse_token_count("32k"), parse_token_count("1.5M"), parse_token_count("3e4")
    (32000, 1500000, 30000)
    """
    if short := re.fullmatch(r"(\d{1,9}(?:\.\d{1,3})?) ?([km])", str(value).strip().lower()):
        return int(Decimal(short[1]) * {"k": 1000, "m": 1_000_000}[short[2]])
    return _whole_number(value)


def parse_size(value: Any) -> int:
    """
    >>> parse_size("1.5MB"), parse_size("2 KiB"), parse_size(100)
    (1500000, 2048, 100)
    """
    match = re.fullmatch(r"(\d{1,18}(?:\.\d+)?) *(?:([kmgt])(i?))?b?", str(value).strip().lower())
    if not match:
        raise BadValue(f"should be a size such as 200MB or 4GiB, not {value!r}.")
    number, prefix, binary = match.groups()
    return int(Decimal(number) * (1024 if binary else 1000) ** " kmgt".index(prefix or " "))


def without_file_scheme(location: str) -> str:
    """Turn a file:// URL into the path that it stands for. Leave any other location as it is.

    >>> without_file_scheme("file:///data/my%20notes/*.txt"), without_file_scheme("s3://a/b%20c")
    ('/data/my notes/*.txt', 's3://a/b%20c')
    """
    url = re.fullmatch(r"file://(?:localhost(?=/))?(?:/(?=[a-z]:))?(.+)", location, re.IGNORECASE)
    if not url:
        return location
    return url[1] if os.path.lexists(url[1]) else unquote(url[1], errors="surrogateescape")


def locate(value: Any) -> str:
    """Resolve a path against the file that wrote it. Raise BadValue if it is not a path."""
    value = _as_written(value)
    if not isinstance(value, str) or not value:
        raise BadValue("should be a path.")
    folder = value.origin.folder if isinstance(value, Text) else Path()
    value = without_file_scheme(value)
    if value == "-" or "://" in value:
        return str(value)
    if min(value) < " ":
        raise BadValue(
            f"has a control character: {value[:80]!r}.",
            "Write the path in single quotes: between double quotes YAML reads a backslash as an "
            "escape.",
        )
    try:
        name = os.fsencode(value)
    except UnicodeError:  # The locale cannot encode it.
        name = value.encode(errors="replace")
    if len(name) > 4000 or any(len(part) > 255 for part in re.split(rb"[/\\]", name)):
        raise BadValue(f"is too long for a path: {value[:40]}...")
    return str(folder / os.path.expanduser(os.fsdecode(name)))  # noqa: PTH111


def read_named(name: str) -> str:
    """Read a file that a spec names, with every line end as LF. Raise BadValue if that fails."""
    path = Path(locate(name))
    try:
        hold(_NAMED_BYTE * path.stat().st_size, "this file", "use a shorter one", path)
        data = path.read_bytes()
        return io.TextIOWrapper(io.BytesIO(data), json.detect_encoding(data)).read()
    except OSError as error:
        raise BadValue(f"names {path}, which cannot be read: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        cause = f"names {path}, whose line {line} is not valid {error.encoding.upper()}."
        raise BadValue(cause, "Save the file as UTF-8.") from None


def as_list(value: Any) -> Any:
    """Let a single value stand for a list of one."""
    return value if isinstance(value, list | tuple) else [value]


String = Annotated[str, BeforeValidator(_as_written)]
Word = Annotated[str, Field(min_length=1), BeforeValidator(_as_written)]
Character = Annotated[str, Field(min_length=1, max_length=1), BeforeValidator(_as_written)]
Location = Annotated[str, PlainValidator(locate, json_schema_input_type=str)]
WholeNumber = BeforeValidator(_whole_number)
TokenCount = BeforeValidator(parse_token_count)
Count = Annotated[int, Field(ge=0, lt=2**63), WholeNumber]
Positive = Annotated[int, Field(ge=1, lt=2**63), WholeNumber]
Size = Annotated[int, Field(ge=1), BeforeValidator(parse_size)]
