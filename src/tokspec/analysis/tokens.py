"""The tokens of one text, in readable form."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import tokenizers

from tokspec.analysis.subject import Subject
from tokspec.bytelevel import readable


class Look:
    """Bits that say how a page draws a piece, as in pages/static/pieces.js. An enum is too slow."""

    PLAIN = 0
    WORD_START = 1
    PARTIAL = 2
    SPECIAL = 4
    UNKNOWN = 8


class Piece(NamedTuple):
    text: str
    look: int = Look.PLAIN


@dataclass(frozen=True)
class Token:
    id: int
    token: str  # As the vocabulary spells it.
    text: str  # What it stands for. Part of a character is written as <0xD9>.
    start: int
    end: int
    word_start: bool  # It begins with, or follows, a space.
    partial: bool
    special: bool
    unknown: bool
    type_id: int

    @property
    def piece(self) -> Piece:
        look = Look.WORD_START * self.word_start | Look.PARTIAL * self.partial
        return Piece(self.text, look | Look.SPECIAL * self.special | Look.UNKNOWN * self.unknown)


def tokens_of(subject: Subject, encoding: tokenizers.Encoding, texts: Sequence[str]) -> list[Token]:
    """`texts` holds the encoded text, and its pair if it has one."""
    tokens = []
    ends, after_space = [0] * len(texts), False
    columns = encoding.ids, encoding.offsets, encoding.sequence_ids, encoding.type_ids
    for number, (start, end), sequence, type_id in zip(*columns, strict=True):
        text, partial = readable(subject.bytes_of_id(number))
        word_start = False
        if sequence is not None:
            # A space that was dropped, or that an unknown token hides, shows only in the source.
            around = (
                texts[sequence][max(0, start - 1) : start + 1] if start >= ends[sequence] else ""
            )
            word_start = after_space or text[:1].isspace() or any(map(str.isspace, around))
            ends[sequence] = end
        after_space = sequence is not None and text[-1:].isspace()
        tokens.append(
            Token(
                id=number,
                token=subject.backend.id_to_token(number) or "",
                text=text,
                start=start,
                end=end,
                word_start=word_start,
                partial=partial,
                special=sequence is None or number in subject.special_ids,
                unknown=number == subject.unknown_id,
                type_id=type_id,
            )
        )
    return tokens


def pieces_of(subject: Subject, text: str) -> list[Piece]:
    """The text's own tokens, with none that the post-processor adds."""
    encoding = subject.encode(text)
    tokens = zip(tokens_of(subject, encoding, [text]), encoding.sequence_ids, strict=True)
    return [token.piece for token, sequence in tokens if sequence is not None]
