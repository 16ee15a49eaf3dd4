"""SentencePiece's .model files, BPE and Unigram."""

import base64
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tokspec.errors import InputError
from tokspec.formats.merges import last_merge
from tokspec.formats.saved import Json, Saved, added_token, refuse_placeholder, tokenizer_json

_MARKER = "▁"
_NORMAL, _UNKNOWN, _CONTROL, _USER_DEFINED, _UNUSED, _BYTE = range(1, 7)
_UNIGRAM, _BPE = 1, 2


def read_model_file(path: Path) -> Saved:
    proto = _parse(path)
    trainer, pieces = proto.trainer_spec, [(p.piece, p.score, p.type) for p in proto.pieces]
    if trainer.model_type not in (_UNIGRAM, _BPE) or trainer.treat_whitespace_as_suffix:
        raise InputError(
            f"{path}: is a word or character model, or marks the ends of words.\n"
            "Of SentencePiece's models, tokspec reads BPE and Unigram with ▁ before a word."
        )
    unknown = next(number for number, piece in enumerate(pieces) if piece[2] == _UNKNOWN)
    model = _bpe(pieces, unknown) if trainer.model_type == _BPE else _unigram(pieces, unknown)
    special = {text: i for i, (text, _, kind) in enumerate(pieces) if kind in (_UNKNOWN, _CONTROL)}
    tokenizer = tokenizer_json(
        model | {"byte_fallback": trainer.byte_fallback},
        [added_token(number, text) for text, number in special.items()],
        normalizer={"type": "Sequence", "normalizers": list(_normalizers(proto.normalizer_spec))},
        pre_tokenizer=_pre_tokenizer(pieces),
        decoder={"type": "Sequence", "decoders": list(_decoders(proto))},
    )
    roles = {f"{role}_token": getattr(trainer, f"{role}_piece") for role in ("bos", "eos", "pad")}
    roles["unk_token"] = pieces[unknown][0]
    return Saved(str(path), tokenizer, {k: text for k, text in roles.items() if text in special})


def _parse(path: Path) -> Any:
    import sentencepiece
    from sentencepiece import sentencepiece_model_pb2

    refuse_placeholder(path)
    data = path.read_bytes()
    try:
        sentencepiece.SentencePieceProcessor(model_proto=data)
        proto = sentencepiece_model_pb2.ModelProto.FromString(data)  # type: ignore[attr-defined]
        if not proto.HasField("normalizer_spec"):  # It comes last, so the file was cut short.
            raise ValueError
    except Exception as error:
        raise InputError(
            f"{path}: is damaged or is not a SentencePiece model.\nFetch the file again."
        ) from error
    return proto


def _bpe(pieces: list[tuple[str, float, int]], unknown: int) -> Json:
    ranks = {text: -score for text, score, kind in pieces if kind == _NORMAL}
    vocab = {text: number for number, (text, _, _) in enumerate(pieces)}
    # Of equal scores the leftmost pair wins, so a run of spaces grows from its start.
    ordered = sorted(ranks, key=lambda text: (ranks[text], -len(text)))
    merges = filter(None, (last_merge(text, ranks) for text in ordered))
    return {
        "type": "BPE",
        "unk_token": pieces[unknown][0],
        "fuse_unk": True,
        "vocab": vocab,
        "merges": [(left, right) for left, right in merges if left in vocab and right in vocab],
    }


def _unigram(pieces: list[tuple[str, float, int]], unknown: int) -> Json:
    return {"type": "Unigram", "unk_id": unknown, "vocab": [piece[:2] for piece in pieces]}


def _normalizers(rules: Any) -> Iterator[Json]:
    if rules.precompiled_charsmap:
        charsmap = base64.b64encode(rules.precompiled_charsmap).decode()
        yield {"type": "Precompiled", "precompiled_charsmap": charsmap}
    if rules.remove_extra_whitespaces:
        yield {"type": "Replace", "pattern": {"Regex": r"\A +|[ ▁]+\z|(?<= ) +"}, "content": ""}
    if rules.add_dummy_prefix:
        yield {"type": "Prepend", "prepend": _MARKER}
    yield {"type": "Replace", "pattern": {"String": " "}, "content": _MARKER}


def _pre_tokenizer(pieces: list[tuple[str, float, int]]) -> Json | None:
    """Cut before a word where no piece spans that place: the same ids, and words to count."""
    if any(_MARKER in text.lstrip(_MARKER) for text, _, _ in pieces):
        return None
    pattern = {"Regex": f"{_MARKER}*[^{_MARKER}]+|{_MARKER}+"}
    return {"type": "Split", "pattern": pattern, "behavior": "Isolated", "invert": False}


def _decoders(proto: Any) -> Iterator[Json]:
    yield {"type": "Replace", "pattern": {"String": _MARKER}, "content": " "}
    if proto.trainer_spec.byte_fallback:
        yield {"type": "ByteFallback"}
    yield {"type": "Fuse"}
    if proto.normalizer_spec.add_dummy_prefix:
        yield {"type": "Strip", "content": " ", "start": 1, "stop": 0}
