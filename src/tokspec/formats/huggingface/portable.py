"""Convert a tokenizer's files to the portable form, with every id kept."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import chain, count, takewhile
from operator import itemgetter
from pathlib import Path

from tokspec.errors import InputError
from tokspec.formats.huggingface import class_defaults
from tokspec.formats.reading import damage_in
from tokspec.formats.tokenizer_files import TokenizerFiles
from tokspec.pipeline.assemble import NO_LIMIT, portable, production_test
from tokspec.pipeline.bundle import AddedToken, Bundle
from tokspec.pipeline.hf import Json
from tokspec.pipeline.saved_model import SavedModel
from tokspec.spec.schema.tokens import ROLES, unused_names

TOKEN_LISTS = ("additional_special_tokens", "extra_special_tokens")
_NAMED = ("extra_special_tokens", "model_specific_special_tokens")
DEFAULT_SETTINGS = {
    "model_max_length": NO_LIMIT,
    "padding_side": "right",
    "truncation_side": "right",
    "clean_up_tokenization_spaces": False,
}
# What is left over from a call or a machine, and what names code.
_LEFT_OVER = frozenset(
    """
    tokenizer_class auto_map backend added_tokens_decoder vocab_size from_slow use_fast max_length
    stride truncation truncation_strategy padding pad_to_multiple_of pad_token_type_id name_or_path
    is_local local_files_only cache_dir trust_remote_code token use_auth_token revision init_inputs
    """.split()  # noqa: SIM905
)
# What only another class reads, and what would make the plain one rewrite the pipeline.
_DROPPED = _LEFT_OVER.union(
    """
    add_bos_token add_eos_token add_prefix_space trim_offsets errors do_lower_case
    do_basic_tokenize never_split strip_accents tokenize_chinese_chars keep_accents remove_space
    legacy extra_ids sp_model_kwargs max_len
    """.split()  # noqa: SIM905
)
_PATHS = ("_file", "_path")


class IdClash(InputError):
    """Two tokens have one id."""


def to_portable(files: TokenizerFiles) -> Bundle:
    with damage_in(Path(files.file).with_name("tokenizer_config.json")):
        roles, additional, named = special_names(files)
        settings = _settings(files, roles, named)
        special = dict.fromkeys([*roles.values(), *named.values(), *additional])
        listed = list(_listed_elsewhere(files, special))
    added = _added_tokens(files, listed, special)
    tokenizer = files.raw.tokenizer_json | {
        "truncation": None,
        "padding": None,
        "added_tokens": [token._asdict() for token in added],
        "model": _whole_model(files, added),
    }
    bundle = portable(tokenizer, roles, additional, settings)
    place = ("name", "folder", "revision", "extra_files", "source", "is_gguf", "has_text_merges")
    return replace(bundle, **{key: getattr(files, key) for key in place})


def class_arguments(config: Json) -> Json:
    """Pick a config's arguments for its class, without tokens. A role set to null is kept."""
    return {
        key: value
        for key, value in config.items()
        if key not in _LEFT_OVER
        and not key.endswith(_PATHS)
        and (not is_about_tokens(key) or (key in ROLES and not value))
    }


def plain_arguments(config: Json) -> Json:
    """Pick the arguments that the plain class may read."""
    return {key: value for key, value in class_arguments(config).items() if key not in _DROPPED}


def is_about_tokens(key: str) -> bool:
    """Tell whether a key of the config names or lists tokens."""
    return key in (*ROLES, *TOKEN_LISTS, *_NAMED, "added_tokens_decoder") or _is_own_name(key)


def special_names(files: TokenizerFiles) -> tuple[dict[str, str], list[str], dict[str, str]]:
    """Return the roles, the tokens with no role, and the named ones such as `image_token`."""
    config = _token_config(files)
    found = _default_roles(files) | {role: config[role] for role in ROLES if role in config}
    roles = {role: content_of(found[role]) for role in ROLES if found.get(role)}
    listed = listed_tokens(config)
    if "extra_ids" in config or class_defaults.defaults_of(files).name == "t5":
        sentinels = (f"<extra_id_{n}>" for n in range(len(files.raw.added_ids)))
        listed += [name for name in sentinels if name in files.raw.added_ids]
    return roles, list(dict.fromkeys(listed)), named_tokens(config)


def listed_tokens(config: Json) -> list[str]:
    """Return the special tokens that a config lists without a role."""
    lists = (config[key] for key in TOKEN_LISTS if isinstance(config.get(key), list))
    return [content_of(token) for tokens in lists for token in tokens]


def named_tokens(config: Json) -> dict[str, str]:
    """Return the tokens that a config gives names of its own, such as `image_token`."""
    top_level = {key: token for key, token in config.items() if _is_own_name(key)}
    groups = [top_level, *(config[key] for key in _NAMED if isinstance(config.get(key), dict))]
    return {
        key: content_of(token)
        for group in groups
        for key, token in group.items()
        if isinstance(token, str | dict)
    }


def content_of(token: str | Json) -> str:
    """Return a token's text. Some versions write a token as a mapping, with its flags."""
    content = token["content"] if isinstance(token, dict) else token
    if not isinstance(content, str):
        raise TypeError(f"a special token is {content!r}, which is not text")
    return content


def _is_own_name(key: str) -> bool:
    return key.endswith("_token") and key not in ROLES and key not in _DROPPED


def _token_config(files: TokenizerFiles) -> Json:
    """Merge special_tokens_map.json into the config, where transformers would."""
    # transformers reads the map only beside a config that lists no tokens. But version 5, which
    # writes `backend`, writes no map: one that lies beside its config is stale.
    if "added_tokens_decoder" in files.config or "backend" in files.config:
        return files.config
    both = (files.config, files.special_tokens_map)
    additional = [token for file in both for token in file.get("additional_special_tokens") or ()]
    return files.config | files.special_tokens_map | {"additional_special_tokens": additional}


def _default_roles(files: TokenizerFiles) -> dict[str, str]:
    defaults, raw = class_defaults.defaults_of(files), files.raw
    if defaults.name in ("unnamed", "unknown"):
        customary = reversed(class_defaults.CUSTOMARY_ROLES)  # So that the first name wins.
        return {role: text for role, text in customary if text in raw.special_ids}
    return {role: text for role, text in defaults.roles.items() if text in raw.ids}


def _settings(files: TokenizerFiles, roles: dict[str, str], named: dict[str, str]) -> Json:
    config = files.config
    uses_types = "cls_token" in roles and any(
        step["type"] == "BertProcessing"
        or any(slot["type_id"] for piece in step.get("pair", ()) for slot in piece.values())
        for step in files.raw.steps("post_processor")
    )
    inputs = ["input_ids", *(["token_type_ids"] if uses_types else []), "attention_mask"]
    skipped = {*_DROPPED, *ROLES, *TOKEN_LISTS, *_NAMED}
    result = {
        **DEFAULT_SETTINGS,
        "model_input_names": inputs,
        **class_defaults.defaults_of(files).settings,
        **({"model_max_length": config["max_len"]} if config.get("max_len") else {}),
        **{
            key: value
            for key, value in config.items()
            if value is not None and key not in skipped and not key.endswith(_PATHS)
        },
        **({**named, "extra_special_tokens": named} if named else {}),
    }
    result["model_max_length"] = int(min(result["model_max_length"], NO_LIMIT))
    inline = config.get("chat_template")
    templates = files.templates or (inline if isinstance(inline, dict) else {})
    if list(templates) == ["default"]:
        result["chat_template"] = templates["default"]
    elif templates:
        result["chat_template"] = [{"name": k, "template": v} for k, v in templates.items()]
    return result


def _added_tokens(
    files: TokenizerFiles, listed: list[AddedToken], special: Collection[str]
) -> list[AddedToken]:
    """Collect the added tokens of all the files, with the ids that they get on loading.

    That is their id in the model's vocabulary, or else the next free one, whatever a file says.
    """
    model_ids, free = files.raw.model.ids, count(files.raw.model.size)
    tokens: dict[str, AddedToken] = {}
    for token in (*files.raw.added_tokens, *listed):
        text = token.content
        if text and text not in tokens:
            number = model_ids[text] if text in model_ids else next(free)
            tokens[text] = token._replace(id=number, special=text in special or token.special)
    return sorted(tokens.values())


def _listed_elsewhere(files: TokenizerFiles, special: Collection[str]) -> Iterator[AddedToken]:
    """Yield the tokens that the other files name, in the order in which transformers adds them."""
    decoder = files.config.get("added_tokens_decoder") or {}
    for number in sorted(decoder, key=int):
        yield AddedToken.of(decoder[number] | {"id": 0})
    if not decoder:
        for text in sorted(files.added_ids, key=files.added_ids.__getitem__):
            yield AddedToken(0, text, normalized=text not in special, special=text in special)
    for entry in _token_config(files).values():
        if isinstance(entry, dict) and "content" in entry:
            yield AddedToken.of(entry | {"id": 0})
    yield from (AddedToken(0, text) for text in special)


def _whole_model(files: TokenizerFiles, added: list[AddedToken]) -> Json:
    """Fill the gaps in the model's ids, and move into it the added tokens that it can hold."""
    model = files.raw.model
    outside = [token for token in added if token.content not in model.ids]
    used = set(model.ids.values())
    if len(used) < len(model.ids) or any(token.id in used for token in outside):
        raise IdClash(
            f"{files.file}: gives two tokens the same id.",
            "Run `tokspec check` on it to see which.",
        )
    # An id outside the vocabulary follows from its size, so the first token left out is the last.
    could_be_produced = production_test(files.raw, added)
    held = {t.content: t.id for t in takewhile(lambda t: not could_be_produced(t.content), outside)}
    size, filled = max(chain(used, held.values()), default=-1) + 1, len(used) + len(held)
    if not size or size > 2 * filled + 100_000:
        raise InputError(f"{files.file}: has {filled:,} tokens for {size:,} ids.")
    if size == len(used):
        return model
    ids = model.ids | held
    if filled < size:
        spare = unused_names({*ids, *(token.content for token in added)})
        ids |= zip(spare, sorted(set(range(size)).difference(ids.values())), strict=False)
        ids = dict(sorted(ids.items(), key=itemgetter(1)))
    if model.type != "Unigram":
        return SavedModel(model | {"vocab": ids})
    # The lowest score sets that of the unknown token, so it must stay the lowest.
    scores = dict(model["vocab"])
    lowest = min(scores.values())
    return SavedModel(model | {"vocab": [(text, scores.get(text, lowest)) for text in ids]})
