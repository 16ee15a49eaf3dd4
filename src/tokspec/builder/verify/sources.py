"""Compare a spec's sources with those that a folder's record lists."""

from collections.abc import Iterator
from typing import Any

from tokspec.corpus import count_files
from tokspec.corpus.corpus import Corpus
from tokspec.corpus.io.listing import find_files
from tokspec.corpus.readings import Reading, published_name
from tokspec.errors import InputError
from tokspec.progress import Progress
from tokspec.spec.method_validation import sources_by_language
from tokspec.spec.schema.root import Spec
from tokspec.spec.schema.sources import Source
from tokspec.spec.writing import to_data, to_line

# These change the counts, and not the text that the digest is taken of.
_MIX_KEYS = ("weight", "share", "language")


def source_differences(
    spec: Spec, recorded: list[dict[str, Any]], default_split: str | None, progress: Progress
) -> Iterator[str]:
    """Yield how the sources differ. Without a `default_split`, use the recorded one."""
    sources = list(spec.corpus)
    if spec.model.balance_settings:
        sources = [source for group in sources_by_language(spec).values() for source in group]
    if recorded and not sources:
        progress.note("The spec names no corpus, so no source was checked.")
    elif len(sources) != len(recorded):
        names = ", ".join(entry["name"] for entry in recorded) or "none"
        yield f"the spec has {len(sources)} sources, and the build had {len(recorded)}: {names}."
    else:
        for source, entry in zip(sources, recorded, strict=True):
            split = default_split or entry["options"].get("split", "file")
            yield from _differences(source, entry, split, progress)


def _differences(
    source: Source, entry: dict[str, Any], split: str, progress: Progress
) -> Iterator[str]:
    name, options = source.name, to_data(source, set_only=True)
    if _is_reachable(source):
        keys: Any = _MIX_KEYS
        try:
            now = _read(source, split, progress).to_record()
        except InputError as error:
            yield f"the source {name} can no longer be read: {error.cause}"
            return
        if (now["bytes"], now["digest"]) != (entry["bytes"], entry["digest"]):
            yield f"the source {name} differs from the {entry['name']} that the build read."
    else:
        progress.note(f"{name} cannot be reached, so its text was not checked.")
        keys = (options.keys() | entry["options"].keys()) - {"path", "counts"}
        if "split" in entry["options"] and not source.limit:
            options.setdefault("split", split)
        elif "split" not in options:
            keys.discard("split")
        if published_name(name) != entry["name"] and source.location != "-":
            yield f"the spec names the source {name}, and the build read {entry['name']}."
    defaults = {key: field.default for key, field in Source.model_fields.items()}
    for key in sorted(keys):
        now, then = ((defaults | each).get(key) for each in (options, entry["options"]))
        if now != then:
            yield f"{key} of {name} is {to_line(now)}, and was {to_line(then)} in the build."


def _is_reachable(source: Source) -> bool:
    """Tell whether a source can be read now. A pipe cannot, since it might block for ever."""
    if source.texts:
        return True
    try:
        files = find_files(source.location)
    except InputError:
        return False
    return "://" in source.location or all(file.version for file in files)


def _read(source: Source, split: str, progress: Progress) -> Reading:
    corpus = Corpus([source], split)
    [reading] = corpus.readings
    with progress.stage("Reading", corpus.size or None) as advance:
        for shard in corpus.shards:
            if shard.header:
                for columns in count_files.read_columns(shard.files[0], shard.header):
                    reading.show_columns(*columns)
            else:
                for _ in shard.blocks(reading, advance):
                    pass
    return reading
