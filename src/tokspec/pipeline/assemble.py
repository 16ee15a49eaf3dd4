"""Put a plan and a vocabulary together as the three Hugging Face files.

With a base, whatever the spec does not set is copied from the base.
"""

from collections.abc import Callable
from dataclasses import replace
from itertools import count

from tokspec import bytelevel
from tokspec.pipeline import hf, ids
from tokspec.pipeline.bundle import CONFIG_SETTINGS, PLAIN_CLASS, AddedToken, Bundle
from tokspec.pipeline.hf import Json
from tokspec.pipeline.pipeline import Pipeline
from tokspec.pipeline.plan import Plan
from tokspec.pipeline.post_processor import post_processor_json, renumbered, with_prefix_space
from tokspec.pipeline.saved_model import SavedModel
from tokspec.pipeline.vocabulary import NEVER_CHOSEN, Vocabulary
from tokspec.spec.schema.models import (
    BERTS_LONGEST_WORD,
    BPE,
    CharacterModel,
    Model,
    Unigram,
    WordPiece,
)
from tokspec.spec.schema.tokens import ROLES, Token, expand

NO_LIMIT = int(1e30)  # What transformers itself writes.
_REWRITTEN = {"additional_special_tokens", "added_tokens_decoder", "add_prefix_space", *ROLES}
_REWRITTEN |= {"response_template"}  # The plan's spec has the base's, if it still fits.


def assemble(plan: Plan, vocabulary: Vocabulary) -> Bundle:
    pipeline, base = plan.for_saving, plan.base and plan.base.renamed
    if plan.keeps_base_tokens:
        vocabulary = _with_merged_characters(vocabulary, pipeline)
        tokens, fillers = ids.place_after(vocabulary.tokens, pipeline)
    else:
        tokens, fillers = ids.place(vocabulary.tokens, pipeline)
    id_of = dict(zip(tokens, count()))
    added = _added_tokens(pipeline, fillers, id_of)
    if base and not plan.spec.is_set("post_processor"):
        post_processor = renumbered(base.tokenizer_json["post_processor"], plan.id_map(tokens))
        adds_space = pipeline.spacing.adds_prefix
        if plan.spec.is_set("pre_tokenizer") and adds_space != base.spacing.adds_prefix:
            post_processor = with_prefix_space(post_processor, adds_space)
    else:
        post_processor = post_processor_json(pipeline, id_of)

    inside = tokens[: _model_size(base, pipeline.model, tokens, added)] if base else tokens
    scores = []
    if pipeline.model.type == "Unigram":
        score_of = dict(zip(vocabulary.tokens, vocabulary.scores, strict=False))
        if not base:
            score_of |= dict.fromkeys(pipeline.unlearnable_tokens, NEVER_CHOSEN)
        scores = [score_of.get(token, NEVER_CHOSEN) for token in inside]
    model = model_json(pipeline.model, replace(vocabulary, tokens=inside, scores=scores))
    tokenizer_json = {
        "version": "1.0",
        "truncation": None,
        "padding": None,
        "added_tokens": [token._asdict() for token in added],
        "normalizer": hf.as_json(pipeline.hf_stage("normalizer")),
        "pre_tokenizer": hf.as_json(pipeline.hf_stage("pre_tokenizer")),
        "post_processor": post_processor,
        "decoder": hf.as_json(pipeline.hf_stage("decoder")),
        "model": SavedModel(model),
    }
    roles = pipeline.special_tokens.roles
    without_role = {token.content for token in added if token.special}.difference(roles.values())
    additional = [text for text in _listing_order(plan, fillers) if text in without_role]
    bundle = portable(tokenizer_json, roles, additional, _settings(plan))
    if base:
        share_encoder(base.model, bundle)
    return bundle


def share_encoder(other: SavedModel, bundle: Bundle) -> None:
    """Let a tokenizer encode with another model if that gives the same ids. It saves a load."""
    could_be_produced = production_test(bundle, bundle.added_tokens)
    bundle.model.take_over(
        other, lambda text: text in bundle.added_ids and not could_be_produced(text)
    )


def production_test(bundle: Bundle, added: list[AddedToken]) -> Callable[[str], bool]:
    """Make a test of whether the model, if it held an added token, could produce it from text."""
    model, single_words = bundle.model, [token.content for token in added if token.single_word]

    def could_be_produced(text: str) -> bool:
        if text in bytelevel.FALLBACK_TOKENS or model.strip_affixes(text) != text:
            return True
        if model.type == "BPE" and not model.ignore_merges and len(text) > 1:
            return False
        is_rewritten = bytelevel.is_misread(text) or "▁" in text
        # Inside a word a `single_word` token is passed over, and so is any token that starts in it.
        tails = (other[start:] for other in single_words for start in range(len(other)))
        may_be_passed_over = any(tail.startswith(text) or text.startswith(tail) for tail in tails)
        may_reach_model = may_be_passed_over or bool(bundle.tokenizer_json["normalizer"])
        words = hf.pre_tokenized(bundle.stages.pre_tokenizer, text) if may_reach_model else []
        return is_rewritten or any(text in word for word in words)

    return could_be_produced


def portable(
    tokenizer_json: Json, roles: dict[str, str], additional: list[str], settings: Json
) -> Bundle:
    """Make the form of the files that transformers 4.57 and 5.x both read, and read alike.

    `settings` go into tokenizer_config.json, and may name another `tokenizer_class`.
    """
    special_tokens_map: Json = dict(roles)
    if additional:
        special_tokens_map["additional_special_tokens"] = additional
    config = {"tokenizer_class": PLAIN_CLASS, **special_tokens_map, **settings}
    # transformers sets a top-level ByteLevel's add_prefix_space from the config.
    if (tokenizer_json["pre_tokenizer"] or {}).get("add_prefix_space"):
        config["add_prefix_space"] = True
    config["added_tokens_decoder"] = {
        str(token["id"]): {key: value for key, value in token.items() if key != "id"}
        for token in tokenizer_json["added_tokens"]
    }
    return Bundle(tokenizer_json, config, special_tokens_map)


def _with_merged_characters(vocabulary: Vocabulary, pipeline: Pipeline) -> Vocabulary:
    """Add a merge for each added token such as é, which would be mistaken for a byte."""
    mapped = (bytelevel.to_unicode(text.encode()) for text in pipeline.merged_characters)
    new = [text for text in mapped if text not in vocabulary.tokens]
    if not new:
        return vocabulary
    merges = [(text[0], text[1]) for text in new]
    return replace(vocabulary, tokens=vocabulary.tokens + new, merges=vocabulary.merges + merges)


def _added_tokens(
    pipeline: Pipeline, fillers: list[str], id_of: dict[str, int]
) -> list[AddedToken]:
    spare = [Token(content=text) for text in fillers]
    special = {token.content for token in (*pipeline.special_tokens.tokens(), *spare)}
    named = {token.content: token for token in (*pipeline.matched_tokens, *spare)}
    return sorted(
        AddedToken(id_of[text], text, **hf.flags_of(token), special=text in special)
        for text, token in named.items()
        if text in id_of
    )


def _model_size(base: Bundle, model: Model, tokens: list[str], added: list[AddedToken]) -> int:
    """Count the tokens that the model itself holds. The rest are only added tokens.

    WordPiece would find an added word at the start of longer words, and so split them anew.
    """
    is_special = {token.content: token.special for token in added}
    size = len(tokens)
    for number in reversed(range(len(tokens))):
        text = tokens[number]
        if text not in is_special or text in base.model.ids or text == model.unk_token:
            break
        if text in base.added_ids or (model.type == "WordPiece" and not is_special[text]):
            size = number
    return size


def _listing_order(plan: Plan, fillers: list[str]) -> list[str]:
    """Order the tokens for `additional_special_tokens`: the base's first, then the spec's."""
    if plan.base is None:
        return [*(token.content for token in plan.pipeline.special_tokens.tokens()), *fillers]
    base, written = plan.base.renamed, plan.spec.special_tokens
    old = [*base.config.get("additional_special_tokens", ()), *base.roles.values()]
    new = [*written.rename.values(), *(token.content for token in written.tokens())]
    return list(dict.fromkeys([*old, *new, *fillers]))


def _settings(plan: Plan) -> Json:
    spec = plan.spec
    settings = {key: getattr(spec, key) for key in CONFIG_SETTINGS}
    settings["model_max_length"] = spec.model_max_length or NO_LIMIT
    settings["model_input_names"] = list(plan.pipeline.model_input_names or ())
    if isinstance(spec.chat_template, dict):
        named = spec.chat_template.items()
        settings["chat_template"] = [{"name": name, "template": text} for name, text in named]
    elif spec.chat_template is not None:
        settings["chat_template"] = spec.chat_template
    if spec.response_template is not None:
        settings["response_template"] = spec.response_template
    if plan.base is None:
        return settings
    explicit = set(filter(spec.is_set, settings))
    if spec.is_set("post_processor"):
        explicit.add("model_input_names")
    kept = {key: value for key, value in plan.base.renamed.config.items() if key not in _REWRITTEN}
    kept = _without_names_of({token.content for token in expand(spec.adapt.remove)}, kept)
    return kept | {key: value for key, value in settings.items() if key in explicit}


def _without_names_of(removed: set[str], config: Json) -> Json:
    """Drop a removed token's name, such as image_token, or transformers would add it again."""
    named = config.get("extra_special_tokens", {})
    gone = {key for key, text in named.items() if text in removed}
    rest = {"extra_special_tokens": {key: named[key] for key in named if key not in gone}}
    return {key: config[key] for key in config if key not in gone} | rest if gone else config


def model_json(model: Model, vocabulary: Vocabulary) -> Json:
    """Make the `model` of tokenizer.json, for a vocabulary whose ids are final."""
    id_of = dict(zip(vocabulary.tokens, count()))
    if isinstance(model, Unigram):
        return {
            "type": "Unigram",
            "unk_id": id_of.get(model.unk_token or ""),
            "vocab": list(zip(vocabulary.tokens, vocabulary.scores, strict=True)),
            "byte_fallback": model.byte_fallback,
        }
    common = {"unk_token": model.unk_token, "vocab": id_of}
    if isinstance(model, WordPiece):
        return common | {
            "type": "WordPiece",
            "continuing_subword_prefix": model.prefix,
            "max_input_chars_per_word": model.max_input_chars_per_word or BERTS_LONGEST_WORD,
        }
    if isinstance(model, BPE | CharacterModel):
        return common | {
            "type": "BPE",
            "dropout": (model.dropout or None) if isinstance(model, BPE) else None,
            "continuing_subword_prefix": model.prefix or None,
            "end_of_word_suffix": model.suffix or None,
            "fuse_unk": model.fuse_unk,
            "byte_fallback": model.byte_fallback,
            "ignore_merges": isinstance(model, BPE) and model.ignore_merges,
            "merges": vocabulary.merges,
        }
    return common | {"type": "WordLevel"}
