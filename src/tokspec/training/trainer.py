"""Run the method that a plan names. The rarer ones are imported when needed, to start sooner."""

from collections.abc import Set

import numpy as np

from tokspec.counting.training_data import TrainingData, WordCounts
from tokspec.pipeline.plan import Extend, FromDictionary, Keep, Method, Plan, Prune
from tokspec.pipeline.vocabulary import Vocabulary
from tokspec.progress import Progress
from tokspec.spec.schema.models import DEFAULT_VOCAB_SIZE, CharacterModel, Unigram, WordLevel
from tokspec.training.alphabet import choose_alphabet
from tokspec.training.bpe import MergeTrainer
from tokspec.training.require import with_required, with_required_within
from tokspec.training.shortfall import note_shortfall


class Trainer:
    """Serves plans that differ only in their size, from the smallest up to `largest`."""

    def __init__(self, data: TrainingData, largest: Plan, threads: int) -> None:
        self._data, self._largest, self._threads = data, largest.pipeline, threads
        self._merger: MergeTrainer | None = None

    def train(self, plan: Plan, progress: Progress) -> Vocabulary:
        """Train a vocabulary that leaves room for the pipeline's special and added tokens."""
        if plan.keeps_base_tokens:
            return self._from_base(plan.method, plan, progress)
        pipeline, model = plan.pipeline, plan.pipeline.model
        if isinstance(plan.method, Keep):
            return plan.method.vocabulary
        if isinstance(plan.method, FromDictionary):
            from tokspec.training.dictionary import from_dictionary

            vocabulary = from_dictionary(pipeline, progress)
            return with_required_within(model.vocab_size, vocabulary, plan.required, pipeline)
        vocabulary, letters_left_out = self._from_nothing(plan, progress)
        vocabulary = with_required_within(
            model.vocab_size, vocabulary, plan.required, pipeline, letters_left_out
        )
        size = len(pipeline.fixed_tokens.union(vocabulary.tokens))
        is_only_a_bound = model.type == "Character" and model.vocab_size == DEFAULT_VOCAB_SIZE
        if model.vocab_size and size < model.vocab_size and not is_only_a_bound:
            note_shortfall(size, model.vocab_size, "tokens", self._data, model, progress)
        return vocabulary

    def _from_base(self, method: Method, plan: Plan, progress: Progress) -> Vocabulary:
        """Prune, then add what is required, and then extend."""
        if isinstance(method, Keep):
            return with_required(method.vocabulary, plan.required, plan.pipeline)
        if isinstance(method, Extend):
            from tokspec.training.extend import extend

            start = self._from_base(method.start, plan, progress)
            result = extend(self._data, start, method, plan.pipeline, self._threads, progress)
            # In Unigram, a required word must also outscore the new pieces.
            return with_required(result, plan.required if result.scores else (), plan.pipeline)
        from tokspec.training.prune import prune, remove

        assert isinstance(method, Prune)
        if method.size is None:
            return with_required(
                remove(method, progress), plan.required, plan.pipeline, method.barred
            )
        return prune(
            self._data.pooled, method, plan.pipeline, plan.required, self._threads, progress
        )

    def _from_nothing(self, plan: Plan, progress: Progress) -> tuple[Vocabulary, int]:
        """Also return the number of letters that the size had no room for."""
        counts, model, taken = self._data.pooled, plan.pipeline.model, plan.pipeline.fixed_tokens
        room = (model.vocab_size or 0) - len(taken)
        if isinstance(model, WordLevel):
            return _choose_words(counts, taken, room, model.min_frequency), 0
        alphabet = choose_alphabet(
            counts, model, taken, room if model.vocab_size else None, progress
        )
        if isinstance(model, CharacterModel):
            uses = {token: counts.unscaled(count) for token, count in alphabet.counts.items()}
            vocabulary = Vocabulary(alphabet.tokens, uses=uses)
        elif isinstance(model, Unigram):
            from tokspec.training.unigram import train_unigram

            vocabulary = train_unigram(
                counts, alphabet, plan.pipeline, room, self._threads, progress
            )
        else:
            if self._merger is None or self._merger.alphabet.tokens != alphabet.tokens:
                self._merger = MergeTrainer(self._data, alphabet, self._largest, self._threads)
            vocabulary = self._merger.train(model.vocab_size, model.merges, plan.required, progress)
        return vocabulary, alphabet.left_out


def _choose_words(counts: WordCounts, taken: Set[str], room: int, min_frequency: int) -> Vocabulary:
    """Choose words by falling count and then by code point, as WordLevelTrainer does."""
    words = counts.words.select(~counts.seen_once) if min_frequency > 1 else counts.words
    if not words.size:
        return Vocabulary([])
    place = max(0, words.size - room - len(taken))
    least = max(np.partition(words.counts, place)[place], counts.least_count(min_frequency))
    frequent = words.select(words.counts >= least)
    texts = map(counts.as_token, frequent.texts())
    ranked = sorted(zip((-frequent.counts).tolist(), texts, strict=True))
    uses = {word: counts.unscaled(-count) for count, word in ranked if word not in taken}
    return Vocabulary(list(uses)[:room], uses=uses)
