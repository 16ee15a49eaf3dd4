"""`model.require`: make each of some words one token, with real entries of the vocabulary.

BPE gets merges after its last. If it encodes `podcast` as `pod` `ca` `st`, they are `pod`+`ca` and
`podca`+`st`. They run only once all the others are done, so no text takes more tokens. The other
models get one entry for the word. Unigram scores it just above the pieces that it replaces.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from math import ceil, inf

import regex

from tokspec.errors import SpecError
from tokspec.pipeline.pipeline import Pipeline
from tokspec.pipeline.vocabulary import NEVER_CHOSEN, Vocabulary
from tokspec.spec.schema.models import BPE, Model
from tokspec.training.merge_order import Pair, letters_of, merged

_UNIGRAM_BONUS = 0.01  # It is above 32-bit rounding.
_BEFORE_PUNCTUATION = regex.compile(r"(\w+)(\p{P}.*)")
# Numbers of learned merges that are tried at any size, so that an advised size does fit.
_LANDMARKS = (0, *(int(100 * 1.4**power) for power in range(30)))


def with_required(
    vocabulary: Vocabulary,
    words: Sequence[str],
    pipeline: Pipeline,
    removed: frozenset[str] = frozenset(),
) -> Vocabulary:
    """Append what the words need. No token moves, and no `removed` one comes back as a part."""
    if not words:
        return vocabulary
    if isinstance(pipeline.model, BPE):
        merges = _Merges(vocabulary, pipeline, removed)
        merges.require(words)
        return merges.vocabulary
    known = set(vocabulary.tokens)
    tokens = vocabulary.tokens + [word for word in words if word not in known]
    if pipeline.model.type != "Unigram":
        return replace(vocabulary, tokens=tokens)
    scores = _winning_scores(vocabulary, words)
    return replace(vocabulary, tokens=tokens, scores=[scores[token] for token in tokens])


def with_required_within(
    size: int | None,
    vocabulary: Vocabulary,
    words: Sequence[str],
    pipeline: Pipeline,
    letters_left_out: int = 0,
) -> Vocabulary:
    """Do as `with_required`, and give up the last learned tokens to stay within `size` ids."""
    result, model = with_required(vocabulary, words, pipeline), pipeline.model
    if not (words and size) or (excess := _size_of(result, pipeline) - size) <= 0:
        return result
    if letters_left_out:  # They would take any room that a larger size gives.
        raise _no_room(size + excess + letters_left_out, model)
    if isinstance(model, BPE):
        return _in_place_of_last_merges(size, excess, vocabulary, words, pipeline)
    needed = pipeline.fixed_tokens.union(words)
    spare = [t for t in vocabulary.tokens if t not in needed and not _is_letter(t, model)]
    if excess > len(spare):
        raise _no_room(size + excess - len(spare), model)
    dropped = set(spare[-excess:])
    scores = [
        s for t, s in zip(vocabulary.tokens, vocabulary.scores, strict=False) if t not in dropped
    ]
    tokens = [token for token in vocabulary.tokens if token not in dropped]
    return with_required(replace(vocabulary, tokens=tokens, scores=scores), words, pipeline)


def _size_of(vocabulary: Vocabulary, pipeline: Pipeline) -> int:
    return len(pipeline.fixed_tokens.union(vocabulary.tokens))


def _is_letter(token: str, model: Model) -> bool:
    return model.type != "WordLevel" and len(token.removeprefix(model.prefix) or token) == 1


def _no_room(needed: int, model: Model) -> SpecError:
    return SpecError(
        f"{model.origin('require')}: {model.size_key} leaves no room for all of model.require.",
        f"Raise it to {needed} or more.",
    )


def _in_place_of_last_merges(
    size: int, excess: int, vocabulary: Vocabulary, words: Sequence[str], pipeline: Pipeline
) -> Vocabulary:
    """Drop more merges than seems needed, as the words may have used them. Then put some back."""
    first, total = len(pipeline.merged_characters), len(vocabulary.merges)
    dropped, kept, sizes = ceil(1.25 * excess) + 8, total, list[int]()
    while True:
        # The words need more ids if too few merges stay, so no stretch of sizes may be skipped.
        landmark = max(each for each in _LANDMARKS if each < max(kept, 1))
        kept = max(first, total - dropped, landmark)
        merges = _Merges(_head(vocabulary, kept, pipeline.model), pipeline)
        merges.require(words)
        if merges.size <= size:
            break
        sizes.append(merges.size)
        if kept == first:
            raise _no_room(min(sizes), pipeline.model)
        dropped *= 2
    for pair, count in zip(vocabulary.merges[kept:], vocabulary.merge_counts[kept:], strict=True):
        if merges.size < size and merges.encode(merges.joined(pair)) == list(pair):
            merges.add(pair, count)
    return merges.vocabulary


def _head(vocabulary: Vocabulary, kept: int, model: Model) -> Vocabulary:
    """Return the vocabulary as it was after that many merges."""
    results = [left + right.removeprefix(model.prefix) for left, right in vocabulary.merges]
    later = set(results[kept:]).difference(results[:kept])
    tokens = [token for token in vocabulary.tokens if token not in later]
    return Vocabulary(tokens, vocabulary.merges[:kept], vocabulary.merge_counts[:kept])


class _Merges:
    """A BPE vocabulary to which merges are appended."""

    def __init__(
        self, start: Vocabulary, pipeline: Pipeline, removed: frozenset[str] = frozenset()
    ) -> None:
        assert isinstance(pipeline.model, BPE)
        self.vocabulary = Vocabulary([*start.tokens], [*start.merges], [*start.merge_counts])
        self._prefix, self._suffix = pipeline.model.prefix, pipeline.model.suffix
        self._takes_whole_words = pipeline.model.ignore_merges
        self._ranks = {pair: rank for rank, pair in enumerate(start.merges)}
        self._listed, self._never = set(start.tokens), pipeline.unlearnable_tokens | removed
        self._fixed = pipeline.fixed_tokens
        self.size = len(self._listed | self._fixed)

    def joined(self, pair: Pair) -> str:
        return pair[0] + pair[1].removeprefix(self._prefix)

    def encode(self, word: str) -> list[str]:
        return merged(letters_of(word, self._prefix, self._suffix), self._ranks, self._prefix)

    def require(self, words: Sequence[str]) -> None:
        for word in words:
            if self._takes_whole_words and word in self._listed:
                continue
            pieces = self.encode(word)
            for piece in pieces:
                self._list(piece)  # It may be a character that is new.
            while pairs := [p for p in pairwise(pieces) if self.joined(p) not in self._never]:
                # The longest pair is the least likely to occur in other words.
                self.add(max(pairs, key=lambda pair: len(self.joined(pair))), 0)
                pieces = merged(pieces, self._ranks, self._prefix)

    def add(self, pair: Pair, count: float) -> None:
        self._ranks[pair] = len(self.vocabulary.merges)
        self.vocabulary.merges.append(pair)
        self.vocabulary.merge_counts.append(count)
        self._list(self.joined(pair))

    def _list(self, token: str) -> None:
        if token not in self._listed:
            self._listed.add(token)
            self.vocabulary.tokens.append(token)
            self.size += token not in self._fixed


def _winning_scores(vocabulary: Vocabulary, words: Sequence[str]) -> dict[str, float]:
    """Return the scores of all pieces, with each word's above that of any way to split it.

    That includes a split whose last piece takes the punctuation after the word, as `ed,` does.
    """
    scores = dict(zip(vocabulary.tokens, vocabulary.scores, strict=True))
    lowest = min((score for score in vocabulary.scores if score > NEVER_CHOSEN), default=0.0)

    def best_scores(text: str) -> list[float]:
        """Score the best split of each start of a text. An unknown character has the lowest."""
        best = [0.0]
        for end in range(1, len(text) + 1):
            pieces = (best[i] + scores.get(text[i:end], -inf) for i in range(end))
            best.append(max(*pieces, best[-1] + lowest))
        return best

    endings: dict[str, float] = {}  # What letters are worth in a piece with punctuation after them.
    for found in filter(None, map(_BEFORE_PUNCTUATION.fullmatch, vocabulary.tokens)):
        worth = scores[found[0]] - best_scores(found[2])[-1]
        endings[found[1]] = max(worth, endings.get(found[1], -inf))
    for word in sorted(words, key=len):  # A shorter word may be a piece of a longer one.
        own, best = scores.pop(word, -inf), best_scores(word)
        rival = max(
            [best[-1], *(best[i] + endings.get(word[i:], -inf) for i in range(1, len(word)))]
        )
        is_winning = own > rival or (len(word) == 1 and own > NEVER_CHOSEN)
        scores[word] = own if is_winning else min(0, round(rival + _UNIGRAM_BONUS, 6))
    return scores
