"""`tokspec export`: write a tokenizer as another tool's files, and destroy nothing."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tokspec.api.garbage import collecting_seldom
from tokspec.builder.replacing import check_replacement
from tokspec.checks.file_suite import check_beside_model
from tokspec.checks.model import check_model
from tokspec.errors import InputError, suggest
from tokspec.exporters.conversion import Inexpressible
from tokspec.exporters.gguf import convert_checkpoint, find_converter, to_gguf, vocabulary_fields
from tokspec.exporters.sentencepiece import to_sentencepiece, with_model_file
from tokspec.exporters.tiktoken import to_tiktoken
from tokspec.exporters.vocabulary_files import to_vocab_merges, to_vocab_txt
from tokspec.formats.folder import files_in_the_way, staged_output, write_loose_files
from tokspec.formats.huggingface.base_class import with_own_class
from tokspec.formats.huggingface.extra_files import leaving_processor_in
from tokspec.formats.huggingface.reader import write_portable
from tokspec.formats.loader import TokenizerLike, load_tokenizer
from tokspec.formats.reading import read_object
from tokspec.pipeline.bundle import Bundle
from tokspec.progress import Progress
from tokspec.runtimes.assess import assess
from tokspec.terminal import Result, printable, titled

_RUNTIMES = {"gguf": "llama.cpp", "sentencepiece": "sentencepiece", "tiktoken": "tiktoken"}
_WRITERS = {
    "gguf": to_gguf,
    "sentencepiece": to_sentencepiece,
    "tiktoken": to_tiktoken,
    "vocab.txt": to_vocab_txt,
    "vocab-merges": to_vocab_merges,
}
_FORMATS = ("transformers", *_WRITERS)


@dataclass(frozen=True)
class Exported(Result):
    """The files that were written. Printing it shows them."""

    files: list[Path]
    settings: dict[str, Any]  # What the files cannot hold, as the arguments of their reader.
    notes: Sequence[str]

    def to_dict(self) -> dict[str, Any]:
        files = list(map(str, self.files))
        return {"files": files, "settings": self.settings, "notes": list(self.notes)}

    def __str__(self) -> str:
        lines = [printable(f"Wrote {path}") for path in self.files]
        if self.settings:
            shown = {key: repr(value) for key, value in self.settings.items()}
            lines.append(titled("Give the reader these settings:", shown))
        return "\n".join(lines)


@collecting_seldom()
def export(
    tokenizer: TokenizerLike,
    to: str,
    output: str | os.PathLike[str],
    *,
    llama_cpp: str | os.PathLike[str] | None = None,
    outtype: str | None = None,
    force: bool = False,
) -> Exported:
    """Write a tokenizer in another format, or refuse if the format cannot express it.

    Args:
        tokenizer: A folder, a file, a Hub id, a tiktoken encoding's name or a build's result.
        to: "transformers", "gguf", "sentencepiece", "tiktoken", "vocab.txt" or "vocab-merges".
        output: A folder, which may be a checkpoint. For a format of one file, that file.
        llama_cpp: For "gguf": a checkout of llama.cpp, whose converter then writes the model too.
        outtype: The type of that converter's weights, such as "f16" or "q8_0".
        force: Move the files that are in the way to a backup.
    """
    if to not in _FORMATS:
        raise InputError(f"There is no format {to!r}.", suggest(to, _FORMATS))
    if llama_cpp is not None and to != "gguf":
        raise InputError(f"--llama-cpp is for gguf, not for {to}.", "Leave it out.")
    if outtype is not None and llama_cpp is None:
        raise InputError("--outtype is for a model's weights.", "Add --llama-cpp DIR.")
    bundle, path, progress = load_tokenizer(tokenizer), Path(output).expanduser(), Progress()
    if to == "transformers":
        bundle = leaving_processor_in(path, with_own_class(bundle, progress))
        bundle = with_model_file(bundle, progress)
        findings = list(check_beside_model(bundle, path))  # A damaged config.json stops it here.
        files_in_the_way(path, force)
        replaced, back_up = check_replacement(bundle, path, force, progress)
        keeps_ids = bool(replaced and replaced.keeps_ids)
        written = write_portable(bundle, path, force, progress, back_up, keeps_ids)
        for finding in findings:
            progress.note("files", str(finding))
        return Exported(written, {}, progress.notes)
    if to in _RUNTIMES:
        _require_runtime(bundle, to, progress)
    try:
        if llama_cpp is not None:
            written = [_export_model(bundle, Path(llama_cpp), outtype, path, force, progress)]
            return Exported(written, {}, progress.notes)
        files, settings, notes = _WRITERS[to](bundle)
    except Inexpressible as reason:
        raise _refusal(bundle, to, f"{reason}.") from None
    if len(files) == 1 and not path.is_dir():  # The output names that one file.
        (content,) = files.values()
        path, files = path.parent, {path.name: content}
    write_loose_files(path, files, force, progress)
    for note in notes:
        progress.note("files", note)
    return Exported([path / name for name in files], settings, progress.notes)


def _refusal(bundle: Bundle, to: str, reason: str, fix: str = "") -> InputError:
    cause = f"{bundle.name} cannot be written as {to}: {reason}"
    return InputError(cause, fix or "The transformers format holds any tokenizer.")


def _require_runtime(bundle: Bundle, to: str, progress: Progress) -> None:
    support = assess(bundle, _RUNTIMES[to])
    if reason := next((each for each in support.mismatches if not each.is_caveat), None):
        raise _refusal(bundle, to, support.sentence(reason), reason.fix)
    for caveat in support.mismatches:
        progress.note("files", f"{support.sentence(caveat)} {caveat.fix}".rstrip())


def _export_model(
    bundle: Bundle, checkout: Path, outtype: str | None, path: Path, force: bool, progress: Progress
) -> Path:
    converter, folder = find_converter(checkout.expanduser()), bundle.folder
    if folder is None or not (model_config := read_object(folder / "config.json")):
        raise InputError(
            f"{bundle.name}: is not a local folder with a model's config.json.",
            "Give a checkpoint's folder. For the vocabulary alone, leave out --llama-cpp.",
        )
    for finding in check_model(model_config, bundle):
        if finding.severity == "error":
            raise InputError(f"{folder}: {finding.cause}", finding.fix)
        progress.note("files", str(finding))
    fields = vocabulary_fields(bundle)
    if path.is_dir():
        path /= "model.gguf"
    with staged_output(path, force, progress) as staged:
        convert_checkpoint(converter, folder, fields, staged, outtype)
    return path
