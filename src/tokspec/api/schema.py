"""`schema`: describe the spec's keys to an editor."""

from typing import Any

from tokspec.spec.json_schema import spec_json_schema


def schema() -> dict[str, Any]:
    """Return the JSON Schema of a spec, for editors."""
    return spec_json_schema()
