"""BPE, and WordPiece, which is BPE with a prefix whose merges are not kept."""

import numpy as np

from tokspec import bytelevel
from tokspec.counting.pieces import WordCounts
from tokspec.pipeline import ids
from tokspec.progress import Progress
from tokspec.spec.models import Merged
from tokspec.spec.root import Spec
from tokspec.training import cells
from tokspec.training.alphabet import Alphabet
from tokspec.training.engine import Engine, Rules
from tokspec.vocabulary import Vocabulary


def train_merges(
    counts: WordCounts, alphabet: Alphabet, spec: Spec, model: Merged, progress: Progress
) -> Vocabulary:
    first_seen = model.ties == "first_seen"
    layout = cells.lay_out(counts, alphabet.table, first_seen, alphabet.word_lengths)
    tokens = list(alphabet.tokens)
    given = [_join_bytes(layout, tokens, character) for character in ids.merged_characters(spec)]

    forbidden = ids.unlearnable_tokens(spec)
    rules = Rules(
        prefix=model.prefix,
        suffix=model.suffix,
        min_count=max(1, model.min_frequency * counts.scale),
        max_length=model.max_token_length,
        first_seen=first_seen,
        free=ids.fixed_tokens(spec) - forbidden - set(tokens),
        forbidden=forbidden,
    )
    wanted = model.merges or max(0, (model.vocab_size or 0) - len(tokens))
    with progress.stage("Merging", wanted) as advance:
        engine = Engine(layout, tokens, rules, wanted)
        engine.run(model.vocab_size, model.merges, advance)
    if len(engine.merges) < (model.merges or 0):
        progress.note(f"The corpus allows only {len(engine.merges):,} of {model.merges:,} merges.")
    if model.type == "WordPiece":
        return Vocabulary(engine.tokens)
    merge_counts = [0] * len(given) + engine.merge_counts
    scaled = [n / counts.scale if n % counts.scale else n // counts.scale for n in merge_counts]
    return Vocabulary(engine.tokens, given + engine.merges, scaled)


def _join_bytes(layout: cells.Cells, tokens: list[str], character: str) -> tuple[str, str]:
    """Merge the two bytes of a character before anything is learned."""
    left, right = bytelevel.spell(character.encode())
    tokens.append(left + right)
    symbols = layout.symbols
    is_pair = (symbols[:-1] == tokens.index(left) + 1) & (symbols[1:] == tokens.index(right) + 1)
    places = np.flatnonzero(is_pair)
    symbols[places], symbols[places + 1] = len(tokens), -2
    return left, right
