"""Load a spec's base, and rename the tokens that `special_tokens.rename` lists."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from tokspec import bytelevel
from tokspec.errors import suggest
from tokspec.formats.loader import TokenizerLike, load_tokenizer
from tokspec.formats.reading import damage_in
from tokspec.formats.tiktoken import RankSettings, UnknownRanks
from tokspec.pipeline import hf
from tokspec.pipeline.bundle import Bundle, to_json
from tokspec.pipeline.pipeline import Pipeline
from tokspec.pipeline.plan import Base
from tokspec.pipeline.resolve import with_pre_tokenizer_defaults
from tokspec.pipeline.saved_model import SavedModel
from tokspec.spec import tree
from tokspec.spec.schema.root import Spec
from tokspec.spec.schema.tokens import SpecialTokens
from tokspec.spec.tree import Problem

_SUGGESTED_FROM = 5000


def load_base(name: TokenizerLike, spec: Spec) -> Base:
    try:
        loaded, ranks = load_tokenizer(name), None
    except UnknownRanks:
        if not spec.pre_tokenizer:
            raise
        # A rank file that is not a published one has only the pattern and ids that the spec gives.
        stage = with_pre_tokenizer_defaults(Pipeline.of(spec)).hf_stage("pre_tokenizer")
        pinned = {t.content: t.id for t in spec.special_tokens.tokens() if t.id is not None}
        ranks = RankSettings(hf.as_json(stage), pinned)
        loaded = load_tokenizer(name, ranks)
    return Base(loaded, _renamed_base(loaded, spec.special_tokens), ranks is not None)


def _renamed_base(base: Bundle, special_tokens: SpecialTokens) -> Bundle:
    """Replace the renamed tokens everywhere in the base, chat templates included."""
    names = special_tokens.rename
    if not names:
        return base
    origin = special_tokens.origin("rename")
    tree.refuse_any(Problem(origin, *mistake) for mistake in _mistakes(base, names))
    model = dict(base.tokenizer_json["model"])
    if isinstance(vocab := model["vocab"], dict):
        model["vocab"] = {names.get(text, text): number for text, number in vocab.items()}
        model["unk_token"] = names.get(model["unk_token"], model["unk_token"])
    else:
        model["vocab"] = [[names.get(text, text), score] for text, score in vocab]
    tokenizer = {
        **base.tokenizer_json,
        "model": SavedModel(model),
        "added_tokens": _renamed(base.tokenizer_json["added_tokens"], names),
        "post_processor": _renamed(base.tokenizer_json["post_processor"], names),
    }
    config = _renamed_config(base.config, names)
    files = {name: _renamed_file(name, data, names) for name, data in base.extra_files.items()}
    return replace(
        base, tokenizer_json=tokenizer, config=config, special_tokens_map={}, extra_files=files
    )


def _renamed_file(name: str, content: bytes, names: dict[str, str]) -> bytes:
    """Rename tokens in a processor's file, which may list them and hold a chat template."""
    with damage_in(name):
        old = json.loads(content)
        new = _renamed_config(old, names)
    return content if new == old else to_json(new)


def _renamed_config(config: dict[str, Any], names: dict[str, str]) -> dict[str, Any]:
    result = {
        key: _renamed(value, names) if key.endswith(("_token", "_tokens")) else value
        for key, value in config.items()
    }
    if result.get("chat_template"):
        result["chat_template"] = renamed_within(result["chat_template"], names)
    if result.get("response_template"):
        result["response_template"] = renamed_within(result["response_template"], names)
    return result


def _renamed(value: Any, names: dict[str, str]) -> Any:
    if isinstance(value, list):
        return [_renamed(item, names) for item in value]
    if not isinstance(value, dict):
        return names.get(value, value) if isinstance(value, str) else value
    result = {k: v if k in ("type", "Sequence") else _renamed(v, names) for k, v in value.items()}
    if value.get("type") == "TemplateProcessing":
        result["special_tokens"] = {each["id"]: each for each in result["special_tokens"].values()}
    return result


def renamed_within(template: Any, names: dict[str, str]) -> Any:
    """Rename tokens in a template's text, or in all the texts and patterns that it holds."""
    if isinstance(template, list):
        return [renamed_within(each, names) for each in template]
    if isinstance(template, dict):
        escaped = {re.escape(old): re.escape(new) for old, new in names.items()}
        return {
            key: renamed_within(value, escaped if key.endswith("_pattern") else names)
            for key, value in template.items()
        }
    if not isinstance(template, str):
        return template
    # A plain word may be part of the template's own code, so only markers are replaced.
    markers = sorted((text for text in names if not text.isidentifier()), key=len, reverse=True)
    pattern = "|".join(map(re.escape, markers)) or "(?!)"
    return re.sub(pattern, lambda found: names[found[0]], template)


def _mistakes(base: Bundle, names: dict[str, str]) -> Iterator[tuple[str, str]]:
    known = base.ids
    needed = {*bytelevel.FALLBACK_TOKENS, *(bytelevel.ALPHABET if base.spacing.byte_level else ())}
    for left, right in base.model.merges:
        needed.update((left, right, base.model.joined(left, right)))
    seen = set()
    for old, new in names.items():
        if old not in known:
            likely = [*base.added_ids, *(text for text in known if text[:2] == old[:2])]
            hint = suggest(old, likely[:_SUGGESTED_FROM])
            fix = hint if hint.startswith("Did") else "To add a token, list it instead."
            yield f"rename names {old}, which the base does not have.", fix
        elif old in needed:
            cause = f"{old} cannot be renamed: the base needs it to encode other text."
            yield cause, "Rename an unused or special token, or add a new one."
        if new in seen or (new in known and new not in names):
            yield f"rename would give two ids the text {new}.", "Choose another text."
        seen.add(new)
