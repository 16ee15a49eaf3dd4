"""A tokenizer as the three Hugging Face files hold it."""

import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import tokenizers

from tokspec.spec.tokens import ROLES

_BPE_OPTIONS = (
    "unk_token",
    "continuing_subword_prefix",
    "end_of_word_suffix",
    "fuse_unk",
    "byte_fallback",
    "ignore_merges",
)


@dataclass(frozen=True)
class Bundle:
    """The contents of tokenizer.json, tokenizer_config.json and special_tokens_map.json."""

    tokenizer: dict[str, Any]
    config: dict[str, Any]
    special_tokens_map: dict[str, Any]

    @cached_property
    def backend(self) -> tokenizers.Tokenizer:
        """The stock tokenizer, without dropout, so that a text always gives the same ids."""
        model = self.tokenizer["model"]
        if model["type"] != "BPE":
            return self._around(model)
        if not self.added_ids.keys() <= self.model_ids.keys():
            return self._around(model | {"dropout": None})
        # A large BPE is made three times as fast from its parts as from JSON. The added tokens
        # take their ids from a stand-in that holds only them.
        pinned = {token: self.model_ids[token] for token in self.added_ids}
        backend = self._around({"type": "WordLevel", "vocab": pinned, "unk_token": ""})
        options = {key: model[key] for key in _BPE_OPTIONS if model.get(key) is not None}
        merges = list(map(tuple, model["merges"]))
        backend.model = tokenizers.models.BPE(model["vocab"], merges, **options)
        return backend

    def _around(self, model: dict[str, Any]) -> tokenizers.Tokenizer:
        return tokenizers.Tokenizer.from_str(json.dumps(self.tokenizer | {"model": model}))

    @property
    def size(self) -> int:
        """The number of ids."""
        return 1 + max([*self.model_ids.values(), *self.added_ids.values()])

    @cached_property
    def model_ids(self) -> dict[str, int]:
        return ids_in(self.tokenizer["model"])

    @cached_property
    def added_ids(self) -> dict[str, int]:
        return {token["content"]: token["id"] for token in self.tokenizer["added_tokens"]}

    @property
    def special_ids(self) -> dict[str, int]:
        tokens = self.tokenizer["added_tokens"]
        return {token["content"]: token["id"] for token in tokens if token["special"]}

    @property
    def roles(self) -> dict[str, str]:
        return {role: self.config[role] for role in ROLES if self.config.get(role)}

    @property
    def unknown_id(self) -> int | None:
        model = self.tokenizer["model"]
        return model.get("unk_id", self.model_ids.get(model.get("unk_token")))

    def files(self) -> dict[str, bytes]:
        """Each file's name and content."""
        has_dropout = self.tokenizer["model"].get("dropout")
        whole = self._around(self.tokenizer["model"]) if has_dropout else None
        return {
            "tokenizer.json": ((whole or self.backend).to_str(pretty=True) + "\n").encode(),
            "tokenizer_config.json": to_json(self.config),
            "special_tokens_map.json": to_json(self.special_tokens_map),
        }


def ids_in(model: dict[str, Any]) -> dict[str, int]:
    """Each token of a model in tokenizer.json, and its id."""
    vocab = model["vocab"]
    return vocab if isinstance(vocab, dict) else {row[0]: i for i, row in enumerate(vocab)}


def to_json(value: Any) -> bytes:
    return (json.dumps(value, indent=2, ensure_ascii=False) + "\n").encode()
