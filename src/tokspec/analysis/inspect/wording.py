"""Put a vocabulary's conventions in plain words."""

from itertools import groupby

from tokspec.pipeline.characters import DIGIT, LINE_END, PUNCTUATION, RETURN, SPACE
from tokspec.pipeline.conventions import LETTER, Conventions, Neighbours
from tokspec.pipeline.display import display_id
from tokspec.pipeline.hf import words_function
from tokspec.pipeline.token_texts import TokenTexts
from tokspec.terminal import amount_of

_NUMBER = "1234567"
_LONGEST_GROUP = 3  # No vocabulary has every longer string of digits.
_SHOWN_GROUPS = 3
NEVER_JOINED = "never joined"


def _either_way(one: str, *others: str) -> list[Neighbours]:
    return [pair for other in others for pair in ((one, other), (other, one))]


_QUESTIONS = {
    "across a space": [(LETTER, SPACE), (DIGIT, SPACE), (PUNCTUATION, SPACE)],
    "letter, punctuation": _either_way(LETTER, PUNCTUATION),
    "letter, digit": _either_way(LETTER, DIGIT),
    "letter, line end": _either_way(LETTER, LINE_END, RETURN),
    "punctuation, line end": _either_way(PUNCTUATION, LINE_END, RETURN),
}


def in_plain_words(conventions: Conventions, tokens: TokenTexts) -> dict[str, str]:
    """Map each topic to a short phrase."""
    longest = _group_lengths(conventions)[-1]
    groups = f"runs of 1-{longest} digits" if longest > 1 else "single digits"
    phrases = {"digits": _grouping(conventions, tokens), groups: _groups(conventions)}
    if tokens.bundle.spacing.drops_spaces:
        phrases["white space"] = "dropped, with indents, tabs and line ends"
    else:
        phrases["indents"] = _runs(conventions.indents, "space")
        phrases["tabs"] = _runs(conventions.tabs, "tab")
        phrases["CRLF"] = "one token" if conventions.has_crlf else "no token of its own"
    return phrases | {topic: _joined(conventions, tokens, p) for topic, p in _QUESTIONS.items()}


def missing_groups(conventions: Conventions) -> list[str]:
    """List the short strings of digits that lack a token, though some of their length have one."""
    return [
        n for length in _group_lengths(conventions) for n in conventions.missing_numbers(length)
    ]


def _group_lengths(conventions: Conventions) -> range:
    return range(1, 1 + min(_LONGEST_GROUP, max(conventions.numbers, default=1)))


def _grouping(conventions: Conventions, tokens: TokenTexts) -> str:
    longest, bundle = max(conventions.numbers, default=0), tokens.bundle
    if longest < 2:
        return "one at a time" if longest else "no token"
    words = map(bundle.spacing.readable, words_function(bundle.backend)(_NUMBER))
    groups = " ".join(words).split()
    if len(groups) > 1:
        return f"in groups: {_NUMBER} is split into {' '.join(groups)}"
    return f"in no fixed groups, and up to {longest} in a token"


def _groups(conventions: Conventions) -> str:
    lengths, missing = _group_lengths(conventions), missing_groups(conventions)
    total = sum(10**length for length in lengths)
    if not missing:
        return f"all {total:,} have a token"
    return f"{len(missing):,} of {total:,} have no token: {_first_few(missing)}"


def _runs(lengths: list[int], noun: str) -> str:
    """
    >>> _runs([1, 2, 3, 4, 8], "space")
    'one token for 1-4, 8 spaces'
    """
    if not lengths:
        return "no token"
    spans = []
    for _, pairs in groupby(enumerate(lengths), lambda pair: pair[1] - pair[0]):
        first, *rest = (length for _, length in pairs)
        spans.append(f"{first}-{rest[-1]}" if rest else str(first))
    if lengths == [1]:
        return f"one {noun} at a time"
    return f"one token for {_first_few(spans, 6)} {noun}s"


def _joined(conventions: Conventions, tokens: TokenTexts, pairs: list[Neighbours]) -> str:
    joins = [conventions.joins[pair] for pair in pairs if pair in conventions.joins]
    if not joins:
        return NEVER_JOINED
    commonest = max(joins, key=lambda join: (join.is_usual, join.tokens))
    example = display_id(tokens.bundle, commonest.example)
    amount = amount_of(commonest.tokens, "token")
    return f"joined {'in' if commonest.is_usual else 'only in'} {amount}, as in {example}"


def _first_few(items: list[str], amount: int = _SHOWN_GROUPS) -> str:
    return ", ".join(items if len(items) <= amount else [*items[:amount], "…"])
