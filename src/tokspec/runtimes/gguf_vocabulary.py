"""A tokenizer that llama.cpp can serve, as the `tokenizer.*` fields of a GGUF file."""

import re
from collections import Counter

from tokspec.formats.exporting import Converted, Inexpressible
from tokspec.formats.gguf import Fields, to_gguf_file
from tokspec.formats.sentencepiece import MARKER, PieceType
from tokspec.pipeline.bundle import Bundle
from tokspec.runtimes.llama_cpp import Frame, pre_tokenizer_name, vocabulary_kind
from tokspec.runtimes.pieces import PieceModel

# GGUF's name for each role, in its own spelling.
_ROLES = {
    "bos_token": "bos",
    "eos_token": "eos",
    "unk_token": "unknown",
    "sep_token": "seperator",
    "pad_token": "padding",
    "mask_token": "mask",
}


def to_gguf(bundle: Bundle) -> Converted:
    return Converted({"vocab.gguf": to_gguf_file(vocabulary_fields(bundle))}, {}, [])


def vocabulary_fields(bundle: Bundle) -> Fields:
    kind = vocabulary_kind(bundle)
    own = _piece_fields(bundle) if kind in ("llama", "t5") else _plain_fields(bundle)
    tokens: list[str] = own["tokens"]
    if repeated := [token for token, times in Counter(tokens).items() if times > 1]:
        raise Inexpressible(f"two of its tokens would both be {repeated[0]!r} there")
    fields = {"model": kind, "pre": "default", **own, **_special_fields(bundle)}
    return {f"tokenizer.ggml.{key}": value for key, value in fields.items()} | _templates(bundle)


def _plain_fields(bundle: Bundle) -> Fields:
    """Byte-level BPE and WordPiece, which have no scores."""
    model, tokens = bundle.model, bundle.vocabulary.tokens
    types = dict.fromkeys(tokens, PieceType.NORMAL)
    types |= dict.fromkeys(bundle.added_ids, PieceType.USER_DEFINED)
    types |= dict.fromkeys(bundle.special_ids, PieceType.CONTROL)
    fields: Fields = {"tokens": tokens, "token_type": [int(types[token]) for token in tokens]}
    if model.type == "BPE":
        if not model.merges:
            raise Inexpressible("it has no merges, and llama.cpp needs some")
        merges = [" ".join(merge) for merge in model.merges]
        return fields | {"pre": pre_tokenizer_name(bundle), "merges": merges}

    def marked(token: str) -> str:
        """llama.cpp marks the start of a word, not its continuation."""
        if token in bundle.added_ids:
            return token
        return (
            token.removeprefix(model.prefix)
            if model.strip_affixes(token) != token
            else MARKER + token
        )

    return fields | {"tokens": list(map(marked, tokens))}


def _piece_fields(bundle: Bundle) -> Fields:
    described = PieceModel(bundle)
    fields: Fields = {
        "tokens": [piece.text for piece in described.pieces],
        "scores": [piece.score for piece in described.pieces],
        "token_type": [int(piece.type) for piece in described.pieces],
        "add_space_prefix": described.adds_prefix,
        "remove_extra_whitespaces": described.collapses_spaces,
    }
    if described.charsmap:
        fields["precompiled_charsmap"] = described.charsmap
    return fields


def _special_fields(bundle: Bundle) -> Fields:
    named = bundle.model.ids | bundle.added_ids
    ids = {_ROLES[role]: named[text] for role, text in bundle.roles.items() if role in _ROLES}
    if bundle.unknown_id is not None:
        ids["unknown"] = bundle.unknown_id
    before, after = Frame.of(bundle)
    is_bert = vocabulary_kind(bundle) == "bert"
    if before:
        ids["bos"] = before[0]
    if after:
        ids["seperator" if is_bert else "eos"] = after[0]
    if "eos" in ids:  # llama.cpp's default id would be an ordinary token's.
        ids.setdefault("bos", ids["eos"])
    flags = {"add_bos_token": bool(before), "add_eos_token": bool(after) and not is_bert}
    return {f"{role}_token_id": number for role, number in ids.items()} | flags


def _templates(bundle: Bundle) -> Fields:
    templates = bundle.chat_templates.items()
    by_name = {re.sub(r"[^A-Za-z0-9]", "_", name): template for name, template in templates}
    fields: Fields = {}
    if "default" in by_name:
        fields["tokenizer.chat_template"] = by_name.pop("default")
    if by_name:
        fields["tokenizer.chat_templates"] = list(by_name)
    return fields | {f"tokenizer.chat_template.{name}": text for name, text in by_name.items()}
