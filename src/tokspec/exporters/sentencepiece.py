"""Write SentencePiece's .model file."""

from collections.abc import Callable, Iterable
from functools import partial

from tokspec.exporters.charsmap import charsmap_of
from tokspec.exporters.conversion import (
    Converted,
    Inexpressible,
    reached_by_rank,
    require_same_ids,
    texts_around,
    try_in_reader,
)
from tokspec.formats.probes import TRIAL_TEXTS
from tokspec.formats.sentencepiece import (
    BPE_TYPE,
    MARKER,
    MODEL_FILE,
    UNIGRAM_TYPE,
    Piece,
    PieceType,
)
from tokspec.pipeline.bundle import PLAIN_CLASS, Bundle
from tokspec.pipeline.vocabulary import NEVER_CHOSEN
from tokspec.progress import Progress
from tokspec.runtimes.assess import assess
from tokspec.runtimes.examples import ORDINARY_TEXTS, RARE_TEXTS, is_word
from tokspec.runtimes.pieces import PieceModel
from tokspec.runtimes.sentencepiece import matched_special_tokens


def to_sentencepiece(bundle: Bundle) -> Converted:
    described = PieceModel(bundle)
    matched = matched_special_tokens(described)
    content, encode = _load_model_file(described)
    controls = [token for token in bundle.special_ids if token not in matched]
    symbols = [token for token in bundle.added_ids if token not in controls]
    words = [token for token in symbols if is_word(token, bundle)]
    notes = try_in_reader(
        bundle,
        encode,
        ordinary=_texts(described, ORDINARY_TEXTS, words),
        rare=_texts(described, RARE_TEXTS, symbols),
    )
    for token in () if described.odd_edge else controls:
        around = partial(_encode_around, encode, token, bundle.added_ids[token])
        notes = notes or try_in_reader(bundle, around, ordinary=(), rare=texts_around([token]))
    if controls:
        notes.append(
            f"SentencePiece never finds a control symbol, such as {controls[-1]}, in text, and "
            "adds none unasked. Insert their ids yourself."
        )
    return Converted({MODEL_FILE: content}, {}, notes)


def with_model_file(bundle: Bundle, progress: Progress) -> Bundle:
    """Add tokenizer.model, if SentencePiece can encode this tokenizer's ordinary text.

    Without that file, llama.cpp's converter gives every token the same score, and succeeds.
    """
    if MODEL_FILE in bundle.extra_files or not bundle.spacing.marker:
        return bundle
    described, mismatches = PieceModel(bundle), assess(bundle, "sentencepiece").mismatches
    if any(each.scope == "text" for each in mismatches) or any(described.mismatches()):
        return bundle
    try:
        content, encode = _load_model_file(described)
        require_same_ids(bundle, encode, _texts(described, TRIAL_TEXTS, []))
    except Inexpressible as reason:
        progress.note(f"The folder gets no {MODEL_FILE}, as {reason}.")
        return bundle
    config = bundle.config
    if not described.adds_prefix and bundle.tokenizer_class == PLAIN_CLASS:
        config = config | {"add_prefix_space": False}  # The converter reads it only here.
    return bundle.copy_with(config=config, extra_files=bundle.extra_files | {MODEL_FILE: content})


def _load_model_file(described: PieceModel) -> tuple[bytes, Callable[[str], list[int]]]:
    """Make the file, and return it with SentencePiece's `encode`."""
    from sentencepiece import SentencePieceProcessor

    matched = set(matched_special_tokens(described))
    pieces = [
        piece._replace(type=PieceType.USER_DEFINED) if piece.text in matched else piece
        for piece in pieces_of(described)
    ]
    content = _to_model_file(described, pieces)
    try:
        return content, SentencePieceProcessor(model_proto=content).encode
    except (RuntimeError, ValueError) as error:
        raise Inexpressible(f"SentencePiece refuses the file: {error}") from error


def _texts(described: PieceModel, texts: Iterable[str], tokens: list[str]) -> list[str]:
    """List the texts that hold no other added token, and texts around these tokens."""
    others = described.bundle.added_ids.keys() - tokens
    kept = [text for text in texts if not any(token in text for token in others)]
    kept += texts_around(tokens)
    # A caveat covers both ends of a text.
    return [f"a {text} b" for text in kept] if described.odd_edge else kept


def _encode_around(
    encode: Callable[[str], list[int]], control: str, number: int, text: str
) -> list[int]:
    """Encode a text as SentencePiece's callers do, who insert a control symbol's id themselves."""
    return [each for part in text.split(control) for each in (number, *encode(part))][1:]


def _to_model_file(described: PieceModel, pieces: list[Piece]) -> bytes:
    from sentencepiece import sentencepiece_model_pb2

    bundle, proto = described.bundle, sentencepiece_model_pb2.ModelProto()  # type: ignore[attr-defined]
    for piece in pieces:
        proto.pieces.add(piece=piece.text, score=piece.score, type=piece.type)
    trainer, rules = proto.trainer_spec, proto.normalizer_spec
    trainer.model_type = BPE_TYPE if bundle.model.type == "BPE" else UNIGRAM_TYPE
    trainer.vocab_size, trainer.byte_fallback = len(pieces), bundle.model.byte_fallback
    roles = bundle.roles | {"unk_token": bundle.model.unk_token or ""}
    for role in ("unk", "bos", "eos", "pad"):
        text = roles.get(f"{role}_token", "")
        setattr(trainer, f"{role}_piece", text)
        setattr(trainer, f"{role}_id", bundle.added_ids.get(text, bundle.model.ids.get(text, -1)))
    rules.precompiled_charsmap = charsmap_of(described)
    rules.name = "user_defined" if rules.precompiled_charsmap else "identity"
    rules.add_dummy_prefix = described.adds_prefix
    rules.remove_extra_whitespaces = described.collapses_spaces
    return proto.SerializeToString(deterministic=True)


def pieces_of(described: PieceModel) -> list[Piece]:
    """List every token in id order. A BPE token's score is minus the rank of its merge."""
    bundle, tokens = described.bundle, described.bundle.vocabulary.tokens
    scores = bundle.vocabulary.scores
    if bundle.model.type == "BPE":
        merged: dict[str, int] = {}
        for rank, token in enumerate(described.ordinary_tokens):
            merged.setdefault(token, rank)
        normal = (token for token in tokens if _type_of(token, 0, described) == PieceType.NORMAL)
        ranks = dict.fromkeys(normal, len(bundle.model.merges)) | merged
        reached_by_rank(bundle.model, ranks)
        scores = [-float(ranks.get(token, 0)) for token in tokens]
    return [
        Piece(described.byte_names.get(token, token), score, _type_of(token, score, described))
        for token, score in zip(tokens, scores, strict=True)
    ]


def _type_of(token: str, score: float, described: PieceModel) -> PieceType:
    bundle = described.bundle
    if token == bundle.model.unk_token:
        return PieceType.UNKNOWN
    if bundle.model.is_fallback(token) or token in described.byte_names:
        return PieceType.BYTE
    if token in bundle.special_ids:
        return PieceType.CONTROL
    # Merges make Gemma's added ▁▁ from two spaces. As a symbol, llama.cpp would print it as it is.
    is_added = token in bundle.added_ids and not (token.strip(MARKER) == "" and bundle.model.merges)
    if is_added or token in described.symbols:
        return PieceType.USER_DEFINED
    is_unused = bundle.model.type == "Unigram" and score <= NEVER_CHOSEN
    return PieceType.UNUSED if is_unused else PieceType.NORMAL
