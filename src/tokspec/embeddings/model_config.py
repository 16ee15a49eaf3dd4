"""Make a model's config.json and generation_config.json follow its new tokenizer."""

import re
from dataclasses import dataclass
from typing import Any

from tokspec.pipeline.bundle import Bundle
from tokspec.pipeline.hf import Json

_HOLDS_IDS = re.compile(r".*_token_(id|ids|index)|(begin_)?suppress_tokens")
_HOLDS_PHRASES = ("bad_words_ids", "force_words_ids")
_ALWAYS_WRITTEN = ("bos_token", "eos_token", "pad_token")


def text_part(config: Json) -> Json:
    """The section that describes the language model, which a larger model may nest."""
    nested = (config.get(key) for key in ("text_config", "decoder", "generator"))
    return next((part for part in nested if part and "vocab_size" in part), config)


@dataclass(frozen=True)
class Renumbering:
    base: Bundle
    tokenizer: Bundle
    new_ids: dict[int, int] | None  # None if no id has moved.
    old_size: int
    new_size: int

    def model_config(self, config: Json) -> Json:
        """Nested sections follow too, unless they are about another vocabulary."""
        result = self.token_ids(config)
        if config.get("vocab_size") == self.old_size:
            result["vocab_size"] = self.new_size
        for key, part in config.items():
            if isinstance(part, dict) and part.get("vocab_size") == self.old_size:
                result[key] = self.model_config(part)
        return result

    def token_ids(self, config: Json) -> Json:
        result = {key: self._moved(key, value) for key, value in config.items()}
        for role, text in self.tokenizer.roles.items():
            key, old = f"{role}_id", self.base.added_ids.get(self.base.roles.get(role, ""))
            was, now = self._id(old), self.tokenizer.added_ids[text]
            if was != now and (role in _ALWAYS_WRITTEN or key in config):
                others = result[key] if isinstance(result.get(key), list) else None
                result[key] = [now, *(i for i in others if i not in (was, now))] if others else now
        return result

    def _moved(self, key: str, value: Any) -> Any:
        if self.new_ids is None or value is None:
            return value
        if key in _HOLDS_PHRASES:
            phrases = ([self._id(number) for number in phrase] for phrase in value)
            return [phrase for phrase in phrases if None not in phrase] or None
        if key == "forced_decoder_ids":
            return [[position, self._id(number)] for position, number in value]
        if not _HOLDS_IDS.fullmatch(key):
            return value
        if isinstance(value, list):
            return [number for number in map(self._id, value) if number is not None]
        return self._id(value)

    def _id(self, old: int | None) -> int | None:
        """None for a token that is gone. A negative id means no token, and stays."""
        return old if self.new_ids is None or old is None or old < 0 else self.new_ids.get(old)
