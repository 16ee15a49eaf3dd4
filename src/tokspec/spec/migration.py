"""Read the tokspec.yaml of an earlier release as that release meant it.

A stored spec's first line is a comment that tells its format. Where a default has changed since,
the old value is written in.
"""

from dataclasses import replace
from typing import Any

from tokspec.spec.schema.fields import as_list
from tokspec.spec.tree import Table

FORMAT_LINE = "# tokspec stored spec, format 2\n"

_FORMAT_1_LINES = (
    "# The resolved spec, less its corpus. To repeat the build:",
    "# The spec, less its corpus. Every other value is the base's. To repeat the build:",
)


def migrate(table: Table) -> None:
    """Bring the tree of a spec file up to date, if a release that stored format 1 wrote it."""
    if table.first_line in (FORMAT_LINE.strip(), *_FORMAT_1_LINES):
        table.key_origins = {k: replace(at, is_stored=True) for k, at in table.key_origins.items()}
    if table.first_line in _FORMAT_1_LINES:
        _keep_single_occurrences(table)
        _keep_adapting_rules(table)
        _keep_steps_after_bytes(table)
        _keep_written_tokens_as_text(table)


def _keep_single_occurrences(table: Table) -> None:
    """Format 1 has `min_frequency: 0`, which it does not state for Unigram or with a base."""
    model, adapt = table.get("model"), _section(table, "adapt")
    if not isinstance(model, Table) or "vocab" in model:
        return
    if "min_frequency" in model:
        if model["min_frequency"] == "2" and model.get("type") in ("BPE", "WordPiece"):
            model.put("weighted_frequency", True, model.origin)  # Its 2 bounds weighted counts.
    elif "base" not in table or "extend_by" in adapt or "retrain" in adapt:
        model.put("min_frequency", 0, model.origin)


def _keep_adapting_rules(table: Table) -> None:
    """Format 1 keeps every merged token and every unset stage, and matches added words whole."""
    if "base" not in table or not isinstance(table.get("adapt", Table(table.origin)), Table):
        return
    adapt = table.get("adapt") or Table(table.origin)
    if "extend_by" in adapt and _section(table, "model").get("type") != "BPE":
        adapt.put("keep_unused", adapt.get("keep_unused", True), adapt.origin)
    if "added_tokens" in table:
        adapt.put("whole_words", adapt.get("whole_words", True), adapt.origin)
    if "normalizer" in table or "pre_tokenizer" in table:
        adapt.put("keep_stages", adapt.get("keep_stages", True), adapt.origin)
    if adapt:
        table.put("adapt", adapt, table.key_origins.get("adapt", table.origin))


def _keep_steps_after_bytes(table: Table) -> None:
    """Format 1 needs no `lossy` for a step that follows ByteLevel."""
    steps = [*_entries(table, "normalizer"), *_entries(table, "pre_tokenizer")]
    if any(step.get("type") == "ByteLevel" for step in steps[:-1]):
        table.put("lossy", True, table.origin)


def _keep_written_tokens_as_text(table: Table) -> None:
    """Format 1 has `normalized: false` for a token that the normalizer writes, unless a word."""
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


def _section(table: Table, key: str) -> dict[str, Any]:
    return table[key] if isinstance(table.get(key), Table) else {}
