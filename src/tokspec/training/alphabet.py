"""Choose the characters that a model builds words from."""

from collections import Counter
from collections.abc import Callable, Iterator, Set
from dataclasses import dataclass

import numpy as np

from tokspec import bytelevel
from tokspec.counting.training_data import WordCounts
from tokspec.errors import SpecError
from tokspec.kernels.pieces import Array
from tokspec.progress import Progress
from tokspec.spec.schema.models import AlphabetModel, Model
from tokspec.spec.schema.segmenters import SEAM
from tokspec.training.merges import cells
from tokspec.training.merges.cells import CONTINUING, FINAL, FORMS


@dataclass(frozen=True)
class Alphabet:
    """`tokens` holds the plain characters by code point, then their forms with affixes."""

    tokens: list[str]
    counts: dict[str, int]  # How often each plain character was seen.
    table: Array  # The symbol, from 1, of each unit in each form, or 0.
    source: WordCounts
    word_lengths: Array  # Those of the source's words.
    left_out: int  # How many more tokens it would have in a larger vocabulary.


def choose_alphabet(
    counts: WordCounts, model: AlphabetModel, taken: Set[str], room: int | None, progress: Progress
) -> Alphabet:
    """Choose as many characters as the settings and `room` allow, most frequent first.

    Tokens that are `taken` have their ids already, and need no room.
    """
    totals, lengths = cells.measure(counts)
    if (model.prefix or model.suffix) and not counts.byte_level:
        totals[ord(SEAM) * FORMS :][:FORMS] = 0  # No token may span a segmenter's boundary.
    letter, affixes = _letter_function(counts), _affixes(model)
    initial = (ord(character) for text in model.initial_alphabet for character in text)
    required = set(range(256) if counts.byte_level else initial)

    seen = dict.fromkeys(required, 0)
    forms = {unit: {letter(unit).join(around) for around in affixes} for unit in required}
    for unit, form, total in _found(totals):
        seen[unit] = seen.get(unit, 0) + total
        forms.setdefault(unit, {letter(unit)}).add(letter(unit).join(affixes[form]))

    ranked = sorted(seen, key=lambda unit: (unit not in required, -seen[unit], unit))
    wanted = max(len(required), _wanted([seen[unit] for unit in ranked], model, counts.scale))
    costs = np.cumsum([len(forms[unit] - taken) for unit in ranked[:wanted]])
    fitting = wanted if room is None else int(np.searchsorted(costs, room, "right"))
    if fitting < max(len(required), 1) <= wanted:
        needed = len(taken) + costs[max(len(required), 1) - 1]
        raise SpecError(
            f"{model.origin('vocab_size')}: {model.size_key} leaves no room for the alphabet.",
            f"Raise it to {needed} or more.",
        )
    if fitting < wanted:
        share = sum(seen[unit] for unit in ranked[fitting:]) / sum(seen.values())
        progress.note(
            f"{model.size_key} has room for {fitting:,} of the corpus's {len(ranked):,} "
            f"characters. The others ({share:.2%} of the text) become "
            f"{'bytes' if model.falls_back else 'the unknown token'}, and no merge is learned "
            "beyond them. Raise it, or set limit_alphabet or character_coverage.",
        )

    kept = {letter(unit): unit for unit in ranked[:fitting]}
    affixed = set().union(*(forms[unit] for unit in kept.values())).difference(kept)
    tokens = sorted(kept) + sorted(affixed)
    symbols = {token: symbol for symbol, token in enumerate(tokens, 1)}
    table = np.zeros(len(totals), np.int32)
    for form, around in enumerate(affixes):
        of_form = [symbols.get(text.join(around), 0) for text in kept]
        table[form::FORMS][list(kept.values())] = of_form
    plain = {text: seen[unit] for text, unit in kept.items()}
    left_out = int(costs[-1] - costs[fitting - 1]) if fitting < wanted else 0
    return Alphabet(tokens, plain, table, counts, lengths, left_out)


def letter_counts(counts: WordCounts, model: Model) -> Counter[str]:
    """Count the one-character tokens that would make up the words, such as `a` and `##b`."""
    letter, affixes, letters = _letter_function(counts), _affixes(model), Counter[str]()
    for unit, form, total in _found(cells.measure(counts)[0]):
        letters[letter(unit).join(affixes[form])] += total
    return letters


def _letter_function(counts: WordCounts) -> Callable[[int], str]:
    return bytelevel.ALPHABET.__getitem__ if counts.byte_level else chr


def _affixes(model: Model) -> list[tuple[str, str]]:
    """Return the prefix and suffix of each form of a character."""
    return [
        (model.prefix if form & CONTINUING else "", model.suffix if form & FINAL else "")
        for form in range(FORMS)
    ]


def _found(totals: Array) -> Iterator[tuple[int, int, int]]:
    """Yield each character or byte that was seen, with its form and its count."""
    entries = np.flatnonzero(totals)
    for entry, total in zip(entries.tolist(), totals[entries].tolist(), strict=True):
        yield *divmod(entry, FORMS), total


def _wanted(frequencies: list[int], model: AlphabetModel, scale: int) -> int:
    """Count how many of the most frequent characters the model's settings ask for."""
    wanted = min(len(frequencies), model.limit_alphabet or len(frequencies))
    if model.character_coverage < 1:
        covered = np.cumsum(frequencies, dtype=np.int64) / sum(frequencies)
        wanted = min(wanted, int(np.searchsorted(covered, model.character_coverage)) + 1)
    if model.type == "Character":
        least = model.min_frequency * scale
        while wanted and frequencies[wanted - 1] < least:
            wanted -= 1
    return wanted
