"""The build: spec, corpus, counts, vocabulary, tokenizer, checks, folder."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tokspec.built import Built
from tokspec.checks.examples import check_examples
from tokspec.checks.findings import Finding
from tokspec.checks.marks import check_marks
from tokspec.checks.suite import check_bundle, check_pipeline
from tokspec.corpus.reader import Corpus
from tokspec.errors import CheckError, InputError
from tokspec.formats import folder
from tokspec.formats.given import read_given
from tokspec.formats.provenance import build_record, folder_files
from tokspec.pipeline.assembly import assemble
from tokspec.pipeline.resolving import resolve, spacing_of
from tokspec.progress import Progress
from tokspec.request import default_output, load_request
from tokspec.spec.loading import Settings, SpecLike
from tokspec.spec.root import Spec
from tokspec.vocabulary import Vocabulary


def build(
    spec: SpecLike,
    output: str | os.PathLike[str] | None = None,
    *,
    corpus: Any = None,
    settings: Settings = (),
    workers: int | None = None,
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
        force: Move foreign tokenizer files in the folder to a backup.
        progress: Draw progress bars on standard error.
    """
    report = Progress(bars=progress)
    written, texts = load_request(spec, settings, corpus)
    output = Path(output).expanduser() if output else default_output(spec)
    folder.files_in_the_way(output, force)

    given = read_given(written) if written.model.is_given else None
    resolved = resolve(written, report, given.tokens if given else None)
    _stop_on_errors(check_pipeline(resolved))

    source = Corpus(resolved.corpus, texts, "file" if spacing_of(resolved).cuts_lines else "line")
    vocabulary = _learn(written, resolved, source, given, workers, report)
    bundle = assemble(resolved, vocabulary)

    excerpts = source.excerpts.texts(most_bytes=40_000)
    findings = [*check_bundle(bundle, excerpts), *check_examples(bundle, resolved.expect)]
    files, record = (
        folder_files(bundle, resolved),
        build_record(source.readings, vocabulary, resolved),
    )
    failed = folder.beside(output, "failed")
    if any(finding.severity == "error" for finding in findings):
        folder.write_folder(failed, files, record, True, report)
        _stop_on_errors(findings, f"{output} is as it was. The failed tokenizer is in {failed}.")
    for finding in findings:
        report.note(str(finding))
    folder.write_folder(output, files, record, force, report)
    folder.remove_own_files(failed)
    return Built(output, resolved, bundle, excerpts, report.notes)


def _learn(
    written: Spec,
    resolved: Spec,
    corpus: Corpus,
    given: Vocabulary | None,
    workers: int | None,
    progress: Progress,
) -> Vocabulary:
    if given:
        for _ in corpus.blocks(progress):
            pass  # Nothing is trained, but the checks use the corpus's excerpts.
        _stop_on_errors(list(check_marks(written, corpus.excerpts.texts())))
        return given

    from tokspec.counting.counter import count_words
    from tokspec.training.trainer import train

    counts = count_words(corpus.blocks(progress), resolved, workers, corpus.scale)
    if not counts.words.size:
        raise InputError(f"{corpus.names}: the pipeline leaves no words to train on.")
    _stop_on_errors(list(check_marks(written, corpus.excerpts.texts())))
    return train(counts, resolved, progress)


def _stop_on_errors(findings: Sequence[Finding], outcome: str = "") -> None:
    if errors := [str(finding) for finding in findings if finding.severity == "error"]:
        raise CheckError("\n\n".join([*errors, outcome]).rstrip())
