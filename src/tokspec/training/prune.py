"""Keep the tokens of an existing vocabulary that a corpus needs most.

A token is worth the number of times that encoding the corpus makes it. In BPE that includes the
times on the way to a longer token, so a token's two parts are never worth less than it is.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence, Set

import numpy as np

from tokspec import bytelevel
from tokspec.counting.training_data import WordCounts
from tokspec.errors import SpecError
from tokspec.kernels.pieces import Array
from tokspec.pipeline.bundle import Bundle
from tokspec.pipeline.display import display_id
from tokspec.pipeline.pipeline import Pipeline
from tokspec.pipeline.plan import Prune
from tokspec.pipeline.saved_model import SavedModel
from tokspec.pipeline.vocabulary import Vocabulary
from tokspec.progress import Progress
from tokspec.training.alphabet import letter_counts
from tokspec.training.encoding import Encoder
from tokspec.training.merge_order import letters_of
from tokspec.training.require import with_required

_SHOWN = 5


def prune(
    counts: WordCounts,
    method: Prune,
    pipeline: Pipeline,
    required: Sequence[str],
    threads: int,
    progress: Progress,
) -> Vocabulary:
    """Return the kept tokens in their old order, and then the new ones that are `required`.

    Room is left for the pipeline's new tokens.
    """
    assert method.size
    model, size = pipeline.model, method.size
    base = with_required(remove(method, progress), required, pipeline, method.barred)
    encoder = Encoder(base, model, counts.byte_level, threads, progress)
    saved, worth = encoder.words.model, encoder.usage(counts)

    def ids_of(tokens: Iterable[str]) -> list[int]:
        return [saved.ids[token] for token in tokens if token in saved.ids]

    worth[ids_of(method.in_chats)] += worth.max() + 1
    lengths = np.fromiter(map(len, map(saved.strip_affixes, base.tokens)), np.int64)
    if pipeline.is_byte_level or not (model.unk_token or model.falls_back):
        worth[lengths == 1] = np.inf
    framing = (token for token, _ in method.base.template_ids)
    worth[ids_of(_indispensable(pipeline).union(framing, method.kept, required))] = np.inf
    age = -np.array(base.scores) if base.scores else np.arange(len(worth))
    if base.merges:
        _credit_parts(encoder.words.last_merges(), lengths, worth, age)

    # Without its characters, a word whose token is dropped would become unknown.
    letters = {} if model.falls_back else letter_counts(counts, model)
    seen, is_off_keyboard = np.zeros(len(worth), np.int64), np.ones(len(worth), bool)
    seen[ids_of(letters)] = [count for letter, count in letters.items() if letter in saved.ids]
    is_off_keyboard[ids_of(() if model.falls_back else _printable_ascii(pipeline))] = False
    ids = np.fromiter(saved.ids.values(), np.int64)  # Unigram may list a piece twice.
    priorities = np.isfinite(worth), -seen, is_off_keyboard, -worth, age, lengths
    ranked = ids[np.lexsort([key[ids] for key in reversed(priorities)])]

    new = len(pipeline.fixed_tokens.difference(saved.ids))
    least, most = np.count_nonzero(np.isinf(worth[ids])) + new, len(ids) + new
    if not least <= size <= most:
        raise SpecError(
            f"{method.origin}: adapt.prune_to is {size:,}, but the base has {most:,} "
            f"tokens, and {least:,} of them are special, kept, required or needed to cover all "
            "text.",
            "Choose a size between the two.",
        )
    kept = {base.tokens[number] for number in ranked[: size - new].tolist()}
    if lost := [text for text in letters if text in saved.ids and text not in kept]:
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
        listed = ", ".join(str(display_id(method.base, saved.ids[t])) for t in followers[:_SHOWN])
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
    ways = defaultdict(list)
    for pair in saved.merges:
        ways[saved.joined(*pair)].append(pair)
    for text in sorted(ways, key=lambda text: len(saved.strip_affixes(text))):
        is_made = any(gone.isdisjoint(pair) for pair in ways[text])
        if not (is_made or saved.ignore_merges or text in base.added_ids):
            gone.add(text)
    return gone


def _only(kept: set[str], base: Vocabulary, saved: SavedModel) -> Vocabulary:
    pairs = (pair for pair in base.merges if pair[0] in kept and pair[1] in kept)
    merges = [pair for pair in pairs if saved.joined(*pair) in kept]
    score_of = dict(zip(base.tokens, base.scores, strict=False))
    tokens = list(dict.fromkeys(filter(kept.__contains__, base.tokens)))
    return Vocabulary(tokens, merges, scores=[score_of[text] for text in tokens if score_of])


def _indispensable(pipeline: Pipeline) -> set[str]:
    merged = (bytelevel.to_unicode(text.encode()) for text in pipeline.merged_characters)
    named = pipeline.model.unk_token or "", pipeline.spacing.marker or ""
    return {*pipeline.fixed_tokens, *named, *merged}


def _printable_ascii(pipeline: Pipeline) -> set[str]:
    """List the tokens that ASCII text needs: each character, in each place that it can have."""
    model, split = pipeline.model, pipeline.words_function()
    words = (word for code in range(0x21, 0x7F) for n in (1, 3) for word in split(chr(code) * n))
    return {letter for word in words for letter in letters_of(word, model.prefix, model.suffix)}


def _credit_parts(merges: Array, lengths: Array, worth: Array, age: Array) -> None:
    """Credit each BPE token's uses to its parts, so that they are never pruned before it."""
    longest_first = merges[np.argsort(-lengths[merges[:, 2]])]
    steps = np.flatnonzero(np.diff(lengths[longest_first[:, 2]])) + 1
    for group in np.split(longest_first, steps):
        parts, wholes = group[:, :2].ravel(), group[:, 2].repeat(2)
        np.add.at(worth, parts, worth[wholes])
        np.minimum.at(age, parts, age[wholes])
