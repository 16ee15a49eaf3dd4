"""Compare what a spec would store in a folder with what is stored there."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from tokspec.builder.provenance import spec_text
from tokspec.errors import SpecError
from tokspec.pipeline.plan import FromDictionary, Plan
from tokspec.progress import Progress
from tokspec.spec import tree
from tokspec.spec.migration import FORMAT_LINE, migrate
from tokspec.spec.schema.root import Spec
from tokspec.spec.writing import to_data, to_line
from tokspec.terminal import clip

_SHOWN_WIDTH = 60


def spec_differences(
    spec: Spec, plan: Plan | None, folder: Path, record: dict[str, Any], progress: Progress
) -> Iterator[str]:
    """A spec with a base is stored as it is written, so it needs no `plan`."""
    origin = tree.Origin(str(folder / "tokspec.yaml"))
    resolved = plan.pipeline.written_into(spec) if plan and not spec.base else spec
    wanted = _values(tree.parse_yaml(spec_text(resolved, folder).encode(), origin, []))
    table = tree.read_file(folder / "tokspec.yaml", origin, [])
    is_format_1 = table.first_line != FORMAT_LINE.strip()
    as_stored = _values(table)
    migrate(table)
    stored = _values(table)

    unstated = set()  # What the build filled in by itself.
    if spec.base:
        unstated |= {"model.superwords.regex", "model.superwords.sample"}
    if plan and plan.method == FromDictionary(size=None):
        unstated.add("model.vocab_size")
    if is_format_1 or record.get("fitted_to_memory"):
        unstated.add("model.sample_below")
        key = "model.superwords.sample"
        if stored.get(key, 0) < wanted.get(key, 0):
            stored[key] = wanted[key]
    migrated = [key for key in stored if stored[key] != as_stored.get(key)]
    if earlier := [
        key for key in migrated if stored[key] != wanted.get(key) and not _sets(spec, key)
    ]:
        progress.note(
            "check",
            f"{folder} was built with an earlier release's default for {', '.join(earlier)}, so a "
            "new build from this spec may differ. Its tokspec.yaml repeats it exactly.",
        )
    for key in wanted | stored:
        is_excused = key in earlier or (key in unstated and key not in wanted)
        if wanted.get(key) != stored.get(key) and not is_excused:
            yield _describe(key, wanted.get(key), stored.get(key))


def _sets(spec: Spec, key: str) -> bool:
    section, _, name = key.partition(".")
    return bool(getattr(spec, section).is_set(name) if name else spec.is_set(section))


def _values(table: tree.Table) -> dict[str, Any]:
    """Each value under its dotted key, as this release reads it. A base is checked by itself."""
    # A segmenter's model is stored under a name that no longer leads to it.
    readable = {key: value for key, value in table.items() if key != "segmenter"}
    try:
        spec = Spec.model_validate(readable, context=[])
    except ValidationError as error:
        cause = f"{table.origin}: cannot be read by this release."
        raise SpecError(cause, "Use the tokspec that built the folder.") from error
    data = to_data(spec, set_only=bool(spec.base))
    if data.pop("base", None):
        data.setdefault("model", {}).pop("type", None)
        data = {key: value for key, value in data.items() if value != {}}
    # The order in which the special tokens are written is that of their ids.
    data["special_tokens, in order"] = [token.content for token in spec.special_tokens.tokens()]
    return dict(_flattened(data | {"segmenter": table.get("segmenter")}))


def _flattened(data: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in data.items():
        if isinstance(value, dict) and "content" not in value:
            yield f"{prefix}{key}", "set"
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def _describe(key: str, wanted: Any, stored: Any) -> str:
    """Name the first place in a list or mapping where the two part."""
    if isinstance(wanted, list) and isinstance(stored, list):
        wanted, stored = dict(enumerate(wanted)), dict(enumerate(stored))
    if isinstance(wanted, dict) and isinstance(stored, dict):
        inner = next(name for name in wanted | stored if wanted.get(name) != stored.get(name))
        return _describe(f"{key}.{inner}", wanted.get(inner), stored.get(inner))
    return f"{key} is {_shown(wanted)} in the spec, and was {_shown(stored)} in the build."


def _shown(value: Any) -> str:
    return "unset" if value is None else clip(to_line(to_data(value)), _SHOWN_WIDTH)
