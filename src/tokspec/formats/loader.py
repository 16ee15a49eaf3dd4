"""The one loader behind every command that takes a TOKENIZER."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol

from tokspec.errors import InputError
from tokspec.formats import tiktoken, transformers_folder, vocab_files
from tokspec.formats.names import Encoding, Repository, locate
from tokspec.formats.portable import to_portable
from tokspec.formats.sentencepiece import read_model_file
from tokspec.formats.tokenizer_files import Json, TokenizerFiles, damage_in, read_object
from tokspec.pipeline.bundle import Bundle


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
    saved: TokenizerFiles
    folder: Path | None = None
    repository: str | None = None
    revision: str | None = None


def load_tokenizer(
    tokenizer: TokenizerLike,
    *,
    relative_to: Path = Path(),
    pre_tokenizer: Json | None = None,
    special_ids: Mapping[str, int] | None = None,
) -> Bundle:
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
        place = {"name": found.name, "folder": found.folder, "revision": found.revision}
        bundle = replace(to_portable(found.saved), **place)  # type: ignore[arg-type]
        bundle.backend  # noqa: B018 (only the stock library knows all that it refuses)
    return bundle


def find_tokenizer(
    tokenizer: TokenizerLike,
    relative_to: Path = Path(),
    pre_tokenizer: Json | None = None,
    special_ids: Mapping[str, int] | None = None,
) -> Found:
    place = locate(_name_or_path(tokenizer), relative_to)
    if isinstance(place, Encoding):
        return Found(place.name, tiktoken.read_encoding(place.name))
    if isinstance(place, Repository):
        folder = transformers_folder.download(*place)
        file = transformers_folder.vocabulary_file(folder, place.id)
        saved = _read(file, True, pre_tokenizer, special_ids)
        name = "@".join(filter(None, place))
        return Found(name, saved, repository=place.id, revision=folder.name)
    file = transformers_folder.vocabulary_file(place, str(place)) if place.is_dir() else place
    is_part = place.is_dir() or file.name in transformers_folder.VOCABULARY_FILES
    saved = _read(file, is_part, pre_tokenizer, special_ids)
    if not is_part:
        return Found(file.stem, saved)
    return Found(Path(os.path.abspath(file)).parent.name, saved, file.parent)  # noqa: PTH100


def _name_or_path(tokenizer: TokenizerLike) -> str | os.PathLike[str]:
    named = getattr(tokenizer, "path", tokenizer)
    if not isinstance(named, str | os.PathLike):
        raise InputError(
            f"A {type(tokenizer).__name__} cannot be loaded as a tokenizer.",
            "Give a path, a Hub id or the result of a build. Save any other tokenizer first.",
        )
    return named


def _read(
    file: Path, is_part: bool, pre_tokenizer: Json | None, special_ids: Mapping[str, int] | None
) -> TokenizerFiles:
    """`is_part` says that the file belongs with the settings that lie beside it."""
    suffix = file.suffix.lower()
    with damage_in(file):
        with file.open("rb") as content:
            # Llama 3 calls its rank file tokenizer.model.
            holds_ranks = suffix == ".tiktoken" or _RANK_LINES.match(content.read(256))
        if holds_ranks:
            return tiktoken.read_rank_file(file, pre_tokenizer, special_ids)
        if is_part:
            return transformers_folder.read_with_settings(file)
        if ".model" in file.name.lower() or suffix == ".spm":
            return read_model_file(file)
        if suffix == ".json":
            return TokenizerFiles(
                str(file), transformers_folder.from_json(read_object(file)), is_whole=True
            )
        if suffix == ".txt":
            return TokenizerFiles(str(file), vocab_files.read_word_pieces(file, {}, {}))
    if suffix in (".yaml", ".yml"):
        raise InputError(
            f"{file}: is a spec, not a tokenizer.", f"Build it first: tokspec build {file}"
        )
    raise InputError(
        f"{file}: is not a tokenizer's file.",
        "Give a folder, a tokenizer.json, a vocab.txt, a .tiktoken file or a SentencePiece .model.",
    )
