"""Train the model that a spec names."""

from tokspec.counting.pieces import WordCounts
from tokspec.pipeline import ids
from tokspec.progress import Progress
from tokspec.spec.models import DEFAULT_VOCAB_SIZE, CharacterModel, Unigram, WordLevel
from tokspec.spec.root import Spec
from tokspec.training.alphabet import choose_alphabet
from tokspec.training.bpe import train_merges
from tokspec.training.unigram import train_unigram
from tokspec.training.words import choose_words
from tokspec.vocabulary import Vocabulary


def train(counts: WordCounts, spec: Spec, progress: Progress) -> Vocabulary:
    """The vocabulary for a resolved spec. It leaves room for the special and added tokens."""
    vocabulary = _train(counts, spec, progress)
    asked, size = spec.model.vocab_size, len(ids.fixed_tokens(spec).union(vocabulary.tokens))
    is_only_a_bound = spec.model.type == "Character" and asked == DEFAULT_VOCAB_SIZE
    if asked and size < asked and not is_only_a_bound:
        progress.note(
            f"The corpus allows only {size:,} of the {asked:,} tokens asked for. Use more text, "
            f"or fill the rest with reserved tokens: `pad_to_multiple_of: {asked}`."
        )
    return vocabulary


def _train(counts: WordCounts, spec: Spec, progress: Progress) -> Vocabulary:
    model, taken = spec.model, ids.fixed_tokens(spec)
    room = (model.vocab_size or 0) - len(taken)
    if isinstance(model, WordLevel):
        return choose_words(counts, taken, room, model.min_frequency)
    alphabet = choose_alphabet(counts, model, taken, room if model.vocab_size else None, progress)
    if isinstance(model, CharacterModel):
        return Vocabulary(alphabet.tokens)
    if isinstance(model, Unigram):
        return train_unigram(counts, alphabet, model, taken, room, progress)
    return train_merges(counts, alphabet, spec, model, progress)
