"""The answer to "can a model that was trained with the old tokenizer use the new one?"."""

import json
from dataclasses import dataclass
from typing import Any, Literal
from unicodedata import normalize

from tokspec.compatibility import as_served
from tokspec.compatibility.as_stated import Stated
from tokspec.compatibility.change import Change
from tokspec.compatibility.comparison import EXAMPLES, IdsAndChanges, compare_tokenizers
from tokspec.compatibility.meanings import IdMatch
from tokspec.folders import CONFIG
from tokspec.pipeline.bundle import Bundle
from tokspec.pipeline.display import display_id
from tokspec.terminal import Result, clip_to_difference, printable, titled

Verdict = Literal["identical", "compatible", "incompatible"]

_SHOWN_WIDTH = 100


@dataclass(frozen=True, repr=False)
class Difference(Result):
    """What differs between two tokenizers. Printing it shows the verdict and the reasons."""

    old: Bundle
    new: Bundle
    match: IdMatch
    changes: list[Change]
    notes: list[str]

    @classmethod
    def between(cls, old: Bundle, new: Bundle) -> "Difference":
        was = Stated.of(old)
        now = Stated.of(new, None if new.folder else was.file(CONFIG))
        notes = [
            f"{name} has no config, so roles, templates and settings were not compared."
            for name in dict.fromkeys(each.bundle.name for each in (was, now) if each.is_bare)
        ]
        notes += [as_served.NOTE] if old.is_gguf != new.is_gguf else []
        match, changes = compare_tokenizers(was, now)
        return cls(old, new, match, changes, notes)

    @property
    def added(self) -> int:
        return len(self.match.added)

    @property
    def removed(self) -> int:
        return len(self.match.removed)

    @property
    def moved(self) -> int:
        return len(self.match.moved)

    @property
    def verdict(self) -> Verdict:
        if IdsAndChanges(self.match, self.changes).breaks_model:
            return "incompatible"
        return "compatible" if self.added or self.changes else "identical"

    def to_dict(self) -> dict[str, Any]:
        changes = [change.to_dict() for change in self.changes]
        counts = {key: getattr(self, key) for key in ("verdict", "added", "removed", "moved")}
        return counts | {"changes": changes, "examples": self._examples(), "notes": self.notes}

    def __repr__(self) -> str:
        counts = f"added={self.added}, removed={self.removed}, moved={self.moved}"
        changed = [change.part for change in self.changes]
        return f"Difference(verdict={self.verdict!r}, {counts}, changes={changed})"

    def _examples(self) -> dict[str, list[dict[str, Any]]]:
        old, new, match = self.old.vocabulary.tokens, self.new.vocabulary.tokens, self.match
        return {
            "added": [{"token": new[n], "new_id": n} for n in match.added[:EXAMPLES]],
            "removed": [{"token": old[n], "old_id": n} for n in match.removed[:EXAMPLES]],
            "moved": [
                {"token": old[n], "old_id": n, "new_id": match.new_ids[n]}
                for n in match.moved[:EXAMPLES]
            ],
        }

    def __str__(self) -> str:
        rows = {}
        for kind, examples in self._examples().items():
            listed = map(self._describe, examples)
            number = getattr(self, kind)
            more = ", ..." if number > len(examples) else ""
            rows[kind] = f"{number:,}: {', '.join(listed)}{more}" if number else "0"
        blocks = [titled(f"{self.verdict}: {self._advice()}", rows), *map(_block, self.changes)]
        return "\n".join([*blocks, *map(printable, self.notes)])

    def _describe(self, example: dict[str, Any]) -> str:
        ids = [example[key] for key in ("old_id", "new_id") if key in example]
        owner = self.old if "old_id" in example else self.new
        return f"{display_id(owner, ids[0])} {' -> '.join(map(str, ids))}"

    def _advice(self) -> str:
        if self.verdict == "identical":
            return "both give the same ids."
        if self.verdict == "incompatible":
            return "a model of the old tokenizer cannot use the new one as it is."
        if self.new.size > self.old.size:
            return (
                f"every old id stays. The model needs {self.new.size:,} rows: see tokspec resize."
            )
        return "every old id means what it did."


def _block(change: Change) -> str:
    look_alike = normalize("NFC", _shown(change.old)) == normalize("NFC", _shown(change.new))
    old, new, text = (_shown(each, look_alike) for each in (change.old, change.new, change.text))
    old, new = clip_to_difference(old, new, _SHOWN_WIDTH)
    on = "" if change.text is None else f", on {text}"
    harmless = f" (harmless: {change.rule})" if change.rule else ""
    return titled(f"{change.part}{on}{harmless}", {"old": old, "new": new})


def _shown(value: Any, escaped: bool = False) -> str:
    return "none" if value is None else json.dumps(value, ensure_ascii=escaped)
