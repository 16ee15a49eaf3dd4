"""One text through every stage of a tokenizer."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from tokspec.analysis.explain.passage import Passage, PreToken, without_model
from tokspec.analysis.explain.terminal_view import explanation_lines
from tokspec.analysis.explain.trace import Trace, Tracer
from tokspec.analysis.page_result import PageResult
from tokspec.analysis.tokens import EncodedToken, encode_tokens
from tokspec.bytelevel import readable
from tokspec.errors import InputError
from tokspec.pipeline.bundle import Bundle

# Every step lists the whole text, so the result grows with the square of this.
MAX_CHARACTERS = 5_000


@dataclass(frozen=True)
class ModelStep:
    """One step of the model's work. `rule` and `count` are BPE's, and `score` is Unigram's."""

    step: int
    rule: int | None
    left: str
    right: str
    count: float | None
    score: float | None
    places: int
    pieces: list[str]


@dataclass(frozen=True, repr=False)
class Explanation(PageResult):
    """`tokens` and `steps` cover both texts of a pair. `passages` has one entry for each."""

    page_name = "explain"

    tokenizer: str
    model: str
    passages: list[Passage]
    trace: Trace
    tokens: list[EncodedToken]
    ids: list[int]
    type_ids: list[int]
    special_tokens_mask: list[int]

    @property
    def normalized(self) -> str:
        return self.passages[0].normalized

    @property
    def words(self) -> list[str]:
        return self.passages[0].words

    @property
    def decoded(self) -> str:
        return self.passages[0].decoded

    @cached_property
    def steps(self) -> list[ModelStep]:
        steps = []
        for number, (move, pieces) in enumerate(self.trace.states(), 1):
            details = move.rule, move.left, move.right, move.count, move.score, len(move.edits)
            steps.append(ModelStep(number, *details, [piece.text for piece in pieces]))
        return steps

    def to_dict(self) -> dict[str, Any]:
        first, *others = (passage.to_dict() for passage in self.passages)
        return {
            "tokenizer": self.tokenizer,
            "model": self.model,
            **first,
            "pair": next(iter(others), None),
            "start": [piece.text for piece in self.trace.start],
            "steps": [dict(vars(step)) for step in self.steps],
            "tokens": [dict(vars(token)) for token in self.tokens],
            "ids": self.ids,
            "type_ids": self.type_ids,
            "special_tokens_mask": self.special_tokens_mask,
        }

    def page_data(self) -> dict[str, Any]:
        masked = zip(self.tokens, self.special_tokens_mask, strict=True)
        return {
            "tokenizer": self.tokenizer,
            "model": self.model,
            "passages": [
                {"normalizing": p.normalizing, "round_trip": p.round_trip} | vars(p)
                for p in self.passages
            ],
            **self.trace.page_data(),
            "tokens": [
                {"piece": t.piece, "id": t.id, "token": t.token, "type_id": t.type_id, "mask": mask}
                for t, mask in masked
            ],
        }

    def __str__(self) -> str:
        parts = self.passages, self.trace, self.tokens, self.special_tokens_mask
        return "\n".join(explanation_lines(self.tokenizer, self.model, *parts))


def checked_texts(text: Any, pair: Any = None) -> list[str]:
    texts = [text] if pair is None else [text, pair]
    for one in texts:
        if not isinstance(one, str):
            raise InputError(f"the text should be a string, not {type(one).__name__}.")
        try:
            one.encode()
        except UnicodeError as error:
            raise InputError(f"the text is not valid Unicode: {error}.") from error
    if (length := sum(map(len, texts))) > MAX_CHARACTERS:
        raise InputError(
            f"the text has {length:,} characters, and the limit is {MAX_CHARACTERS:,}.",
            "Explain a part of it, or measure all of it with `tokspec compare --text FILE`.",
        )
    return texts


class Explainer:
    """Explains texts under one tokenizer. What is slow to prepare is prepared once, for the lab."""

    def __init__(self, bundle: Bundle) -> None:
        self._bundle, self._tracer = bundle, Tracer(bundle)
        self._normalizer = without_model(bundle, None)
        self._splitter = without_model(bundle, bundle.backend.pre_tokenizer)

    def explain(self, texts: list[str]) -> Explanation:
        bundle = self._bundle
        tokens, encoding = encode_tokens(bundle, texts)
        passages = []
        words: list[PreToken] = []
        for text in texts:
            found = self._pre_tokenize(text)
            passages.append(self._passage(text, found))
            if words and found:
                found[0] = found[0]._replace(follows_space=True)
            words += found
        trace = self._tracer.trace(words)
        inputs = encoding.ids, encoding.type_ids, encoding.special_tokens_mask
        return Explanation(bundle.name, bundle.model.type, passages, trace, tokens, *inputs)

    def _pre_tokenize(self, text: str) -> list[PreToken]:
        encoding = self._splitter.encode(text)
        found = zip(encoding.tokens, encoding.ids, encoding.offsets, strict=True)
        return [PreToken(word, n != 0, text[at - 1 : at].isspace()) for word, n, (at, _) in found]

    def _passage(self, text: str, words: list[PreToken]) -> Passage:
        backend, bytes_of = self._bundle.backend, self._bundle.bytes_of_word
        normalized = "".join(self._normalizer.encode(text).tokens)
        shown = [word.text if word.is_added else readable(bytes_of(word.text))[0] for word in words]
        ids = backend.encode(text, add_special_tokens=False).ids
        return Passage(text, normalized, shown, backend.decode(ids, skip_special_tokens=False))
