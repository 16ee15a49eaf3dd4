"""The files that say how a folder was made. People publish them, so they hold no path, time,
credential or quotation from the corpus."""

import os
from pathlib import Path
from typing import Any

import tokenizers

from tokspec._version import __version__
from tokspec.builder.draft import Draft
from tokspec.corpus.readings import Reading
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


def folder_files(draft: Draft, output: Path) -> dict[str, bytes]:
    bundle, spec = draft.bundle, _without_paths(draft.spec)
    text = _spec_with_base(spec, output) if spec.base else _resolved_spec(spec)
    readme = _README.format(type=spec.model.type, size=bundle.size)
    return (
        bundle.files() | draft.files | {"tokspec.yaml": text.encode(), "README.md": readme.encode()}
    )


def _without_paths(spec: Spec) -> Spec:
    if spec.segmenter:
        spec = spec.model_copy(update={"segmenter": spec.segmenter.published()})
    if (balance := spec.model.balance_settings) and balance.parallel:
        balance = balance.model_copy(update={"parallel": Path(balance.parallel.split("?")[0]).name})
        spec = spec.model_copy(update={"model": spec.model.model_copy(update={"balance": balance})})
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
    return _BASE_HEADER.format(corpus=" --corpus PATH" * spec.needs_corpus) + to_yaml(data)


def _way_to(base: Path, output: Path) -> str:
    """A relative path. Where that would spell out the absolute one, a sibling of that name."""
    shared = next((path for path in (output, *output.parents) if base.is_relative_to(path)), None)
    if shared is None or shared == shared.parent or shared in Path.home().parents:
        return f"../{base.name}"
    return "./" * (shared == output) + Path(os.path.relpath(base, output)).as_posix()


def build_record(draft: Draft, readings: list[Reading]) -> dict[str, Any]:
    return {
        "versions": {"tokspec": __version__, "tokenizers": tokenizers.__version__},
        "sources": [reading.to_record() for reading in readings],
        **draft.record,
        "merge_counts": list(draft.merge_counts),
    }
