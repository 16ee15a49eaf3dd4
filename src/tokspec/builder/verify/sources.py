"""Compare a spec's sources with those that a folder's record lists."""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from tokspec.builder.description import parallel_digest
from tokspec.corpus import count_files
from tokspec.corpus.corpus import Corpus
from tokspec.corpus.io.files import STANDARD_INPUT
from tokspec.corpus.readings import Reading, published_name
from tokspec.errors import InputError
from tokspec.progress import Progress
from tokspec.spec.method_validation import sources_by_language
from tokspec.spec.schema.root import Spec
from tokspec.spec.schema.sources import Source
from tokspec.spec.writing import to_data, to_line

# These change the counts, and not the text that the digest is taken of.
_MIX_KEYS = ("weight", "share", "language")
_SKIP = "pass --without-corpus to check all else"


def source_differences(
    spec: Spec, recorded: list[dict[str, Any]], default_split: str | None, progress: Progress
) -> Iterator[str]:
    """Read the sources, and yield how they differ. `default_split` falls back on the record."""
    sources = _sources(spec)
    if recorded and not sources:
        yield f"the spec names no corpus to compare with the build's. Name it, or {_SKIP}."
    elif len(sources) != len(recorded):
        yield _other_number(sources, recorded)
    else:
        for source, entry in zip(sources, recorded, strict=True):
            split = default_split or entry["options"].get("split", "file")
            yield from _text_differences(source, entry, split, bool(spec.model.forbid), progress)
            yield from _option_differences(source, to_data(source, set_only=True), entry, _MIX_KEYS)


def listing_differences(
    spec: Spec, recorded: list[dict[str, Any]], default_split: str | None
) -> Iterator[str]:
    """Yield how the sources' names and options differ. None of them is opened."""
    sources = _sources(spec)
    if sources and len(sources) != len(recorded):
        yield _other_number(sources, recorded)
        return
    for source, entry in zip(sources, recorded, strict=False):
        name, options = source.name, to_data(source, set_only=True)
        keys = (options.keys() | entry["options"].keys()) - {"path", "counts", "texts"}
        if "split" in entry["options"] and not source.limit:
            options.setdefault("split", default_split or entry["options"]["split"])
        elif "split" not in options:
            keys.discard("split")
        if published_name(name) != entry["name"] and source.location != STANDARD_INPUT:
            yield f"the spec names the source {name}, and the build read {entry['name']}."
        yield from _option_differences(source, options, entry, keys)


def parallel_differences(spec: Spec, record: dict[str, Any], without_corpus: bool) -> Iterator[str]:
    """Compare the text by which languages are balanced. It may be absent with the corpus."""
    balance = spec.model.balance_settings
    if not (balance and balance.parallel):
        return
    if without_corpus and not (record.get("parallel") and Path(balance.parallel).is_dir()):
        return
    try:
        digest = parallel_digest(spec)
    except InputError as error:
        yield f"the parallel text cannot be read: {error.cause}"
        return
    if digest is None:
        name = published_name(balance.parallel)
        yield f"the parallel text {name} is not a folder here. Restore it, or {_SKIP}."
    elif "parallel" not in record:
        yield f"the build recorded no checksum of its parallel text. Build it again, or {_SKIP}."
    elif digest != record["parallel"]:
        yield "the parallel text differs from the one that the build read."


def _sources(spec: Spec) -> list[Source]:
    if spec.model.balance_settings:
        return [source for group in sources_by_language(spec).values() for source in group]
    return list(spec.corpus)


def _other_number(sources: list[Source], recorded: list[dict[str, Any]]) -> str:
    names = ", ".join(entry["name"] for entry in recorded) or "none"
    return f"the spec has {len(sources)} sources, and the build had {len(recorded)}: {names}."


def _text_differences(
    source: Source, entry: dict[str, Any], split: str, whole_lines: bool, progress: Progress
) -> Iterator[str]:
    try:
        _refuse_waiting(source)
        now = _read(Corpus([source], split, whole_lines), progress).to_record()
    except InputError as error:
        yield f"the source {source.name} cannot be read: {error.cause} Restore it, or {_SKIP}."
        return
    if (now["bytes"], now["digest"]) != (entry["bytes"], entry["digest"]):
        yield f"the source {source.name} differs from the {entry['name']} that the build read."


def _option_differences(
    source: Source, options: dict[str, Any], entry: dict[str, Any], keys: Iterable[str]
) -> Iterator[str]:
    defaults = {key: field.default for key, field in Source.model_fields.items()}
    for key in sorted(keys):
        now, then = ((defaults | each).get(key) for each in (options, entry["options"]))
        if now != then:
            yield f"{key} of {source.name} is {to_line(now)}, and was {to_line(then)} in the build."


def _refuse_waiting(source: Source) -> None:
    """Refuse a named pipe or a terminal, which might keep a CI job waiting for ever."""
    if source.texts or "://" in source.location:
        return
    if source.location == STANDARD_INPUT:
        is_endless = sys.stdin.isatty()
    else:
        is_endless = Path(source.location).is_fifo()
    if is_endless:
        raise InputError("it is a pipe or a terminal. Give its text on standard input.")


def _read(corpus: Corpus, progress: Progress) -> Reading:
    [reading] = corpus.readings
    with progress.stage("Reading", corpus.size or None) as advance:
        for shard in corpus.shards:
            if shard.header:
                for columns in count_files.read_columns(shard.files[0], shard.header):
                    reading.show_columns(*columns[:3])
            else:
                for _ in shard.blocks(reading, advance):
                    pass
    return reading
