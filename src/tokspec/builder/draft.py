"""A tokenizer that is made, but not yet checked or saved."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from tokspec.pipeline.bundle import Bundle
from tokspec.spec.schema.root import Spec


@dataclass(frozen=True)
class Draft:
    spec: Spec  # Resolved.
    bundle: Bundle
    merge_counts: Sequence[float | None] = ()  # For each merge, how often training saw its pair.
    files: dict[str, bytes] = field(default_factory=dict)  # More files for the folder.
    record: dict[str, Any] = field(default_factory=dict)  # More entries for tokspec-build.json.
    base: Bundle | None = None  # The tokenizer that it was made from.
