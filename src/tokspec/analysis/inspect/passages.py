"""Cut a short passage out of the text around a token."""

from collections.abc import Iterator
from functools import cache

import numpy as np

from tokspec.corpus.blocks import START, START_BYTE
from tokspec.kernels.pieces import PADDING, Array, Pieces
from tokspec.pipeline.bundle import Bundle
from tokspec.pipeline.token_texts import TokenTexts

_CONTEXT_BYTES = 30  # On either side.
_LONGEST_SHOWN = 60  # In a longer piece, the passage is cut around the token itself.


def passages_of(
    ids: Array, pieces: Pieces, offsets: Array, tokens: TokenTexts
) -> Iterator[tuple[str, int]]:
    """Yield a passage for each id, from the piece in which it was used, and its place there.

    The token is at its offset in the piece, unless the pipeline changed the text.
    """
    text = pieces.data[:-PADDING].tobytes()
    starts = pieces.starts + (pieces.data[pieces.starts] == START_BYTE)
    spans_in = cache(lambda start, end: _spans(text[start:end], tokens.bundle))
    columns = (column.tolist() for column in (ids, starts, pieces.ends, offsets))
    for number, start, end, offset in zip(*columns, strict=True):
        if end - start > _LONGEST_SHOWN:
            first, last = offset, offset + len(tokens.data[number])
            if not text.startswith(tokens.data[number], start + first, end):
                # Encoded alone, a piece may start with other tokens. So a missing id was there.
                first, last = spans_in(start, end).get(number, (0, 0))
            start, end, offset = start + first, start + last, 0
        before = text[max(0, start - _CONTEXT_BYTES) : start].rpartition(START)[2]
        rest = text[start : end + _CONTEXT_BYTES].partition(START)[0]
        place = len((before + rest[:offset]).decode(errors="ignore"))
        yield (before + rest).decode(errors="ignore"), place


def _spans(piece: bytes, bundle: Bundle) -> dict[int, list[int]]:
    """Encode a piece again, to find the bytes that each of its ids spans."""
    encoding = bundle.encode(piece.decode())
    places = np.flatnonzero(np.frombuffer(piece + b" ", np.uint8) & 0xC0 != 0x80)
    spans = places[np.array(encoding.offsets, np.int64)].tolist()
    return dict(zip(encoding.ids, spans, strict=True))
