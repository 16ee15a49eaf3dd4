"""Tell the data files of a folder or an archive from its side files, such as a README."""

import re
from pathlib import PurePosixPath

from tokspec.corpus.io.files import File
from tokspec.corpus.left_out import LeftOut

_SIDE_FILE = re.compile(
    r"""(readme|licen[cs]e|copying|notice|changelog|citation)
          ([-_.](?-i:[A-Z\d][\w.-]*?))?(\.(md|txt|rst|cff))?
      | (metadata|manifest|dataset_infos?|dataset_dict|dataset-metadata|state)\.json
      | _(success|metadata|common_metadata|(committed|started)_\w+)
      | (md5|sha\d+|check)sums?(\.txt)? | .+\.(md5|sha\d+|crc)
      | cache-[\da-f]{16}.*\.arrow  # What `datasets` keeps of a map or a filter.
      | desktop\.ini
    """,
    re.VERBOSE | re.IGNORECASE,
)
_DATA_SUFFIXES = re.compile(
    r"|\.(txt|json\w*|ndjson|[ct]sv|parquet|arrow|feather|fa|f[an]a|fasta|zip|tar|\d+)"
)


def is_hidden(name: str) -> bool:
    return name.startswith(".") or name in ("__MACOSX", "Thumbs.db")


def data_files(files: dict[str, File], left_out: LeftOut) -> list[File]:
    """Choose among files, which are given by their paths with forward slashes.

    Beside code or Markdown a README is text like the rest. Beside data it is not.
    """
    datasets = [PurePosixPath(path).parent for path in files if path.endswith("dataset_dict.json")]
    trains = {folder / "train" for folder in datasets}
    trains &= {PurePosixPath(path).parent for path in files} if trains else set()
    data, side, splits = {}, {}, set()
    for path, file in files.items():
        folder = PurePosixPath(path).parent if trains else None
        if folder and folder not in trains and folder.parent / "train" in trains:
            splits.add(folder)
        elif _SIDE_FILE.fullmatch(path.rpartition("/")[2]):
            side[path] = file
        else:
            data[path] = file
    left_out.add("other split", *sorted(folder.name for folder in splits))
    if not (side and _are_mostly_data(list(data.values()))):
        return [file for path, file in files.items() if path in data or path in side]
    left_out.add("side file", *(path.rpartition("/")[2] for path in side))
    return list(data.values())


def _are_mostly_data(files: list[File]) -> bool:
    """Tell whether most are data, by number or by size: one shard may lie beside a script."""
    shards = [file for file in files if _DATA_SUFFIXES.fullmatch(file.suffix)]
    shard_bytes = sum(file.size or 0 for file in shards)
    return 2 * len(shards) > len(files) or 2 * shard_bytes > sum(file.size or 0 for file in files)


def without_hidden(files: dict[str, File], left_out: LeftOut) -> dict[str, File]:
    """Drop the files that are hidden, or that lie in a hidden folder."""
    kept = {}
    for path, file in files.items():
        if any(map(is_hidden, path.split("/"))):
            left_out.add("hidden file", path.lstrip("/"))
        else:
            kept[path] = file
    return kept
