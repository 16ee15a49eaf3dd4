"""Whether a count may take the place of a file: see formats/overwriting.py."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, count
from pathlib import Path

from tokspec.corpus import count_files
from tokspec.corpus.io.credentials import without_credentials
from tokspec.corpus.io.listing import find_files
from tokspec.corpus.readings import Reading
from tokspec.errors import InputError
from tokspec.formats.overwriting import back_up, input_obstacle, needs_backup
from tokspec.progress import Progress
from tokspec.spec.schema.root import Spec


def check_count_output(path: Path, spec: Spec, force: bool) -> None:
    """Refuse what the file and the spec alone show to be a loss."""
    if _has_content(path):
        needs_backup(_known_obstacle(path, spec, _sources_of(path)), force)


@contextmanager
def count_target(
    path: Path, readings: list[Reading], force: bool, progress: Progress
) -> Iterator[Path]:
    """Yield the path to save a finished count to. It replaces only a count of the same text."""
    now = [reading.to_record() for reading in readings]
    if not _has_content(path) or _digests(_sources_of(path)) == _digests(now):
        yield path
    elif force:
        back_up(path, progress)
        yield path
    else:
        stems = chain(["new"], (f"new-{number}" for number in count(2)))
        names = (path.with_name(f"{path.stem}.{stem}{path.suffix}") for stem in stems)
        new = next(name for name in names if not os.path.lexists(name))
        yield new
        needs_backup(f"{path} holds the counts of another text. The new ones are in {new}.", force)


def _has_content(path: Path) -> bool:
    return path.is_file() and path.stat().st_size > 0


def _known_obstacle(path: Path, spec: Spec, earlier: list[dict] | None) -> str | None:
    if earlier is None:
        return f"{path} exists, and is not a count file."
    if obstacle := input_obstacle([path], (source.location for source in spec.corpus)):
        return obstacle
    names = [source["name"] for source in earlier]
    ours = [Reading(without_credentials(s.location)).to_record()["name"] for s in spec.corpus]
    if names != ours and not any(source.texts for source in spec.corpus):
        return f"{path} holds the counts of another corpus: {', '.join(names)}."
    return None


def _sources_of(path: Path) -> list[dict] | None:
    try:
        header = count_files.read_header(find_files(str(path))[0])
    except InputError:
        return None
    return header.sources if header else None


def _digests(sources: list[dict] | None) -> list[tuple[int, str]]:
    return [(source["bytes"], source["digest"]) for source in sources or ()]
