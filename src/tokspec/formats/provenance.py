"""The files that say how a folder was made. People publish them, so they hold no path, time,
credential or quotation from the corpus."""

from typing import Any

import tokenizers

import tokspec
from tokspec.bundle import Bundle
from tokspec.corpus.reader import Reading
from tokspec.spec.root import Spec
from tokspec.spec.writing import to_data, to_yaml
from tokspec.vocabulary import Vocabulary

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


def folder_files(bundle: Bundle, spec: Spec) -> dict[str, bytes]:
    data = to_data(spec)
    del data["corpus"]
    if data["model"].pop("merges_file", None) or spec.model.vocab_file:
        data["model"]["vocab"] = "tokenizer.json"
    return bundle.files() | {
        "tokspec.yaml": (_SPEC_HEADER + to_yaml(data)).encode(),
        "README.md": _README.format(type=spec.model.type, size=bundle.size).encode(),
    }


def build_record(readings: list[Reading], vocabulary: Vocabulary, spec: Spec) -> dict[str, Any]:
    versions = {"tokspec": tokspec.__version__, "tokenizers": tokenizers.__version__}
    if spec.model.type == "Unigram" and not spec.model.is_given:
        import sentencepiece

        versions["sentencepiece"] = sentencepiece.__version__
    return {
        "versions": versions,
        "sources": [reading.to_record() for reading in readings],
        "merge_counts": vocabulary.merge_counts,
    }
