"""Cut a short passage out of the text around a token."""

from collections.abc import Iterator

import numpy as np

from tokspec.corpus.blocks import START, START_BYTE
from tokspec.kernels.pieces import PADDING, Array, Pieces
from tokspec.pipeline.bundle import Bundle

_CONTEXT_BYTES = 30  # On either side.
_LONGEST_SHOWN = 60  # A longer piece is encoded again, to find the token within it.


def passages_of(ids: Array, pieces: Pieces, bundle: Bundle) -> Iterator[str]:
    """Yield a passage for each id, from the piece in which it was used."""
    text = pieces.data[:-PADDING].tobytes()
    starts = pieces.starts + (pieces.data[pieces.starts] == START_BYTE)
    is_long = pieces.ends - starts > _LONGEST_SHOWN
    long = dict(zip(starts[is_long].tolist(), pieces.ends[is_long].tolist(), strict=True))
    spans = dict(zip(long, _spans([text[a:b] for a, b in long.items()], bundle), strict=True))
    for number, start, end in zip(ids.tolist(), starts.tolist(), pieces.ends.tolist(), strict=True):
        if start in spans:
            # Encoded alone, a piece may start with other tokens. So a missing id was at its start.
            first, last = spans[start].get(number, (0, 0))
            start, end = start + first, start + last
        before = text[max(0, start - _CONTEXT_BYTES) : start].rpartition(START)[2]
        rest = text[start : end + _CONTEXT_BYTES].partition(START)[0]
        yield (before + rest).decode(errors="ignore")


def _spans(pieces: list[bytes], bundle: Bundle) -> Iterator[dict[int, list[int]]]:
    """Yield for each piece the bytes that each of its ids spans."""
    texts = [piece.decode() for piece in pieces]
    encodings = bundle.backend.encode_batch(texts, add_special_tokens=False)
    for piece, encoding in zip(pieces, encodings, strict=True):
        places = np.flatnonzero(np.frombuffer(piece + b" ", np.uint8) & 0xC0 != 0x80)
        spans = places[np.array(encoding.offsets, np.int64)].tolist()
        yield dict(zip(encoding.ids, spans, strict=True))
