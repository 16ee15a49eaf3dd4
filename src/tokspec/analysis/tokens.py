"""Encode a text, and show its tokens in readable form."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Any

import tokenizers

from tokspec.bytelevel import readable
from tokspec.errors import reported_as
from tokspec.pipeline.bundle import Bundle
from tokspec.pipeline.display import DisplayPiece, display_id, display_text


@dataclass(frozen=True)
class EncodedToken:
    id: int
    token: str  # As the vocabulary lists it.
    text: str  # What it stands for. Part of a character is written as <0xD9>.
    start: int
    end: int
    word_start: bool  # It begins with, or follows, a space.
    partial: bool
    special: bool
    unknown: bool
    type_id: int
    piece: DisplayPiece = field(repr=False)
    passage: int = field(repr=False)  # 1 from the second text of a pair on.

    def to_dict(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key not in ("piece", "passage")}


def by_passage(tokens: Sequence[EncodedToken], amount: int) -> list[list[EncodedToken]]:
    """Return the tokens of each text of a pair, with the special tokens that follow it."""
    return [[token for token in tokens if token.passage == number] for number in range(amount)]


def entry_data(number: int, token: str, piece: DisplayPiece) -> dict[str, Any]:
    """Return what a page needs to draw a token: its id, its form in the vocabulary, its reading."""
    return {"id": number, "token": display_text(token).page_data(), "piece": piece.page_data()}


def encoding_errors(bundle: Bundle) -> AbstractContextManager[None]:
    return reported_as(
        f"{bundle.name} cannot encode this text", "`tokspec check` lists its faults."
    )


def encode_tokens(
    bundle: Bundle, texts: Sequence[str]
) -> tuple[list[EncodedToken], tokenizers.Encoding]:
    """Encode a text, or a pair of texts. Return the readable tokens, and the encoding itself."""
    with encoding_errors(bundle):
        encoding = bundle.backend.encode(*texts)
    tokens = []
    ends, after_space, passage = [0] * len(texts), False, 0
    columns = encoding.ids, encoding.offsets, encoding.sequence_ids, encoding.type_ids
    for number, (start, end), sequence, type_id in zip(*columns, strict=True):
        piece = display_id(bundle, number)
        text, partial = readable(piece.data)
        word_start = False
        if sequence is not None:
            word_start = after_space or text[:1].isspace()
            if start >= ends[sequence]:
                # A space that was dropped, or that an unknown token hides, is only in the source.
                around = texts[sequence][max(0, start - 1) : start + 1]
                word_start |= any(map(str.isspace, around))
            ends[sequence], passage = end, sequence
        after_space = sequence is not None and text[-1:].isspace()
        token = bundle.backend.id_to_token(number) or ""
        piece = piece._replace(follows_space=word_start, special=piece.special or sequence is None)
        flags = word_start, partial, piece.special, piece.unknown
        tokens.append(
            EncodedToken(number, token, text, start, end, *flags, type_id, piece, passage)
        )
    return tokens, encoding
