"""SentencePiece's .model files, BPE and Unigram."""

import base64
import re
from collections.abc import Iterator, Sequence
from enum import IntEnum
from pathlib import Path
from typing import Any, NamedTuple

from tokspec.errors import InputError
from tokspec.formats.merges import last_merges
from tokspec.formats.reading import FETCH_AGAIN
from tokspec.formats.tokenizer_files import (
    TokenizerFiles,
    new_tokenizer_json,
    replace_step,
    sequence,
    split_step,
)
from tokspec.holding.vocabularies import hold_sentencepiece
from tokspec.pipeline.bundle import AddedToken
from tokspec.pipeline.hf import Json, escape, stages_only
from tokspec.pipeline.saved_model import SavedModel
from tokspec.pipeline.spacing import spans_words, word_regex
from tokspec.pipeline.vocabulary import NEVER_CHOSEN

MODEL_FILE = "tokenizer.model"
MARKER = "▁"
UNIGRAM_TYPE, BPE_TYPE = 1, 2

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
# SentencePiece does not normalize a user-defined symbol, so one of these stands in for it.
_STAND_INS = [chr(point) for point in range(0xFDD2, 0xFDF0)]
_INSIDE_BYTE_NAME = "<(?=0)"


class PieceType(IntEnum):
    """The numbers are the same in GGUF."""

    NORMAL = 1
    UNKNOWN = 2
    CONTROL = 3
    USER_DEFINED = 4
    UNUSED = 5
    BYTE = 6


class Piece(NamedTuple):
    text: str
    score: float
    type: PieceType


class NormalizerSpec(NamedTuple):
    """The fields of SentencePiece's `normalizer_spec` that change a text."""

    precompiled_charsmap: bytes = b""
    remove_extra_whitespaces: bool = False
    add_dummy_prefix: bool = True


def read_model_file(path: Path, may_add_prefix: bool = True) -> TokenizerFiles:
    proto = _parse(path)
    proto.normalizer_spec.add_dummy_prefix &= may_add_prefix
    trainer, user_defined = proto.trainer_spec, PieceType.USER_DEFINED
    # SentencePiece prefers a user-defined symbol to any other piece, whatever its score.
    pieces = [
        Piece(p.piece, max(p.score, 0.0) if p.type == user_defined else p.score, p.type)
        for p in proto.pieces
    ]
    if trainer.model_type not in (UNIGRAM_TYPE, BPE_TYPE) or trainer.treat_whitespace_as_suffix:
        raise InputError(
            f"{path}: is a word or character model, or puts ▁ after a word.",
            "Of SentencePiece's models, tokspec reads BPE and Unigram with ▁ before a word.",
        )
    symbols = [piece.text for piece in pieces if piece.type == user_defined]
    symbols.sort(key=len, reverse=True)
    rules, is_bpe = proto.normalizer_spec, trainer.model_type == BPE_TYPE
    steps = stages(pieces, rules, trainer.byte_fallback, path, symbols, isolates_symbols=is_bpe)
    if is_bpe:
        _refuse_unmatched_bpe(pieces, bool(symbols) and trainer.byte_fallback, path)
    unknown = next(number for number, piece in enumerate(pieces) if piece.type == PieceType.UNKNOWN)
    model = bpe_model(pieces, unknown) if is_bpe else unigram_model(pieces, unknown)
    special = {
        text: i
        for i, (text, _, kind) in enumerate(pieces)
        if kind in (PieceType.UNKNOWN, PieceType.CONTROL)
    }
    tokenizer = new_tokenizer_json(
        model | {"byte_fallback": trainer.byte_fallback},
        [AddedToken(number, text) for text, number in special.items()],
        **steps,
    )
    roles = {f"{role}_token": getattr(trainer, f"{role}_piece") for role in ("bos", "eos", "pad")}
    roles["unk_token"] = pieces[unknown].text
    config = {role: text for role, text in roles.items() if text in special}
    return TokenizerFiles(str(path), tokenizer, config)


def read_piece_ids(path: Path) -> dict[str, int]:
    """Read the id of each learned piece. The others may have been renamed in tokenizer.json."""
    pieces = enumerate(_parse(path).pieces)
    return {piece.piece: number for number, piece in pieces if piece.type == PieceType.NORMAL}


def stages(
    pieces: list[Piece],
    rules: NormalizerSpec,
    byte_fallback: bool,
    path: Path,
    symbols: Sequence[str] = (),
    isolates_symbols: bool = False,
) -> Json:
    """Make the stages around a model. `symbols` are the user-defined ones, the longest first."""
    splits = _pre_tokenizers(pieces, symbols if isolates_symbols else [])
    return {
        "normalizer": sequence("normalizers", _normalizers(rules, symbols, path)),
        "pre_tokenizer": sequence("pretokenizers", splits),
        "decoder": sequence("decoders", decoders(rules.add_dummy_prefix, byte_fallback)),
    }


def _parse(path: Path) -> Any:
    import sentencepiece
    from sentencepiece import sentencepiece_model_pb2

    hold_sentencepiece(path)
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


def _refuse_unmatched_bpe(pieces: list[Piece], looks_up_bytes: bool, path: Path) -> None:
    fix = "A tokenizer.json cannot reproduce this. Train the model again without that piece."
    made = [piece for piece in pieces if piece.type in (PieceType.NORMAL, PieceType.UNUSED)]
    if any(piece.type == PieceType.UNUSED for piece in made):
        merges = last_merges([piece.text for piece in made], [-piece.score for piece in made])
        for piece, merge in zip(made, merges, strict=True):
            if piece.type == PieceType.UNUSED and (merge or len(piece.text) == 1):
                cause = f"SentencePiece makes the unused piece {piece.text!r}, and splits it again."
                raise InputError(f"{path}: {cause}", fix)
    spanning = (p.text for p in pieces if "<0" in p.text and p.type != PieceType.BYTE)
    if looks_up_bytes and (text := next(spanning, None)):
        cause = f"{path}: has user-defined symbols, byte fallback and the piece {text!r}."
        raise InputError(cause, fix)


def bpe_model(pieces: list[Piece], unknown: int) -> Json:
    ranks = {text: -score for text, score, kind in pieces if kind == PieceType.NORMAL}
    vocab = {text: number for number, (text, _, _) in enumerate(pieces)}
    # Of equal scores the leftmost pair wins, so a run of spaces grows from its start.
    ordered = sorted(ranks, key=lambda text: (ranks[text], -len(text)))
    merges = filter(None, last_merges(ordered, [ranks[text] for text in ordered]))
    return {
        "type": "BPE",
        "unk_token": pieces[unknown].text,
        "fuse_unk": True,
        # No merge makes a user's symbol. The pre-tokenizer isolates it, and it is looked up whole.
        "ignore_merges": any(kind == PieceType.USER_DEFINED for _, _, kind in pieces),
        "vocab": vocab,
        "merges": [(left, right) for left, right in merges if left in vocab and right in vocab],
    }


def unigram_model(pieces: list[Piece], unknown: int) -> Json:
    # To `tokenizers` every piece is text, so that it would read "<0x41>" as a byte.
    vocab = [
        (t, NEVER_CHOSEN if kind in (PieceType.BYTE, PieceType.UNUSED) else score)
        for t, score, kind in pieces
    ]
    return {"type": "Unigram", "unk_id": unknown, "vocab": vocab}


def _normalizers(rules: NormalizerSpec, symbols: Sequence[str], path: Path) -> Iterator[Json]:
    if rules.precompiled_charsmap:
        steps = _character_map(rules.precompiled_charsmap)
        normalize = stages_only(
            {"normalizer": sequence("normalizers", steps)}
        ).normalizer.normalize_str
        changed = [symbol for symbol in symbols if normalize(symbol) != symbol]
        if len(changed) > len(_STAND_INS):
            raise InputError(
                f"{path}: has {len(changed)} user-defined symbols that its rules would normalize.",
                f"tokspec can keep {len(_STAND_INS)} of them as they are.",
            )
        pairs = list(zip(changed, _STAND_INS, strict=False))
        yield from (replace_step({"String": symbol}, stand_in) for symbol, stand_in in pairs)
        yield from steps
        yield from (replace_step({"String": stand_in}, symbol) for symbol, stand_in in pairs)
    if rules.remove_extra_whitespaces:
        yield replace_step({"Regex": r"\A +|[ ▁]+\z|(?<= ) +"}, "")
    if rules.add_dummy_prefix:
        yield {"type": "Prepend", "prepend": MARKER}
    yield replace_step({"String": " "}, MARKER)


def _character_map(charsmap: bytes) -> list[Json]:
    table = {"type": "Precompiled", "precompiled_charsmap": base64.b64encode(charsmap).decode()}
    if stages_only({"normalizer": table}).normalizer.normalize_str("e\u0301") != "é":
        return [table]
    fence = replace_step({"Regex": _FENCED_PLACES}, _FENCE)
    return [fence, {"type": "NFC"}, table, replace_step({"String": _FENCE}, "")]


def is_scaffolding(step: Json) -> bool:
    """Tell whether this is a step that our reader added around a character map."""
    texts = (step.get("content"), step.get("pattern", {}).get("String"))
    return any(text in (_FENCE, *_STAND_INS) for text in texts)


def protected_symbols(normalizers: list[Json]) -> set[str]:
    """List the user-defined symbols that our reader protects from being normalized."""
    return {step["pattern"]["String"] for step in normalizers if step.get("content") in _STAND_INS}


def user_symbols(step: Json, model: SavedModel) -> list[str]:
    """List the user-defined symbols, if this is the step with which our reader isolates them."""
    pattern = step.get("pattern", {}).get("Regex", "")
    parts = re.findall(r"(?:\\.|[^|\\])+", pattern, re.DOTALL)
    symbols = [re.sub(r"\\(.)", r"\1", part) for part in parts]
    is_that_step = model.ignore_merges and step == split_step("|".join(map(escape, symbols)))
    return symbols if is_that_step and model.ids.keys() >= set(symbols) else []


def _pre_tokenizers(pieces: list[Piece], whole_symbols: Sequence[str]) -> Iterator[Json]:
    if whole_symbols:
        yield split_step("|".join(map(escape, whole_symbols)))
        if any(piece.type == PieceType.BYTE for piece in pieces):
            # Words are looked up whole, and the text <0x41> must not be found as a byte.
            yield split_step(_INSIDE_BYTE_NAME) | {"behavior": "MergedWithPrevious"}
    # Splitting where no piece spans changes no id, and gives words to count.
    if not spans_words((piece.text for piece in pieces), MARKER):
        yield split_step(word_regex(MARKER))


def decoders(has_prefix: bool, byte_fallback: bool) -> Iterator[Json]:
    yield replace_step({"String": MARKER}, " ")
    if byte_fallback:
        yield {"type": "ByteFallback"}
    yield {"type": "Fuse"}
    if has_prefix:
        yield {"type": "Strip", "content": " ", "start": 1, "stop": 0}
