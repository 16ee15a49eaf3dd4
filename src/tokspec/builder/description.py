"""The files that say how a folder was made. They get published, so they hold no path or secret."""

import json
import os
import zlib
from pathlib import Path
from typing import TYPE_CHECKING

import tokenizers

from tokspec._version import __version__
from tokspec.corpus.parallel import read_parallel
from tokspec.corpus.readings import published_name
from tokspec.counting.training_data import TrainingData
from tokspec.errors import without_credentials
from tokspec.folders import STORED_SPEC
from tokspec.output.contents import TokenizerFolder
from tokspec.output.destination import Destination
from tokspec.pipeline.bundle import Bundle
from tokspec.pipeline.hf import Json
from tokspec.pipeline.plan import FromDictionary, Plan
from tokspec.pipeline.vocabulary import Vocabulary
from tokspec.progress import Progress
from tokspec.snapshot import Snapshot, local_path
from tokspec.spec.migration import SPEC_VERSION
from tokspec.spec.schema.forbid import forbid_digest
from tokspec.spec.schema.root import Spec
from tokspec.spec.tree import Origin
from tokspec.spec.writing import to_data, to_yaml

if TYPE_CHECKING:
    from tokspec.adapt.report import Adaptation

_HEADER = """\
# The spec of this tokenizer, without its corpus. To repeat the build:
#   tokspec build tokspec.yaml{corpus}
"""
_BASE_HEADER = "# All other values come from the base. If it has moved, add: --set base=PATH\n"
_PARALLEL_HEADER = "# Name the parallel text too: --set model.balance.parallel=PATH\n"
_FORBID_HEADER = "# What was forbidden is not stored. Add: --set 'model.forbid={file: PATH}'\n"

_README = """\
# {type} tokenizer

{size:,} tokens, built with tokspec.

```python
from transformers import AutoTokenizer

tokenizer = AutoTokenizer.from_pretrained("path/to/this/folder")
```

`tokspec.yaml` is its resolved spec, and `tokspec-build.json` records its sources and files.
"""


def describe(
    plan: Plan,
    data: TrainingData,
    vocabulary: Vocabulary,
    bundle: Bundle,
    destination: Destination,
    threads: int,
    progress: Progress,
) -> tuple[TokenizerFolder, Spec, "Adaptation | None"]:
    """Make a build's folder. Also return its stored spec, and its report on the base, if any."""
    spec = anchored(_stored_spec(plan, data, vocabulary), destination)
    requested = published(plan.requested)
    files = bundle.files() | {
        STORED_SPEC: stored_spec_file(spec, destination.path),
        "README.md": _README.format(type=spec.model.type, size=bundle.size).encode(),
    }
    record: Json = {
        "versions": {"tokspec": __version__, "tokenizers": tokenizers.__version__},
        "sources": [reading.to_record() for reading in data.readings],
        "spec": {key: value for key, value in requested.items() if key != "base"},
        "merge_counts": [],
    }
    if plan.pipeline.model.type == "BPE" and vocabulary.merge_counts:
        # The learned merges come last. The counts of a base's merges are not known.
        unknown = len(vocabulary.merges) - len(vocabulary.merge_counts)
        record["merge_counts"] = [None] * unknown + vocabulary.merge_counts
    if digest := parallel_digest(spec):
        record["parallel"] = digest
    adaptation = None
    if plan.base:
        from tokspec.adapt.lineage import base_record, id_map_file
        from tokspec.adapt.report import Adaptation

        id_map = plan.id_map(bundle.vocabulary.tokens)
        files |= id_map_file(plan.base.as_loaded, id_map)
        record["base"] = base_record(plan.base.as_loaded, id_map, plan.spec.special_tokens.rename)
        if spec.adapt.changes_vocabulary:
            adaptation = Adaptation.of(plan, data, bundle, threads, progress)
            files |= adaptation.files()
    return TokenizerFolder(bundle, files, record, is_build=True), spec, adaptation


def _stored_spec(plan: Plan, data: TrainingData, vocabulary: Vocabulary) -> Spec:
    """Add to the requested spec what another machine needs to build the same tokenizer."""
    model, used = plan.requested.model, plan.pipeline.model
    if isinstance(plan.method, FromDictionary) and not model.vocab_size:
        model = model.replace(vocab_size=len(vocabulary.tokens) + len(plan.pipeline.fixed_tokens))
    asked, fitted = model.superword_settings, used.superword_settings
    if asked and fitted and fitted.sample < asked.sample:
        model = model.replace(superwords=asked.replace(sample=fitted.sample))
    if data.sample_below:
        model = model.replace(sample_below=data.sample_below)
    return plan.requested.replace(model=model)


def anchored(spec: Spec, destination: Destination) -> Spec:
    """Give the spec's local tokenizers the absolute paths that they will have after the save."""

    def absolute(name: str | Snapshot) -> str | Snapshot:
        path = local_path(name) if isinstance(name, str) else None
        return str(path.absolute()) if path else name

    if spec.base:
        moved = destination.moved_base
        spec = spec.replace(base=str(moved.absolute()) if moved else absolute(spec.base))
    entries = tuple(
        entry.replace(tokenizer=absolute(entry.tokenizer)) if entry.tokenizer else entry
        for entry in spec.model.require
    )
    return spec.replace(model=spec.model.replace(require=entries)) if entries else spec


def stored_spec_file(spec: Spec, output: Path) -> bytes:
    """Write an anchored spec as the tokspec.yaml of the folder `output`."""
    stored = published(spec)
    if spec.base:
        stored["base"] = _stored_name(spec.base, output, spec.origin("base"))
    for written, entry in zip(stored["model"].get("require", ()), spec.model.require, strict=True):
        if entry.tokenizer:
            written["tokenizer"] = _stored_name(entry.tokenizer, output, entry.origin())
    header = _HEADER.format(corpus=" --corpus PATH" if spec.needs_corpus else "")
    header += _BASE_HEADER if spec.base else ""
    header += _FORBID_HEADER if spec.model.forbid else ""
    if (balance := spec.model.balance_settings) and balance.parallel:
        header += _PARALLEL_HEADER
    return (header + to_yaml(stored)).encode()


def published(spec: Spec) -> Json:
    """Convert a spec to plain data, without its corpus, and with other paths cut to names."""
    if spec.segmenter:
        spec = spec.replace(segmenter=spec.segmenter.published())
    data = {"spec_version": SPEC_VERSION} | to_data(spec, set_only=bool(spec.base))
    data.pop("corpus", None)
    model = data.setdefault("model", {})
    if parallel := model.get("balance", {}).get("parallel"):
        model["balance"]["parallel"] = published_name(parallel)
    if digest := forbid_digest(spec.model.forbid):
        model["forbid"] = [{"withheld": digest}]
    for entry in model.get("require", ()):
        if isinstance(entry, dict) and "tokenizer" in entry:
            entry["tokenizer"] = entry["digest"]  # Where it lies does not matter.
    if not spec.base:
        del data["adapt"], data["special_tokens"]["rename"]
    if model.pop("merges_file", None) or spec.model.vocab_file:
        model["vocab"] = "tokenizer.json"
    return data


def _stored_name(tokenizer: str | Snapshot, output: Path, origin: Origin) -> str:
    if isinstance(tokenizer, Snapshot):
        tokenizer = str(folder.absolute() if (folder := tokenizer.folder) else tokenizer)
    if Path(tokenizer).is_absolute():
        return _path_to_base(Path(tokenizer), output, origin)
    return without_credentials(tokenizer)


def _path_to_base(base: Path, output: Path, origin: Origin) -> str:
    """Write a local base relative to the output, or as `../NAME` if that names a private folder.

    Only the folders within the spec's own are not private.
    """
    base, output = base.resolve(), output.resolve()
    if base.is_relative_to(output):
        return f"./{base.relative_to(output).as_posix()}"
    depth = 2 if base.name in ("tokenizer.json", "vocab.txt") else 1
    project = origin.folder.resolve()
    named = [folder for folder in base.parents[depth - 1 :] if not output.is_relative_to(folder)]
    is_public = project not in Path.home().parents and all(project in f.parents for f in named)
    is_published = Path(origin.name).resolve() == output / STORED_SPEC
    if base.anchor == output.anchor and (is_public or is_published or not named):
        return Path(os.path.relpath(base, output)).as_posix()
    return "/".join(["..", *base.parts[-depth:]])


def parallel_digest(spec: Spec) -> str | None:
    """Return a checksum of the parallel corpus, or None if it is remote."""
    balance = spec.model.balance_settings
    if not (balance and balance.parallel and Path(balance.parallel).is_dir()):
        return None
    texts = read_parallel(balance.parallel, Progress(is_silent=True))
    return f"crc32:{zlib.crc32(json.dumps(texts, sort_keys=True).encode()):08x}"
