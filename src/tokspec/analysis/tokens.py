"""Encode a text, and show its tokens in readable form."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple

import tokenizers

from tokspec.bytelevel import readable
from tokspec.errors import InputError
from tokspec.pipeline.bundle import Bundle

# Bits that say how a page draws a piece, as in pages/static/pieces.js. An enum is too slow.
WORD_START, PARTIAL, SPECIAL, UNKNOWN = 1, 2, 4, 8


class DisplayPiece(NamedTuple):
    """A token, or a part of one, as the terminal and the pages show it."""

    text: str
    look: int

    @classmethod
    def of(cls, data: bytes, look: int = 0) -> "DisplayPiece":
        """Read bytes as text, and add to `look` what they show by themselves."""
        text, partial = readable(data)
        if partial:
            look |= PARTIAL
        if text[:1].isspace():
            look |= WORD_START
        return cls(text, look)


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

    @property
    def piece(self) -> DisplayPiece:
        bits = WORD_START, PARTIAL, SPECIAL, UNKNOWN
        holds = self.word_start, self.partial, self.special, self.unknown
        return DisplayPiece(self.text, sum(compress(bits, holds)))


@contextmanager
def encoding_errors(bundle: Bundle) -> Iterator[None]:
    """Turn a failure to encode into an error that names the tokenizer."""
    try:
        yield
    except Exception as error:  # Hugging Face `tokenizers` raises nothing more specific.
        cause = f"{bundle.name} cannot encode this text: {error}."
        raise InputError(cause, "`tokspec check` lists its faults.") from error


def encode_tokens(
    bundle: Bundle, texts: Sequence[str]
) -> tuple[list[EncodedToken], tokenizers.Encoding]:
    """Encode a text, or a pair of texts. Return the readable tokens, and the encoding itself."""
    with encoding_errors(bundle):
        encoding = bundle.backend.encode(*texts)
    tokens = []
    ends, after_space = [0] * len(texts), False
    columns = encoding.ids, encoding.offsets, encoding.sequence_ids, encoding.type_ids
    for number, (start, end), sequence, type_id in zip(*columns, strict=True):
        text, partial = readable(bundle.bytes_of_id(number))
        word_start = False
        if sequence is not None:
            word_start = after_space or text[:1].isspace()
            if start >= ends[sequence]:
                # A space that was dropped, or that an unknown token hides, is only in the source.
                around = texts[sequence][max(0, start - 1) : start + 1]
                word_start |= any(map(str.isspace, around))
            ends[sequence] = end
        after_space = sequence is not None and text[-1:].isspace()
        token = bundle.backend.id_to_token(number) or ""
        special = sequence is None or number in bundle.control_ids
        unknown = number == bundle.unknown_id
        flags = word_start, partial, special, unknown
        tokens.append(EncodedToken(number, token, text, start, end, *flags, type_id))
    return tokens, encoding
