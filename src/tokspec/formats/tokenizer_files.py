"""Another's tokenizer, as its files have it: faults and all."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import tokenizers

from tokspec.errors import Error, InputError
from tokspec.formats.fixed_vocabulary import read_text
from tokspec.pipeline.bundle import Bundle
from tokspec.pipeline.hf import Json
from tokspec.spec.schema.components import STAGES

TOP_LEVEL_KEYS = ("version", "truncation", "padding", "added_tokens", *STAGES, "model")
_NO_FLAGS = {"single_word": False, "lstrip": False, "rstrip": False, "normalized": False}
_MODEL_DEFAULTS: dict[str, Json] = {
    "BPE": {
        "dropout": None,
        "unk_token": None,
        "continuing_subword_prefix": None,
        "end_of_word_suffix": None,
        "fuse_unk": False,
        "byte_fallback": False,
        "ignore_merges": False,
    },
    "Unigram": {"unk_id": None, "byte_fallback": False},
}


@dataclass(frozen=True)
class TokenizerFiles:
    """What each reader gives. A file that is not there is an empty dict."""

    file: str  # The one that holds the vocabulary, for messages.
    tokenizer: Json  # As a tokenizer.json of today, with every key present.
    config: Json = field(default_factory=dict)
    special_tokens_map: Json = field(default_factory=dict)
    model_config: Json = field(default_factory=dict)  # config.json
    added_ids: dict[str, int] = field(default_factory=dict)  # added_tokens.json
    templates: dict[str, str] = field(default_factory=dict)  # The .jinja files, by name.
    is_whole: bool = False  # The file is a tokenizer.json, and not something converted to one.
    has_folder: bool = False  # It was read together with the files beside it.

    @property
    def model_type(self) -> str:
        return str(self.model_config.get("model_type"))

    def stated_bundle(self) -> Bundle:
        """Its tokens with the ids that the files state, whether or not those hold."""
        tokenizer = {key: self.tokenizer[key] for key in TOP_LEVEL_KEYS}
        listed = self.config.get("added_tokens_decoder") if self.is_whole else None
        return Bundle(tokenizer, {"added_tokens_decoder": listed or {}}, {})


def tokenizer_json(model: Json, added_tokens: Iterable[Json] = (), **rest: Any) -> Json:
    """A whole tokenizer.json in today's form, whichever version wrote the parts."""
    stages = {key: rest.get(key) for key in STAGES}
    return {
        "version": "1.0",
        "truncation": None,
        "padding": None,
        "added_tokens": [added_token(**token) for token in added_tokens],
        **rest,
        **{
            key: value for key, value in json.loads(shell(stages).to_str()).items() if key in STAGES
        },
        "model": _standard_model(model),
    }


def shell(stages: Json) -> tokenizers.Tokenizer:
    """The stages of a tokenizer.json around an empty model, which loads at once."""
    empty = {"type": "WordLevel", "vocab": {}, "unk_token": ""}
    parts = {key: stages.get(key) for key in STAGES}
    return tokenizers.Tokenizer.from_str(json.dumps({**parts, "model": empty}))


def added_token(id: int, content: str, special: bool = True, **flags: Any) -> Json:
    stated = {flag: flags.get(flag, default) for flag, default in _NO_FLAGS.items()}
    return {"id": id, "content": content, **stated, "special": special}


def byte_level(adds_space: bool = False, cuts: bool = True) -> Json:
    flags = {"add_prefix_space": adds_space, "trim_offsets": True, "use_regex": cuts}
    return {"type": "ByteLevel", **flags}


def split_step(regex: str) -> Json:
    return {"type": "Split", "pattern": {"Regex": regex}, "behavior": "Isolated", "invert": False}


def sequence(key: str, steps: Iterable[Json]) -> Json | None:
    """A whole stage: None, the only step, or a Sequence."""
    listed = list(steps)
    return {"type": "Sequence", key: listed} if len(listed) > 1 else next(iter(listed), None)


def _standard_model(model: Json) -> Json:
    if "type" in model:
        kind = model["type"]
    elif "merges" in model:
        kind = "BPE"
    elif isinstance(model["vocab"], list):
        kind = "Unigram"
    else:
        kind = "WordPiece" if "continuing_subword_prefix" in model else "WordLevel"
    model = {"type": kind, **_MODEL_DEFAULTS.get(kind, {}), **model}
    if kind == "BPE":
        pairs = (merge.split(" ") if isinstance(merge, str) else merge for merge in model["merges"])
        model["merges"] = list(map(tuple, pairs))
    return model


def read_object(path: Path) -> Json:
    """The JSON object in a file, or an empty one if there is no such file."""
    if not path.exists():
        return {}
    text = read_content(path)
    with damage_in(path):
        content = json.loads(text)
    if not isinstance(content, dict):
        raise InputError(f"{path}: should hold a JSON object, not a {type(content).__name__}.")
    return content


def read_content(path: Path) -> str:
    """A file's text, with LF line ends."""
    refuse_placeholder(path)
    try:
        return read_text(str(path)).replace("\r\n", "\n").replace("\r", "\n")
    except InputError as error:  # Its advice is about corpora.
        raise InputError(
            f"{str(error).splitlines()[0]}", "Fetch or save the file again."
        ) from error


def refuse_placeholder(path: Path) -> None:
    """Refuse what a failed download leaves in a file's place."""
    with damage_in(path), path.open("rb") as file:
        head = file.read(64)
    if head.startswith(b"version https://git-lfs"):
        raise InputError(f"{path}: is only a Git LFS pointer.", "Fetch the file with: git lfs pull")
    if head.lstrip().lower().startswith((b"<!doctype html", b"<html")):
        raise InputError(
            f"{path}: is a web page, not a tokenizer's file.", "Download the raw file."
        )
    if not head:
        raise InputError(f"{path}: is empty.", "Fetch or save the file again.")


@contextmanager
def damage_in(file: str | Path) -> Iterator[None]:
    """Report as one sentence whatever goes wrong while a file's content is taken apart."""
    try:
        yield
    except (Error, KeyboardInterrupt, SystemExit, MemoryError):
        raise
    except OSError as error:
        raise InputError(f"{file}: cannot be read: {error.strerror}.") from error
    except BaseException as error:  # A panic in `tokenizers` is no Exception.
        cause = f"it has no {error}" if isinstance(error, KeyError) else str(error)
        raise InputError(
            f"{file}: is damaged: {' '.join(cause.split())[:200]}.", "Fetch or save the file again."
        ) from error
