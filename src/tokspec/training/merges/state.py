"""What the merge kernels work on.

The cells are one part, or several that lie end to end: one for each language, and then one for
each language's parallel text. A part has its own pair counts, and a language its own heap.
"""

from typing import NamedTuple

from tokspec.kernels import step
from tokspec.kernels.pieces import Array
from tokspec.training.merges.cells import Cells

# The fields of `State.numbers`: how many there are of each thing so far,
SYMBOLS, MERGES, PAIRS, POSITIONS = range(4)
# the rules,
FLOOR, LEAST, MAX_LENGTH, MAX_WORDS, BY_POSITION, NEARBY = range(4, 10)
# and what a kernel and its caller tell each other.
NEEDED, WINNER, GIVEN, NUMBERS = range(10, 14)

# The fields of a part in `State.parts`. MEASURE is the part whose TOKENS are this one's cost.
HEAP_SIZE, BAR, TOKENS, MEASURE, PART = range(5)

# The fields of a symbol in `State.traits`. A text's fingerprint is a polynomial in its
# characters, so a merged token's follows from its parts'. The tail is the text less its prefix.
FINGERPRINT, TAIL, TAIL_SCALE, TOKEN_LENGTH, WORDS, OPENS_IN_WORD, ENDS_IN_WORD, TRAITS = range(8)


class State(NamedTuple):
    cells: Cells
    pairs: Array
    positions: Array
    queue: Array  # For each language, a heap of its pairs at or above BAR. Counts may be too high.
    parts: Array
    prices: Array  # For each language, what one of its measure's tokens costs.
    traits: Array
    fingerprints: Array  # Those of the known tokens, as the keys of a table like `pairs`.
    script: Array  # While merges are replayed, their pairs as such keys. Else empty.
    history: Array  # For each merge, its pair, and its count or when replayed its symbol.
    numbers: Array
    # Scratch for one merge. A side is 2 * symbol for a left neighbour, and 1 more for a right one.
    near: Array  # For each side: its weight, then its number of positions.
    sides: Array  # The sides met.
    visits: Array  # Each side met and the position of the new pair there.


@step
def words_in_pair(traits: Array, left: int, right: int) -> int:
    left, right = left * TRAITS, right * TRAITS
    shared = traits[left + ENDS_IN_WORD] & traits[right + OPENS_IN_WORD]
    return traits[left + WORDS] + traits[right + WORDS] - shared


@step
def describe_merged(traits: Array, left: int, right: int, new: int) -> int:
    """Fill in the traits of a merged token, and return its key in `fingerprints`."""
    traits[new * TRAITS + WORDS] = words_in_pair(traits, left, right)
    left, right, new = left * TRAITS, right * TRAITS, new * TRAITS
    scale, tail = traits[right + TAIL_SCALE], traits[right + TAIL]
    traits[new + FINGERPRINT] = traits[left + FINGERPRINT] * scale + tail
    traits[new + TAIL] = traits[left + TAIL] * scale + tail
    traits[new + TAIL_SCALE] = traits[left + TAIL_SCALE] * scale
    traits[new + TOKEN_LENGTH] = traits[left + TOKEN_LENGTH] + traits[right + TOKEN_LENGTH]
    traits[new + OPENS_IN_WORD] = traits[left + OPENS_IN_WORD]
    traits[new + ENDS_IN_WORD] = traits[right + ENDS_IN_WORD]
    return traits[new + FINGERPRINT] << 1 | 1


_BASE = 0x9E3779B97F4A7C15
_WORD = 2**64


def describe(text: str, prefix: str, suffix: str, space: str) -> tuple[int, ...]:
    """The traits of a token that was not made by the kernel."""
    tail = text.removeprefix(prefix) or text
    length = len(tail.removesuffix(suffix) or tail)
    words = sum(map(bool, text.split(space))), text[0] != space, text[-1] != space
    return (
        fingerprint(text),
        fingerprint(tail),
        _signed(pow(_BASE, len(tail), _WORD)),
        length,
        *words,
    )


def fingerprint(text: str) -> int:
    value = 0
    for character in text:
        value = (value * _BASE + ord(character) + 1) % _WORD
    return _signed(value)


def _signed(value: int) -> int:
    return value - _WORD if value >= _WORD // 2 else value
