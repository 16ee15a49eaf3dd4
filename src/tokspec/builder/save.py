"""Check a finished tokenizer, and save it if it passes."""

from pathlib import Path

from tokspec.builder.provenance import build_record, describing_files, stored_spec
from tokspec.builder.replacing import backup_of_base, check_replacement, misfits
from tokspec.builder.result import Built
from tokspec.builder.set_aside import clear_set_aside, set_aside
from tokspec.checks.build import check_result
from tokspec.checks.ctc import as_transcripts
from tokspec.checks.findings import stop_on_errors
from tokspec.counting.training_data import TrainingData
from tokspec.errors import InputError
from tokspec.exporters.sentencepiece import with_model_file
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
    resizes_model: bool,
) -> Built:
    excerpts = as_transcripts(bundle, data.excerpts.texts(_CHECKED_BYTES))
    findings = check_result(plan, bundle, excerpts)
    bundle = with_model_file(bundle, progress)
    spec = stored_spec(plan, data, vocabulary)
    files = bundle.files() | describing_files(spec, bundle, output)
    record = build_record(plan, data, vocabulary)
    if plan.base:
        from tokspec.adapt import lineage

        id_map = plan.id_map(bundle.vocabulary.tokens)
        files |= lineage.id_map_file(plan.base.as_loaded, id_map)
        record["base"] = lineage.base_record(plan.base.as_loaded, id_map)
    adaptation = None
    if plan.spec.adapt.changes_vocabulary:
        from tokspec.adapt.report import Adaptation

        adaptation = Adaptation.of(plan, data, bundle, progress)
        files |= adaptation.files()

    if any(finding.severity == "error" for finding in findings):
        failed = set_aside(output, "failed", files, record, plan.spec, progress)
        stop_on_errors(findings, f"{output} was not touched. The failed tokenizer is in {failed}.")
    for finding in findings:
        progress.note("check", str(finding))
    # What is said of the folder's model would be stale once a resized one has taken its place.
    model_notes = Progress(is_silent=True) if resizes_model else progress
    try:
        folder.files_in_the_way(output, force, tuple(files))
        replaced, back_up = check_replacement(bundle, output, force, model_notes, plan.spec)
    except InputError as refusal:
        kept = set_aside(output, "new", files, record, plan.spec, progress)
        cause = f"{refusal.cause} Nothing there was changed, and the new tokenizer is in {kept}."
        raise InputError(cause, refusal.fix) from None
    if backup := backup_of_base(spec, output):
        files |= describing_files(spec.replace(base=str(backup)), bundle, output)
    keeps_ids = bool(replaced and replaced.keeps_ids)
    folder.write_folder(output, files, record, force, progress, back_up, keeps_ids)
    for finding in misfits(bundle, output):
        model_notes.note("files", str(finding))
    clear_set_aside(output, files, plan.spec)
    return Built(
        output,
        spec,
        bundle,
        vocabulary,
        excerpts,
        progress.notes,
        data.readings,
        replaced,
        adaptation,
    )
