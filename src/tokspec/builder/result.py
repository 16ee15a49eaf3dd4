"""What a build returns."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tokspec.formats.probes import AWKWARD_TEXTS
from tokspec.pipeline.bundle import Bundle
from tokspec.pipeline.display import display_id
from tokspec.pipeline.vocabulary import Vocabulary
from tokspec.progress import Note
from tokspec.spec.schema.root import Spec
from tokspec.terminal import Result, titled

if TYPE_CHECKING:
    from transformers import PreTrainedTokenizerFast

_SHOWN_TOKENS = 12
_SAMPLE_CHARACTERS = 60


@dataclass(frozen=True)
class Built(Result):
    """A saved tokenizer folder. Printing it shows its summary."""

    path: Path
    spec: Spec = field(repr=False)
    bundle: Bundle = field(repr=False)
    vocabulary: Vocabulary = field(repr=False)  # As it was learned, with its counts.
    excerpts: Sequence[str] = field(repr=False)  # Of the corpus, to measure on.
    notes: Sequence[Note] = ()

    @cached_property
    def tokenizer(self) -> "PreTrainedTokenizerFast":
        from transformers import PreTrainedTokenizerFast

        return PreTrainedTokenizerFast.from_pretrained(self.path)

    @property
    def vocab_size(self) -> int:
        return self.bundle.size

    @property
    def special_token_ids(self) -> dict[str, int]:
        """Each special token's text and id."""
        return self.bundle.special_ids

    @property
    def model_kwargs(self) -> dict[str, int | None]:
        """What a model's config must share with this tokenizer: `BertConfig(**model_kwargs)`.

        A missing role is None, so that the config's default id does not stand in for it.
        """
        ids = {role: self.bundle.added_ids[token] for role, token in self.bundle.roles.items()}
        roles = ("pad_token", "bos_token", "eos_token")
        return {"vocab_size": self.vocab_size, **{f"{role}_id": ids.get(role) for role in roles}}

    def to_dict(self) -> dict[str, Any]:
        """The summary as plain data. The rates are None if there was no corpus."""
        backend = self.bundle.backend
        encodings = backend.encode_batch_fast(list(self.excerpts), add_special_tokens=False)
        ids = [number for encoding in encodings for number in encoding.ids]
        size = sum(len(text.encode()) for text in self.excerpts)
        sample = self._sample()
        return {
            "path": str(self.path),
            "model": self.spec.model.type,
            "vocab_size": self.vocab_size,
            "special_token_ids": self.special_token_ids,
            "roles": self.bundle.roles,
            "bytes_per_token": round(size / len(ids), 3) if ids else None,
            "unknown_rate": round(ids.count(self.bundle.unknown_id) / len(ids), 6) if ids else None,
            "sample": {"text": sample, "tokens": backend.encode(sample).tokens},
            "notes": list(self.notes),
        }

    def _sample(self) -> str:
        examples = [text for example in self.spec.expect for text in example.texts]
        lines = (line.strip() for text in self.excerpts for line in text.split("\n"))
        text = max(lines, key=lambda line: min(len(line), 40), default="")
        text = text or next(iter(examples), AWKWARD_TEXTS[0])
        head = text[: _SAMPLE_CHARACTERS + 1]
        return head.rpartition(" ")[0] or head if len(text) > _SAMPLE_CHARACTERS else text

    def __str__(self) -> str:
        summary = self.to_dict()
        special = [f"{token} {number}" for token, number in self.special_token_ids.items()]
        if len(special) > _SHOWN_TOKENS:
            hidden = len(special) - _SHOWN_TOKENS
            special[_SHOWN_TOKENS - 2 : -2] = [f"({hidden} more)"]
        rows = {
            "model": f"{summary['model']}, {self.vocab_size:,} tokens",
            "special tokens": ", ".join(special) or "none",
        }
        if summary["bytes_per_token"]:
            rows["bytes per token"] = f"{summary['bytes_per_token']:.2f}"
            rows["unknown rate"] = f"{summary['unknown_rate']:.2%}"
        rows["sample"] = summary["sample"]["text"]
        ids = self.bundle.backend.encode(rows["sample"]).ids
        rows[""] = " ".join(str(display_id(self.bundle, number)) for number in ids)
        rows |= {note.kind: note for note in self.notes if note.kind == "balance"}
        return titled(f"Built {self.path}", rows)
