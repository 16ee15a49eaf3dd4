"""What the lab opens on: three Turkish words, learned as subwords, characters and words."""

from typing import Any

COUNTS = {"kedi": 12, "kediler": 8, "kedim": 4}
MERGES = 7
TEXT = "kediler kedim, kedilerim 🐈"

_SPLIT: dict[str, Any] = {"pre_tokenizer": {"type": "Split", "regex": r"\s"}}
_BPE = {"type": "BPE", "merges": MERGES, "ties": "first_seen", "byte_fallback": True}
SPECS = {
    "kedi": _SPLIT | {"model": _BPE},
    "kedi-characters": _SPLIT | {"model": {"type": "Character", "byte_fallback": True}},
    "kedi-words": {
        "pre_tokenizer": "Whitespace",
        "model": {"type": "WordLevel", "vocab_size": len(COUNTS) + 1},
        "special_tokens": {"unk_token": "<unk>"},
    },
}
