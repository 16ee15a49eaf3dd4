"""One text at the stages around the model: normalized, pre-tokenized and decoded."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import regex
import tokenizers

from tokspec.analysis.explain.changes import COMPOSED, DECOMPOSED, AlignedSpan, align, changes_in
from tokspec.pipeline.bundle import Bundle
from tokspec.pipeline.display import DisplayPiece, code_point, direction_of, display_text

_NEVER_TYPED = "\0\U0010ffff" * 4
_EXAMPLES = 5


class PreToken(NamedTuple):
    text: str  # As the model gets it.
    is_added: bool  # An added token, which the model never gets.
    follows_space: bool


@dataclass(frozen=True)
class Passage:
    text: str
    normalized: str
    word_pieces: list[DisplayPiece] = field(repr=False)
    decoded: str
    unknown_spans: list[tuple[int, int]] = field(repr=False)
    unknown_token: str = field(repr=False)

    @property
    def words(self) -> list[str]:
        return [word.text for word in self.word_pieces]

    @cached_property
    def normalizing(self) -> list[AlignedSpan]:
        return align(self.text, self.normalized)

    @cached_property
    def round_trip(self) -> list[AlignedSpan]:
        return align(self.text, self.decoded, self.unknown_spans, self.unknown_token)

    def to_dict(self) -> dict[str, Any]:
        def listed(spans: list[AlignedSpan]) -> list[dict[str, str]]:
            return [{"before": span.before, "after": span.after} for span in changes_in(spans)]

        stages = {name: getattr(self, name) for name in ("text", "normalized", "words", "decoded")}
        return stages | {"changes": listed(self.normalizing), "lost": listed(self.round_trip)}

    def page_data(self) -> dict[str, Any]:
        return {
            "text": self.text,
            "direction": direction_of(self.text),
            "words": [word.page_data() for word in self.word_pieces],
            "normalized": _stage_data(self.normalizing),
            "decoded": _stage_data(self.round_trip),
        }


def changes_by_kind(spans: list[AlignedSpan]) -> dict[str, list[tuple[DisplayPiece, DisplayPiece]]]:
    """Group the distinct changes. Where both sides look the same, name their code points."""
    kinds: dict[str, list[tuple[DisplayPiece, DisplayPiece]]] = {}
    for before, after, how in dict.fromkeys(changes_in(spans)):
        if how in (COMPOSED, DECOMPOSED):
            before, after = _first_in_code_points(before), _first_in_code_points(after)
        kinds.setdefault(how, []).append((display_text(before), display_text(after)))
    return {how: list(dict.fromkeys(changes)) for how, changes in kinds.items()}


def _first_in_code_points(text: str) -> str:
    first = regex.findall(r"\X", text)[0]
    return f"{first}({','.join(map(code_point, first))})"


def _stage_data(spans: list[AlignedSpan]) -> dict[str, Any]:
    """Return a stage's result, its differences in place, and examples of each kind of change."""
    in_place: list[Any] = []
    for before, after, how in spans:
        if how in (COMPOSED, DECOMPOSED):
            in_place.append({"recoded": before})
        elif how:
            old, new = display_text(before).page_data(), display_text(after).page_data()
            in_place.append({"before": old, "after": new})
        else:
            in_place.append(before)
    kinds = []
    for how, changes in changes_by_kind(spans).items():
        examples = [(old.page_data(), new.page_data()) for old, new in changes[:_EXAMPLES]]
        kinds.append((how, examples, len(changes)))
    return {"text": "".join(span.after for span in spans), "spans": in_place, "kinds": kinds}


def without_model(bundle: Bundle, pre_tokenizer: Any) -> tokenizers.Tokenizer:
    """Make a tokenizer whose tokens are the words that the model gets, and the added tokens."""
    # A Unigram model that knows nothing returns each word whole, as the text of its token 0.
    echo = tokenizers.Tokenizer(tokenizers.models.Unigram([(_NEVER_TYPED, 0.0)], 0, False))
    echo.normalizer, echo.pre_tokenizer = bundle.backend.normalizer, pre_tokenizer
    echo.add_tokens(list(bundle.backend.get_added_tokens_decoder().values()))
    return echo
