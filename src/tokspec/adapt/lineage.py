"""Record a folder's base, so that `resize` can map a model's rows to the new ids."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from tokspec.errors import InputError
from tokspec.folders import digest_of, own_files, read_record
from tokspec.formats.huggingface.portable import class_arguments
from tokspec.formats.reading import read_object
from tokspec.pipeline.bundle import Bundle, to_json
from tokspec.progress import Progress
from tokspec.spec.migration import record_beside
from tokspec.spec.schema.components import STAGES
from tokspec.spec.schema.root import Spec
from tokspec.spec.tree import Problem, refusal

ID_MAP = "id_map.json"


def vocabulary_digest(bundle: Bundle) -> str:
    """Hash what the ids mean, whatever files the tokenizer came from."""
    return _digest(bundle.vocabulary.tokens)


def pipeline_digest(bundle: Bundle) -> str:
    """Hash the stages, merges, roles and template that a build takes from its base."""
    stages = [bundle.steps(stage) for stage in STAGES]
    model, template = bundle.model, bundle.config.get("chat_template")
    return _digest(
        [stages, model.merges, model.scores, bundle.added_tokens, bundle.roles, template]
    )


def settings_digest(bundle: Bundle) -> str:
    """Hash the model's options, the config, the class and a processor's files."""
    model = bundle.tokenizer_json["model"]
    options = {key: value for key, value in model.items() if key not in ("vocab", "merges")}
    config = bundle.config
    if source := bundle.source:  # Not with the class's defaults, which vary with transformers.
        listed = [config.get(key) for key in ("additional_special_tokens", "extra_special_tokens")]
        named = source.config.get("tokenizer_class") or source.tokenizer_class
        config = {"class": named, "listed": listed, "arguments": class_arguments(source.config)}
    files = {name: digest_of(content) for name, content in bundle.extra_files.items()}
    return _digest([options, bundle.model.size, config, files])


# The keys of a record, which together cover all that a build takes from its base.
DIGESTS = {
    "vocabulary": vocabulary_digest,
    "pipeline": pipeline_digest,
    "settings": settings_digest,
}


def _digest(value: object) -> str:
    return digest_of(json.dumps(value, sort_keys=True, check_circular=False).encode())


def base_record(base: Bundle, new_ids: dict[int, int], names: dict[str, str]) -> dict[str, Any]:
    earlier = ((base.folder and recorded_base(base.folder)) or {}).get("renamed", {})
    return {
        "name": base.name,
        "revision": base.revision,
        "vocab_size": base.size,
        **{key: digest(base) for key, digest in DIGESTS.items()},
        "earlier": _earlier_vocabularies(base),
        "id_map": None if is_unmoved(base, new_ids) else ID_MAP,
        # Each text that an ancestor had for a token. It still finds the row once ids have moved.
        "renamed": {old: names.get(new, new) for old, new in earlier.items()} | names,
    }


def _earlier_vocabularies(loaded: Bundle) -> list[str]:
    """List the base's ancestors with no id moved since. Their models can be resized too."""
    recorded = recorded_base(loaded.folder) if loaded.folder else None
    if not recorded or recorded["id_map"]:
        return []
    return [*recorded["earlier"], recorded["vocabulary"]]


def recorded_base(folder: Path) -> dict[str, Any] | None:
    """Return the folder's record of its base, unless its tokenizer changed since the build."""
    recorded = read_record(folder).get("base")
    return recorded if recorded and "tokenizer.json" in own_files(folder) else None


def changed_part(
    base: Bundle, recorded: dict[str, Any], parts: Iterable[str] = DIGESTS
) -> str | None:
    """Name the first part of a base that differs from its record. Older records lack some."""
    changed = (part for part in parts if part in recorded and recorded[part] != DIGESTS[part](base))
    return next(changed, None)


def compare_with_stored_base(spec: Spec, base: Bundle, progress: Progress) -> None:
    """Say if a folder's own spec is given another base than the one that it was built from."""
    recorded = record_beside(spec.origin()).get("base") or {}
    if not (part := changed_part(base, recorded, ("vocabulary", "pipeline"))):
        return
    cause = f"{base.name} now has another {part} than when this spec was stored."
    if part == "vocabulary" and spec.adapt.remove_ids:
        fix = "These ids would name other tokens. Build from your own spec, with adapt.remove."
        raise refusal([Problem(spec.adapt.origin("remove_ids"), cause, fix)])
    progress.note(
        f"{cause} It was changed, or is now read more exactly, so the result may differ from the "
        "folder's. To keep that tokenizer, write `base: FOLDER`."
    )


def id_map_file(base: Bundle, new_ids: dict[int, int]) -> dict[str, bytes]:
    return {} if is_unmoved(base, new_ids) else {ID_MAP: to_json(new_ids)}


def is_unmoved(base: Bundle, new_ids: dict[int, int]) -> bool:
    return len(new_ids) == base.size and list(new_ids) == list(new_ids.values())


def read_id_map(folder: Path, recorded: dict[str, Any]) -> dict[int, int] | None:
    """Read the map from old ids to new ones, or return None if no id moved."""
    if not recorded["id_map"]:
        return None
    if ID_MAP not in own_files(folder):
        raise InputError(
            f"{folder / ID_MAP}: is missing or has changed.", "Build the folder again."
        )
    return {int(old): new for old, new in read_object(folder / ID_MAP).items()}
