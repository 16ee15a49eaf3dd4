"""SentencePiece's .model files, BPE and Unigram."""

import base64
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tokspec.errors import InputError
from tokspec.formats.merges import last_merges
from tokspec.formats.reading import FETCH_AGAIN
from tokspec.formats.tokenizer_files import (
    TokenizerFiles,
    new_tokenizer_json,
    sequence,
    split_step,
    stages_only,
)
from tokspec.pipeline.bundle import AddedToken
from tokspec.pipeline.decoder import escape
from tokspec.pipeline.hf import Json
from tokspec.pipeline.vocabulary import NEVER_CHOSEN

_MARKER = "▁"
_NORMAL, _UNKNOWN, _CONTROL, _USER_DEFINED, _UNUSED, _BYTE = range(1, 7)
_UNIGRAM, _BPE = 1, 2
_Piece = tuple[str, float, int]  # Its text, its score and its kind.

# `Precompiled` applies SentencePiece's rules to letters of under six bytes only, and by the first
# rule that fits. So it leaves Bengali's two-part vowels apart, and drops the second of two
# Vietnamese accents. NFC composes those first. But SentencePiece never reorders diacritics, nor
# adds one to a composed letter, so a fence of noncharacters keeps NFC away from such places.
_FENCE = "\ufdd0\ufdd1"
_ACCENTS = r"\u0300-\u036f"
_PLAIN = r"\x00-\x7f\u0391-\u03a9\u03b1-\u03c9\u0406\u0410-\u044f\u0456"  # Latin, Greek, Cyrillic.
_FENCED_PLACES = "|".join(
    [
        rf"(?<=\p{{Mn}})(?![{_ACCENTS}])(?=\p{{Mn}})",
        rf"(?<=[^{_PLAIN}{_ACCENTS}])(?=[{_ACCENTS}])",
        r"(?<=\r)(?=\n)",  # One letter to `Precompiled`, which would drop its second half.
    ]
)


def read_model_file(path: Path) -> TokenizerFiles:
    proto = _parse(path)
    trainer, pieces = proto.trainer_spec, [(p.piece, p.score, p.type) for p in proto.pieces]
    if trainer.model_type not in (_UNIGRAM, _BPE) or trainer.treat_whitespace_as_suffix:
        raise InputError(
            f"{path}: is a word or character model, or puts ▁ after a word.",
            "Of SentencePiece's models, tokspec reads BPE and Unigram with ▁ before a word.",
        )
    unknown = next(number for number, piece in enumerate(pieces) if piece[2] == _UNKNOWN)
    model = _bpe(pieces, unknown) if trainer.model_type == _BPE else _unigram(pieces, unknown)
    special = {text: i for i, (text, _, kind) in enumerate(pieces) if kind in (_UNKNOWN, _CONTROL)}
    tokenizer = new_tokenizer_json(
        model | {"byte_fallback": trainer.byte_fallback},
        [AddedToken(number, text) for text, number in special.items()],
        normalizer=sequence("normalizers", _normalizers(proto.normalizer_spec)),
        pre_tokenizer=sequence("pretokenizers", _pre_tokenizers(pieces, model["type"] == "BPE")),
        decoder=sequence("decoders", _decoders(proto)),
    )
    roles = {f"{role}_token": getattr(trainer, f"{role}_piece") for role in ("bos", "eos", "pad")}
    roles["unk_token"] = pieces[unknown][0]
    config = {role: text for role, text in roles.items() if text in special}
    return TokenizerFiles(str(path), tokenizer, config)


def _parse(path: Path) -> Any:
    import sentencepiece
    from sentencepiece import sentencepiece_model_pb2

    data = path.read_bytes()
    try:
        sentencepiece.SentencePieceProcessor(model_proto=data)
        proto = sentencepiece_model_pb2.ModelProto.FromString(data)  # type: ignore[attr-defined]
        if not proto.HasField("normalizer_spec"):  # It comes last, so the file is truncated.
            raise ValueError
    except Exception as error:
        cause = f"{path}: is damaged or is not a SentencePiece model."
        raise InputError(cause, FETCH_AGAIN) from error
    return proto


def _bpe(pieces: list[_Piece], unknown: int) -> Json:
    ranks = {text: -score for text, score, kind in pieces if kind == _NORMAL}
    vocab = {text: number for number, (text, _, _) in enumerate(pieces)}
    # Of equal scores the leftmost pair wins, so a run of spaces grows from its start.
    ordered = sorted(ranks, key=lambda text: (ranks[text], -len(text)))
    merges = filter(None, last_merges(ordered, [ranks[text] for text in ordered]))
    return {
        "type": "BPE",
        "unk_token": pieces[unknown][0],
        "fuse_unk": True,
        # No merge makes a user's symbol. The pre-tokenizer isolates it, and it is looked up whole.
        "ignore_merges": any(kind == _USER_DEFINED for _, _, kind in pieces),
        "vocab": vocab,
        "merges": [(left, right) for left, right in merges if left in vocab and right in vocab],
    }


def _unigram(pieces: list[_Piece], unknown: int) -> Json:
    # To `tokenizers` every piece is text, so that it would read "<0x41>" as a byte.
    vocab = [(t, NEVER_CHOSEN if kind in (_BYTE, _UNUSED) else score) for t, score, kind in pieces]
    return {"type": "Unigram", "unk_id": unknown, "vocab": vocab}


def _normalizers(rules: Any) -> Iterator[Json]:
    if rules.precompiled_charsmap:
        charsmap = base64.b64encode(rules.precompiled_charsmap).decode()
        table = {"type": "Precompiled", "precompiled_charsmap": charsmap}
        if stages_only({"normalizer": table}).normalizer.normalize_str("e\u0301") == "é":
            yield _replace({"Regex": _FENCED_PLACES}, _FENCE)
            yield from ({"type": "NFC"}, table, _replace({"String": _FENCE}, ""))
        else:
            yield table
    if rules.remove_extra_whitespaces:
        yield _replace({"Regex": r"\A +|[ ▁]+\z|(?<= ) +"}, "")
    if rules.add_dummy_prefix:
        yield {"type": "Prepend", "prepend": _MARKER}
    yield _replace({"String": " "}, _MARKER)


def _replace(pattern: Json, content: str) -> Json:
    return {"type": "Replace", "pattern": pattern, "content": content}


def _pre_tokenizers(pieces: list[_Piece], is_bpe: bool) -> Iterator[Json]:
    symbols = [text for text, _, kind in pieces if kind == _USER_DEFINED]
    if symbols and is_bpe:
        yield split_step("|".join(map(escape, sorted(symbols, key=len, reverse=True))))
    # Splitting where no piece spans changes no id, and gives words to count.
    if not any(_MARKER in text.lstrip(_MARKER) for text, _, _ in pieces):
        yield split_step(f"{_MARKER}*[^{_MARKER}]+|{_MARKER}+")


def _decoders(proto: Any) -> Iterator[Json]:
    yield _replace({"String": _MARKER}, " ")
    if proto.trainer_spec.byte_fallback:
        yield {"type": "ByteFallback"}
    yield {"type": "Fuse"}
    if proto.normalizer_spec.add_dummy_prefix:
        yield {"type": "Strip", "content": " ", "start": 1, "stop": 0}
