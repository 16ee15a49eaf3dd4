"""Check that a folder still matches its spec."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tokspec.atomic import finish_interrupted
from tokspec.builder.planning import load_base_of, make_plan
from tokspec.builder.verify.sources import (
    listing_differences,
    parallel_differences,
    source_differences,
)
from tokspec.builder.verify.stored_spec import spec_differences
from tokspec.counting.count import default_split
from tokspec.counting.memory import Memory
from tokspec.errors import InputError, OutOfDate
from tokspec.folders import (
    CONFIG,
    RECORD,
    STORED_SPEC,
    files_matching,
    foreign_files,
    has_digest,
    own_files,
    read_record,
)
from tokspec.formats.huggingface.extra_files import MORE_TEMPLATES
from tokspec.pipeline.plan import Keep, Plan
from tokspec.progress import Progress
from tokspec.spec.schema.root import Spec
from tokspec.terminal import Result, printable
from tokspec.wording import for_caller


@dataclass(frozen=True, repr=False)
class Verification(Result):
    """What `build --check` found. Printing it shows each difference."""

    differences: dict[Path, list[str]]  # For each folder.
    notes: Sequence[str]

    @property
    def ok(self) -> bool:
        return not any(self.differences.values())

    def to_dict(self) -> dict[str, Any]:
        folders = [
            {"path": str(path), "ok": not found, "differences": found}
            for path, found in self.differences.items()
        ]
        return {"ok": self.ok, "folders": folders, "notes": list(self.notes)}

    def __repr__(self) -> str:
        return f"Verification(ok={self.ok}, folders={list(map(str, self.differences))})"

    def __str__(self) -> str:
        lines = []
        for path, found in self.differences.items():
            lines.append(f"{path} is out of date:" if found else f"{path} is up to date.")
            lines += [f"  {difference}" for difference in found]
        return "\n".join(map(printable, lines))


def verify(
    specs: Mapping[Path, Spec], progress: Progress, without_corpus: bool = False
) -> Verification:
    """Check each folder against its spec, or raise OutOfDate. The specs differ only in size."""
    plans, obstacle = _plans(specs)
    differences, by_sources = {}, dict[str, list[str]]()
    for path, spec in specs.items():
        finish_interrupted(path)
        record, plan = read_record(path), plans.get(path)
        if not _is_a_build_record(record):
            differences[path] = [f"it has no {RECORD} as a build writes it."]
            continue
        found = differences[path] = [*_file_differences(path, record), *obstacle]
        if plan and STORED_SPEC in own_files(path):
            found += spec_differences(plan.requested, path, record, progress)
        found += _base_differences(plan, record.get("base")) if plan else ()
        if plan and not found:
            found += _tokenizer_differences(plan, path, record)

        recorded, split = record["sources"], default_split(plan) if plan else None
        if without_corpus:
            found += listing_differences(spec, recorded, split)
        else:
            if str(recorded) not in by_sources:  # The sizes share one reading.
                by_sources[str(recorded)] = [*source_differences(spec, recorded, split, progress)]
            found += by_sources[str(recorded)]
        found += parallel_differences(spec, record, without_corpus)
    if without_corpus:
        progress.note("The text of the corpus was not checked.")
    worded = {path: list(map(for_caller, found)) for path, found in differences.items()}
    verification = Verification(worded, progress.notes)
    if not verification.ok:
        failure = OutOfDate(str(verification), "Build it again, or undo the change.")
        failure.verification = verification
        raise failure
    return verification


def _plans(specs: Mapping[Path, Spec]) -> tuple[dict[Path, Plan], list[str]]:
    """Plan each build, or else say what cannot be read."""
    try:
        base = load_base_of(next(iter(specs.values())))
    except InputError as error:
        return {}, [f"the base cannot be read: {error.cause}"]
    memory, silent = Memory(None), Progress(is_silent=True)
    try:
        return {path: make_plan(spec, base, memory, silent) for path, spec in specs.items()}, []
    except InputError as error:
        return {}, [f"a file that the spec names cannot be read: {error.cause}"]


def _is_a_build_record(record: dict[str, Any]) -> bool:
    """Check the parts that are compared, since a record may be edited or badly merged."""

    def has(entry: Any, **kinds: type) -> bool:
        return isinstance(entry, dict) and all(type(entry.get(k)) is kinds[k] for k in kinds)

    return (
        has({"spec": {}} | record, sources=list, spec=dict)
        and all(has(s, name=str, options=dict, bytes=int, digest=str) for s in record["sources"])
        and (record.get("base") is None or has(record["base"], name=str, vocabulary=str))
        and {STORED_SPEC, "tokenizer.json"} <= record["files"].keys()
    )


def _file_differences(path: Path, record: dict[str, Any]) -> Iterator[str]:
    for name, digest in record["files"].items():
        if not (path / name).exists():
            yield f"{name} is missing."
        elif not has_digest(path / name, digest):
            yield f"{name} has changed since the build."
    listed = {RECORD, *record["files"]}
    folders = {name.partition("/")[0] for name in listed}
    unlisted = [name for name in files_matching(path, [MORE_TEMPLATES]) if name not in listed]
    for name in dict.fromkeys([*foreign_files(path, folders), *unlisted]):
        yield f"{name} is not the build's, and may be read in place of its files."
    if record.get("set_aside") == "failed":
        yield "it failed the build's checks."


def _base_differences(plan: Plan, recorded: dict[str, Any] | None) -> Iterator[str]:
    if not (plan.base and recorded):
        if plan.base or recorded:
            yield "only one of the spec and the build has a base."
        return

    from tokspec.adapt.lineage import changed_part

    if part := changed_part(plan.base.as_loaded, recorded):
        other = "other settings" if part == "settings" else f"another {part}"
        yield f"the base {plan.spec.base} has {other} than {recorded['name']} had."


def _tokenizer_differences(plan: Plan, path: Path, record: dict[str, Any]) -> Iterator[str]:
    """Open the folder's tokenizer, if the record cannot tell all that it depends on."""
    is_fixed = isinstance(plan.method, Keep) and not plan.base
    has_older_record = plan.base and not {"pipeline", "settings"} <= record["base"].keys()
    if not (is_fixed or has_older_record or (path / CONFIG).exists()):
        return
    from tokspec.builder.verify import stored_tokenizer
    from tokspec.formats.loader import load_tokenizer

    try:
        stored = load_tokenizer(path)
    except InputError as error:
        yield f"it cannot be loaded: {error.cause}"
        return
    if is_fixed:
        yield from stored_tokenizer.fixed_vocabulary_differences(plan, stored)
    if has_older_record:
        yield from stored_tokenizer.inherited_differences(plan, stored)
    yield from stored_tokenizer.model_config_differences(stored)
