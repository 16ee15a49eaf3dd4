"""Choose, among the results of merging, those that WordPiece or Unigram then really uses.

Merging reaches `filesystem` by way of `filesyst`. BPE needs that step, but these models find the
longer token at once, and the shorter one would be a row of the model that is never trained.
"""

from collections.abc import Callable
from math import ceil

# How often encoding the corpus uses each of these new tokens, if they are all the new ones.
Usage = Callable[[list[str]], list[float]]

_LEAST_SURVIVAL = 0.2


def choose_used(
    letters: list[str],
    merge: Callable[[int], list[str]],
    wanted: int,
    usage_of: Usage,
    least: float,
    cheap: float,
) -> list[str]:
    """Take results of `merge` in order until `wanted` are used `least` times, or none is left.

    A new character covers the words that the corpus lacks, so it stays even if longer tokens
    hide it. The rarest of these gives way to it, if it is used at most `cheap` times.
    """
    chosen, survival = list(letters), 1.0
    while True:
        taken = merge(ceil((wanted - len(chosen)) / survival))
        tokens = chosen + taken
        usage = dict(zip(tokens, usage_of(tokens), strict=True))
        dropped = _unneeded(usage, set(letters), least, cheap)
        used = [token for token in tokens if token not in dropped]
        if not (taken or dropped):
            return used
        if taken:
            survival = max(_LEAST_SURVIVAL, 0.8 * (len(used) - len(chosen)) / len(taken))
        chosen = used[:wanted]


def _unneeded(usage: dict[str, float], letters: set[str], least: float, cheap: float) -> set[str]:
    merged = [
        token for token, uses in usage.items() if uses >= max(1, least) and token not in letters
    ]
    dropped = usage.keys() - letters - set(merged)
    for letter in (letter for letter in letters if usage.get(letter) == 0):
        hiding = [token for token in merged if letter[-1] in token]
        rarest = min(
            hiding, key=lambda token: (not token.startswith(letter), usage[token]), default=None
        )
        if rarest is None:
            dropped.add(letter)  # Its words are unknown for another character.
        elif usage[rarest] <= cheap:
            dropped.add(rarest)
    return dropped
