"""One text at the stages around the model: normalized, pre-tokenized and decoded."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import regex
import tokenizers

from tokspec.analysis.explain.changes import (
    COMPOSED,
    DECOMPOSED,
    AlignedSpan,
    Output,
    align,
    changes_in,
)
from tokspec.analysis.tokens import end_of_marks, gap_before
from tokspec.pipeline.bundle import Bundle
from tokspec.pipeline.display import DisplayPiece, code_point, display_text

_NEVER_TYPED = "\0\U0010ffff" * 4
_CONTINUATION_BYTES = {bytes([byte]) for byte in range(0x80, 0xC0)}


class PreToken(NamedTuple):
    text: str  # As the model gets it.
    is_added: bool  # An added token, which the model never gets.
    gap: str  # As in a `DisplayPiece`.


@dataclass(frozen=True)
class Passage:
    text: str
    normalized: str
    decoded: str
    pre_tokens: list[PreToken] = field(repr=False)
    word_pieces: list[DisplayPiece] = field(repr=False)
    normalizing: list[AlignedSpan] = field(repr=False)
    round_trip: list[AlignedSpan] = field(repr=False)

    @property
    def words(self) -> list[str]:
        return [word.text for word in self.word_pieces]

    def to_dict(self) -> dict[str, Any]:
        def listed(spans: list[AlignedSpan]) -> list[dict[str, str]]:
            return [{"before": span.before, "after": span.after} for span in changes_in(spans)]

        stages = {name: getattr(self, name) for name in ("text", "normalized", "words", "decoded")}
        return stages | {"changes": listed(self.normalizing), "lost": listed(self.round_trip)}

    def page_data(self) -> dict[str, Any]:
        return {
            "text": self.text,
            "words": [word.page_data() for word in self.word_pieces],
            "normalized": _stage_data(self.normalizing),
            "decoded": _stage_data(self.round_trip),
        }


class PassageReader:
    """Runs a text through one tokenizer's stages, and keeps their offsets."""

    def __init__(self, bundle: Bundle) -> None:
        self._bundle = bundle
        self._splitter = _without_model(bundle, bundle.backend.pre_tokenizer)
        each_character = tokenizers.pre_tokenizers.Split(tokenizers.Regex("(?m)."), "isolated")
        self._normalizer = _without_model(bundle, each_character)

    def read(self, text: str) -> Passage:
        bundle, words = self._bundle, list(self._pre_tokenize(text))
        pieces = []
        for word in words:
            data = word.text.encode() if word.is_added else bundle.bytes_of_word(word.text)
            pieces.append(DisplayPiece(data, gap=word.gap))
        characters = self._normalizer.encode(text)
        normalized = "".join(characters.tokens)
        places = zip(characters.offsets, characters.tokens, strict=True)
        outputs = (Output(start, end, made) for (start, end), made in places)
        normalizing = _aligned(text, normalized, outputs)
        encoding = bundle.encode(text)
        decoded = bundle.backend.decode(encoding.ids, skip_special_tokens=False)
        round_trip = _aligned(text, decoded, _decoded_parts(bundle, text, encoding))
        return Passage(text, normalized, decoded, words, pieces, normalizing, round_trip)

    def _pre_tokenize(self, text: str) -> Iterator[PreToken]:
        encoding, last_end = self._splitter.encode(text), 0
        for word, number, span in zip(encoding.tokens, encoding.ids, encoding.offsets, strict=True):
            yield PreToken(word, number != 0, gap_before(text, last_end, *span))
            last_end = span[1]


def _aligned(text: str, result: str, outputs: Iterator[Output]) -> list[AlignedSpan]:
    if result == text:
        return [AlignedSpan(text, text)]
    parts = list(outputs)
    if "".join(part.text for part in parts) != result:  # A decoder may rewrite across tokens.
        parts = [Output(0, len(text), result)]
    return align(text, parts)


def _decoded_parts(bundle: Bundle, text: str, encoding: tokenizers.Encoding) -> Iterator[Output]:
    """Yield what each run of tokens adds to the decoded text, with the span that it came from."""
    ids, offsets, word_ids, model = encoding.ids, encoding.offsets, encoding.word_ids, bundle.model
    # A BPE that drops what it lacks gives the rest of that word wrong offsets.
    may_drop = model.type == "BPE" and bundle.unknown_id is None and not model.byte_fallback
    cuts = [0]
    for i in range(1, len(ids)):
        starts_word = word_ids[i] != word_ids[i - 1]
        starts_character = bundle.bytes_of_id(ids[i])[:1] not in _CONTINUATION_BYTES
        if starts_word or (starts_character and not may_drop):
            cuts.append(i)
    decode = partial(bundle.backend.decode, skip_special_tokens=False)
    previous: list[int] = []
    for first, last in pairwise([*cuts, len(ids)] if ids else []):
        own = ids[first:last]
        # A decoder treats a text's first token differently, so each run gets the one before it.
        before, both = decode(previous), decode(previous + own)
        start, end, is_unknown = offsets[first][0], offsets[last - 1][1], bundle.unknown_id in own
        end = end_of_marks(text, end) if is_unknown else end
        yield Output(start, end, both.removeprefix(before), is_unknown)
        previous = own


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
        kinds.append((how, [(old.page_data(), new.page_data()) for old, new in changes]))
    return {"text": "".join(span.after for span in spans), "spans": in_place, "kinds": kinds}


def _without_model(bundle: Bundle, pre_tokenizer: Any) -> tokenizers.Tokenizer:
    """Make a tokenizer whose tokens are the words that the model gets, and the added tokens."""
    # A Unigram model that knows nothing returns each word whole, as the text of its token 0.
    echo = tokenizers.Tokenizer(tokenizers.models.Unigram([(_NEVER_TYPED, 0.0)], 0, False))
    echo.normalizer, echo.pre_tokenizer = bundle.backend.normalizer, pre_tokenizer
    echo.add_tokens(list(bundle.backend.get_added_tokens_decoder().values()))
    return echo
