"""Update the sizes and token ids in a model's configs for its new tokenizer."""

import re
from dataclasses import dataclass
from typing import Any

from tokspec.embeddings.matching import role_id
from tokspec.errors import InputError
from tokspec.pipeline.bundle import Bundle
from tokspec.pipeline.hf import Json
from tokspec.pipeline.post_processor import Frame

_ROLE_ID = re.compile(r"(?:forced_)?(bos|eos|pad|unk|sep|cls|mask)_(?:token_)?(?:id|ids|index)")
_HOLDS_IDS = re.compile(r"(.*_)?(token|newline)_(id|ids|index|indices)|(begin_)?suppress_tokens")
_MAY_HOLD_ID = re.compile(r"(?!.*layer).*_id")  # Such as image_patch_id.
_WIDTH = re.compile(r".*(dim|dimension|features|size)")
_HOLDS_NAMED_IDS = ("lang_to_id", "task_to_id", "vocabulary_map")
_HOLDS_PHRASES = ("bad_words_ids", "force_words_ids")
_ALWAYS_WRITTEN = ("bos_token", "eos_token", "pad_token")
# Early configs of these have an eos_token_id of 2 by mistake. transformers then takes a text's
# highest id for its end, which a new token would be.
_CLIP_FAMILY = re.compile(r"(x_?)?clip|groupvit")


def with_size(config: Json, old: int, new: int) -> Json:
    """Change every size that is the vocabulary's, such as `vocab_size_per_layer_input`."""
    result = dict(config)
    for key, value in config.items():
        if isinstance(value, dict):
            result[key] = with_size(value, old, new)
        elif "vocab" in key and value == old:
            result[key] = new
        elif key.startswith("vocab_size_") and isinstance(value, int) and value > old:
            result[key] = value + new - old
    return result


def with_widths(config: Json, old: int, new: int) -> Json:
    """Change the width of a module that takes a value for each token, such as SPLADE's pooling."""
    return config | {key: new for key in config if config[key] == old and _WIDTH.fullmatch(key)}


def without_paths(config: Json) -> Json:
    """Drop the path that the model was loaded from, which transformers 4 writes into configs."""
    return {
        key: without_paths(value) if isinstance(value, dict) else value
        for key, value in config.items()
        if key not in ("_name_or_path", "name_or_path")
    }


def with_changes(config: Json, read: Json, wanted: Json) -> Json:
    """Write into a config each value that would be `read` differently from what is `wanted`."""
    result = dict(config)
    for key, value in wanted.items():
        if read.get(key, value) == value:
            continue
        is_section = isinstance(value, dict) and key not in _HOLDS_NAMED_IDS
        if is_section and isinstance(config.get(key), dict):
            value = with_changes(config[key], read[key], value)
        result[key] = value
    return result


@dataclass(frozen=True)
class Renumbering:
    model: str  # For messages.
    base: Bundle
    tokenizer: Bundle
    new_ids: dict[int, int] | None  # None if no id has moved.
    old_size: int
    new_size: int

    def model_config(self, config: Json) -> Json:
        return with_size(self.token_ids(config), self.old_size, self.new_size)

    def other_config(self, config: Json) -> Json:
        """Update the config of a processor or a module, unless it has another vocabulary."""
        if config.get("vocab_size") not in (None, self.old_size):
            return config
        return with_size(self.token_ids(config, has_roles=False), self.old_size, self.new_size)

    def token_ids(self, config: Json, has_roles: bool = True) -> Json:
        """Renumber token ids, in nested sections too unless they have another vocabulary."""
        result = {key: self._moved(key, value) for key, value in config.items()}
        if config.get("eos_token_id") == 2 and _CLIP_FAMILY.match(config.get("model_type") or ""):
            result["eos_token_id"] = role_id(self.tokenizer, "eos_token")
        for role in self.tokenizer.roles | self.base.roles:
            key, old = f"{role}_id", self.base.added_ids.get(self.base.roles.get(role, ""))
            was, now = self._id(old), role_id(self.tokenizer, role)
            is_due = config.get(key) is not None or (has_roles and role in _ALWAYS_WRITTEN)
            if was == now or now is None or not is_due:
                continue
            listed = result[key] if isinstance(result.get(key), list) else []
            ids = [now, *(number for number in listed if number not in (was, now))]
            if role == "eos_token" and was is not None:
                ids = self._eos_ids(ids, was, is_model_config="model_type" in config)
            if was not in (None, *ids) and result.get(f"forced_{key}") == was:
                result[f"forced_{key}"] = now
            result[key] = ids if listed or len(ids) > 1 else ids[0]
        return result

    def _eos_ids(self, new: list[int], old: int, is_model_config: bool) -> list[int]:
        """Keep the old EOS while the post-processor or a chat template goes on writing it."""
        if old in Frame.of(self.tokenizer).after:
            # A model's own code may look for the one id that ends its input.
            return [old] if is_model_config else [*new, old]
        token, templates = self.tokenizer.vocabulary.tokens[old], self.tokenizer.chat_templates
        return [*new, old] if any(token in template for template in templates.values()) else new

    def _moved(self, key: str, value: Any) -> Any:
        if value is None:
            return None
        if isinstance(value, dict):
            return self._named_ids(value) if key in _HOLDS_NAMED_IDS else self._section(key, value)
        if "vocab_size" in key and isinstance(value, int):
            return self._other_size(key, value)
        if key in _HOLDS_PHRASES:
            phrases = ([self._id(number) for number in phrase] for phrase in value)
            return [phrase for phrase in phrases if None not in phrase] or None
        if key == "sequence_bias":
            biased = ([[self._id(number) for number in phrase], bias] for phrase, bias in value)
            return [entry for entry in biased if None not in entry[0]] or None
        if key == "forced_decoder_ids":
            return [[position, self._needed_id(key, number)] for position, number in value]
        role = _ROLE_ID.fullmatch(key)
        holds_ids = role or _HOLDS_IDS.fullmatch(key) or self._names_marker(key, value)
        if not holds_ids or not isinstance(value, int | list):
            return value
        if isinstance(value, list):
            return [number for number in map(self._id, value) if number is not None]
        if not role:
            return self._needed_id(key, value)
        moved = self._id(value)
        return role_id(self.tokenizer, f"{role[1]}_token") if moved is None else moved

    def _names_marker(self, key: str, value: Any) -> bool:
        """Tell whether a key of unknown meaning has the id of an added token that has no role."""
        if not _MAY_HOLD_ID.fullmatch(key) or type(value) is not int:
            return False
        roles = self.base.roles.values()
        return any(i == value and text not in roles for text, i in self.base.added_ids.items())

    def _other_size(self, key: str, size: int) -> int:
        """Update a count of the tokens without the spare rows. `with_size` updates the rows."""
        shifts = self.base.size > self.old_size or self.new_size != self.old_size
        if key == "additional_vocab_size" and size and shifts:
            raise InputError(
                f"{self.model}: keeps the rows of its last {size:,} ids in a second table "
                f"({key}), which must follow the first.",
                "Load it in transformers, and change both tables there.",
            )
        counts_tokens = key.startswith("unpadded") or size == self.base.size != self.old_size
        if not counts_tokens:
            return size
        return self.tokenizer.size if self.new_ids else max(size, self.tokenizer.size)

    def _section(self, key: str, section: Json) -> Json:
        size = section.get("vocab_size")
        if size in (None, self.old_size):
            return self.token_ids(section, has_roles=size is not None)
        if "vocab_offset" in section and (self.new_ids or self.new_size != self.old_size):
            raise InputError(
                f"{self.model}: its {key} takes all ids from {section['vocab_offset']:,} on.",
                "Use spare slots of its own tokenizer, with special_tokens.rename.",
            )
        return section

    def _named_ids(self, ids: dict[str, int]) -> dict[str, int]:
        """Renumber a mapping of names to ids. A name that was its token's text stays that."""
        result = {}
        for name, old in ids.items():
            new = self._id(old)
            if new is not None:
                is_text = self.base.backend.id_to_token(old) == name
                result[self.tokenizer.vocabulary.tokens[new] if is_text else name] = new
        return result

    def _needed_id(self, key: str, old: int | None) -> int | None:
        """Renumber an id that the model needs, and refuse if its token is gone."""
        if old is None or old < 0:
            return old
        if old >= self.base.size:
            if old < self.tokenizer.size or self.new_size <= old < self.old_size:
                raise InputError(
                    f"{self.model}: its {key} is {old}, an id that its tokenizer has no token for "
                    "and that the new vocabulary cannot leave to it.",
                    "Give the model's own tokenizer a token with that id first.",
                )
            return old
        new = self._id(old)
        token = self.base.vocabulary.tokens[old]
        roles = (role for role, text in self.base.roles.items() if text == token)
        stand_ins = (role_id(self.tokenizer, role) for role in roles)
        new = next((number for number in (new, *stand_ins) if number is not None), None)
        if new is None:
            raise InputError(
                f"{self.model}: its {key} is the token {token}, which {self.tokenizer.name} lacks.",
                f"Add it first: tokspec add TOKENIZER '{token}' -o DIR",
            )
        return new

    def _id(self, old: int | None) -> int | None:
        """Renumber an id, or return None if its token is gone. A negative id stays."""
        return old if self.new_ids is None or old is None or old < 0 else self.new_ids.get(old)
