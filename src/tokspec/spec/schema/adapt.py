"""The `base` and `adapt` keys, which start from an existing tokenizer."""

import os
from pathlib import Path
from typing import Annotated, Any, ClassVar

from pydantic import BeforeValidator, ConfigDict, Field, model_validator

from tokspec.errors import BadValue
from tokspec.spec.schema.fields import REMOVED_KEY, Section, Word, locate
from tokspec.spec.schema.models import VocabSize
from tokspec.spec.schema.tokens import Flagged, TokenList
from tokspec.spec.tree import Text

_FILE_ENDINGS = (".json", ".model", ".tiktoken", ".txt")


def _locate_if_a_path(name: Any) -> Any:
    """Resolve a path against the file that wrote it, and leave a Hub id or other name alone."""
    if not isinstance(name, Text) or not name:
        return name
    path, folder = locate(name), name.origin.folder
    # What exists only in the working folder must not be taken for what the spec means.
    is_there = any(os.path.lexists(each) for each in (f"{folder}/{name.split('/')[0]}", name))
    is_path = is_there or name.startswith(".") or name.endswith(_FILE_ENDINGS)
    return path if is_path and folder != Path() else name


BaseName = Annotated[Word, BeforeValidator(_locate_if_a_path)]


class Adapt(Section):
    model_config = ConfigDict(title="adapt")
    refused: ClassVar = dict.fromkeys(("keep_unused", "whole_words", "keep_stages"), REMOVED_KEY)

    prune_to: VocabSize | None = Field(
        None, description="Keep this many ids in all: those that the corpus needs most."
    )
    extend_by: VocabSize | None = Field(
        None, description="Vocabulary extension: learn this many more tokens. No id moves."
    )
    retrain: VocabSize | None = Field(
        None, description="Learn a new vocabulary, of this many ids in all."
    )
    remove: TokenList = Field((), description="Tokens to take out. The ids after them move.")
    keep: TokenList = Field((), description="Tokens or characters that prune_to must leave.")

    @property
    def needs_corpus(self) -> bool:
        return bool(self.prune_to or self.extend_by or self.retrain)

    @property
    def changes_vocabulary(self) -> bool:
        return self.needs_corpus or bool(self.remove)

    @model_validator(mode="after")
    def _has_a_use_for_each_key(self) -> Any:
        if self.retrain and (self.prune_to or self.extend_by or self.remove):
            raise BadValue(
                "has retrain, which leaves nothing of the vocabulary to prune or extend.",
                "Keep retrain alone, or remove it.",
            )
        if self.keep and not self.prune_to:
            raise BadValue("has keep, which applies only to prune_to.", "Remove it.")
        for entry in (*self.remove, *self.keep):
            if flags := entry.model_fields_set & {"id", *Flagged.model_fields}:
                raise BadValue(
                    f"lists a token with {min(flags)}, which cannot apply.", "Remove it."
                )
        return self
