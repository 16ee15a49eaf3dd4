"""Put a resolved spec and a vocabulary together as the three Hugging Face files."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

from tokenizers import processors

from tokspec.pipeline import hf, ids
from tokspec.pipeline.bundle import Bundle, to_json
from tokspec.pipeline.vocabulary import NEVER_CHOSEN, Vocabulary
from tokspec.spec.schema.components import Framing, PostProcessor, TemplateProcessing
from tokspec.spec.schema.models import BPE, CharacterModel, Model, Unigram, WordPiece
from tokspec.spec.schema.root import Spec
from tokspec.spec.schema.templates import Slot, slots_of, token_named
from tokspec.spec.schema.tokens import Token

NO_LIMIT = int(1e30)  # What transformers itself writes.


def assemble(spec: Spec, vocabulary: Vocabulary) -> Bundle:
    tokens, fillers = ids.place(vocabulary.tokens, spec)
    id_of = {token: number for number, token in enumerate(tokens)}
    spare = [Token(content=text) for text in fillers]
    never = ids.unlearnable_tokens(spec)
    roles = spec.special_tokens.roles
    steps = (post_processor(step, roles, id_of) for step in spec.post_processor)
    tokenizer = {
        "version": "1.0",
        "truncation": None,
        "padding": None,
        "added_tokens": added_tokens(spec, spare, id_of),
        "normalizer": hf.as_json(hf.normalizer(spec)),
        "pre_tokenizer": hf.as_json(hf.pre_tokenizer(spec)),
        "post_processor": hf.as_json(hf.chain(processors, steps)),
        "decoder": hf.as_json(hf.decoder(spec)),
        "model": model_json(spec.model, in_id_order(vocabulary, tokens, never)),
    }
    special = [*spec.special_tokens.tokens(), *spare]
    additional = [token.content for token in special if token.content not in roles.values()]
    settings = {
        "model_max_length": spec.model_max_length or NO_LIMIT,
        "model_input_names": list(spec.model_input_names or ()),
        "padding_side": spec.padding_side,
        "truncation_side": spec.truncation_side,
        "clean_up_tokenization_spaces": spec.clean_up_tokenization_spaces,
        **({} if spec.chat_template is None else {"chat_template": spec.chat_template}),
    }
    return portable(tokenizer, roles, additional, settings)


def portable(
    tokenizer: dict[str, Any],
    roles: dict[str, str],
    additional: list[str],
    settings: dict[str, Any],
) -> Bundle:
    """The form of the files that transformers 4.57 and 5.x both read, and read alike."""
    special_tokens_map = {
        **roles,
        **({"additional_special_tokens": additional} if additional else {}),
    }
    # transformers sets a top-level ByteLevel's add_prefix_space from the config.
    adds_space = (tokenizer["pre_tokenizer"] or {}).get("add_prefix_space", False)
    config = {
        "tokenizer_class": "PreTrainedTokenizerFast",
        **special_tokens_map,
        **settings,
        **({"add_prefix_space": True} if adds_space else {}),
        "added_tokens_decoder": {
            str(token["id"]): {key: value for key, value in token.items() if key != "id"}
            for token in tokenizer["added_tokens"]
        },
    }
    return Bundle(tokenizer, config, special_tokens_map)


def added_tokens(spec: Spec, spare: list[Token], id_of: dict[str, int]) -> list[dict[str, Any]]:
    """The entries for the spec's tokens that have an id, and for the `spare` special ones."""
    is_special = {token.content for token in (*spec.special_tokens.tokens(), *spare)}
    named = {token.content: token for token in (*hf.matched_tokens(spec), *spare)}
    return [
        added_token(named[text], id_of[text], text in is_special)
        for text in sorted(named.keys() & id_of.keys(), key=id_of.__getitem__)
    ]


def added_token(token: Token, number: int, is_special: bool) -> dict[str, Any]:
    flags = {flag: getattr(token, flag) for flag in hf.FLAGS}
    return {"id": number, "content": token.content, **flags, "special": is_special}


def post_processor(step: PostProcessor, roles: dict[str, str], id_of: dict[str, int]) -> Any:
    """The stock post-processor, with the id of each token that it names."""
    templates = {
        key: [slot._replace(name=token_named(slot.name, roles)) for slot in slots]
        for key, slots in slots_of(step).items()
    }
    if isinstance(step, Framing):
        sep, cls = ((name, id_of[name]) for name in (templates[k][0].name for k in ("sep", "cls")))
        flags = {key: value for key, value in step if isinstance(value, bool)}
        return getattr(processors, step.type)(sep, cls, **flags)
    if isinstance(step, TemplateProcessing):
        return _template(templates, id_of)
    return hf.component(processors, step)


def _template(templates: dict[str, list[Slot]], id_of: dict[str, int]) -> Any:
    # Through JSON, as the stock template syntax has no way to write a token with a colon or a $.
    names = sorted(
        {slot.name for slots in templates.values() for slot in slots if not slot.is_text}
    )
    state: dict[str, Any] = {"type": "TemplateProcessing"}
    for key, slots in templates.items():
        state[key] = [
            {"Sequence": {"id": slot.name[1], "type_id": slot.type_id}}
            if slot.is_text
            else {"SpecialToken": {"id": slot.name, "type_id": slot.type_id}}
            for slot in slots
        ]
    state["special_tokens"] = {n: {"id": n, "ids": [id_of[n]], "tokens": [n]} for n in names}
    template = processors.TemplateProcessing()
    template.__setstate__(to_json(state))
    return template


def in_id_order(
    vocabulary: Vocabulary, tokens: list[str], never: Collection[str] = ()
) -> Vocabulary:
    """The vocabulary with these tokens. Unigram will choose no new one, and none of `never`."""
    scores = dict(zip(vocabulary.tokens, vocabulary.scores, strict=False))
    scores |= dict.fromkeys(never, NEVER_CHOSEN)
    return replace(vocabulary, tokens=tokens, scores=[scores.get(t, NEVER_CHOSEN) for t in tokens])


def model_json(model: Model, vocabulary: Vocabulary) -> dict[str, Any]:
    """The `model` of tokenizer.json, for a vocabulary whose tokens are all in their places."""
    id_of = {token: number for number, token in enumerate(vocabulary.tokens)}
    if isinstance(model, Unigram):
        return {
            "type": "Unigram",
            "unk_id": id_of.get(model.unk_token or ""),
            "vocab": list(zip(vocabulary.tokens, vocabulary.scores, strict=True)),
            "byte_fallback": model.byte_fallback,
        }
    common = {"unk_token": model.unk_token, "vocab": id_of}
    if isinstance(model, WordPiece):
        keys = {"type", "continuing_subword_prefix", "max_input_chars_per_word"}
        return model.model_dump(include=keys) | common
    if isinstance(model, BPE | CharacterModel):
        return common | {
            "type": "BPE",
            "dropout": getattr(model, "dropout", None) or None,
            "continuing_subword_prefix": model.prefix or None,
            "end_of_word_suffix": model.suffix or None,
            "fuse_unk": model.fuse_unk,
            "byte_fallback": model.byte_fallback,
            "ignore_merges": getattr(model, "ignore_merges", False),
            "merges": vocabulary.merges,
        }
    return common | {"type": "WordLevel"}
