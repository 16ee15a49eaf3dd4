"""Compare how two models split words into the tokens that both have.

Words that need a token which only one of them has are skipped.
"""

import random
from collections.abc import Container, Hashable, Iterator, Sequence
from itertools import chain, cycle, islice, product, zip_longest

from tokspec.compatibility.change import Change
from tokspec.compatibility.meanings import IdMatch
from tokspec.compatibility.stages import PROBES
from tokspec.pipeline.bundle import Bundle
from tokspec.pipeline.hf import words_function

_DISPLACED_TOKENS = 60
_RANDOM_WORDS = 10_000
_UNRELATED_KEYS = ("vocab", "merges", "dropout", "unk_id")

_Merge = tuple[int, ...]  # The ids of its two parts and of its result.


def model_changes(old: Bundle, new: Bundle, match: IdMatch) -> Iterator[Change]:
    if old.model.type != new.model.type:
        yield Change("model", old.model.type, new.model.type)
        return
    if (old.model.dropout or None) != (new.model.dropout or None):
        yield Change("model.dropout", old.model.dropout, new.model.dropout, breaks_model=False)
    if _options(old) == _options(new) and _only_grew(old, new, match):
        return
    old_tokens, new_tokens = old.vocabulary.tokens, new.vocabulary.tokens
    old_ids = {number: was for was, number in match.new_ids.items()}
    for word in _words(old, new, match):
        before, after = _ids(old, word), _ids(new, word)
        if any(n not in match.new_ids for n in before) or any(n not in old_ids for n in after):
            continue
        if before != [old_ids[n] for n in after]:
            text = old.bytes_of_word(word).decode(errors="replace")
            yield Change(
                "model", [old_tokens[n] for n in before], [new_tokens[n] for n in after], text
            )
            return


def _options(bundle: Bundle) -> dict[str, Hashable]:
    model = bundle.tokenizer_json["model"]
    options = {key: value for key, value in model.items() if value and key not in _UNRELATED_KEYS}
    return options | {"unk_token": bundle.model.unk_token}


def _only_grew(old: Bundle, new: Bundle, match: IdMatch) -> bool:
    """Tell whether the shared tokens have the same scores, and the same merges in order."""
    if old.model.type == "Unigram":
        return not _rescored(old, new, match)
    if new.model.merges[: len(old.model.merges)] == old.model.merges:
        later = new.model.merges[len(old.model.merges) :]
        return not any(_merges_within(new, later, set(match.new_ids.values())))
    return not _reordered(old, new, match)


def _rescored(old: Bundle, new: Bundle, match: IdMatch) -> list[int]:
    """List the old ids of the pieces whose score changed. Added tokens have none that counts."""
    before, after = old.vocabulary.scores, new.vocabulary.scores
    added = set(old.added_ids.values())
    return [was for was, n in match.new_ids.items() if before[was] != after[n] and was not in added]


def _merges_within(
    bundle: Bundle, merges: Sequence[Sequence[str]], ids: Container[int]
) -> Iterator[_Merge]:
    """Yield the merges whose parts and result are all among `ids`."""
    model = bundle.model
    numbered = ((model.ids[a], model.ids[b], model.ids[model.joined(a, b)]) for a, b in merges)
    return (m for m in numbered if m[0] in ids and m[1] in ids and m[2] in ids)


def _reordered(old: Bundle, new: Bundle, match: IdMatch) -> list[int]:
    """List the old ids of the tokens in the first merges whose rank changed."""
    old_ids = {number: was for was, number in match.new_ids.items()}
    before = _merges_within(old, old.model.merges, match.new_ids)
    after = (
        tuple(map(old_ids.__getitem__, m)) for m in _merges_within(new, new.model.merges, old_ids)
    )
    differing = (a + b for a, b in zip_longest(before, after, fillvalue=()) if a != b)
    return list(chain.from_iterable(islice(differing, _DISPLACED_TOKENS)))


def _words(old: Bundle, new: Bundle, match: IdMatch) -> Iterator[str]:
    """Yield words to try: plain ones, tokens whose rank changed, every token, random pairs."""
    split, tokens, model = words_function(old.backend), old.vocabulary.tokens, old.model
    yield from (word for text in PROBES for word in split(text))
    texts = {
        n: model.strip_affixes(tokens[n]) for n in match.new_ids if tokens[n] not in old.added_ids
    }
    displaced = (_rescored if model.type == "Unigram" else _reordered)(old, new, match)
    suspects = [texts[n] for n in dict.fromkeys(displaced) if n in texts][:_DISPLACED_TOKENS]
    yield from suspects
    yield from map("".join, product(suspects, repeat=2))
    shared = list(texts.values())
    yield from shared
    generator = random.Random(0)
    for length in islice(cycle((2, 2, 2, 3, 3, 30)), _RANDOM_WORDS if shared else 0):
        yield "".join(generator.choices(shared, k=length))


def _ids(bundle: Bundle, word: str) -> list[int]:
    try:
        return [token.id for token in bundle.backend.model.tokenize(word)]
    except Exception:  # It has no unknown token. The library has no narrower type.
        return []
