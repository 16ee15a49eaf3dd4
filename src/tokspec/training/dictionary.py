"""A Unigram vocabulary from Jieba's dictionary.

Jieba without its HMM takes the segmentation whose words have the greatest product of frequencies.
So does Unigram, if the scores are their logarithms.
"""

import math
import string
import warnings
from collections import Counter
from importlib.resources import files

import numpy as np

from tokspec import bytelevel
from tokspec.counting.pretokenize.segmenters import jieba_with
from tokspec.counting.training_data import WordCounts
from tokspec.errors import import_extra
from tokspec.kernels.pieces import Pieces
from tokspec.pipeline import hf
from tokspec.pipeline.pipeline import Pipeline
from tokspec.pipeline.vocabulary import Vocabulary
from tokspec.progress import Progress
from tokspec.spec.schema.forbid import holds_forbidden
from tokspec.spec.schema.models import MAX_VOCAB_SIZE, Unigram
from tokspec.spec.schema.segmenters import Jieba
from tokspec.training.alphabet import choose_alphabet


def _between(first: str, last: str) -> str:
    return "".join(map(chr, range(ord(first), ord(last) + 1)))


# What Chinese text holds and the dictionary lacks: ASCII, punctuation and the full-width forms.
_SIGNS = string.printable + "·×÷°℃‰€£¥–—‘’“”•…′″" + _between("\u3000", "〗") + _between("！", "～")
# With room to spare: Latin letters with accents, and the rest of the common Chinese characters.
_SPARE = _between("\xa0", "ſ") + _between("\u4e00", "\u9fff")


def from_dictionary(pipeline: Pipeline, progress: Progress) -> Vocabulary:
    """Take the most useful words up to the model's size, or all of them if it has none."""
    model, taken, size = pipeline.model, pipeline.fixed_tokens, pipeline.model.vocab_size
    assert isinstance(model, Unigram) and isinstance(pipeline.segmenter, Jieba)
    own = jieba_with(pipeline.segmenter)[1] if pipeline.segmenter.user_dict else {}
    entries = _read_dictionary() | own
    if model.forbid:
        is_forbidden = holds_forbidden(model.forbid)
        entries = {word: count for word, count in entries.items() if not is_forbidden(word)}
        own = {word: count for word, count in own.items() if word in entries}
    counts = _as_the_model_sees(entries, pipeline)
    signs = "".join(_as_the_model_sees(dict.fromkeys(_SIGNS, 1), pipeline)) + (
        pipeline.spacing.marker or ""
    )

    room = (size or MAX_VOCAB_SIZE) - len(taken)
    words = WordCounts.of(
        Pieces.of([w.encode() for w in counts], counts.values()), pipeline.is_byte_level
    )
    # Its 12,000 characters would leave a small vocabulary no room for words.
    limit = min(model.limit_alphabet or room, max(1, room // 2))
    settings = {"initial_alphabet": (*model.initial_alphabet, signs), "limit_alphabet": limit}
    alphabet = choose_alphabet(words, model.replace(**settings), taken, room, progress)

    keeps_all = model.limit_alphabet is None and model.character_coverage == 1
    spare = _as_the_model_sees(dict.fromkeys(_SPARE * keeps_all, 1), pipeline)
    ranked = [
        *_as_the_model_sees(own, pipeline),
        *(word for word, n in counts.most_common() if len(word) == 1 or n >= model.min_frequency),
        *spare,
    ]
    as_token = (lambda word: bytelevel.to_unicode(word.encode())) if pipeline.is_byte_level else str
    letters = set(alphabet.tokens).union(_SPARE * keeps_all)
    longest = model.max_token_length or math.inf
    usable = (t for t in map(as_token, ranked) if len(t) <= longest and letters.issuperset(t))
    tokens = [t for t in dict.fromkeys([*alphabet.tokens, *usable]) if t not in taken][:room]

    total = counts.total()
    # Jieba counts a character that is no word of its own as seen once.
    seen = {as_token(word): n for word, n in counts.items()} if pipeline.is_byte_level else counts
    frequencies = np.array([seen.get(token, 1) for token in tokens])
    order = np.argsort(-frequencies, kind="stable")
    scores = [round(math.log(n / total), 6) for n in frequencies[order].tolist()]
    reached = len(tokens) + len(taken)
    if size and reached < size:
        progress.note(f"Jieba's dictionary gives only {reached:,} of the {size:,} tokens.")
    return Vocabulary([tokens[index] for index in order.tolist()], scores=scores)


def _read_dictionary() -> dict[str, int]:
    with warnings.catch_warnings():  # Its source is older than the Pythons that run it.
        warnings.simplefilter("ignore")
        jieba = import_extra("jieba", "jieba", "segmenter: jieba with no corpus")
    fields = (files(jieba) / "dict.txt").read_text("utf-8").split()
    return dict(zip(fields[::3], map(int, fields[1::3]), strict=True))


def _as_the_model_sees(counts: dict[str, int], pipeline: Pipeline) -> Counter[str]:
    """Normalize the words, with no prefix added. A count of 0 removes a word."""
    steps = tuple(step for step in pipeline.normalizer if step.type not in ("Prepend", "ByteLevel"))
    normalizer = hf.stage_of("normalizer", steps)
    if normalizer is None:
        return +Counter(counts)
    seen = Counter[str]()
    for word, count in counts.items():
        seen[normalizer.normalize_str(word)] += count
    del seen[""]
    return +seen
