"""The build: read the spec, make a draft, check it, save it."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from tokspec.built import Built
from tokspec.checks.examples import check_examples
from tokspec.checks.findings import stop_on_errors
from tokspec.checks.suite import check_bundle
from tokspec.draft import Draft
from tokspec.feed import Feed
from tokspec.formats import folder
from tokspec.formats.provenance import build_record, folder_files
from tokspec.progress import Progress
from tokspec.request import default_output, load_request
from tokspec.scratch import draft_from_scratch
from tokspec.spec.loading import Settings, SpecLike

_CHECKED_BYTES = 40_000


def build(
    spec: SpecLike,
    output: str | os.PathLike[str] | None = None,
    *,
    corpus: Any = None,
    settings: Settings = (),
    workers: int | None = None,
    memory: str | int | None = None,
    scheduler: Any = None,
    force: bool = False,
    progress: bool = False,
) -> Built:
    """Train the tokenizer that a spec describes, check it, and save it as a folder.

    Args:
        spec: A spec's path, a preset's name, a dict or a Spec.
        output: The folder. By default `saved_tokenizers/<the spec's stem>`.
        corpus: Replaces the spec's corpus. A path, a source mapping or a list of `Path`s and
            mappings; or else any iterable of strings or of batches of strings.
        settings: Overrides, such as `["model.vocab_size=8000"]` or `{"lossy": True}`.
        workers: The threads that count. By default one for each core.
        memory: A bound on the process's peak, in bytes or as in "4GB". Rare words are sampled
            if they do not all fit.
        scheduler: A Dask scheduler's address, or a `distributed.Client`, to count on.
        force: Move foreign tokenizer files in the folder to a backup.
        progress: Draw progress bars on standard error.
    """
    report = Progress(bars=progress)
    written, texts = load_request(spec, settings, corpus)
    output = Path(output).expanduser() if output else default_output(spec)
    folder.files_in_the_way(output, force)
    feed = Feed(report, texts, workers, memory, scheduler)
    draft = draft_from_scratch(written, feed, report)
    return check_and_save(draft, feed, output, force, report)


def check_and_save(
    draft: Draft, feed: Feed, output: Path, force: bool, progress: Progress
) -> Built:
    draft = replace(draft, spec=feed.with_sampling(draft.spec))
    excerpts = feed.excerpts.texts(_CHECKED_BYTES)
    findings = check_bundle(draft.bundle, excerpts)
    findings += check_examples(draft.bundle, draft.spec.expect)
    files, record = folder_files(draft), build_record(draft, feed.readings)
    failed = folder.beside(output, "failed")
    if any(finding.severity == "error" for finding in findings):
        folder.write_folder(failed, files, record, True, progress)
        stop_on_errors(findings, f"{output} is as it was. The failed tokenizer is in {failed}.")
    for finding in findings:
        progress.note(str(finding))
    folder.write_folder(output, files, record, force, progress)
    folder.remove_own_files(failed)
    feed.finish()
    return Built(output, draft.spec, draft.bundle, excerpts, progress.notes)
