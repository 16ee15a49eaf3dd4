"""The files that say how a folder was made. People publish them, so they hold no path, time,
credential or quotation from the corpus."""

from typing import Any

import tokenizers

import tokspec
from tokspec.corpus.reader import Reading
from tokspec.draft import Draft
from tokspec.spec.writing import to_data, to_yaml

_SPEC_HEADER = """\
# The resolved spec, less its corpus. To repeat the build:
#   tokspec build tokspec.yaml --corpus PATH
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


def folder_files(draft: Draft) -> dict[str, bytes]:
    bundle, spec = draft.bundle, draft.spec
    data = to_data(spec)
    del data["corpus"], data["adapt"], data["special_tokens"]["rename"]
    if data["model"].pop("merges_file", None) or spec.model.vocab_file:
        data["model"]["vocab"] = "tokenizer.json"
    return (
        bundle.files()
        | draft.files
        | {
            "tokspec.yaml": (_SPEC_HEADER + to_yaml(data)).encode(),
            "README.md": _README.format(type=spec.model.type, size=bundle.size).encode(),
        }
    )


def build_record(draft: Draft, readings: list[Reading]) -> dict[str, Any]:
    spec = draft.spec
    versions = {"tokspec": tokspec.__version__, "tokenizers": tokenizers.__version__}
    if spec.model.type == "Unigram" and not spec.model.is_given:
        import sentencepiece

        versions["sentencepiece"] = sentencepiece.__version__
    return {
        "versions": versions,
        "sources": [reading.to_record() for reading in readings],
        **draft.record,
        "merge_counts": list(draft.merge_counts),
    }
