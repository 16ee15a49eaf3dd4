"""Count once, train many times."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tokspec.api.arguments import load_request
from tokspec.atomic import staged_file
from tokspec.builder.feed import Feed
from tokspec.builder.scratch import prepare
from tokspec.checks.findings import stop_on_errors
from tokspec.checks.marks_lost import check_marks
from tokspec.corpus import count_files
from tokspec.corpus.files import find_files
from tokspec.errors import InputError, SpecError, unwritable
from tokspec.progress import Note, Progress
from tokspec.spec.loading import Settings, SpecLike
from tokspec.spec.schema.root import Spec


@dataclass(frozen=True)
class Counted:
    """A saved count file. Printing it shows its summary."""

    path: Path
    distinct_words: int
    notes: list[Note]

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"path": str(self.path)}

    def __str__(self) -> str:
        return f"Counted {self.distinct_words:,} distinct words into {self.path}"


def count(
    spec: SpecLike,
    output: str | os.PathLike[str],
    *,
    corpus: Any = None,
    settings: Settings = (),
    workers: int | None = None,
    memory: str | int | None = None,
    scheduler: Any = None,
    progress: bool = False,
) -> Counted:
    """Save the exact counts of a spec's corpus as a Parquet file, which a build takes as a source.

    The arguments are those of `build`.
    """
    from tokspec.counting.scale.count_file import save_counts

    report = Progress(bars=progress)
    written, texts = load_request(spec, settings, corpus)
    path = Path(output).expanduser()
    _check_output(path)
    feed = Feed(report, texts, workers, memory, scheduler)
    resolved = _resolved(written, feed, report)
    with feed.counted(resolved, [resolved.corpus]) as [job]:
        stop_on_errors(check_marks(written, feed.excerpts.texts()))
        try:
            with report.stage("Saving"), staged_file(path) as file:
                words = save_counts(job, file)
        except OSError as error:
            raise InputError(
                f"{path}: cannot be written: {error.strerror or error}.",
                "Free some space or choose another place, and run this again.",
            ) from error
    feed.finish()
    return Counted(path, words, report.notes)


def _resolved(written: Spec, feed: Feed, progress: Progress) -> Spec:
    """The spec, unless a build could not use its counts."""
    model = written.model
    languages = {source.language for source in written.corpus}
    refusals = {
        "vocab": model.is_fixed and "is given outright, so there is nothing to count for.",
        "superwords": model.superword_settings
        and "needs the text itself, and a count file holds only words.\nBuild from the text.",
        "balance": model.balance_settings
        and len(languages) > 1
        and "needs each language's counts apart.\nCount each into a file of its own with --corpus "
        "and --set model.balance=null, and list the files with their `language:`.",
    }
    if not written.corpus and feed.texts is None:
        raise SpecError(
            f"{written.origin()}: there is no corpus to count.",
            "Add `corpus: PATH` to the spec, or pass --corpus PATH.",
        )
    for key in filter(refusals.get, refusals):
        raise SpecError(f"{model.origin(key)}: model.{key} {refusals[key]}")
    if written.base:
        from tokspec.base.drafting import counting_spec

        return counting_spec(written, progress)
    return prepare(written, progress, feed)


def _check_output(path: Path) -> None:
    """Refuse now what would fail after the count, or destroy someone's file."""
    count_files.import_parquet()
    if path.suffix.lower() != ".parquet" or path.is_dir():
        raise InputError(f"{path} should be the name of a Parquet file, such as counts.parquet.")
    try:
        is_foreign = path.exists() and path.stat().st_size > 0
        is_foreign = is_foreign and not count_files.read_header(find_files(str(path))[0])
    except InputError:
        is_foreign = True
    if is_foreign:
        raise InputError(f"{path} exists, and is not a count file.", "Choose another name.")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise unwritable(path, error) from error
    if not os.access(path.parent, os.W_OK):
        raise InputError(f"{path}: cannot be written: {path.parent} is read-only.")
