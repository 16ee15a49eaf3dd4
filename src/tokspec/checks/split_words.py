"""A byte-level pattern that takes only letters for words splits Hindi at every vowel sign."""

import unicodedata

from tokenizers import Regex, pre_tokenizers

from tokspec.corpus.sampling import Excerpts
from tokspec.pipeline.pipeline import Pipeline
from tokspec.progress import Progress
from tokspec.spec.schema.patterns import NAMED_PATTERNS

_SAMPLE_BYTES = 20_000
_WORD_WITH_MARKS = "किताब"
_LEAST_SHARE_OF_MARKS = 0.03
_LEAST_GAIN = 1.25


def note_split_words(pipeline: Pipeline, excerpts: Excerpts, progress: Progress) -> None:
    """No token spans two words, so the bytes per word bound the bytes per token."""
    split = pipeline.words_function()
    if not pipeline.is_byte_level or len(split(_WORD_WITH_MARKS)) == 1:
        return
    text = "\n".join(excerpts.texts(_SAMPLE_BYTES))
    marks = sum(unicodedata.category(c)[0] == "M" for c in text if not c.isascii())
    if marks <= _LEAST_SHARE_OF_MARKS * len(text):
        return
    other = pre_tokenizers.Split(Regex(NAMED_PATTERNS["multilingual"]), "isolated")
    size = len(text.encode())
    now, then = size / max(1, len(split(text))), size / len(other.pre_tokenize_str(text))
    if then > _LEAST_GAIN * now:
        progress.note(
            "hint",
            "The pre-tokenizer splits this corpus's words at their combining marks, so no "
            f"vocabulary can pass {now:.1f} bytes per token. The multilingual pattern allows "
            f"{then:.1f}: `pre_tokenizer: [{{type: Split, named: multilingual}}, ByteLevel]`",
        )
