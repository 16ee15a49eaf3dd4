"""The one loader behind every command that takes a TOKENIZER."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from tokspec.bundle import Bundle
from tokspec.errors import InputError
from tokspec.formats import hugging_face, ranks, vocab_files
from tokspec.formats.locating import Encoding, Repository, locate
from tokspec.formats.porting import to_portable
from tokspec.formats.saved import Json, Saved, damage_in, read_object
from tokspec.formats.sentence_piece import read_model_file


class HasPath(Protocol):
    """Such as what `build` returns."""

    @property
    def path(self) -> Path: ...


TokenizerLike = str | os.PathLike[str] | HasPath

_RANK_LINES = re.compile(rb"([A-Za-z0-9+/]+=* \d+\r?\n){4}")


@dataclass(frozen=True)
class Found:
    """A tokenizer that has been found and read, but not yet made portable."""

    name: str
    saved: Saved
    folder: Path | None = None
    repository: str | None = None
    revision: str | None = None


@dataclass(frozen=True)
class Loaded:
    name: str  # Short, and safe to publish.
    bundle: Bundle = field(repr=False)
    folder: Path | None  # Where its files are, if it is a local folder or one's main file.
    repository: str | None = None  # Its Hub id, if it came from there,
    revision: str | None = None  # and the commit.


def load_tokenizer(
    tokenizer: TokenizerLike,
    *,
    relative_to: Path = Path(),
    pre_tokenizer: Json | None = None,
    special_ids: Mapping[str, int] | None = None,
) -> Loaded:
    """Load any tokenizer in the portable form, which gives the same ids as its source.

    Args:
        tokenizer: A folder, a file, a Hub id, a tiktoken encoding's name or a build's result.
        relative_to: The folder from which a relative path counts.
        pre_tokenizer: For a rank file that is not a published one: its pre-tokenizer, as
            tokenizer.json would hold it. Patterns are read as tiktoken reads them.
        special_ids: For such a file, its special tokens and their ids.
    """
    found = find_tokenizer(tokenizer, relative_to, pre_tokenizer, special_ids)
    with damage_in(found.saved.file):
        bundle = to_portable(found.saved)
        bundle.backend  # noqa: B018 (only the stock library knows all that it refuses)
    return Loaded(found.name, bundle, found.folder, found.repository, found.revision)


def find_tokenizer(
    tokenizer: TokenizerLike,
    relative_to: Path = Path(),
    pre_tokenizer: Json | None = None,
    special_ids: Mapping[str, int] | None = None,
) -> Found:
    place = locate(_name_or_path(tokenizer), relative_to)
    if isinstance(place, Encoding):
        return Found(place.name, ranks.read_encoding(place.name))
    if isinstance(place, Repository):
        folder = hugging_face.download(*place)
        file = hugging_face.vocabulary_file(folder, place.id)
        saved = _read(file, True, pre_tokenizer, special_ids)
        name = "@".join(filter(None, place))
        return Found(name, saved, repository=place.id, revision=folder.name)
    file = hugging_face.vocabulary_file(place, str(place)) if place.is_dir() else place
    is_part = place.is_dir() or file.name in hugging_face.VOCABULARY_FILES
    saved = _read(file, is_part, pre_tokenizer, special_ids)
    if not is_part:
        return Found(file.stem, saved)
    return Found(Path(os.path.abspath(file)).parent.name, saved, file.parent)  # noqa: PTH100


def _name_or_path(tokenizer: TokenizerLike) -> str | os.PathLike[str]:
    named = getattr(tokenizer, "path", tokenizer)
    if not isinstance(named, str | os.PathLike):
        raise InputError(
            f"A {type(tokenizer).__name__} cannot be loaded as a tokenizer.\n"
            "Give a path, a Hub id or the result of a build. Save any other tokenizer first."
        )
    return named


def _read(
    file: Path, is_part: bool, pre_tokenizer: Json | None, special_ids: Mapping[str, int] | None
) -> Saved:
    """`is_part` says that the file belongs with the settings that lie beside it."""
    suffix = file.suffix.lower()
    with damage_in(file):
        with file.open("rb") as content:
            # Llama 3 calls its rank file tokenizer.model.
            holds_ranks = suffix == ".tiktoken" or _RANK_LINES.match(content.read(256))
        if holds_ranks:
            return ranks.read_rank_file(file, pre_tokenizer, special_ids)
        if is_part:
            return hugging_face.read_with_settings(file)
        if ".model" in file.name.lower() or suffix == ".spm":
            return read_model_file(file)
        if suffix == ".json":
            return Saved(str(file), hugging_face.from_json(read_object(file)), is_whole=True)
        if suffix == ".txt":
            return Saved(str(file), vocab_files.read_word_pieces(file, {}, {}))
    if suffix in (".yaml", ".yml"):
        raise InputError(
            f"{file}: is a spec, not a tokenizer.\nBuild it first: tokspec build {file}"
        )
    raise InputError(
        f"{file}: is not a tokenizer's file.\n"
        "Give a folder, a tokenizer.json, a vocab.txt, a .tiktoken file or a SentencePiece .model."
    )
