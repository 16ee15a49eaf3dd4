"""The `corpus` section."""

import codecs
from typing import Annotated, Any, ClassVar, Literal

from pydantic import AfterValidator, ConfigDict, Field, model_validator

from tokspec.errors import BadValue
from tokspec.spec.schema.fields import Location, Positive, Section, Size, Word

Format = Literal["text", "jsonl", "json", "csv", "tsv", "parquet"]


def _is_encoding(name: str) -> str:
    try:
        "".encode(name), b"a".decode(name, "ignore")
    except (LookupError, ValueError) as error:
        raise BadValue(
            f"names no known encoding: {name}.", "Use a name such as utf-8, utf-16 or cp1252."
        ) from error
    return codecs.lookup(name).name


class Limit(Section):
    model_config = ConfigDict(title="a limit")

    size: Size | None = None
    documents: Positive | None = None

    @model_validator(mode="after")
    def _has_one_bound(self) -> Any:
        if (self.size is None) == (self.documents is None):
            raise BadValue("should be a size such as 200MB, or {documents: N}.")
        return self


class Source(Section):
    model_config = ConfigDict(title="a corpus source")
    shorthand: ClassVar = "path"

    path: Location | None = Field(None, description="A file, folder, glob or URL; - is stdin.")
    counts: Location | None = Field(None, description="A table of words and their counts.")
    format: Format | None = Field(None, description="By default, from the file's extension.")
    encoding: Annotated[Word, AfterValidator(_is_encoding)] | None = Field(
        None, description="By default UTF-8, or what the byte-order mark says."
    )
    errors: Literal["strict", "replace", "skip"] = Field(
        "strict", description="What to do with stray bytes, broken rows and truncated files."
    )
    newlines: Literal["lf", "keep"] = Field("lf", description="Whether CRLF reads as LF.")
    field: Word | None = Field(None, description="The field of a record that holds its text.")
    split: Literal["file", "paragraph", "line"] | None = Field(
        None, description="What one document of a text file is."
    )
    keep_line_ends: bool = Field(False, description="With split: line, keep each line's end.")
    language: Word | None = Field(None, description="This text's language, for model.balance.")
    weight: float = Field(1, ge=0.001, le=1e6, description="Multiplies this source's counts.")
    limit: Limit | None = Field(None, description="Read a repeatable sample of this size.")

    @classmethod
    def prepare(cls, values: dict[str, Any]) -> dict[str, Any]:
        if isinstance(values.get("limit"), str | int):
            values["limit"] = {"size": values["limit"]}
        return values

    @property
    def location(self) -> str:
        return self.path or self.counts or ""

    @model_validator(mode="after")
    def _is_consistent(self) -> Any:
        if (self.path is None) == (self.counts is None):
            raise BadValue("needs either path or counts.")
        if self.keep_line_ends and self.split != "line":
            raise BadValue("has keep_line_ends, which needs split: line.")
        if self.counts and (self.split or self.limit):
            raise BadValue("is a table of counts, which takes neither split nor limit.")
        return self
