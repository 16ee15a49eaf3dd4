"""The merges of a vocabulary that only ranks its tokens, as tiktoken's and SentencePiece's do.

Those encoders join whichever two neighbours make the best-ranked token. Wherever they make a
token, its letters have gone through the same steps as they do alone. So one merge for each
token is enough: the last step of encoding that token's own text.
"""

from collections.abc import Mapping

_NEVER = float("inf")


def last_merge(token: str, ranks: Mapping[str, float]) -> tuple[str, str] | None:
    """The two parts that are joined to make a token, or None if merging never reaches it.

    >>> last_merge("abc", {"bc": 0, "ab": 1, "abc": 2})
    ('a', 'bc')
    """
    rank_of = ranks.get
    parts = list(token)
    pairs = [rank_of(token[i : i + 2], _NEVER) for i in range(len(token) - 1)]
    for last in range(len(token) - 2, 0, -1):
        best = min(pairs)
        if best == _NEVER:
            return None
        i = pairs.index(best)
        joined = parts[i] = parts[i] + parts.pop(i + 1)
        del pairs[i]
        if i:
            pairs[i - 1] = rank_of(parts[i - 1] + joined, _NEVER)
        if i < last:
            pairs[i] = rank_of(joined + parts[i + 1], _NEVER)
    return (parts[0], parts[1]) if len(parts) == 2 else None
