"""Read the `spec` and `corpus` arguments that `build` and `count` share."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tokspec.api.corpus_argument import hinting_at_lists, sources_in
from tokspec.corpus.io.listing import check_location
from tokspec.errors import InputError, SpecError, without_credentials
from tokspec.spec.inheritance import PRESETS
from tokspec.spec.loading import Settings, SpecLike, validated_spec
from tokspec.spec.schema.root import Spec
from tokspec.spec.tree import Problem

_SPEC_SUFFIXES = (".yaml", ".yml", "")


def load_request(spec: SpecLike, settings: Settings, corpus: Any, check: bool = False) -> Spec:
    """Load the spec, with `corpus` in place of its own sources. A `check` can do without them."""
    sources = None if corpus is None else sources_in(corpus)
    also_check = None if check else _missing_sources
    with hinting_at_lists(corpus):
        return validated_spec(spec, settings, corpus=sources, also_check=also_check)


def refuse_unless_saving(save: bool, **arguments: object) -> None:
    """Refuse the arguments that only a save uses, if there is none."""
    if isinstance(save, str | os.PathLike):
        raise InputError("save= is True or False, and not a folder.", "Give the folder as output=.")
    if not save and (given := [name for name, value in arguments.items() if value]):
        cause = f"save=False writes nothing, so {given[0]}= cannot apply."
        raise InputError(cause, "Remove one of them. The result has save(output, force=False).")


def outputs_for(
    specs: list[str], output: Path | None, settings: Settings, corpus: Any, check: bool
) -> list[tuple[str, Path]]:
    """Pair each spec with its folder. Load them all first, so that mistakes show at once."""
    if len(specs) == 1:
        return [(specs[0], output or default_output(specs[0]))]
    is_spec = [spec in PRESETS or Path(spec).suffix.lower() in _SPEC_SUFFIXES for spec in specs]
    if corpus and not all(is_spec[1:]):
        raise InputError(
            f"{without_credentials(specs[is_spec.index(False, 1)])} was taken for a second spec, "
            "as --corpus takes one path.",
            "Repeat --corpus for each file, or put a glob in quotes: --corpus 'data/*.txt'",
        )
    mistakes = []
    for spec in specs:
        try:
            load_request(spec, settings, corpus, check)
        except SpecError as error:
            mistakes.append(str(error))
    if mistakes:
        raise SpecError("\n\n".join(mistakes))
    folders = [output / _spec_name(spec) if output else default_output(spec) for spec in specs]
    if shared := [folder for folder in folders if folders.count(folder) > 1]:
        raise InputError(f"two specs would both be built in {shared[0]}.", "Build them one by one.")
    return list(zip(specs, folders, strict=True))


def default_output(spec: SpecLike) -> Path:
    return Path("saved_tokenizers", _spec_name(spec))


def _spec_name(spec: SpecLike) -> str:
    return Path(spec).stem if isinstance(spec, str | os.PathLike) else "tokenizer"


def _missing_sources(spec: Spec) -> Iterator[Problem]:
    if not spec.corpus and spec.needs_corpus:
        fix = "Add `corpus: PATH` to the spec, or pass --corpus PATH."
        yield Problem(spec.origin(), "there is no corpus to train on.", fix)
    balance = spec.model.balance_settings
    if (
        balance
        and balance.parallel
        and "://" not in balance.parallel
        and not Path(balance.parallel).is_dir()
    ):
        cause = f"model.balance.parallel names {balance.parallel}, which is not a folder."
        fix = "Correct it, or give the folder: --set model.balance.parallel=PATH"
        yield Problem(balance.origin("parallel"), cause, fix)
    for source in spec.corpus:
        if source.texts:
            continue
        try:
            check_location(source.location)
        except InputError as error:
            yield Problem(source.origin("path"), error.cause, error.fix)
