"""`tokspec export`: write a tokenizer as another tool's files, and destroy nothing."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tokspec.base.keep_class import with_own_class
from tokspec.builder.replacing import judge_replacement
from tokspec.checks.file_suite import check_beside_model
from tokspec.errors import InputError, suggest
from tokspec.formats.companions import leaving_processor_in
from tokspec.formats.exporting import Inexpressible
from tokspec.formats.folder import files_in_the_way, write_files
from tokspec.formats.loader import TokenizerLike, load_tokenizer
from tokspec.formats.tiktoken import to_tiktoken
from tokspec.formats.transformers_folder import write_portable
from tokspec.formats.vocab_merges import to_vocab_merges
from tokspec.formats.vocab_txt import to_vocab_txt
from tokspec.progress import Progress
from tokspec.terminal import Result, printable, titled

_WRITERS = {"tiktoken": to_tiktoken, "vocab.txt": to_vocab_txt, "vocab-merges": to_vocab_merges}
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


def export(
    tokenizer: TokenizerLike, to: str, output: str | os.PathLike[str], *, force: bool = False
) -> Exported:
    """Write a tokenizer in another format, or refuse if the format cannot express it.

    Args:
        tokenizer: A folder, a file, a Hub id, a tiktoken encoding's name or a build's result.
        to: "transformers", "tiktoken", "vocab.txt" or "vocab-merges".
        output: A folder, which may be a checkpoint. For a format of one file, that file.
        force: Move the files that are in the way to a backup.
    """
    if to not in _FORMATS:
        raise InputError(f"There is no format {to!r}.", suggest(to, _FORMATS))
    bundle, path, progress = load_tokenizer(tokenizer), Path(output).expanduser(), Progress()
    if to == "transformers":
        bundle = leaving_processor_in(path, with_own_class(bundle, progress))
        findings = list(check_beside_model(bundle, path))  # A damaged config.json stops it here.
        files_in_the_way(path, force)
        _, back_up = judge_replacement(bundle, path, force, progress)
        written = write_portable(bundle, path, force, progress, back_up)
        for finding in findings:
            progress.note("files", str(finding))
        return Exported(written, {}, progress.notes)
    try:
        files, settings, notes = _WRITERS[to](bundle)
    except Inexpressible as reason:
        raise InputError(
            f"{bundle.name} cannot be written as {to}: {reason}.",
            "The transformers format holds any tokenizer.",
        ) from None
    if len(files) == 1 and not path.is_dir():  # The output names that one file.
        (content,) = files.values()
        path, files = path.parent, {path.name: content}
    write_files(path, files, force, progress)
    for note in notes:
        progress.note("files", note)
    return Exported([path / name for name in files], settings, progress.notes)
