"""Whether a tokenizer may take the place of the one in a folder: see formats/overwriting.py."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from tokspec.checks.findings import Finding
from tokspec.checks.model import check_model, text_part
from tokspec.errors import InputError
from tokspec.formats import folder
from tokspec.formats.overwriting import backup_of, input_obstacle, model_in, needs_backup
from tokspec.formats.reading import read_object
from tokspec.pipeline.bundle import Bundle
from tokspec.pipeline.hf import Json
from tokspec.pipeline.ids import is_spare
from tokspec.pipeline.plan import Extend, Plan, Prune, Train
from tokspec.progress import Progress
from tokspec.spec.schema.root import Spec

if TYPE_CHECKING:
    from tokspec.compatibility.difference import Difference


class Replaced(NamedTuple):
    """What `tokspec diff` says of a folder's earlier tokenizer and its new one."""

    verdict: str = "identical"
    added: int = 0
    removed: int = 0
    moved: int = 0
    changed: tuple[str, ...] = ()

    @property
    def keeps_ids(self) -> bool:
        """Whether both have the same ids, with the same meanings."""
        return self.verdict != "incompatible" and not self.added

    def __str__(self) -> str:
        counts = f"{self.moved:,} ids moved, {self.added:,} added, {self.removed:,} removed"
        parts = f"; changed: {', '.join(self.changed)}" if self.changed else ""
        return f"{self.verdict}: {counts}{parts}"


def check_output(spec: Spec, output: Path, force: bool) -> None:
    """Refuse what the folder and the spec alone show to be a loss."""
    folder.files_in_the_way(output, force)
    needs_backup(own_input(spec, output), force)


def own_input(spec: Spec, output: Path) -> str | None:
    """Say that the folder's tokenizer is the spec's base, or a file of it another input."""
    if _base_lies_in(spec, output):
        return f"{output} holds the base, {spec.base}, which would be lost."
    # A stored spec may rebuild its own folder, but one that another spec extends must stay.
    extended = {spec.origin(key).name for key in spec.model_fields_set} - {spec.origin().name}
    inputs = [*extended, *(source.location for source in spec.corpus)]
    if not input_obstacle(folder.recorded_files(output), inputs):  # Then nothing need be hashed.
        return None
    return input_obstacle([output / name for name in folder.own_files(output)], inputs)


def _base_lies_in(spec: Spec, output: Path) -> bool:
    if not (spec.base and input_obstacle([output, *output.glob("*")], [spec.base])):
        return False
    replaced = (*folder.own_files(output), *folder.foreign_files(output))
    return bool(input_obstacle([output, *(output / name for name in replaced)], [spec.base]))


def backup_of_base(spec: Spec, output: Path) -> Path | None:
    """Where a base that lies in the folder will be, once the result has taken its place."""
    if not (spec.base and _base_lies_in(spec, output)):
        return None
    base, backup = Path(spec.base).expanduser(), backup_of(output).absolute()
    return backup if base.is_dir() else backup / base.name


def check_plan_fits_model(plan: Plan, output: Path, force: bool) -> None:
    """Refuse now a plan that is bound to break the model in the folder, whatever it learns."""
    if force or not plan.needs_counts or not (model := model_in(output)):
        return
    if (old := _tokenizer_in(output)) and (reason := next(_certain_breaks(plan, old), None)):
        needs_backup(_breaks_model(output, model, reason), force)


def _certain_breaks(plan: Plan, old: Bundle) -> Iterator[str]:
    from tokspec.compatibility.stages import word_changes

    in_use = {token for token in old.vocabulary.tokens if not is_spare(token)}
    needed = in_use | {token.content for token in plan.pipeline.matched_tokens}
    size, multiple = _most_ids(plan), plan.pipeline.model.pad_to_multiple_of
    if size and not multiple and len(needed) > size:
        yield f"its {size:,} ids cannot keep the old tokens and hold the spec's, so ids would move"
    for change in word_changes(old.backend, plan.for_saving.word_splitter()):
        yield f"it has another {change.part}"


def _most_ids(plan: Plan) -> int | None:
    match plan.method:
        case Train():
            return plan.pipeline.model.vocab_size
        case Prune(size=size):
            return size
        case Extend(Prune(size=int(size)), count):
            return size + count
    return None


def check_replacement(
    bundle: Bundle, output: Path, force: bool, progress: Progress, spec: Spec | None = None
) -> tuple[Replaced | None, bool]:
    """Compare a result with the folder's tokenizer, and tell whether that must go to a backup."""
    obstacle = own_input(spec, output) if spec else None
    if folder.holds_files(output, bundle.files()) and not folder.foreign_files(output):
        return Replaced(), needs_backup(obstacle, force)
    if not (old := _tokenizer_in(output)):
        if folder.own_files(output) and (model := model_in(output)):
            obstacle = f"{output} holds a model ({model}), and a tokenizer that cannot be compared."
        return None, needs_backup(obstacle, force)

    from tokspec.compatibility.difference import Difference

    found = Difference.between(old, bundle)
    changed = tuple(change.part for change in found.changes)
    replaced = Replaced(found.verdict, found.added, found.removed, found.moved, changed)
    model = model_in(output)
    if model and (reason := _why_unfit(found, replaced, output)):
        obstacle = _breaks_model(output, model, reason)
        if force:
            progress.note("files", f"{obstacle} Its own tokenizer is in {backup_of(output)}.")
    elif spec and not obstacle and not found.spares_the_model:
        obstacle = input_obstacle([output / "tokenizer.json"], [spec.model.vocab_file])
    return replaced, needs_backup(obstacle, force)


def _why_unfit(found: "Difference", replaced: Replaced, output: Path) -> str | None:
    if not found.spares_the_model:
        return f"it is {replaced}"
    rows = text_part(_model_config(output)).get("vocab_size") or found.old.size
    if found.new.size > max(rows, found.old.size):
        return f"it has {found.new.size:,} ids, and the model has rows for {rows:,}"
    return None


def _breaks_model(output: Path, model: str, reason: str) -> str:
    return f"{output} holds a model ({model}), which cannot use the new tokenizer: {reason}."


def misfits(bundle: Bundle, output: Path) -> Iterator[Finding]:
    """What the config of the model in the folder has against the tokenizer."""
    return check_model(_model_config(output), bundle)


def _model_config(output: Path) -> Json:
    try:
        return read_object(output / "config.json")
    except InputError:  # It is not ours, and may be any program's.
        return {}


def _tokenizer_in(output: Path) -> Bundle | None:
    if not folder.has_tokenizer_files(output):
        return None
    from tokspec.formats.loader import load_tokenizer  # Most builds need none of the readers.

    try:
        return load_tokenizer(output)
    except InputError:
        return None
