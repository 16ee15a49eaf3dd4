"""Keep the tokens of an existing vocabulary that a corpus needs most.

A token is worth the number of times that encoding the corpus makes it. In BPE that includes the
times on the way to a longer token, so a token's two parts are never worth less than it is.
"""

import math
from collections.abc import Iterable, Sequence, Set

from tokspec import bytelevel
from tokspec.counting.training_data import WordCounts
from tokspec.errors import SpecError
from tokspec.pipeline.bundle import Bundle, SavedModel
from tokspec.pipeline.pipeline import Pipeline
from tokspec.pipeline.plan import Prune
from tokspec.pipeline.vocabulary import Vocabulary
from tokspec.progress import Progress
from tokspec.training.alphabet import letter_counts
from tokspec.training.encoding import Encoder
from tokspec.training.merge_order import Pair, letters_of, merged
from tokspec.training.require import with_required

_SHOWN = 5


def prune(
    counts: WordCounts,
    method: Prune,
    pipeline: Pipeline,
    required: Sequence[str],
    progress: Progress,
) -> Vocabulary:
    """Return the kept tokens in their old order, and then the new ones that are `required`.

    Room is left for the pipeline's new tokens.
    """
    assert method.size
    model, size = pipeline.model, method.size
    base = with_required(remove(method, progress), required, pipeline)
    framing = {token for token, _ in method.base.template_ids}
    saved = method.base.model
    usage = Encoder.of(base, model, progress).usage(counts).tolist()
    worth = dict(zip(base.tokens, usage, strict=True))
    needed = _indispensable(base, pipeline, saved).union(framing, method.kept, required)
    worth |= dict.fromkeys(worth.keys() & needed, math.inf)
    age: dict[str, float] = {text: number for number, text in enumerate(base.tokens)}
    if base.scores:
        age = {text: -score for text, score in zip(base.tokens, base.scores, strict=True)}
    _credit_parts(base, saved, worth, age)

    # Without its characters, a word whose token is dropped would become unknown.
    letters = {} if model.falls_back else letter_counts(counts, model)
    keyboard = set[str]() if model.falls_back else _printable_ascii(pipeline)

    def rank(text: str) -> tuple[bool, int, bool, float, float, int]:
        is_optional = worth[text] < math.inf
        return (
            is_optional,
            -letters.get(text, 0),
            text not in keyboard,
            -worth[text],
            age[text],
            len(saved.strip_affixes(text)),
        )

    new = len(pipeline.fixed_tokens.difference(worth))
    least, most = sum(value == math.inf for value in worth.values()) + new, len(worth) + new
    if not least <= size <= most:
        raise SpecError(
            f"{method.origin}: adapt.prune_to is {size:,}, but the base has {most:,} "
            f"tokens, and {least:,} of them are special, kept, required or needed to cover all "
            "text.",
            "Choose a size between the two.",
        )
    kept = set(sorted(worth, key=rank)[: size - new])
    if lost := [text for text in letters if text in worth and text not in kept]:
        progress.note(
            f"prune_to has no room for {len(lost):,} of the corpus's characters, "
            "which become unknown. Raise it.",
        )
    return _only(kept, base, saved)


def remove(method: Prune, progress: Progress) -> Vocabulary:
    """Take the removed tokens out of the base, with those that BPE makes only from them."""
    base, saved = method.base.vocabulary, method.base.model
    if not method.removed:
        return base
    gone = with_followers(method.removed, method.base)
    if followers := [text for text in base.tokens if text in gone and text not in method.removed]:
        listed = ", ".join(followers[:_SHOWN])
        if kept := method.kept & gone:
            raise SpecError(
                f"{method.origin}: adapt.keep needs {min(kept)}, a merge of a removed token.",
                "Take one of them off its list.",
            )
        progress.note(
            f"adapt.remove also takes out {len(followers):,} tokens that are merged from the "
            f"listed ones, such as {listed}.",
        )
    return _only(set(base.tokens) - gone, base, saved)


def with_followers(removed: Set[str], base: Bundle) -> set[str]:
    """Add the tokens that BPE can merge only from the removed ones."""
    gone, saved = set(removed), base.model
    ways = _merges_by_result(base.vocabulary.merges, saved)
    for text in sorted(ways, key=lambda text: len(saved.strip_affixes(text))):
        is_made = any(gone.isdisjoint(pair) for pair in ways[text])
        if not (is_made or saved.ignore_merges or text in base.added_ids):
            gone.add(text)
    return gone


def _only(kept: set[str], base: Vocabulary, saved: SavedModel) -> Vocabulary:
    merges = [pair for pair in base.merges if kept.issuperset((*pair, saved.joined(*pair)))]
    score_of = dict(zip(base.tokens, base.scores, strict=False))
    tokens = [text for text in dict.fromkeys(base.tokens) if text in kept]
    return Vocabulary(tokens, merges, scores=[score_of[text] for text in tokens if score_of])


def _merges_by_result(merges: Iterable[Pair], saved: SavedModel) -> dict[str, list[Pair]]:
    ways: dict[str, list[Pair]] = {}
    for pair in merges:
        ways.setdefault(saved.joined(*pair), []).append(pair)
    return ways


def _indispensable(base: Vocabulary, pipeline: Pipeline, saved: SavedModel) -> set[str]:
    model = pipeline.model
    tokens = {*pipeline.fixed_tokens, model.unk_token or "", pipeline.spacing.marker or ""}
    tokens.update(bytelevel.to_unicode(text.encode()) for text in pipeline.merged_characters)
    if pipeline.is_byte_level or not (model.unk_token or model.falls_back):
        tokens.update(text for text in base.tokens if len(saved.strip_affixes(text)) == 1)
    return tokens


def _printable_ascii(pipeline: Pipeline) -> set[str]:
    """List the tokens that ASCII text needs: each character, in each place that it can have."""
    model, split = pipeline.model, pipeline.words_function()
    words = (word for code in range(0x21, 0x7F) for n in (1, 3) for word in split(chr(code) * n))
    return {letter for word in words for letter in letters_of(word, model.prefix, model.suffix)}


def _credit_parts(
    base: Vocabulary, saved: SavedModel, worth: dict[str, float], age: dict[str, float]
) -> None:
    """Credit each BPE token's uses to its parts, so that they are never pruned before it."""
    ranks = {pair: rank for rank, pair in enumerate(base.merges)}
    ways = _merges_by_result(ranks, saved)
    for text in sorted(ways, key=lambda text: -len(saved.strip_affixes(text))):
        pairs = ways[text]
        parts = _last_merge(text, ranks, saved) if len(pairs) > 1 else None
        for part in parts or pairs[0]:
            worth[part] += worth[text]
            age[part] = min(age[part], age[text])


def _last_merge(text: str, ranks: dict[Pair, int], saved: SavedModel) -> Pair | None:
    """Find which of several merges makes this token. It is the same wherever the token occurs."""
    parts = merged(letters_of(text, saved.prefix, saved.suffix), ranks, saved.prefix, least=2)
    return (parts[0], parts[1]) if tuple(parts) in ranks else None
