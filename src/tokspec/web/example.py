"""What the lab opens on: three Turkish words, learned as subwords, characters and words."""

import tempfile
from pathlib import Path
from typing import Any

from tokspec.analysis.subject import Subject, load_subjects

COUNTS = {"kedi": 12, "kediler": 8, "kedim": 4}
MERGES = 7
TEXT = "kediler kedim, kedilerim 🐈"

_CUT: dict[str, Any] = {"pre_tokenizer": {"type": "Split", "regex": r"\s"}}
_BPE = {"type": "BPE", "merges": MERGES, "ties": "first_seen", "byte_fallback": True}
SPECS = {
    "kedi": _CUT | {"model": _BPE},
    "kedi-characters": _CUT | {"model": {"type": "Character", "byte_fallback": True}},
    "kedi-words": {
        "pre_tokenizer": "Whitespace",
        "model": {"type": "WordLevel", "vocab_size": len(COUNTS) + 1},
        "special_tokens": {"unk_token": "<unk>"},
    },
}


def example_subjects() -> list[Subject]:
    from tokspec.api.build import build

    words = [word for word, count in COUNTS.items() for _ in range(count)]
    with tempfile.TemporaryDirectory(prefix="tokspec-") as folder:
        return load_subjects(
            [build(spec, Path(folder, name), corpus=iter(words)) for name, spec in SPECS.items()]
        )
