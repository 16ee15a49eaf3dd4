"""Read a stored spec of an earlier release as that release meant it.

Where a default has changed, the old value is written in. Where the old result was a fault, it is
not repeated, and a note says that the result may differ.
"""

from dataclasses import replace
from functools import reduce
from pathlib import Path
from typing import Any

from tokspec.errors import SpecError
from tokspec.folders import STORED_SPEC, read_record
from tokspec.spec.schema.fields import as_list
from tokspec.spec.tree import Origin, Table

SPEC_VERSION = 3
# The keys whose default has changed: the last version that had the old one, and its value.
OLD_DEFAULTS = {
    "model.min_frequency": (1, 0),
    "model.dedup": (2, False),
    "model.superwords.max_length": (2, 2**31),
}

# Before `spec_version`, a comment told the format.
_MARKERS = {
    "# tokspec stored spec, format 2": 2,
    "# The resolved spec, less its corpus. To repeat the build:": 1,
    "# The spec, less its corpus. Every other value is the base's. To repeat the build:": 1,
}
_DROPPED_KEYS = ("weighted_frequency", "keep_unused", "whole_words", "keep_stages")
_FIXED_FAULTS = {
    "remove": "remove now also takes out the tokens that served only a removed one",
    "extend_by": "extend_by now adds only tokens of the base's kinds that save text and are used",
    "retrain": "retrain now keeps apart what the base keeps apart",
    "prune_to": "prune_to now keeps every printable ASCII character and the chat template's words",
    "weighted_frequency": "whether a string was seen once is now counted, whatever its weight",
    "whole_words": "added words that are Korean, or new to the base, now match before an ending",
    "keep_stages": "the base's decoder and offsets now follow a stage that is replaced",
}


def record_beside(origin: Origin) -> dict[str, Any]:
    """Return the record of the folder that stores a spec, or an empty one for any other spec."""
    return read_record(origin.folder) if Path(origin.name).name == STORED_SPEC else {}


def migrate(table: Table) -> int:
    """Bring the tree of a spec up to date, and return the version that it had."""
    record = record_beside(table.origin)
    version = _version_of(table, record)
    if version == SPEC_VERSION:
        return version
    model, adapt = _section(table, "model"), _section(table, "adapt")
    dropped = {key: model.pop(key, None) or adapt.pop(key, None) for key in _DROPPED_KEYS}
    faults = {key: value in ("true", True) for key, value in dropped.items()}
    faults |= {key: bool(adapt.get(key)) for key in ("remove", "extend_by", "retrain", "prune_to")}
    if _learns(table):
        _write_old_defaults(table, version)
    if version == 1:
        _write_defaults_of_format_1(table)
        faults["whole_words"] |= "base" in table and "added_tokens" in table
        faults["keep_stages"] |= "base" in table and bool(
            table.keys() & {"normalizer", "pre_tokenizer"}
        )
    options = {key for source in record.get("sources", ()) for key in source.get("options", ())}
    is_weighted = "sample_below" in model or not options.isdisjoint(("weight", "share"))
    faults["weighted_frequency"] |= is_weighted and str(model.get("min_frequency")) != "0"
    if reasons := [reason for key, reason in _FIXED_FAULTS.items() if faults[key]]:
        note = (
            f"An earlier release stored {table.origin.name}, and the result may differ from its "
            f"folder's: {'; '.join(reasons)}. To keep that tokenizer, write `base: FOLDER`."
        )
        table.key_origins = {key: replace(at, note=note) for key, at in table.key_origins.items()}
    return version


def _version_of(table: Table, record: dict[str, Any]) -> int:
    if (written := table.pop("spec_version", None)) is not None:
        if str(written) not in map(str, range(1, SPEC_VERSION + 1)):
            raise SpecError(
                f"{table.key_origins['spec_version']}: spec_version is {written}, and this tokspec "
                f"reads versions 1 to {SPEC_VERSION}.",
                "Use the tokspec that wrote it.",
            )
        return int(written)
    versions = [_MARKERS[line] for line in table.comments if line in _MARKERS]
    if record.get("format") == 1:  # It still tells the version if the comments were deleted.
        versions.append(1 if record.get("versions", {}).get("tokspec") == "0.1.0" else 2)
    return max(versions, default=SPEC_VERSION)


def _learns(table: Table) -> bool:
    if "base" in table:
        return not _section(table, "adapt").keys().isdisjoint(("extend_by", "retrain"))
    return "vocab" not in _section(table, "model")


def _write_old_defaults(table: Table, version: int) -> None:
    has_subwords = _section(table, "model").get("type") not in ("WordLevel", "Character")
    for dotted, (last_version, value) in OLD_DEFAULTS.items():
        *path, key = dotted.split(".")
        section = reduce(_section, path, table)
        if version <= last_version and key not in section and (has_subwords or key != "dedup"):
            section.put(key, value, section.origin)


def _write_defaults_of_format_1(table: Table) -> None:
    adapt = _section(table, "adapt")
    # It allowed a step after ByteLevel, and new words on a base that reads their ids as times.
    steps = [*_entries(table, "normalizer"), *_entries(table, "pre_tokenizer")]
    adds_words = "base" in table and ("extend_by" in adapt or "added_tokens" in table)
    if adds_words or any(step.get("type") == "ByteLevel" for step in steps[:-1]):
        table.put("lossy", True, table.origin)
    # A token that the normalizer writes had `normalized: false`, unless it was a word.
    written = str(
        [step.get("content") or step.get("prepend") for step in _entries(table, "normalizer")]
    )
    special = _section(table, "special_tokens")
    tokens = [token for key in special for token in _entries(special, key)]
    tokens += [t for t in _entries(table, "added_tokens") if not str(t.get("content")).isalnum()]
    for token in tokens:
        if "normalized" not in token and token.get("content") and str(token["content"]) in written:
            token.put("normalized", False, token.origin)


def _entries(table: dict[str, Any], key: str) -> list[Table]:
    return [entry for entry in as_list(table.get(key)) if isinstance(entry, Table)]


def _section(table: Table, key: str) -> Table:
    return table[key] if isinstance(table.get(key), Table) else Table(table.origin)
