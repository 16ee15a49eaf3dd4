"""Compare what a spec would store in a folder with what is stored there."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from tokspec.builder.description import published
from tokspec.errors import SpecError
from tokspec.folders import STORED_SPEC
from tokspec.pipeline.hf import Json
from tokspec.progress import Progress
from tokspec.spec import tree
from tokspec.spec.migration import OLD_DEFAULTS, migrate
from tokspec.spec.schema.root import Spec
from tokspec.spec.schema.tokens import ROLES
from tokspec.spec.writing import to_data, to_line
from tokspec.terminal import clip_to_difference

_SHOWN_WIDTH = 60
_SAMPLE = "model.superwords.sample"
_ORDER = "the order of special_tokens"


def spec_differences(requested: Spec, folder: Path, record: Json, progress: Progress) -> list[str]:
    """Compare a spec with the one that the build was given, and with the one that it stored."""
    origin = tree.Origin(str(folder / STORED_SPEC), folder=folder)
    wanted = _values(tree.from_python(published(requested), origin))
    table = tree.read_file(folder / STORED_SPEC, origin, [])
    version, stored = migrate(table), _values(table)
    if "spec" in record:
        asked = _values(tree.from_python(record["spec"] | {"base": requested.base}, origin))
    else:
        asked = _as_requested(stored, wanted, record)
    if outdated := _old_defaults(requested, version, asked):
        for key in outdated:
            del asked[key]
            wanted.pop(key, None)
        progress.note(
            f"{folder} was built with an earlier release's default for {' and '.join(outdated)}, "
            "so a new build from this spec may differ. Its tokspec.yaml has the old value.",
        )
    return min((_differences(wanted, built) for built in (asked, stored)), key=len)


def _old_defaults(requested: Spec, version: int, asked: Json) -> list[str]:
    """List the keys that the spec leaves unset, and for which the build had an older default."""
    written = dict(_flattened(to_data(requested, set_only=True)))
    return [
        key
        for key, (last_version, value) in OLD_DEFAULTS.items()
        if version <= last_version and asked.get(key) == value and key not in written
    ]


def _as_requested(stored: Json, wanted: Json, record: Json) -> Json:
    """Recover the requested spec of a format 1 record, which kept only the stored spec."""
    filled_in = ["lossy", "model.max_input_chars_per_word", "model.superwords.regex", _SAMPLE]
    filled_in += ["model.vocab_size"] if wanted.get("segmenter.type") == "jieba" else []
    if record.get("fitted_to_memory") or record.get("versions", {}).get("tokspec") == "0.1.0":
        filled_in.append("model.sample_below")
        if stored.get(_SAMPLE, 0) < wanted.get(_SAMPLE, 0):
            stored = stored | {_SAMPLE: wanted[_SAMPLE]}
    return {key: value for key, value in stored.items() if key in wanted or key not in filled_in}


def _differences(wanted: Json, built: Json) -> list[str]:
    keys = [key for key in wanted | built if wanted.get(key) != built.get(key)]
    if any(key.startswith("special_tokens.") for key in keys):
        keys = [key for key in keys if key != _ORDER]
    return [_describe(key, wanted.get(key), built.get(key)) for key in keys]


def _values(table: tree.Table) -> dict[str, Any]:
    """Flatten a spec to dotted keys, as this release reads it. The base is checked apart."""
    # A segmenter's model is stored under a name that no longer leads to it.
    readable = {
        key: value for key, value in table.items() if key not in ("segmenter", "spec_version")
    }
    try:
        spec = Spec.model_validate(readable, context=[])
    except ValidationError as error:
        cause = f"{table.origin}: cannot be read by this release."
        raise SpecError(cause, "Use the tokspec that built the folder.") from error
    data = to_data(spec, set_only=bool(spec.base))
    if data.pop("base", None):
        data.setdefault("model", {}).pop("type", None)
        data = {key: value for key, value in data.items() if value != {} or key == "model"}
    # The order in which the special tokens are written is that of their ids.
    data[_ORDER] = [token.content for token in spec.special_tokens.tokens()]
    return dict(_flattened(data | {"segmenter": table.get("segmenter")}))


def _flattened(data: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in data.items():
        if isinstance(value, dict) and "content" not in value:
            yield f"{prefix}{key}", "set"
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", "removed" if value is None and key in ROLES else value


def _describe(key: str, wanted: Any, stored: Any) -> str:
    """Describe the first place in a list or mapping where the two values differ."""
    if key == "model.forbid":  # This and the next are known only by a digest.
        return f"{key} has other entries than in the build."
    if key.startswith("model.require.") and key.endswith(".tokenizer") and wanted and stored:
        return f"{key} has other tokens than in the build."
    if isinstance(wanted, list) and isinstance(stored, list):
        wanted, stored = dict(enumerate(wanted)), dict(enumerate(stored))
    if isinstance(wanted, dict) and isinstance(stored, dict):
        inner = next(name for name in wanted | stored if wanted.get(name) != stored.get(name))
        return _describe(f"{key}.{inner}", wanted.get(inner), stored.get(inner))
    now, then = clip_to_difference(_shown(wanted), _shown(stored), _SHOWN_WIDTH)
    return f"{key} is {now} in the spec, and was {then} in the build."


def _shown(value: Any) -> str:
    return "unset" if value is None else to_line(to_data(value))
