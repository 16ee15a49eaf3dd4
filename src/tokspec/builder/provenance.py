"""The files that say how a folder was made. People publish them, so they hold no path, time
or credential."""

import json
import os
import zlib
from pathlib import Path
from typing import Any

import tokenizers

from tokspec._version import __version__
from tokspec.corpus.parallel import read_parallel
from tokspec.counting.training_data import TrainingData
from tokspec.pipeline.bundle import Bundle
from tokspec.pipeline.plan import FromDictionary, Plan
from tokspec.pipeline.vocabulary import Vocabulary
from tokspec.progress import Progress
from tokspec.spec.migration import FORMAT_LINE
from tokspec.spec.schema.root import Spec
from tokspec.spec.writing import to_data, to_yaml

_SPEC_HEADER = """\
# The resolved spec, less its corpus. To repeat the build:
#   tokspec build tokspec.yaml --corpus PATH
"""

_BASE_HEADER = """\
# The spec, less its corpus. Every other value is the base's. To repeat the build:
#   tokspec build tokspec.yaml{corpus}
# If the base has moved, add: --set base=PATH
"""

_README = """\
# {type} tokenizer

{size:,} tokens, built with tokspec.

```python
from transformers import AutoTokenizer

tokenizer = AutoTokenizer.from_pretrained("path/to/this/folder")
```

`tokspec.yaml` is its resolved spec, and `tokspec-build.json` records its sources and files.
"""


def stored_spec(plan: Plan, data: TrainingData, vocabulary: Vocabulary) -> Spec:
    """The spec that repeats this build, on any machine and with any memory."""
    spec, model = plan.spec, plan.pipeline.model
    if plan.base:  # All that the spec left unset goes on coming from the base.
        model = type(model)().under(spec.model)
        if plan.pipeline.model.superword_settings:
            model = model.replace(superwords=plan.pipeline.model.superword_settings)
    else:
        spec = plan.pipeline.written_into(spec)
    if plan.method == FromDictionary(size=None):
        model = model.replace(vocab_size=len(vocabulary.tokens) + len(plan.pipeline.fixed_tokens))
    if data.sample_below:
        model = model.replace(sample_below=data.sample_below)
    return spec.replace(model=model)


def describing_files(spec: Spec, bundle: Bundle, output: Path) -> dict[str, bytes]:
    readme = _README.format(type=spec.model.type, size=bundle.size)
    return {"tokspec.yaml": spec_text(spec, output).encode(), "README.md": readme.encode()}


def spec_text(spec: Spec, output: Path) -> str:
    """What tokspec.yaml holds."""
    spec = _without_paths(spec)
    return FORMAT_LINE + (_spec_with_base(spec, output) if spec.base else _resolved_spec(spec))


def _without_paths(spec: Spec) -> Spec:
    if spec.segmenter:
        spec = spec.replace(segmenter=spec.segmenter.published())
    if (balance := spec.model.balance_settings) and balance.parallel:
        balance = balance.replace(parallel=Path(balance.parallel.split("?")[0]).name)
        spec = spec.replace(model=spec.model.replace(balance=balance))
    return spec


def _resolved_spec(spec: Spec) -> str:
    data = to_data(spec)
    del data["corpus"], data["adapt"], data["special_tokens"]["rename"]
    if data["model"].pop("merges_file", None) or spec.model.vocab_file:
        data["model"]["vocab"] = "tokenizer.json"
    return _SPEC_HEADER + to_yaml(data)


def _spec_with_base(spec: Spec, output: Path) -> str:
    data = to_data(spec, set_only=True)
    data.pop("corpus", None)
    if (path := Path(data["base"]).expanduser()).exists():
        data["base"] = _way_to(path, output, spec.origin("base").folder)
    return _BASE_HEADER.format(corpus=" --corpus PATH" if spec.needs_corpus else "") + to_yaml(data)


def _way_to(base: Path, output: Path, spec_folder: Path) -> str:
    """A relative path. Where that would give a folder's name away, a sibling of the base's name.

    It may name the folders inside the spec's, and those that the spec's own path to it named.
    """
    is_relative = ".." in base.parts or base.resolve().is_relative_to(spec_folder.resolve())
    base, output = base.resolve(), output.resolve()
    if base.is_relative_to(output):
        return f"./{base.relative_to(output).as_posix()}"
    own = base.parts[-2:] if base.name in ("tokenizer.json", "vocab.txt") else base.parts[-1:]
    known = {"..", *own}
    shared = next((path for path in output.parents if base.is_relative_to(path)), None)
    if shared and shared != shared.parent and shared not in Path.home().parents:
        if is_relative:
            known.update(Path(os.path.relpath(base, spec_folder.resolve())).parts)
        relative = Path(os.path.relpath(base, output))
        if known.issuperset(relative.parts):
            return relative.as_posix()
    return "/".join(["..", *own])


def build_record(plan: Plan, data: TrainingData, vocabulary: Vocabulary) -> dict[str, Any]:
    seen: list[float | None] = []
    if plan.pipeline.model.type == "BPE" and vocabulary.merge_counts:
        # The learned merges come last. How often a base's were seen is not known.
        seen = [None] * (len(vocabulary.merges) - len(vocabulary.merge_counts))
        seen += vocabulary.merge_counts
    record: dict[str, Any] = {
        "versions": {"tokspec": __version__, "tokenizers": tokenizers.__version__},
        "sources": [reading.to_record() for reading in data.readings],
    }
    if digest := parallel_digest(plan.spec):
        record["parallel"] = digest
    if _is_fitted_to_memory(plan, data):
        record["fitted_to_memory"] = True
    return record | {"merge_counts": seen}


def parallel_digest(spec: Spec) -> str | None:
    """Of the text that balances the languages, if it is in a local folder."""
    balance = spec.model.balance_settings
    if not (balance and balance.parallel and Path(balance.parallel).is_dir()):
        return None
    texts = read_parallel(balance.parallel, Progress(is_silent=True))
    return f"crc32:{zlib.crc32(json.dumps(texts, sort_keys=True).encode()):08x}"


def _is_fitted_to_memory(plan: Plan, data: TrainingData) -> bool:
    """Whether the stored spec has values that a memory limit chose."""
    asked, used = (each.model.superword_settings for each in (plan.spec, plan.pipeline))
    has_smaller_sample = asked and used and used.sample < asked.sample
    return bool(has_smaller_sample) or data.sample_below != plan.spec.model.sample_below
