"""Train the model that a spec names."""

from collections.abc import Iterator, Sequence

from tokspec.kernels.pieces import WordCounts
from tokspec.pipeline import ids
from tokspec.pipeline.vocabulary import Vocabulary
from tokspec.progress import Progress
from tokspec.spec.schema.models import DEFAULT_VOCAB_SIZE, CharacterModel, Unigram, WordLevel
from tokspec.spec.schema.root import Spec
from tokspec.training.alphabet import choose_alphabet
from tokspec.training.bpe import MergeTrainer
from tokspec.training.material import Material
from tokspec.training.unigram import train_unigram
from tokspec.training.word_level import choose_words


def train(material: Material | WordCounts, spec: Spec, progress: Progress) -> Vocabulary:
    """The vocabulary for a resolved spec. It leaves room for the special and added tokens."""
    material = material if isinstance(material, Material) else Material.of(material)
    return next(train_each(material, [spec], progress))


def train_each(
    material: Material, specs: Sequence[Spec], progress: Progress
) -> Iterator[Vocabulary]:
    """The vocabularies for specs that differ only in their size, smallest first."""
    counts, merger = material.words.pooled(), None
    for spec in specs:
        model, taken = spec.model, ids.fixed_tokens(spec)
        room = (model.vocab_size or 0) - len(taken)
        if isinstance(model, WordLevel):
            vocabulary = choose_words(counts, taken, room, model.min_frequency)
        else:
            bound = room if model.vocab_size else None
            alphabet = choose_alphabet(counts, model, taken, bound, progress)
            if isinstance(model, CharacterModel):
                vocabulary = Vocabulary(alphabet.tokens)
            elif isinstance(model, Unigram):
                vocabulary = train_unigram(counts, alphabet, model, taken, room, progress)
            else:
                if merger is None or merger.alphabet.tokens != alphabet.tokens:
                    merger = MergeTrainer(material, alphabet, specs[-1], progress)
                vocabulary = merger.train(model.vocab_size, model.merges)
        _note_shortfall(len(taken.union(vocabulary.tokens)), spec, progress)
        yield vocabulary


def _note_shortfall(size: int, spec: Spec, progress: Progress) -> None:
    asked, multiple = spec.model.vocab_size, spec.model.pad_to_multiple_of
    is_only_a_bound = spec.model.type == "Character" and asked == DEFAULT_VOCAB_SIZE
    if asked and size < asked and not is_only_a_bound:
        filling = f", or fill the rest with reserved tokens: `pad_to_multiple_of: {asked}`"
        progress.note(
            "vocabulary",
            f"The corpus allows only {size:,} of the {asked:,} tokens asked for. "
            f"Use more text{'' if multiple else filling}.",
        )
