"""One text at the stages around the model: normalized, pre-tokenized and decoded."""

from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, NamedTuple

import tokenizers

from tokspec.analysis.explain.changes import AlignedSpan, align, changes_in
from tokspec.pipeline.bundle import Bundle

_NEVER_TYPED = "\0\U0010ffff" * 4


class PreToken(NamedTuple):
    text: str  # As the model gets it.
    is_added: bool  # An added token, which the model never gets.
    follows_space: bool


@dataclass(frozen=True)
class Passage:
    text: str
    normalized: str
    words: list[str]
    decoded: str

    @cached_property
    def normalizing(self) -> list[AlignedSpan]:
        return align(self.text, self.normalized)

    @cached_property
    def round_trip(self) -> list[AlignedSpan]:
        return align(self.text, self.decoded)

    def to_dict(self) -> dict[str, Any]:
        return asdict(self) | {
            "changes": [change._asdict() for change in changes_in(self.normalizing)],
            "lost": [change._asdict() for change in changes_in(self.round_trip)],
        }


def without_model(bundle: Bundle, pre_tokenizer: Any) -> tokenizers.Tokenizer:
    """Make a tokenizer whose tokens are the words that the model gets, and the added tokens."""
    # A Unigram model that knows nothing returns each word whole, as the text of its token 0.
    echo = tokenizers.Tokenizer(tokenizers.models.Unigram([(_NEVER_TYPED, 0.0)], 0, False))
    echo.normalizer, echo.pre_tokenizer = bundle.backend.normalizer, pre_tokenizer
    echo.add_tokens(list(bundle.backend.get_added_tokens_decoder().values()))
    return echo
