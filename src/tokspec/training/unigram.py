"""Unigram (Kudo, 2018): start with too many pieces, and drop those that are missed least.

The candidates are the tokens of a BPE several times the size. Each round segments the corpus in the
likeliest way and scores the pieces by how often they are used. Counts are whole numbers, so the
result does not depend on the order of the words or on the number of threads.
"""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from math import ceil, log

import numpy as np

from tokspec.counting.training_data import WordCounts
from tokspec.kernels.pieces import Array
from tokspec.pipeline.pipeline import Pipeline
from tokspec.pipeline.vocabulary import Vocabulary
from tokspec.progress import Progress
from tokspec.spec.schema.models import Unigram
from tokspec.training import lattice
from tokspec.training.alphabet import Alphabet
from tokspec.training.merges.cells import Cells, lay_out
from tokspec.training.merges.engine import Engine, Rules

_DEFAULT_PIECE_LENGTH = 16
_CANDIDATES_PER_PIECE = 4
_KEPT_PER_ROUND = 0.75
_UNSEEN = 0.1  # The uses that an unused piece is scored as having.


def train_unigram(
    counts: WordCounts,
    alphabet: Alphabet,
    pipeline: Pipeline,
    room: int,
    threads: int,
    progress: Progress,
) -> Vocabulary:
    model, taken = pipeline.model, pipeline.fixed_tokens
    assert isinstance(model, Unigram)
    wanted = room - len(set(alphabet.tokens) - taken)
    most = _CANDIDATES_PER_PIECE * wanted
    longest = model.max_token_length or _DEFAULT_PIECE_LENGTH
    rules = replace(Rules.of(pipeline, counts, taken), max_length=longest)
    words_as_cells = partial(lay_out, counts, alphabet.table, False, alphabet.word_lengths, threads)
    with progress.stage("Finding pieces", most) as advance:
        engine = Engine(words_as_cells(), alphabet.tokens, rules, most, threads=threads)
        engine.run(None, most, advance)
    # If min_frequency allows it, a piece that was seen once is a candidate only to fill the size.
    learned = max(wanted, sum(count > counts.scale for count in engine.merge_counts))
    seen = [*map(alphabet.counts.__getitem__, alphabet.tokens), *engine.merge_counts[:learned]]
    texts, uses = engine.tokens[: len(seen)], np.array(seen, float) / counts.scale
    del engine  # Its memory is needed.
    pieces = _Pieces(texts, uses, len(alphabet.tokens), words_as_cells(), counts.scale, threads)
    rounds = ceil(log(max(1, wanted) / max(1, wanted, pieces.learned), _KEPT_PER_ROUND))
    with progress.stage("Training Unigram", rounds + 1) as advance:
        while True:
            pieces.rescore()
            pieces.rescore()
            advance(1)
            if pieces.learned <= wanted:
                break
            pieces.keep(max(wanted, int(pieces.learned * _KEPT_PER_ROUND)))
    scores = pieces.scores()
    tokens = sorted(scores.keys() - taken, key=lambda piece: (-scores[piece], piece))
    return Vocabulary(tokens, scores=[scores[token] for token in tokens], uses=pieces.uses())


class _Pieces:
    """The candidates, numbered from 1. The first `letters` are the alphabet, and always stay."""

    def __init__(
        self, texts: list[str], uses: Array, letters: int, cells: Cells, scale: int, threads: int
    ) -> None:
        self._texts, self._letters, self._cells, self._scale = texts, letters, cells, scale
        self._threads = threads
        self._uses = np.concatenate([[0], uses])
        self._is_kept = np.arange(len(texts) + 1) > 0
        self._lengths = np.array([1, *map(len, texts)], np.int32)

        symbol = {ord(letter): number for number, letter in enumerate(texts[:letters], 1)}
        spelled = "".join(text.translate(symbol) + "\0" for text in texts)
        spellings = np.frombuffer(spelled.encode("utf-32-le", "surrogatepass"), np.int32).copy()
        trie = lattice.trie_of(spellings)
        self._stretches = list(lattice.stretches(cells.symbols))
        self._longest = lattice.longest_pieces(cells.symbols, trie, threads)

        # Without its last symbol, a piece's longest match is its longest proper prefix.
        self._starts = np.cumsum(self._lengths[1:] + 1, dtype=np.int64) - self._lengths[1:] - 1
        clipped = spellings.copy()
        clipped[self._starts + self._lengths[1:] - 1] = 0
        self._prefixes = np.insert(lattice.longest_pieces(clipped, trie)[self._starts], 0, 0)
        # Each piece as a word in which that piece itself is not on offer.
        self._alternatives = lattice.longest_pieces(spellings, trie)
        self._alternatives[self._starts] = self._prefixes[1:]

    @property
    def learned(self) -> int:
        return int(self._is_kept.sum()) - self._letters

    def scores(self) -> dict[str, float]:
        scores = self._inventory().scores.tolist()
        return {self._texts[i - 1]: scores[i] for i in np.flatnonzero(self._is_kept).tolist()}

    def uses(self) -> dict[str, float]:
        return dict(zip(self._texts, self._uses[1:].tolist(), strict=True))

    def rescore(self) -> None:
        inventory, workers = self._inventory(), self._threads

        def count(stretches: list[tuple[int, int]]) -> Array:
            uses = np.zeros(len(self._uses), np.int64)
            for start, stop in stretches:
                _, choices = _cut(self._longest[start:stop], inventory)
                lattice.count_choices(self._cells, start, choices, self._lengths, uses)
            return uses

        with ThreadPoolExecutor(workers) as pool:
            shares = (self._stretches[worker::workers] for worker in range(workers))
            self._uses = np.sum(list(pool.map(count, shares)), axis=0) / self._scale * self._is_kept

    def keep(self, number: int) -> None:
        """Keep the longer pieces that save the most tokens. Break ties by likelihood."""
        inventory = self._inventory()
        best, choices = _cut(self._alternatives, inventory)
        longer = np.flatnonzero(self._is_kept)[self._letters :]
        starts = self._starts[longer - 1]
        places, extra_tokens = starts.copy(), np.full(len(longer), -1)
        while (goes_on := choices[places] > 0).any():
            extra_tokens += goes_on
            places += goes_on * self._lengths[choices[places]]
        # One use is left out, as other text will not repeat all that this text happens to hold.
        uses = np.maximum(self._uses[longer] - 1, 0)
        ranked = np.lexsort(
            (uses * (best[starts] - inventory.scores[longer]), -uses * extra_tokens)
        )
        self._is_kept[longer[ranked[number:]]] = False

    def _inventory(self) -> lattice.Inventory:
        uses = np.maximum(self._uses, _UNSEEN) * self._is_kept
        scores = np.round(np.log(np.maximum(uses, _UNSEEN) / uses.sum()), 6)
        in_use = np.arange(len(uses), dtype=np.int32)
        while (dropped := ~self._is_kept[in_use] & (in_use > 0)).any():
            in_use[dropped] = self._prefixes[in_use[dropped]]
        return lattice.Inventory(scores, self._lengths, in_use[self._prefixes], in_use)


def _cut(longest: Array, inventory: lattice.Inventory) -> tuple[Array, Array]:
    best, choices = np.empty(len(longest)), np.empty(len(longest), np.int32)
    lattice.viterbi(longest, inventory, best, choices)
    return best, choices
