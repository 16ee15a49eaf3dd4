"""The sentences that a comparison's page shows, already cut into pieces."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from tokspec.analysis.subject import Subject
from tokspec.analysis.tokens import Piece, pieces_of

MOST_SENTENCES = 40
# A longer line is shown only to here.
_MOST_CHARACTERS = 600
_BYTES_PER_TOKENIZER = 200_000


def viewer_data(subjects: Sequence[Subject], texts: Mapping[str, Sequence[str]]) -> dict[str, Any]:
    """As many sentences from all over each text as keep the page small.

    `cuts[t]` of a sentence has its pieces under tokenizer t, as places in the list `pieces`.
    """
    places: dict[Piece, int] = {}
    sentences: dict[str, list[dict[str, Any]]] = {name: [] for name in texts}
    orders = {name: _spread_over(len(lines)) for name, lines in texts.items()}
    room = _BYTES_PER_TOKENIZER * len(subjects)
    for turn in range(MOST_SENTENCES):
        known, found = len(places), {}
        for name, order in orders.items():
            if (number := next(order, None)) is not None:
                found[name] = _sentence(subjects, number, texts[name][number], places)
        room -= _size([list(found.values()), list(places)[known:]])
        if room < 0 and turn:
            places = dict(list(places.items())[:known])
            break
        for name, sentence in found.items():
            sentences[name].append(sentence)
    for chosen in sentences.values():
        chosen.sort(key=lambda sentence: sentence["number"])
    return {"pieces": list(places), "sentences": list(sentences.items())}


def _sentence(
    subjects: Sequence[Subject], number: int, line: str, places: dict[Piece, int]
) -> dict[str, Any]:
    text = line[:_MOST_CHARACTERS]
    cuts = [[places.setdefault(p, len(places)) for p in pieces_of(s, text)] for s in subjects]
    sizes = {"characters": len(text), "bytes": len(text.encode()), "is_cut": text != line}
    return {"number": number, "text": text, **sizes, "cuts": cuts}


def _spread_over(length: int) -> Iterator[int]:
    """Places in an order that covers the whole range evenly wherever it is stopped."""
    if length <= MOST_SENTENCES:
        return iter(range(length))
    golden_steps = (int(turn * 0.6180339887 % 1 * length) for turn in range(MOST_SENTENCES))
    return iter(dict.fromkeys(golden_steps))


def _size(value: Any) -> int:
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    # In a page, each of these takes an escape of six characters.
    return len(text.encode()) + 5 * sum(map(text.count, "<>&'"))
