"""Encode a text, and show its tokens in readable form."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Any

import regex
import tokenizers

from tokspec.bytelevel import readable
from tokspec.errors import InputError, reported_as
from tokspec.pipeline.bundle import Bundle
from tokspec.pipeline.display import DisplayPiece, display_id, display_text

# Every step of an explanation lists the whole text, so it grows with the square of this.
MAX_CHARACTERS = 5_000
# What follows a letter as part of it: diacritics, variation selectors, the rest of a Hangul block.
MARKS = regex.compile(r"[[\p{M}\p{GCB=Extend}\p{GCB=V}\p{GCB=T}]--\p{C}]*", regex.VERSION1)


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


def checked_texts(*texts: Any) -> list[str]:
    """Refuse typed texts that cannot be encoded, or that are too long to show."""
    for text in texts:
        if not isinstance(text, str):
            raise InputError(f"the text should be a string, not {type(text).__name__}.")
        try:
            text.encode()
        except UnicodeError as error:
            raise InputError(f"the text is not valid Unicode: {error}.") from error
    if (length := sum(map(len, texts))) > MAX_CHARACTERS:
        raise InputError(
            f"the text has {length:,} characters, and the limit is {MAX_CHARACTERS:,}.",
            "Give a part of it, or measure all of it with `tokspec compare --text FILE`.",
        )
    return list(texts)


def gap_before(text: str, last_end: int, start: int, end: int) -> str:
    """Return a line feed, a space or nothing, for the white space that leads up to a span."""
    if start < last_end:
        return ""
    own = text[start:end]
    lead = text[last_end:start] + own[: len(own) - len(own.lstrip())]
    if "\n" in lead:
        return "\n"
    return " " if any(map(str.isspace, text[start - 1 : start] + lead)) else ""


def end_of_marks(text: str, end: int) -> int:
    """Move a span's end past its last letter's marks. NFC leaves them out of the offsets."""
    return MARKS.match(text, end).end()


def encode_tokens(
    bundle: Bundle, texts: Sequence[str], add_special_tokens: bool = True
) -> tuple[list[EncodedToken], tokenizers.Encoding]:
    """Encode a text, or a pair of texts. Return the readable tokens, and the encoding itself."""
    with encoding_errors(bundle):
        encoding = bundle.backend.encode(*texts, add_special_tokens=add_special_tokens)
    tokens = []
    ends, last_text, passage = [0] * len(texts), "", 0
    columns = encoding.ids, encoding.offsets, encoding.sequence_ids, encoding.type_ids
    for number, (start, end), sequence, type_id in zip(*columns, strict=True):
        piece = display_id(bundle, number)
        text, partial = readable(piece.data)
        if sequence is None:
            piece, last_text = piece._replace(special=True), ""
        else:
            # White space that was dropped, or that an unknown token hides, is only in the source.
            source = texts[sequence]
            gap = gap_before(source, ends[sequence], start, end)
            has_space = last_text[-1:].isspace() or text[:1].isspace()
            piece = piece._replace(gap=gap or (" " if has_space else ""))
            if piece.unknown:
                piece = piece.replacing(source[start : end_of_marks(source, end)])
            ends[sequence], last_text, passage = end, text, sequence
        token = bundle.backend.id_to_token(number) or ""
        flags = bool(piece.gap), partial, piece.special, piece.unknown
        tokens.append(
            EncodedToken(number, token, text, start, end, *flags, type_id, piece, passage)
        )
    return tokens, encoding
