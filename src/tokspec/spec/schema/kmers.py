"""`vocab: {alphabet: ACGT, k: 6}`, a short form for the fixed vocabulary of a sequence model."""

from itertools import product
from typing import Any

from tokspec.errors import BadValue

_MOST_KMERS = 300_000  # A folder's spec lists them all.


def kmers_of(settings: dict[str, Any]) -> list[str]:
    """Each letter, for what is left over at a sequence's end, and then every k-mer.

    >>> kmers_of({"alphabet": "AT", "k": 2})
    ['A', 'T', 'AA', 'AT', 'TA', 'TT']
    """
    letters, k = settings.get("alphabet"), str(settings.get("k", 1))
    is_length = k.isdecimal() and len(k) < 3 and int(k) > 0
    if settings.keys() - {"alphabet", "k"} or not (isinstance(letters, str) and is_length):
        raise BadValue(
            "has a vocab that is not a list, a file, or an alphabet and a length from 1 to 99.",
            "For every k-mer, write vocab: {alphabet: ACGT, k: 6}",
        )
    if len(set(letters)) != len(letters) or len(letters.split()) != 1 or "," in letters:
        raise BadValue(f"has the alphabet {letters!r}.", "Write each letter once, as in ACGT.")
    if (count := len(letters) ** int(k)) > _MOST_KMERS:
        raise BadValue(f"asks for {count:,} k-mers, and the most is {_MOST_KMERS:,}.", "Lower k.")
    return list(dict.fromkeys([*letters, *map("".join, product(letters, repeat=int(k)))]))
