"""Read the tokspec.yaml of an earlier release as that release meant it.

A stored spec's first line is a comment that tells its format. Where a default has changed since,
the old value is written in.
"""

from typing import Any

from tokspec.spec.tree import Table

FORMAT_LINE = "# tokspec stored spec, format 2\n"

_FORMAT_1_LINES = (
    "# The resolved spec, less its corpus. To repeat the build:",
    "# The spec, less its corpus. Every other value is the base's. To repeat the build:",
)


def migrate(table: Table) -> None:
    """Bring the tree of a spec file up to date, if a release that stored format 1 wrote it."""
    if table.first_line in _FORMAT_1_LINES:
        _keep_single_occurrences(table)
        _keep_adapting_rules(table)


def _keep_single_occurrences(table: Table) -> None:
    """Format 1 has `min_frequency: 0`, which it does not state for Unigram or with a base."""
    model, adapt = table.get("model"), _section(table, "adapt")
    if not isinstance(model, Table) or "vocab" in model or "min_frequency" in model:
        return
    if "base" not in table or "extend_by" in adapt or "retrain" in adapt:
        model.put("min_frequency", 0, model.origin)


def _keep_adapting_rules(table: Table) -> None:
    """Format 1 keeps every merged token, and matches every added word whole."""
    if "base" not in table or not isinstance(table.get("adapt", Table(table.origin)), Table):
        return
    adapt = table.get("adapt") or Table(table.origin)
    if "extend_by" in adapt and _section(table, "model").get("type") != "BPE":
        adapt.put("keep_unused", adapt.get("keep_unused", True), adapt.origin)
    if "added_tokens" in table:
        adapt.put("whole_words", adapt.get("whole_words", True), adapt.origin)
    if adapt:
        table.put("adapt", adapt, table.key_origins.get("adapt", table.origin))


def _section(table: Table, key: str) -> dict[str, Any]:
    return table[key] if isinstance(table.get(key), Table) else {}
