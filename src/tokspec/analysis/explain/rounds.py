"""BPE training on a few words, round by round, with the engine that builds use."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import regex

from tokspec.errors import InputError
from tokspec.pipeline.display import display_text

MOST_WORDS, MOST_LETTERS, MOST_ROUNDS = 50, 40, 100
_SHOWN_PAIRS = 12
_SEPARATOR = r"[\s:,;=：，；＝、،؛]"
_COUNT = r"\d{1,3}(?:[ ,_'\xa0\u202f٬，]\d{3}){1,2}|\d{1,9}"
_ENTRY = regex.compile(rf"(\S+?){_SEPARATOR}+({_COUNT})")
# A word that may hold a count in a form that is not understood, as kedi:twelve and kedi-12 do.
_DOUBTFUL = regex.compile(rf".{_SEPARATOR}|.[\p{{P}}\p{{S}}]\d")

TokenPair = tuple[str, str]


def read_counts(text: str) -> dict[str, int]:
    """Parse a word and its count on each line. A word with no count occurs once.

    >>> read_counts("kedi 12\\nkedim")
    {'kedi': 12, 'kedim': 1}
    """
    counts: Counter[str] = Counter()
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if not line:
            continue
        word, count = _read_line(line)
        if not (0 < len(word) <= MOST_LETTERS and count):
            raise InputError(
                f"line {number} should be one word of at most {MOST_LETTERS} characters, a space, "
                "and a whole number from 1 to 999,999,999, as in: kedi 12"
            )
        counts[word] += count
    if not 0 < len(counts) <= MOST_WORDS:
        raise InputError(f"give from 1 to {MOST_WORDS} words, not {len(counts):,}.")
    return dict(counts)


def _read_line(line: str) -> tuple[str, int]:
    """Return the word and its count. The count is 0 if the line can be read in two ways."""
    entry = _ENTRY.fullmatch(line) if len(line) < 10 * MOST_LETTERS else None
    word, count = (entry[1], int(regex.sub(r"\D", "", entry[2]))) if entry else (line, 1)
    ends_at_space = line[len(word) :][:1].isspace()
    is_clear = len(word.split()) == 1 and (ends_at_space or not _DOUBTFUL.search(word))
    return word, count if is_clear else 0


def train_rounds(counts: dict[str, int], most: Any) -> dict[str, Any]:
    """Train BPE, and return each round's words and most frequent pairs, the winner first.

    `pieces` has what each of the texts in them reads as.
    """
    if not isinstance(most, int) or not 0 < most <= MOST_ROUNDS:
        raise InputError(f"the number of merges should be from 1 to {MOST_ROUNDS}.")
    rounds = []
    texts: set[str] = set()
    for words, pairs, winner in _engine_states(counts, most):
        ranked = sorted(pairs, key=lambda pair: (pair != winner, -pairs[pair]))
        shown = [(*pair, pairs[pair]) for pair in ranked[:_SHOWN_PAIRS]]
        rounds.append({"words": words, "pairs": shown, "all_pairs": len(pairs), "winner": winner})
        texts.update(*words)
    return {
        "counts": list(counts.values()),
        "pieces": [(text, display_text(text).page_data()) for text in sorted(texts)],
        "rounds": rounds,
    }


def _engine_states(
    counts: dict[str, int], most: int
) -> Iterator[tuple[list[list[str]], dict[TokenPair, int], TokenPair | None]]:
    """Yield the words, the pair counts and the next merge, before each merge and at the end."""
    import numpy as np

    from tokspec.training.merges.cells import make_room
    from tokspec.training.merges.engine import Engine, Rules
    from tokspec.training.merges.pairs import PairCount, unpack_key

    alphabet = sorted(set("".join(counts)))
    lengths = np.array([len(word) for word in counts], np.int64)
    seen = np.array([*counts.values()], np.int64)
    cells, starts = make_room(lengths, seen, seen == 1, in_order=True)
    spans = [slice(start, start + length) for start, length in zip(starts, lengths, strict=True)]
    for word, span in zip(counts, spans, strict=True):
        cells.symbols[span] = [alphabet.index(character) + 1 for character in word]
    engine = Engine(cells, alphabet, Rules(first_seen=True), most)
    for done in range(most + 1):
        texts = ["", *engine.tokens]
        words = [[texts[symbol] for symbol in cells.symbols[span] if symbol > 0] for span in spans]
        pairs = {}
        for key, count in sorted(PairCount(cells).rows[["key", "count"]].tolist()):
            left, right, _ = unpack_key(key)
            pairs[texts[left], texts[right]] = count
        engine.run(None, min(done + 1, most), lambda amount: None)
        winner = engine.merges[done] if len(engine.merges) > done else None
        yield words, pairs, winner
        if winner is None:
            return
