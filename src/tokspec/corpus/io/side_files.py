"""Tell the data files of a folder or an archive from the rest, such as a README."""

import json
import re
from pathlib import PurePosixPath
from posixpath import basename, dirname
from typing import Any

from tokspec.corpus.io.files import File
from tokspec.corpus.left_out import LeftOut
from tokspec.errors import InputError, reported_as

_DOCUMENTS = ("readme", "license", "licence", "copying", "changelog", "md5sums", "sha256sums")
_SIDE_FILES = {
    *(name + suffix for name in _DOCUMENTS for suffix in ("", ".md", ".txt", ".rst")),
    *("license-mit", "license-apache", "notice", "citation.cff", "desktop.ini"),
    *("metadata.json", "manifest.json", "dataset-metadata.json", "dataset_infos.json"),
    *("dataset_info.json", "dataset_dict.json", "_success", "_metadata", "_common_metadata"),
}
_CHECKSUM_OR_SPARK_LOG = re.compile(r"_(committed|started)_\d+|.+\.(md5|sha256|crc)")
_SAVE_AGAIN = "Copy or save the dataset again, into an empty folder."
_DATA = re.compile(r"|\.(txt|json\w*|ndjson|[ct]sv|parquet|arrow|feather|fasta|zip|tar|\d+)")
_SPLIT = re.compile(r"(?i)(?<![a-z])(train|test|validation|valid|val|dev|eval)(ing|set)?(?![a-z])")


def is_hidden(name: str) -> bool:
    return (name.startswith(".") and name not in (".", "..")) or name in ("__MACOSX", "Thumbs.db")


def is_side_file(path: str) -> bool:
    name = path.rpartition("/")[2].lower()
    return name in _SIDE_FILES or bool(_CHECKSUM_OR_SPARK_LOG.fullmatch(name))


def data_files(files: dict[str, File], left_out: LeftOut) -> dict[str, File]:
    """Choose among files, which are given by their paths with forward slashes."""
    for index in [path for path in files if path.endswith("dataset_dict.json")]:
        _keep_training_split(files, index, left_out)
    for index in [path for path in files if path.endswith("state.json")]:
        if index.removesuffix("state.json") + "dataset_info.json" in files:
            _keep_listed_shards(files, index, left_out)
    side = set(filter(is_side_file, files))
    # A README describes the data beside or below it. Among code or Markdown it is text too.
    data = (path for path in files if path not in side and _DATA.fullmatch(files[path].suffix))
    folders = set(map(dirname, data)) if side else ()
    described = {above for folder in folders for above in PurePosixPath(folder, "_").parents}
    dropped = {path for path in side if PurePosixPath(path).parent in described}
    left_out.add("side file", *map(basename, sorted(dropped)))
    return {path: file for path, file in files.items() if path not in dropped}


def _keep_training_split(files: dict[str, File], index: str, left_out: LeftOut) -> None:
    """Follow the list of splits that `save_to_disk` wrote."""
    folder, splits = index.removesuffix("dataset_dict.json"), _read_index(files[index], "splits")
    name = files[index].name.removesuffix("dataset_dict.json")
    if folder + "state.json" in files:
        raise InputError(f"{name} holds two saves: one with splits, and one without.", _SAVE_AGAIN)
    if "train" not in splits and len(splits) > 1:
        raise _unclear_split(name, splits, name + splits[0])
    chosen = "train" if "train" in splits else "".join(splits)
    if f"{folder}{chosen}/state.json" not in files:
        raise InputError(f"{name}{chosen}/state.json is missing.", _SAVE_AGAIN)
    left_out.add("other split", *(split for split in splits if split != chosen))
    for path in [path for path in files if path.startswith(folder) and path != index]:
        if not path.startswith(f"{folder}{chosen}/"):
            del files[path]


def _keep_listed_shards(files: dict[str, File], index: str, left_out: LeftOut) -> None:
    """Follow the list of shards that `save_to_disk` wrote. Others are caches, or an old save's."""
    folder, state = index.removesuffix("state.json"), files.pop(index)
    listed = {folder + entry["filename"] for entry in _read_index(state, "_data_files")}
    if missing := listed - files.keys():
        raise InputError(f"{state.name} lists {min(missing)}, which is missing.", _SAVE_AGAIN)
    for path in sorted(files.keys() - listed):
        if path.startswith(folder) and path.endswith(".arrow"):
            left_out.add("unlisted shard", path.removeprefix(folder))
            del files[path]


def _read_index(file: File, key: str) -> list[Any]:
    with file.open() as (content, _), reported_as(f"{file.name} is damaged", _SAVE_AGAIN):
        return json.load(content)[key]


def refuse_mixed_splits(paths: list[str], name: str, glob: str) -> None:
    """Ask which split to read, if most files are in one. `glob` has {} for a pattern."""
    named = [found for found in map(_SPLIT.search, paths) if found]
    splits = {found[1].lower(): found for found in named}
    if "train" in splits and len(splits) > 1 and 2 * len(named) > len(paths):
        train, path = splits["train"][1], splits["train"].string
        if any(train in found.string for found in named if found[1] != train):  # pretrain_test.txt
            train = path[max(0, splits["train"].start() - 1)].strip("/") + train
        pattern = f"**/*{train}*/**" if train in dirname(path) else f"**/*{train}*"
        examples = sorted(found.string.lstrip("/") for found in splits.values())
        raise _unclear_split(name, examples, glob.format(pattern))


def _unclear_split(name: str, splits: list[str], example: str) -> InputError:
    return InputError(
        f"{name}: it is not clear which split to train on. There are: {', '.join(splits)}.",
        f"Name it, as in `path: '{example}'`. For several, list each as a source.",
    )


def without_hidden(files: dict[str, File], left_out: LeftOut) -> dict[str, File]:
    """Drop the files that are hidden, or that lie in a hidden folder."""
    kept = {path: file for path, file in files.items() if not any(map(is_hidden, path.split("/")))}
    left_out.add("hidden file", *(path.lstrip("/") for path in files if path not in kept))
    return kept
