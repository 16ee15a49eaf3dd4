"""BPE training on a few words, round by round, with the engine that builds use."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from tokspec.errors import InputError

MOST_WORDS, MOST_LETTERS, MOST_ROUNDS = 50, 40, 100
_SHOWN_PAIRS = 12
_ENTRY = re.compile(r"(\S+?)(?:[\s:,;]+([0-9]{1,9}))?")

TokenPair = tuple[str, str]


def read_counts(text: str) -> dict[str, int]:
    """A word and its count on each line. A word with no count stands once.

    >>> read_counts("kedi 12\\nkedim")
    {'kedi': 12, 'kedim': 1}
    """
    counts: Counter[str] = Counter()
    for number, line in enumerate(map(str.strip, text.splitlines()), 1):
        entry = _ENTRY.fullmatch(line) if len(line) < 10 * MOST_LETTERS else None
        if entry and len(entry[1]) <= MOST_LETTERS:
            counts[entry[1]] += int(entry[2] or 1)
        elif line:
            raise InputError(
                f"line {number} should be one word of at most {MOST_LETTERS} characters, then a "
                "whole number of at most nine digits, as in: kedi 12"
            )
    seen = {word: count for word, count in counts.items() if count}
    if not 0 < len(seen) <= MOST_WORDS:
        raise InputError(f"give from 1 to {MOST_WORDS} words, not {len(seen):,}.")
    return seen


def train_rounds(counts: dict[str, int], most: Any) -> dict[str, Any]:
    """Each round's words and most frequent pairs, the winner first, and the words at the end."""
    if not isinstance(most, int) or not 0 < most <= MOST_ROUNDS:
        raise InputError(f"the number of merges should be from 1 to {MOST_ROUNDS}.")
    rounds = []
    for words, pairs, winner in _engine_states(counts, most):
        ranked = sorted(pairs, key=lambda pair: (pair != winner, -pairs[pair]))
        shown = [(*pair, pairs[pair]) for pair in ranked[:_SHOWN_PAIRS]]
        rounds.append({"words": words, "pairs": shown, "winner": winner})
    return {"counts": list(counts.values()), "rounds": rounds}


def _engine_states(
    counts: dict[str, int], most: int
) -> Iterator[tuple[list[list[str]], dict[TokenPair, int], TokenPair | None]]:
    """Before each merge and after the last: the words, the pairs' counts, and the next merge."""
    import numpy as np

    from tokspec.training.merges.cells import make_room
    from tokspec.training.merges.engine import Engine, Rules
    from tokspec.training.merges.pairs import count_pairs, unpack_key

    alphabet = sorted(set("".join(counts)))
    lengths = np.array([len(word) for word in counts], np.int64)
    cells, starts = make_room(lengths, np.array([*counts.values()], np.int64), True)
    spans = [slice(start, start + length) for start, length in zip(starts, lengths, strict=True)]
    for word, span in zip(counts, spans, strict=True):
        cells.symbols[span] = [alphabet.index(character) + 1 for character in word]
    engine = Engine(cells, alphabet, Rules(first_seen=True), most)
    for done in range(most + 1):
        texts = ["", *engine.tokens]
        words = [[texts[symbol] for symbol in cells.symbols[span] if symbol > 0] for span in spans]
        pairs = {}
        for key, count in sorted(count_pairs(cells)[["key", "count"]].tolist()):
            left, right, _ = unpack_key(key)
            pairs[texts[left], texts[right]] = count
        engine.run(None, min(done + 1, most), lambda amount: None)
        winner = engine.merges[done] if len(engine.merges) > done else None
        yield words, pairs, winner
        if winner is None:
            return
