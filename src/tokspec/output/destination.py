"""The one place that decides what a command may replace.

Without `force`, a command replaces only what tokspec wrote and nothing else needs: never its own
input, someone else's file, or the tokenizer of a model. With `force`, those go to a backup first.
"""

import glob
import os
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import chain, count
from pathlib import Path
from typing import Literal

from tokspec.atomic import finish_interrupted
from tokspec.checks.model import check_model
from tokspec.corpus.io.listing import find_files, local_matches
from tokspec.errors import BadValue, InputError
from tokspec.folders import (
    CHECKPOINT_FILES,
    PROCESSOR_CONFIGS,
    RECORD,
    VOCABULARIES,
    files_matching,
    foreign_files,
    holds_files,
    model_in,
    modules_in,
    own_files,
    read_record,
)
from tokspec.output.contents import (
    Contents,
    CountFile,
    ModelFiles,
    OutputFile,
    Report,
    TokenizerFolder,
)
from tokspec.output.model_fit import (
    DISPLACED,
    Replaced,
    certain_harms,
    compare_with_folder,
    displaced_entry,
    displaced_tokenizer,
    model_config,
)
from tokspec.pipeline.bundle import Bundle
from tokspec.pipeline.hf import Json
from tokspec.pipeline.plan import Plan
from tokspec.snapshot import local_path
from tokspec.spec.schema.fields import locate
from tokspec.spec.schema.root import Spec

_REPORT_HEAD_BYTES = 1 << 16


class Occupied(InputError):
    """The output holds something that only `force` may replace."""


@dataclass(frozen=True)
class Replacement:
    """What a save does to the entries of a folder. Any other entry that it writes is replaced."""

    folder: Path
    backups: dict[str, Path] = field(default_factory=dict)
    stale: Collection[str] = ()  # These are deleted.
    kept: Collection[str] = ()  # These stay, and the result's files of their names are dropped.
    replaced: Replaced | None = None
    displaced: Json | None = None
    notes: Sequence[str] = ()


@dataclass(frozen=True)
class Destination:
    """A command's output path. The `check_` methods refuse early what `replacement` would."""

    path: Path
    force: bool = False
    spec: Spec = field(default_factory=Spec)  # What it names is read, like the other `inputs`.
    inputs: Sequence[str] = ()
    option: str = "-o"
    set_aside: Literal["failed", "new"] | None = None  # Why it stands in for the output.

    @property
    def backup(self) -> Path:
        return _free_backup(self.path)

    @property
    def model_backup(self) -> Path:
        """Return where the folder's model would move: to its tokenizer, if that has moved."""
        earlier = displaced_tokenizer(self.path)
        return earlier if earlier and not model_in(earlier) else self.backup

    @property
    def moved_base(self) -> Path | None:
        """Return where a base that is inside the folder will be, once it is in the backup."""
        if not (self.force and (base := self._base_among(own_files(self.path)))):
            return None
        return self.backup if base.is_dir() else self.backup / base.name

    def is_folder_of(self, bundle: Bundle) -> bool:
        return bool(bundle.folder and _same_file([self.path], [str(bundle.folder)]))

    def check_folder(self) -> None:
        _prepare(self.path)
        ours = own_files(self.path)
        self._allow(self._foreign_obstacle(foreign_files(self.path, ours)))
        self._allow(self._input_obstacle(ours))

    def check_plan(self, plan: Plan) -> None:
        if plan.needs_counts and not self.force and model_in(self.path):
            self._allow(self._model_obstacle(next(certain_harms(plan, self.path), None)))

    def check_model_folder(self, may_hold_tokenizer: bool) -> list[str]:
        """Return the files of the model that is in the way."""
        _prepare(self.path)
        model = files_matching(self.path, CHECKPOINT_FILES)
        others = [] if may_hold_tokenizer else files_matching(self.path, ["[!.]*"])
        if what := "a model" if model else next(iter(others), None):
            self._allow(
                f"{self.path} already holds {what}, and the resized model is always a copy."
            )
        return model

    def check_file(self, file: OutputFile) -> bool:
        """Tell whether what is at the path needs a backup."""
        if isinstance(file, Report) and self.path.is_dir():
            cause = f"{self.path} exists and is not a {file.noun}."
            raise InputError(cause, f"Give {self.option} a name such as out{file.suffixes[0]}.")
        if isinstance(file, Report) and self.path.exists() and not self.path.is_file():
            return False  # A pipe or a device.
        _prepare(self.path.parent)
        return os.path.lexists(self.path) and self._allow(self._file_obstacle(file))

    def replacement(self, contents: Contents) -> Replacement:
        """Decide what to do with each entry that is there, or raise `Occupied`."""
        if isinstance(contents, TokenizerFolder):
            return self._for_tokenizer(contents)
        if isinstance(contents, OutputFile):
            backups = {self.path.name: self.backup} if self.check_file(contents) else {}
            return Replacement(self.path.parent, backups)
        each = {name: replace(self, path=self.path / name) for name in contents.files}
        taken = [
            name for name, data in contents.files.items() if each[name].check_file(OutputFile(data))
        ]
        return Replacement(self.path, {name: each[name].backup for name in taken})

    def aside(
        self, reason: Literal["failed", "new"], contents: Contents | None = None
    ) -> "Destination":
        """Choose where to keep a result that may not be saved: `out.failed`, or `out.new-2`."""
        labels = chain([reason], (f"{reason}-{number}" for number in count(2)))
        if isinstance(contents, OutputFile):
            paths = (self.path.with_suffix(f".{label}{self.path.suffix}") for label in labels)
        else:
            paths = (_beside(self.path, label) for label in labels)
        disposable = self.disposable_asides(reason, contents)
        path = next(path for path in paths if path in disposable or not os.path.lexists(path))
        return replace(self, path=path, force=False, set_aside=reason)

    def disposable_asides(self, reason: str, contents: Contents | None) -> list[Path]:
        """Find the failed builds and the refused copies of `contents` that are not in use."""
        first, found = _beside(self.path, reason), []
        for path in filter(Path.is_dir, first.parent.glob(f"{glob.escape(first.name)}*")):
            finish_interrupted(path)
            ours = own_files(path)
            is_ours = read_record(path).get("set_aside") == reason and ours == set(os.listdir(path))  # noqa: PTH208
            is_copy = isinstance(contents, TokenizerFolder) and holds_files(
                path, contents.bundle.files()
            )
            is_read = replace(self, path=path)._input_obstacle(ours, self.spec.model.vocab_file)
            if is_ours and not is_read and (reason == "failed" or is_copy):
                found.append(path)
        return found

    def _allow(self, obstacle: str | None) -> bool:
        """Tell whether there is an obstacle. Without `force`, refuse it."""
        if obstacle and not self.force:
            fix = f"Choose another path with {self.option}, or pass --force to keep a backup."
            raise Occupied(obstacle, fix)
        return bool(obstacle)

    def _for_tokenizer(self, new: TokenizerFolder) -> Replacement:
        folder = self.path
        _prepare(folder)
        ours, present = own_files(folder), set(files_matching(folder, ["*"]))
        if new.model and self.is_folder_of(new.bundle):
            return self._with_model(new.model, Replacement(folder, kept=present - {RECORD}), ours)
        foreign = foreign_files(folder, ours, new.files)
        is_there = bool(ours) and not foreign and holds_files(folder, new.bundle.files())
        if is_there and not (new.is_build or new.model):
            return Replacement(folder, kept=present)
        self._allow(self._foreign_obstacle(foreign))
        replaced, harm = (Replaced(), None) if is_there else compare_with_folder(new.bundle, folder)
        harms_model = self._model_obstacle(None if new.model else harm)
        # A stored spec with a fixed vocabulary reads its own folder's, and may write it again.
        obstacle = self._input_obstacle(ours, self.spec.model.vocab_file if harm else None)
        if ours and not new.is_build and (new.model or not read_record(folder).get("exported")):
            obstacle = f"{folder} holds a tokenizer that tokspec built."
        if model_in(folder):  # It still needs the processor that came with the earlier tokenizer.
            ours -= set(files_matching(folder, [PROCESSOR_CONFIGS])) - new.files.keys()
        backs_up = self._allow(harms_model or obstacle) or (new.model and model_in(folder))
        backups = {
            name: self.backup / name for name in [*foreign, *(sorted(ours) if backs_up else ())]
        }
        kept = present - ours - set(foreign)
        replacement = Replacement(folder, backups, ours, kept, replaced)
        if new.model:
            return self._with_model(new.model, replacement, ours)

        displaced = read_record(folder).get(DISPLACED)
        keeps_ids = replaced and replaced.verdict != "incompatible" and not replaced.added
        own = self.backup
        if backups.keys() & VOCABULARIES and not keeps_ids:
            if earlier := displaced_tokenizer(folder):
                own = own.with_name(earlier.name)
            else:
                displaced = displaced_entry(folder, own)
        notes = [f"{harms_model} Its own tokenizer is in {own}."] if harms_model else []
        notes += map(str, check_model(model_config(folder), new.bundle))
        return replace(replacement, displaced=displaced, notes=notes)

    def _with_model(self, model: ModelFiles, tokenizer: Replacement, ours: set[str]) -> Replacement:
        """Also move the old model out, to the backup that has its tokenizer."""
        old = self.check_model_folder(may_hold_tokenizer=True)
        changed, copied, left_out = (
            {name.partition("/")[0] for name in files}
            for files in (model.configs, model.extras, model.left_out)
        )
        if old:
            rest = (changed | copied | left_out | modules_in(self.path)) & set(tokenizer.kept)
            old += sorted(rest.difference(ours, old))
        others = sorted(changed.intersection(tokenizer.kept).difference(ours, old))
        self._allow(self._foreign_obstacle(others))
        backup = self.model_backup
        backups = tokenizer.backups | {name: backup / name for name in [*old, *others]}
        kept = set(tokenizer.kept).difference(old, changed, copied & ours)
        return replace(tokenizer, backups=backups, kept=kept)

    def _foreign_obstacle(self, names: list[str]) -> str | None:
        whose = "which tokspec did not write or which changed since"
        return f"{self.path} holds {', '.join(names)}, {whose}." if names else None

    def _model_obstacle(self, harm: str | None) -> str | None:
        if not (harm and (model := model_in(self.path))):
            return None
        return f"{self.path} holds a model ({model}), which cannot use the new tokenizer: {harm}."

    def _base_among(self, ours: set[str]) -> Path | None:
        """Return the base's path, if it is the folder or one of the files that would leave it."""
        if not (base := local_path(self.spec.base)):
            return None
        leaving = (self.path / name for name in (*ours, *foreign_files(self.path, ours)))
        return base if _same_file([self.path, *leaving], [str(base)]) else None

    def _input_obstacle(self, ours: set[str], vocabulary: str | None = None) -> str | None:
        spec = self.spec
        if self._base_among(ours):
            return f"{self.path} holds the base, {spec.base}, which would be lost."
        # A stored spec may rebuild its own folder, but one that another spec extends must stay.
        extended = {spec.origin(key).name for key in spec.model_fields_set} - {spec.origin().name}
        # No glob or folder in a corpus includes a built file, so only exact paths matter.
        names = [*extended, *(source.location for source in spec.corpus), vocabulary]
        return _also_read(_same_file([self.path / name for name in ours], names))

    def _file_obstacle(self, file: OutputFile) -> str | None:
        path = self.path
        locations = [*self.inputs, *(source.location for source in self.spec.corpus)]
        read = (name for each in locations for name in local_matches(os.path.expanduser(each)))  # noqa: PTH111
        if obstacle := _also_read(_same_file([path], read)):
            return obstacle
        if isinstance(file, CountFile):
            return _count_obstacle(path, file.sources)
        if isinstance(file, Report):
            obstacle = f"{path} exists and is not a {file.noun} that tokspec wrote."
            return None if _holds_report(path, file) else obstacle
        is_same = isinstance(file.content, bytes) and holds_files(
            path.parent, {path.name: file.content}
        )
        return None if is_same else f"{path} exists already."


def _prepare(folder: Path) -> None:
    """Refuse a folder that cannot be written, and complete any save in it that was killed."""
    try:
        locate(str(folder))
    except BadValue as error:
        raise InputError(f"the output {error.cause}", error.fix) from error
    nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
    if not nearest.is_dir():
        raise InputError(f"{folder}: cannot be a folder, because {nearest} is a file.")
    if not os.access(nearest, os.R_OK | os.W_OK):
        raise InputError(f"{folder}: cannot be written: no permission to write in {nearest}.")
    finish_interrupted(folder)


def _same_file(paths: Iterable[Path], names: Iterable[str | None]) -> Path | None:
    """Find one of the paths that is also among the names, however either is spelled."""
    existing = [path for path in paths if path.exists()]
    found = filter(os.path.exists, (os.path.expanduser(name) for name in names if name))  # noqa: PTH111
    return next((path for name in found for path in existing if path.samefile(name)), None)


def _also_read(path: Path | None) -> str | None:
    return f"{path} is also an input of this command, and would be lost." if path else None


def _count_obstacle(path: Path, sources: list[Json]) -> str | None:
    """Compare the sources by what is known of them: before counting, that is only their names."""
    from tokspec.corpus.count_files import read_header

    if not (path.is_file() and path.stat().st_size):
        return None
    header = None
    with suppress(InputError):
        header = read_header(find_files(str(path))[0])
    if header is None:
        return f"{path} exists, and is not a count file."
    keys = ("bytes", "digest") if any("digest" in source for source in sources) else ("name",)
    old, new = (
        [each[key] for each in listed for key in keys] for listed in (header.sources, sources)
    )
    if not sources or old == new:
        return None
    names = ", ".join(source["name"] for source in header.sources)
    return f"{path} holds the counts of another corpus: {names}."


def _holds_report(path: Path, report: Report) -> bool:
    """Tell whether tokspec wrote it. An empty file with its suffix, as `mktemp` makes, counts."""
    with suppress(OSError), path.open("rb") as file:
        head = file.read(_REPORT_HEAD_BYTES)
        if not head:
            return path.suffix.lower() in report.suffixes
        return bool(report.signature.search(head))
    return False


def _beside(path: Path, label: str) -> Path:
    is_indirect = path.name in ("", "..") or (path.is_symlink() and path.is_dir())
    named = path.resolve() if is_indirect else path
    return named.with_name(f"{named.name}.{label}")


def _free_backup(path: Path) -> Path:
    names = (_beside(path, f"backup-{number}") for number in count(1))
    return next(name for name in names if not os.path.lexists(name))
