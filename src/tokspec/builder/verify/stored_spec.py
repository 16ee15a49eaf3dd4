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
_SAMPLE = "model.superwords.sample"
_ORDER = "the order of special_tokens"


def spec_differences(
    spec: Spec, plan: Plan | None, folder: Path, record: dict[str, Any], progress: Progress
) -> list[str]:
    """A spec with a base is stored as it is written, so it needs no `plan`."""
    origin = tree.Origin(str(folder / "tokspec.yaml"))
    resolved = plan.pipeline.written_into(spec) if plan and not spec.base else spec
    wanted = _values(tree.parse_yaml(spec_text(resolved, folder).encode(), origin, []))
    table = tree.read_file(folder / "tokspec.yaml", origin, [])
    is_format_1 = table.first_line != FORMAT_LINE.strip()
    as_written = _values(table)
    migrate(table)
    stored = _values(table)

    may_be_fitted = is_format_1 or bool(record.get("fitted_to_memory"))
    excused = _filled_in(spec, plan, may_be_fitted) - wanted.keys()
    if may_be_fitted and stored.get(_SAMPLE, 0) < wanted.get(_SAMPLE, 0):
        excused.add(_SAMPLE)
    keys = [k for k in wanted | stored if wanted.get(k) != stored.get(k) and k not in excused]

    old_defaults = {key for key in stored if stored[key] != as_written.get(key)}
    if is_format_1 and stored.get("model.min_frequency") == 0:
        old_defaults.add("model.min_frequency")
    earlier = [key for key in keys if key in old_defaults and not _sets(spec, key)]
    if named := ", ".join(key for key in earlier if "." in key):
        progress.note(
            "check",
            f"{folder} was built with an earlier release's default for {named}, so a new build "
            "from this spec may differ. Its tokspec.yaml repeats it exactly.",
        )
    if any(key.startswith("special_tokens.") for key in keys):
        keys = [key for key in keys if key != _ORDER]
    return [_describe(key, wanted.get(key), stored.get(key)) for key in keys if key not in earlier]


def _filled_in(spec: Spec, plan: Plan | None, may_be_fitted: bool) -> set[str]:
    """The keys that a build stores with values that only it could know."""
    keys = {"model.superwords.regex", _SAMPLE} if spec.base else set()
    if plan and plan.method == FromDictionary(size=None):
        keys.add("model.vocab_size")
    if may_be_fitted:
        keys.add("model.sample_below")
    return keys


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
    data[_ORDER] = [token.content for token in spec.special_tokens.tokens()]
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
