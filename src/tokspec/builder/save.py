"""Check a finished tokenizer, and save it if it passes."""

from pathlib import Path

from tokspec.builder.provenance import build_record, describing_files, stored_spec
from tokspec.builder.result import Built
from tokspec.checks.build import check_result
from tokspec.checks.findings import stop_on_errors
from tokspec.counting.training_data import TrainingData
from tokspec.formats import folder
from tokspec.pipeline.bundle import Bundle
from tokspec.pipeline.plan import Plan
from tokspec.pipeline.vocabulary import Vocabulary
from tokspec.progress import Progress

_CHECKED_BYTES = 40_000


def check_and_save(
    plan: Plan,
    data: TrainingData,
    vocabulary: Vocabulary,
    bundle: Bundle,
    output: Path,
    force: bool,
    progress: Progress,
) -> Built:
    excerpts = data.excerpts.texts(_CHECKED_BYTES)
    findings = check_result(plan, bundle, excerpts)
    spec = stored_spec(plan, data, vocabulary)
    files = bundle.files() | describing_files(spec, bundle, output)
    record = build_record(plan, data, vocabulary)
    if plan.base:
        from tokspec.base import lineage

        id_map = plan.id_map(bundle.vocabulary.tokens)
        files |= lineage.id_map_file(plan.base.as_loaded, id_map)
        record["base"] = lineage.base_record(plan.base.as_loaded, id_map)

    failed = folder.beside(output, "failed")
    if any(finding.severity == "error" for finding in findings):
        folder.write_folder(failed, files, record, True, progress)
        stop_on_errors(findings, f"{output} was not touched. The failed tokenizer is in {failed}.")
    for finding in findings:
        progress.note("check", str(finding))
    folder.write_folder(output, files, record, force, progress)
    folder.remove_own_files(failed)
    return Built(output, spec, bundle, vocabulary, excerpts, progress.notes, data.readings)
