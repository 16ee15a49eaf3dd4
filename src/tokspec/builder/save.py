"""Check a draft, and save it if it passes."""

from dataclasses import replace
from pathlib import Path

from tokspec.builder.draft import Draft
from tokspec.builder.feed import Feed
from tokspec.builder.provenance import build_record, folder_files
from tokspec.builder.result import Built
from tokspec.checks.expect import check_examples
from tokspec.checks.findings import stop_on_errors
from tokspec.checks.suite import check_bundle
from tokspec.formats import folder
from tokspec.progress import Progress

_CHECKED_BYTES = 40_000


def check_and_save(
    draft: Draft, feed: Feed, output: Path, force: bool, progress: Progress
) -> Built:
    draft = replace(draft, spec=feed.with_sampling(draft.spec))
    excerpts = feed.excerpts.texts(_CHECKED_BYTES)
    findings = check_bundle(draft.bundle, excerpts)
    if draft.base and any(finding.severity == "error" for finding in findings):
        # A fault that the base had already is not the spec's, and stops no build.
        inherited = set(check_bundle(draft.base, excerpts))
        findings = [replace(f, severity="warning") if f in inherited else f for f in findings]
    findings += check_examples(draft.bundle, draft.spec.expect)
    files, record = folder_files(draft, output), build_record(draft, feed.readings)
    failed = folder.beside(output, "failed")
    if any(finding.severity == "error" for finding in findings):
        folder.write_folder(failed, files, record, True, progress)
        stop_on_errors(findings, f"{output} was not touched. The failed tokenizer is in {failed}.")
    for finding in findings:
        progress.note("check", str(finding))
    folder.write_folder(output, files, record, force, progress)
    folder.remove_own_files(failed)
    feed.finish()
    return Built(output, draft.spec, draft.bundle, excerpts, progress.notes)
