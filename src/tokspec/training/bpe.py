"""BPE, and WordPiece, which is BPE with a prefix whose merges are not kept."""

from collections.abc import Sequence
from dataclasses import replace

from tokspec import bytelevel
from tokspec.kernels.pieces import WordCounts
from tokspec.pipeline import ids
from tokspec.pipeline.resolve import spacing_of
from tokspec.pipeline.vocabulary import Vocabulary
from tokspec.progress import Progress
from tokspec.spec.schema.models import Merged
from tokspec.spec.schema.root import Spec
from tokspec.training.alphabet import Alphabet
from tokspec.training.material import Material, Portions
from tokspec.training.merges import cells
from tokspec.training.merges.engine import Engine, Rules

# A phrase that comes again within this many symbols is likely a name from one article, and is
# worth less on other text than its count says.
_SAME_TOPIC = 10_000


class MergeTrainer:
    """Learns a spec's merges. A smaller vocabulary is a stop on the way to a larger one."""

    def __init__(
        self, material: Material, alphabet: Alphabet, spec: Spec, progress: Progress
    ) -> None:
        assert isinstance(spec.model, Merged)
        self.alphabet, self._model = alphabet, spec.model
        self._material, self._progress = material, progress
        self._characters = [bytelevel.to_unicode(c.encode()) for c in ids.merged_characters(spec)]
        self._first = Vocabulary(
            alphabet.tokens + self._characters,
            [(pair[0], pair[1]) for pair in self._characters],
            [0] * len(self._characters),
        )
        forbidden, spacing = ids.unlearnable_tokens(spec), spacing_of(spec)
        self._rules = Rules(
            prefix=self._model.prefix,
            suffix=self._model.suffix,
            min_count=max(1, self._model.min_frequency * material.words.languages[0].scale),
            max_length=self._model.max_token_length,
            space="Ġ" if spacing.byte_level else spacing.marker or " ",
            first_seen=self._model.keeps_order,
            free=ids.fixed_tokens(spec) - forbidden - set(self._first.tokens),
            forbidden=forbidden,
        )
        self._engine: Engine | None = None

    def train(self, size: int | None, merges: int | None) -> Vocabulary:
        """The vocabulary with that many ids or merges. Ask for smaller ones first."""
        superwords, phrases = self._model.superword_settings, self._material.phrases
        share = superwords.switch_at if superwords else 1
        wanted = self._wanted(size, merges, self._first)
        with self._progress.stage("Merging", wanted) as advance:
            most = self._wanted(self._model.vocab_size, self._model.merges, self._first)
            engine = self._engine or self._start(self._material.words, self._first, most, None)
            self._engine = engine
            engine.run(size and max(1, int(size * share)), merges and int(merges * share), advance)
            vocabulary = self._result(self._first, engine)
            if superwords and phrases:
                if size == self._model.vocab_size:
                    self._engine = None  # No larger size is to come, and its memory is needed.
                    del engine
                rest = merges and merges - len(vocabulary.merges) + len(self._characters)
                most = self._wanted(size, rest, vocabulary)
                engine = self._start(phrases, vocabulary, most, superwords.max_words)
                engine.run(size, rest, advance)
                vocabulary = self._result(vocabulary, engine)
        note_exhausted(engine, self._material.names, self._progress)
        if (learned := len(vocabulary.merges) - len(self._characters)) < (merges or 0):
            self._progress.note(
                "vocabulary", f"The corpus allows only {learned:,} of {merges:,} merges."
            )
        return vocabulary

    def _wanted(self, size: int | None, merges: int | None, so_far: Vocabulary) -> int:
        return merges or max(0, (size or 0) - len(so_far.tokens))

    def _start(
        self, portions: Portions, so_far: Vocabulary, most: int, max_words: int | None
    ) -> Engine:
        rules = replace(self._rules, max_words=max_words, nearby=_SAME_TOPIC if max_words else 0)
        return Engine(portions.to_cells(self._lay_out), so_far.tokens, rules, most, so_far.merges)

    def _lay_out(self, counts: WordCounts) -> cells.Cells:
        lengths = self.alphabet.word_lengths if counts is self.alphabet.source else None
        return cells.lay_out(counts, self.alphabet.table, self._rules.first_seen, lengths)

    def _result(self, so_far: Vocabulary, engine: Engine) -> Vocabulary:
        seen = map(self._material.words.languages[0].unscaled, engine.merge_counts)
        merges = so_far.merges + engine.merges
        return Vocabulary(engine.tokens, merges, [*so_far.merge_counts, *seen])


def note_exhausted(engine: Engine, names: Sequence[str], progress: Progress) -> None:
    if len(names) > 1 and (exhausted := [names[number] for number in engine.exhausted]):
        progress.note(
            "vocabulary",
            f"{', '.join(exhausted)} ran out of pairs and dropped out of the balance, so it may "
            "cost more than the other languages. Give it more text.",
        )
