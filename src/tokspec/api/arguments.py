"""What a caller's `spec` and `corpus` arguments ask for."""

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from tokspec.corpus.files import check_location
from tokspec.errors import InputError, SpecError
from tokspec.spec.inheritance import PRESETS
from tokspec.spec.loading import Settings, SpecLike, load_spec
from tokspec.spec.schema.root import Spec
from tokspec.spec.tree import Problem

_SPEC_SUFFIXES = (".yaml", ".yml", "")


def load_request(
    spec: SpecLike, settings: Settings, corpus: Any
) -> tuple[Spec, Iterable[Any] | None]:
    """The spec, with `corpus` in place of its own sources, and the texts if `corpus` is texts."""
    if corpus is None or _names_sources(corpus):
        return load_spec(spec, settings, corpus=corpus, also_check=_missing_sources), None
    if not isinstance(corpus, Iterable) and not hasattr(corpus, "__getitem__"):
        raise InputError("corpus= takes a path, or an iterable of strings or of batches of them.")
    if hasattr(corpus, "columns"):
        raise InputError('corpus= was given a whole table. Pass its column: table["text"].')
    return load_spec(spec, settings, corpus=[]), corpus


def outputs_for(
    specs: list[str], output: Path | None, settings: Settings, corpus: Any
) -> list[tuple[str, Path]]:
    """Each spec with its folder. All are read first, so that no mistake waits behind a build."""
    if len(specs) == 1:
        return [(specs[0], output or default_output(specs[0]))]
    is_spec = [spec in PRESETS or Path(spec).suffix.lower() in _SPEC_SUFFIXES for spec in specs]
    if corpus and not all(is_spec[1:]):
        raise InputError(
            f"{specs[is_spec.index(False, 1)]} was taken for a second spec, as --corpus takes one "
            "path.",
            "Repeat --corpus for each file, or put a glob in quotes: --corpus 'data/*.txt'",
        )
    mistakes = []
    for spec in specs:
        try:
            load_request(spec, settings, corpus)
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


def _names_sources(corpus: Any) -> bool:
    if not isinstance(corpus, list | tuple):
        return isinstance(corpus, str | os.PathLike | Mapping)
    if corpus and all(isinstance(item, str) and os.path.isfile(item) for item in corpus):  # noqa: PTH113
        raise InputError(
            f"corpus= is a list of strings, which are texts, but {corpus[0]} is a file's name.",
            "To read the files, pass Path objects. To train on the names, pass iter(names).",
        )
    return bool(corpus) and all(map(_is_a_source, corpus))


def _is_a_source(item: Any) -> bool:
    is_mapping = isinstance(item, Mapping) and ("path" in item or "counts" in item)
    return is_mapping or isinstance(item, os.PathLike)


def _missing_sources(spec: Spec) -> Iterator[Problem]:
    if not spec.corpus and spec.needs_corpus:
        fix = "Add `corpus: PATH` to the spec, or pass --corpus PATH."
        yield Problem(spec.origin(), "there is no corpus to train on.", fix)
    for source in spec.corpus:
        try:
            check_location(source.location)
        except InputError as error:
            yield Problem(source.origin("path"), error.cause, error.fix)
