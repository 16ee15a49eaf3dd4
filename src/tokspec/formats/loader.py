"""The one loader behind every command that takes a TOKENIZER."""

import os
import re
from dataclasses import replace
from pathlib import Path
from typing import Protocol

from tokspec.errors import InputError
from tokspec.formats import hub, tiktoken
from tokspec.formats.huggingface import reader
from tokspec.formats.huggingface.portable import to_portable
from tokspec.formats.names import Encoding, Repository, locate_name
from tokspec.formats.reading import damage_in, read_object, refuse_placeholder
from tokspec.formats.sentencepiece import read_model_file
from tokspec.formats.tekken import TEKKEN_FILE, is_tekken, read_tekken
from tokspec.formats.tiktoken import RankSettings
from tokspec.formats.tokenizer_files import TokenizerFiles, parse_tokenizer_json
from tokspec.formats.vocab_txt import read_vocab_txt
from tokspec.pipeline.bundle import Bundle


class HasPath(Protocol):
    """An object with a folder, such as the result of `build`."""

    @property
    def path(self) -> Path: ...


TokenizerLike = str | os.PathLike[str] | HasPath

_RANK_LINES = re.compile(rb"([A-Za-z0-9+/]+=* \d+\r?\n){4}")


def load_tokenizer(tokenizer: TokenizerLike, ranks: RankSettings | None = None) -> Bundle:
    """Load a folder, a file, a Hub id, a tiktoken encoding or a result, with every id kept."""
    files = find_tokenizer(tokenizer, ranks)
    with damage_in(files.file):
        bundle = to_portable(files)
        bundle.backend  # noqa: B018 (only `tokenizers` knows all that it refuses)
        if unlisted := bundle.template_tokens_without_id:
            raise InputError(
                f"{files.file}: its post-processor uses {unlisted[0]} and gives it no id.",
                "List the token in the template's special_tokens.",
            )
    return bundle


def find_tokenizer(tokenizer: TokenizerLike, ranks: RankSettings | None = None) -> TokenizerFiles:
    """Find a tokenizer and read its files as they are."""
    named = getattr(tokenizer, "path", tokenizer)
    if not isinstance(named, str | os.PathLike):
        raise InputError(
            f"A {type(tokenizer).__name__} cannot be loaded as a tokenizer.",
            "Give a path, a Hub id or the result of a build. Save any other tokenizer first.",
        )
    place = locate_name(named, Path())
    if isinstance(place, Encoding):
        return replace(tiktoken.read_encoding(place.name), name=place.name)
    if isinstance(place, Repository):
        folder = reader.download(*place)
        file = reader.vocabulary_file(folder, place.id)
        files = _read(file, True, ranks)
        source = files.source and files.source._replace(repository=place.id)
        name = "@".join(filter(None, place))
        return replace(files, name=name, revision=hub.commit_of(folder, place.id), source=source)
    file = reader.vocabulary_file(place, str(place)) if place.is_dir() else place
    with_folder = place.is_dir() or file.name in reader.VOCABULARY_FILES
    files = _read(file, with_folder, ranks)
    if not with_folder:
        return replace(files, name=file.stem)
    name = Path(os.path.abspath(file)).parent.name  # noqa: PTH100 (`resolve` would follow links)
    return replace(files, name=name, folder=file.parent)


def _read(file: Path, with_folder: bool, ranks: RankSettings | None) -> TokenizerFiles:
    """Pick the file's format. `with_folder` says that the settings beside it belong to it."""
    suffix = file.suffix.lower()
    refuse_placeholder(file)
    with damage_in(file):
        with file.open("rb") as opened:
            # Llama 3 calls its rank file tokenizer.model.
            holds_ranks = suffix == ".tiktoken" or _RANK_LINES.match(opened.read(256))
        if holds_ranks:
            return tiktoken.read_rank_file(file, ranks)
        if with_folder and file.name != TEKKEN_FILE:
            return reader.read_with_settings(file)
        if ".model" in file.name.lower() or suffix == ".spm":
            return read_model_file(file)
        if suffix == ".json":
            if is_tekken(content := read_object(file)):
                return read_tekken(file, content)
            return TokenizerFiles(str(file), parse_tokenizer_json(content), is_tokenizer_json=True)
        if suffix == ".txt":
            return TokenizerFiles(str(file), read_vocab_txt(file, {}, {}))
    if suffix in (".yaml", ".yml"):
        raise InputError(
            f"{file}: is a spec, not a tokenizer.", f"Build it first: tokspec build {file}"
        )
    raise InputError(
        f"{file}: is not a tokenizer's file.",
        "Give a folder, a tokenizer.json, a vocab.txt, a .tiktoken file or a SentencePiece .model.",
    )
