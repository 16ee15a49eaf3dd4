"""From a tokenizer as it was saved to the portable form, with every id kept."""

from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path

from tokspec import bytelevel
from tokspec.errors import InputError
from tokspec.formats import families
from tokspec.formats.tokenizer_files import (
    TOP_LEVEL_KEYS,
    Json,
    TokenizerFiles,
    added_token,
    damage_in,
    shell,
)
from tokspec.pipeline.assemble import NO_LIMIT, portable
from tokspec.pipeline.bundle import Bundle, SavedModel
from tokspec.pipeline.hf import steps_in, words_function
from tokspec.spec.schema.tokens import ROLES, unused_names

_LISTS = ("additional_special_tokens", "extra_special_tokens")
_NAMED = ("extra_special_tokens", "model_specific_special_tokens")
_DEFAULTS = {
    "model_max_length": NO_LIMIT,
    "padding_side": "right",
    "truncation_side": "right",
    "clean_up_tokenization_spaces": False,
}
# What only another class reads, what would make transformers rewrite the pipeline, and what is
# left over from a call or a machine.
_DROPPED = frozenset(
    """
    tokenizer_class auto_map backend added_tokens_decoder add_bos_token add_eos_token
    add_prefix_space trim_offsets errors do_lower_case do_basic_tokenize never_split strip_accents
    tokenize_chinese_chars keep_accents remove_space legacy extra_ids sp_model_kwargs vocab_size
    from_slow use_fast max_len max_length stride truncation truncation_strategy padding
    pad_to_multiple_of pad_token_type_id name_or_path is_local local_files_only cache_dir
    trust_remote_code token use_auth_token revision init_inputs
    """.split()  # noqa: SIM905
)


class IdClash(InputError):
    """Two tokens have one id."""


def to_portable(saved: TokenizerFiles) -> Bundle:
    with damage_in(Path(saved.file).with_name("tokenizer_config.json")):
        roles, additional, named = special_tokens(saved)
        settings = _settings(saved, roles, named)
        special = [*roles.values(), *named.values(), *additional]
        listed = list(_listed_elsewhere(saved, special))
    added = _added_tokens(saved, listed, special)
    tokenizer = {key: saved.tokenizer[key] for key in TOP_LEVEL_KEYS} | {
        "truncation": None,
        "padding": None,
        "added_tokens": added,
        "model": _whole_model(saved, added),
    }
    return portable(tokenizer, roles, additional, settings)


def special_tokens(saved: TokenizerFiles) -> tuple[dict[str, str], list[str], dict[str, str]]:
    """The roles, the tokens with no role, and those with a name of their own (`image_token`)."""
    stated = _stated(saved)
    found = _default_roles(saved) | {role: stated[role] for role in ROLES if role in stated}
    roles = {role: content_of(found[role]) for role in ROLES if found.get(role)}
    listed = [token for key in _LISTS if isinstance(stated.get(key), list) for token in stated[key]]
    if "extra_ids" in stated or families.family_of(saved.config, saved.model_config).name == "t5":
        known = {token["content"] for token in saved.tokenizer["added_tokens"]}
        listed += [name for n in range(len(known)) if (name := f"<extra_id_{n}>") in known]
    named = {
        key: content_of(token)
        for group in (stated, *(stated[k] for k in _NAMED if isinstance(stated.get(k), dict)))
        for key, token in group.items()
        if isinstance(token, str | dict) and (group is not stated or _is_own_name(key))
    }
    return roles, list(dict.fromkeys(map(content_of, listed))), named


def content_of(token: str | Json) -> str:
    """A token's text. Some versions write a token as a mapping, with its flags."""
    content = token["content"] if isinstance(token, dict) else token
    if not isinstance(content, str):
        raise TypeError(f"a special token is {content!r}, which is not text")
    return content


def _is_own_name(key: str) -> bool:
    return key.endswith("_token") and key not in ROLES and key not in _DROPPED


def _stated(saved: TokenizerFiles) -> Json:
    # transformers reads the map only beside a config that lists no tokens. But version 5, which
    # writes `backend`, writes no map: one that lies beside its config is stale.
    if "added_tokens_decoder" in saved.config or "backend" in saved.config:
        return saved.config
    stated = saved.config | saved.special_tokens_map
    lists = [file.get(_LISTS[0]) or [] for file in (saved.config, saved.special_tokens_map)]
    return stated | {_LISTS[0]: [*lists[0], *lists[1]]}


def _default_roles(saved: TokenizerFiles) -> dict[str, str]:
    family = families.family_of(saved.config, saved.model_config)
    added = saved.tokenizer["added_tokens"]
    if family.name in ("unnamed", "unknown"):
        special = {token["content"] for token in added if token["special"]}
        return {role: text for role, text in families.CUSTOMARY_ROLES[::-1] if text in special}
    known = {*SavedModel.of(saved.tokenizer["model"]).ids, *(token["content"] for token in added)}
    return {role: text for role, text in family.roles.items() if text in known}


def _settings(saved: TokenizerFiles, roles: dict[str, str], named: dict[str, str]) -> Json:
    config = saved.config
    uses_types = "cls_token" in roles and any(
        step["type"] == "BertProcessing"
        or any(slot["type_id"] for piece in step.get("pair", ()) for slot in piece.values())
        for step in steps_in(saved.tokenizer["post_processor"])
    )
    inputs = ["input_ids", *(["token_type_ids"] if uses_types else []), "attention_mask"]
    skipped = {*_DROPPED, *ROLES, *_LISTS, *_NAMED}
    result = {
        **_DEFAULTS,
        "model_input_names": inputs,
        **families.family_of(config, saved.model_config).settings,
        **({"model_max_length": config["max_len"]} if config.get("max_len") else {}),
        **{
            key: value
            for key, value in config.items()
            if value is not None and key not in skipped and not key.endswith(("_file", "_path"))
        },
        **({**named, "extra_special_tokens": named} if named else {}),
    }
    result["model_max_length"] = int(min(result["model_max_length"], NO_LIMIT))
    if list(saved.templates) == ["default"]:
        result["chat_template"] = saved.templates["default"]
    elif saved.templates:
        result["chat_template"] = [{"name": k, "template": v} for k, v in saved.templates.items()]
    return result


def _added_tokens(saved: TokenizerFiles, listed: list[Json], special: list[str]) -> list[Json]:
    """The tokens of all the files, with the ids that they get on loading.

    That is their id in the model's vocabulary, or else the next free one, whatever a file states.
    """
    vocab = saved.tokenizer["model"]["vocab"]
    model_ids = SavedModel.of(saved.tokenizer["model"]).ids
    tokens: dict[str, Json] = {}
    free = count(len(vocab))
    for token in (*saved.tokenizer["added_tokens"], *listed):
        text = token["content"]
        if text and text not in tokens:
            tokens[text] = token | {"id": model_ids[text] if text in model_ids else next(free)}
    for text in filter(None, special):
        tokens[text]["special"] = True
    return sorted(tokens.values(), key=lambda token: token["id"])


def _listed_elsewhere(saved: TokenizerFiles, special: list[str]) -> Iterator[Json]:
    decoder = saved.config.get("added_tokens_decoder") or {}
    for number in sorted(decoder, key=int):
        yield added_token(**decoder[number] | {"id": int(number)})
    for text in () if decoder else sorted(saved.added_ids, key=saved.added_ids.__getitem__):
        yield added_token(0, text, text in special, normalized=text not in special)
    with_flags = (token for token in _stated(saved).values() if isinstance(token, dict))
    yield from (added_token(0, **token) for token in with_flags if "content" in token)
    yield from (added_token(0, text) for text in special)


def _whole_model(saved: TokenizerFiles, added: list[Json]) -> Json:
    """The model with no gap in its ids, and with the added tokens that it can safely hold."""
    model = saved.tokenizer["model"]
    model_ids = SavedModel.of(model).ids
    outside = [token for token in added if token["content"] not in model_ids]
    by_id = {number: text for text, number in model_ids.items()}
    if len(by_id) < len(model_ids) or any(token["id"] in by_id for token in outside):
        raise IdClash(
            f"{saved.file}: gives two tokens the same id.",
            "Run `tokspec check` on it to see which.",
        )
    # An id outside the vocabulary follows from its size, so the first token left out is the last.
    words = words_function(shell({"pre_tokenizer": saved.tokenizer["pre_tokenizer"]}))
    for token in outside:
        if _could_be_produced(token, saved.tokenizer, words):
            break
        by_id[token["id"]] = token["content"]
    size = max(by_id, default=-1) + 1
    if not size or size > 2 * len(by_id) + 100_000:
        raise InputError(f"{saved.file}: has {len(by_id):,} tokens for {size:,} ids.")
    if size == len(model_ids):
        return model
    spare = unused_names({*model_ids, *(token["content"] for token in added)})
    tokens = [by_id[number] if number in by_id else next(spare) for number in range(size)]
    if model["type"] != "Unigram":
        return model | {"vocab": dict(zip(tokens, count()))}
    # The lowest score sets that of the unknown token, so it must stay the lowest.
    scores = dict(model["vocab"])
    lowest = min(scores.values())
    return model | {"vocab": [(text, scores.get(text, lowest)) for text in tokens]}


def _could_be_produced(token: Json, tokenizer: Json, words: Callable[[str], list[str]]) -> bool:
    """Whether the model, if it held this added token, might find it where it was not matched."""
    text, model = token["content"], tokenizer["model"]
    bare = text.removeprefix(model.get("continuing_subword_prefix") or "")
    bare = bare.removesuffix(model.get("end_of_word_suffix") or "")
    if text in bytelevel.FALLBACK_TOKENS or (bare != text and bare):
        return True
    if model["type"] == "BPE" and not model["ignore_merges"] and len(text) > 1:
        return False
    is_rewritten = bytelevel.is_misread(text) or "▁" in text
    is_always_matched = not (token["single_word"] or tokenizer["normalizer"])
    return is_rewritten or (not is_always_matched and any(text in word for word in words(text)))
