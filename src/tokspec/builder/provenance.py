"""The files that say how a folder was made. People publish them, so they hold no path, time
or credential."""

import os
from pathlib import Path
from typing import Any

import tokenizers

from tokspec._version import __version__
from tokspec.counting.training_data import TrainingData
from tokspec.pipeline.bundle import Bundle
from tokspec.pipeline.plan import FromDictionary, Plan
from tokspec.pipeline.vocabulary import Vocabulary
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
    spec = _without_paths(spec)
    text = _spec_with_base(spec, output) if spec.base else _resolved_spec(spec)
    readme = _README.format(type=spec.model.type, size=bundle.size)
    return {"tokspec.yaml": (FORMAT_LINE + text).encode(), "README.md": readme.encode()}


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
        data["base"] = _way_to(path.resolve(), output.resolve())
    return _BASE_HEADER.format(corpus=" --corpus PATH" if spec.needs_corpus else "") + to_yaml(data)


def _way_to(base: Path, output: Path) -> str:
    """A relative path. Where that would give away the absolute one, a sibling of that name."""
    shared = next((path for path in (output, *output.parents) if base.is_relative_to(path)), None)
    if shared is None or shared == shared.parent or shared in Path.home().parents:
        return f"../{base.name}"
    relative = Path(os.path.relpath(base, output)).as_posix()
    return f"./{relative}" if shared == output else relative


def build_record(plan: Plan, data: TrainingData, vocabulary: Vocabulary) -> dict[str, Any]:
    seen: list[float | None] = []
    if plan.pipeline.model.type == "BPE" and vocabulary.merge_counts:
        # The learned merges come last. How often a base's were seen is not known.
        seen = [None] * (len(vocabulary.merges) - len(vocabulary.merge_counts))
        seen += vocabulary.merge_counts
    return {
        "versions": {"tokspec": __version__, "tokenizers": tokenizers.__version__},
        "sources": [reading.to_record() for reading in data.readings],
        "merge_counts": seen,
    }
