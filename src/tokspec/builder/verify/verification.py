"""Check that a folder still matches its spec."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import Any

from tokspec.atomic import finish_interrupted
from tokspec.builder.description import parallel_digest
from tokspec.builder.planning import load_base_of, make_plan
from tokspec.builder.verify.sources import source_differences
from tokspec.builder.verify.stored_spec import spec_differences
from tokspec.counting.count import default_split
from tokspec.counting.memory import Memory
from tokspec.errors import InputError, OutOfDate
from tokspec.folders import RECORD, STORED_SPEC, foreign_files, has_digest, own_files, read_record
from tokspec.pipeline.assemble import assemble
from tokspec.pipeline.plan import Base, Keep, Plan
from tokspec.progress import Progress
from tokspec.spec.schema.root import Spec
from tokspec.terminal import Result, printable


@dataclass(frozen=True)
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

    def __str__(self) -> str:
        lines = []
        for path, found in self.differences.items():
            lines.append(f"{path} is out of date:" if found else f"{path} is up to date.")
            lines += [f"  {difference}" for difference in found]
        return "\n".join(map(printable, lines))


def verify(specs: Mapping[Path, Spec], progress: Progress) -> Verification:
    """Check each folder against its spec, or raise OutOfDate. The specs differ only in size."""
    first = next(iter(specs.values()))
    try:
        base = load_base_of(first)
    except InputError as error:
        base = None
        progress.note(f"The base was not checked: {error.cause}")
    differences, by_sources = {}, dict[str, list[str]]()
    for path, spec in specs.items():
        silent = Progress(is_silent=True)
        plan = make_plan(spec, base, Memory(None), silent) if base or not spec.base else None
        finish_interrupted(path)
        record = read_record(path)
        if not _is_a_build_record(record):
            differences[path] = [f"it has no {RECORD} as a build writes it."]
            continue
        found = differences[path] = list(_file_differences(path, record))
        if STORED_SPEC in own_files(path):
            found += spec_differences(plan.requested if plan else spec, path, record, progress)
        found += _base_differences(spec, base, record.get("base"))
        digest = parallel_digest(spec)
        if digest and record.get("parallel", digest) != digest:
            found.append("the parallel text differs from the one that the build read.")
        if plan and not found:
            found += _fixed_vocabulary_differences(plan, path)
        if (sources := str(record["sources"])) not in by_sources:  # The sizes share one reading.
            split = default_split(plan) if plan else None
            by_sources[sources] = list(source_differences(spec, record["sources"], split, progress))
        found += by_sources[sources]
    verification = Verification(differences, progress.notes)
    if not verification.ok:
        failure = OutOfDate(str(verification), "Build it again, or undo the change.")
        failure.verification = verification
        raise failure
    return verification


def _is_a_build_record(record: dict[str, Any]) -> bool:
    """Check the parts that are compared, since a record may be edited or badly merged."""

    def has(entry: Any, **kinds: type) -> bool:
        return isinstance(entry, dict) and all(type(entry.get(k)) is kinds[k] for k in kinds)

    return (
        has({"spec": {}} | record, sources=list, spec=dict)
        and all(has(s, name=str, options=dict, bytes=int, digest=str) for s in record["sources"])
        and (record.get("base") is None or has(record["base"], name=str, vocabulary=str))
        and STORED_SPEC in record["files"]
    )


def _file_differences(path: Path, record: dict[str, Any]) -> Iterator[str]:
    for name, digest in record["files"].items():
        if not (path / name).exists():
            yield f"{name} is missing."
        elif not has_digest(path / name, digest):
            yield f"{name} has changed since the build."
    for name in foreign_files(
        path, {RECORD, *(name.partition("/")[0] for name in record["files"])}
    ):
        yield f"{name} is not the build's, and may be read in place of its files."
    if record.get("set_aside") == "failed":
        yield "it failed the build's checks."


def _base_differences(
    spec: Spec, base: Base | None, recorded: dict[str, Any] | None
) -> Iterator[str]:
    if not (spec.base and recorded):
        if spec.base or recorded:
            yield "only one of the spec and the build has a base."
        return
    if base is None:
        place = PurePath(spec.base.removeprefix("hf:").removeprefix("tiktoken:"))
        if recorded["name"] not in (place.as_posix(), place.name, place.stem, place.parent.name):
            yield f"base is {spec.base} in the spec, and was {recorded['name']} in the build."
        return

    from tokspec.adapt.lineage import pipeline_digest, vocabulary_digest

    if vocabulary_digest(base.as_loaded) != recorded["vocabulary"]:
        yield f"the base {spec.base} has another vocabulary than {recorded['name']} had."
    elif recorded.get("pipeline") not in (None, pipeline_digest(base.as_loaded)):
        yield f"the base {spec.base} has another pipeline than {recorded['name']} had."


def _fixed_vocabulary_differences(plan: Plan, path: Path) -> Iterator[str]:
    """Compare a fixed vocabulary with the folder's, since the stored spec only names its file."""
    if plan.base or not isinstance(plan.method, Keep):
        return
    from tokspec.formats.loader import load_tokenizer

    wanted, stored = assemble(plan, plan.method.vocabulary), load_tokenizer(path)
    if wanted.vocabulary != stored.vocabulary:
        yield "model.vocab has other tokens, merges or scores than in the build."
