"""Continue training from an existing vocabulary.

The words are encoded with it, and the merge engine continues from those tokens. BPE keeps the
merges, and WordPiece their results. Unigram scores each result just above the sum of its two parts,
so that it wins exactly where they were neighbours. WordPiece and Unigram keep only the results that
they then use.
"""

import zlib
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from tokspec import bytelevel
from tokspec.counting.training_data import LanguageCounts, TrainingData, WordCounts
from tokspec.pipeline.pipeline import Pipeline
from tokspec.pipeline.plan import Extend, Prune
from tokspec.pipeline.vocabulary import NEVER_CHOSEN, Vocabulary
from tokspec.progress import Advance, Progress
from tokspec.spec.schema.models import Subword
from tokspec.training.alphabet import letter_counts
from tokspec.training.bpe import lay_out_languages, note_exhausted
from tokspec.training.encoding import Encoder, to_cells
from tokspec.training.merges.cells import Cells
from tokspec.training.merges.engine import BalancedCells, Engine, Rules
from tokspec.training.prune import with_followers
from tokspec.training.shortfall import note_shortfall
from tokspec.training.used_tokens import choose_used

_COVERAGE = 0.9995
_UNIGRAM_BONUS = 0.03
_MOST_CANDIDATES = 8  # For each token that is wanted.
_CHEAP_SHARE = 0.01  # Of the corpus's words.


def extend(
    data: TrainingData,
    base: Vocabulary,
    method: Extend,
    pipeline: Pipeline,
    threads: int,
    progress: Progress,
) -> Vocabulary:
    start, removed = method.start, frozenset[str]()
    if isinstance(start, Prune) and start.removed:
        removed = frozenset(with_followers(start.removed, start.base))
    result = base
    for languages, share in data.turns(data.words, pipeline.model.warm_up):
        if wanted := int(share * method.count) - len(result.tokens) + len(base.tokens):
            result = _extended(
                data.pooled, languages, result, wanted, removed, pipeline, threads, progress
            )
    if (added := len(result.tokens) - len(base.tokens)) < method.count:
        note_shortfall(added, method.count, "new tokens", data, pipeline.model, progress)
    return result


def _extended(
    counts: WordCounts,
    languages: Sequence[LanguageCounts],
    base: Vocabulary,
    wanted: int,
    removed: frozenset[str],
    pipeline: Pipeline,
    threads: int,
    progress: Progress,
) -> Vocabulary:
    """Append new tokens to `base`: first the missing characters, and then merges."""
    model = pipeline.model
    assert isinstance(model, Subword)
    known = pipeline.fixed_tokens.union(base.tokens, removed)
    letters = _new_letters(counts, known, wanted, model, progress)
    lowest = min((score for score in base.scores if score > NEVER_CHOSEN), default=0.0)
    score_of = dict(zip(base.tokens, base.scores, strict=False)) | dict.fromkeys(letters, lowest)

    def extended(new: list[str]) -> Vocabulary:
        scores = base.scores + [score_of[text] for text in new] if base.scores else []
        return replace(base, tokens=base.tokens + new, scores=scores)

    rules = Rules.of(pipeline, counts, known.union(letters))
    layout, used = _encoded_cells(
        languages, extended(letters), pipeline, rules.first_seen, threads, progress
    )
    takes_all = model.type == "BPE"
    most = wanted - len(letters) if takes_all else _MOST_CANDIDATES * (wanted + 100)
    engine = Engine(layout, used, rules, most, threads=threads)

    def merge(number: int, advance: Advance) -> list[str]:
        """Merge until there are `number` more tokens or no pair is left, and return them."""
        done, merges = len(engine.tokens), len(engine.merges)
        engine.run(len(rules.forbidden) + min(most, done - len(used) + number), None, advance)
        for left, right in engine.merges[merges:] if base.scores else ():
            score_of[left + right] = score_of[left] + score_of[right] + _bonus(left + right)
        return engine.tokens[done:]

    def usage_in(words: WordCounts, new: list[str]) -> list[float]:
        encoder = Encoder(extended(new), model, words.byte_level, threads, Progress())
        return list(encoder.usage(words)[len(base.tokens) :])

    with progress.stage("Merging", most if takes_all else None) as advance:
        if takes_all:
            new = letters + merge(most, advance)
        else:
            cheap = _CHEAP_SHARE * float(counts.words.counts.sum())
            merging = partial(merge, advance=advance)
            usage_of = partial(usage_in, _with_repeats_shown(counts))
            least = model.min_frequency * counts.scale
            new = choose_used(letters, merging, wanted, usage_of, least, cheap)
    note_exhausted(engine, languages, progress)
    if model.type != "BPE":
        return extended(new)
    seen = [*base.merge_counts, *map(counts.unscaled, engine.merge_counts)]
    return Vocabulary(base.tokens + new, base.merges + engine.merges, seen)


def _bonus(piece: str) -> float:
    """Vary it by piece, or `ab|c` would tie with `a|bc`, and each reader would choose its own.

    SentencePiece adds up a text's scores in 32 bits, so a smaller one would be lost there.
    """
    return _UNIGRAM_BONUS * (1 + zlib.crc32(piece.encode()) / 2**32)


def _with_repeats_shown(counts: WordCounts) -> WordCounts:
    """Count a single occurrence as one and a repeat as two or more, whatever their weights."""
    repeated = np.maximum(counts.words.counts, 2 * counts.scale)
    shown = np.where(counts.seen_once, counts.scale, repeated)
    return replace(counts, words=counts.words._replace(counts=shown))


def _encoded_cells(
    languages: Sequence[LanguageCounts],
    vocabulary: Vocabulary,
    pipeline: Pipeline,
    in_order: bool,
    threads: int,
    progress: Progress,
) -> tuple[Cells | BalancedCells, list[str]]:
    """Encode the words as cells. Also return the token of each symbol in them.

    A token that is not text, such as the unknown one, is a boundary.
    """
    encoder = Encoder(vocabulary, pipeline.model, languages[0].corpus.byte_level, threads, progress)
    texts = (counts for each in languages for counts in (each.corpus, each.parallel) if counts)
    words = {id(counts): encoder.segment(counts) for counts in texts}
    not_text = {token.content for token in pipeline.special_tokens.tokens()}
    not_text.update(bytelevel.FALLBACK_TOKENS, [pipeline.model.unk_token or ""])
    found = np.flatnonzero(sum(each.usage(len(vocabulary.tokens)) for each in words.values()))
    used = [i for i in found.tolist() if vocabulary.tokens[i] not in not_text]
    symbols = np.zeros(len(vocabulary.tokens), np.int32)
    symbols[used] = np.arange(1, len(used) + 1)
    layout = lay_out_languages(
        languages, lambda counts: to_cells(words[id(counts)], counts.seen_once, symbols, in_order)
    )
    return layout, [vocabulary.tokens[i] for i in used]


def _new_letters(
    counts: WordCounts, known: frozenset[str], wanted: int, model: Subword, progress: Progress
) -> list[str]:
    """Choose characters that the base lacks, the most frequent first.

    They take up to half of the new tokens. They take more only where the text would otherwise
    stay unknown, and rare ones take none where bytes can stand in for them.
    """
    seen = letter_counts(counts, model)
    # Under byte fallback, an ASCII character is one token already.
    lacking = (c for c in seen.keys() - known if not (model.falls_back and c.isascii()))
    missing = sorted(lacking, key=lambda letter: (-seen[letter], letter))
    rarest_first = [0, *(seen[letter] for letter in reversed(missing))]
    left_out = np.cumsum(rarest_first, dtype=np.int64)[::-1] / seen.total()
    is_explicit = model.is_set("character_coverage")
    coverage = model.character_coverage if is_explicit else _COVERAGE
    number = int(np.count_nonzero(left_out > 1 - coverage))
    if not is_explicit:
        number = min(number, wanted // 2) if model.falls_back else max(number, wanted // 2)
    # A single character cannot leak corpus text, so the default `min_frequency` does not apply.
    least = model.min_frequency * counts.scale if model.is_set("min_frequency") else 0
    letters = [letter for letter in missing[: min(number, wanted)] if seen[letter] >= least]
    if len(letters) < len(missing) and not (model.falls_back or is_explicit):
        progress.note(
            f"{len(missing) - len(letters):,} of the corpus's characters "
            f"({left_out[len(letters)]:.2%} of the text) stay unknown. "
            "To add them, raise extend_by or set `model.character_coverage: 1`.",
        )
    return letters
