"""One text through every stage of a tokenizer."""

import os
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

from tokspec.analysis.explain.changes import Stretch, align, changes_in
from tokspec.analysis.explain.trace import Work, trace
from tokspec.analysis.report import Report
from tokspec.analysis.subject import Subject, Word
from tokspec.analysis.tokens import Token, tokens_of
from tokspec.bytelevel import readable
from tokspec.errors import InputError
from tokspec.formats.loader import TokenizerLike, load_tokenizer

# Every step lists the whole text, so the result grows with the square of this.
MAX_CHARACTERS = 5_000


@dataclass(frozen=True)
class Step:
    """One step of the model's work. `rule` and `count` are BPE's, and `score` is Unigram's."""

    step: int
    rule: int | None
    left: str
    right: str
    count: float | None
    score: float | None
    places: int
    pieces: list[str]


@dataclass(frozen=True)
class Passage:
    """One of the texts, before the model and after decoding."""

    text: str
    normalized: str
    words: list[str]
    decoded: str

    @cached_property
    def normalizing(self) -> list[Stretch]:
        return align(self.text, self.normalized)

    @cached_property
    def round_trip(self) -> list[Stretch]:
        return align(self.text, self.decoded)

    def to_dict(self) -> dict[str, Any]:
        return asdict(self) | {
            "changes": [change._asdict() for change in changes_in(self.normalizing)],
            "lost": [change._asdict() for change in changes_in(self.round_trip)],
        }


@dataclass(frozen=True, repr=False)
class Explanation(Report):
    """`tokens` and `steps` cover both texts of a pair. `passages` has one entry for each."""

    page_name = "explain"

    tokenizer: str
    model: str
    passages: list[Passage]
    work: Work
    tokens: list[Token]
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

    @property
    def ids(self) -> list[int]:
        return [token.id for token in self.tokens]

    @property
    def type_ids(self) -> list[int]:
        return [token.type_id for token in self.tokens]

    @cached_property
    def steps(self) -> list[Step]:
        states = zip(self.work.moves, self.work.states(), strict=True)
        return [
            Step(n, m.rule, m.left, m.right, m.count, m.score, len(m.edits), [p[0] for p in pieces])
            for n, (m, pieces) in enumerate(states, 1)
        ]

    def to_dict(self) -> dict[str, Any]:
        first, *others = (passage.to_dict() for passage in self.passages)
        return {
            "tokenizer": self.tokenizer,
            "model": self.model,
            **first,
            "pair": next(iter(others), None),
            "start": [piece.text for piece in self.work.start],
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
            **self.work.page_data(),
            "tokens": [
                {"piece": t.piece, "id": t.id, "token": t.token, "type_id": t.type_id, "mask": mask}
                for t, mask in masked
            ],
        }

    def __str__(self) -> str:
        from tokspec.analysis.explain.terminal_view import describe

        return describe(self)


def explain(
    tokenizer: TokenizerLike,
    text: str,
    pair: str | None = None,
    *,
    html: str | os.PathLike[str] | None = None,
) -> Explanation:
    """Follow a text through a tokenizer's stages and its model's steps.

    Args:
        tokenizer: A folder, file, Hub id or tiktoken name, or what `build` returned.
        text: The text, of at most 5,000 characters.
        pair: A second text, encoded with the first.
        html: Also write the explanation as a page, to this file.
    """
    texts = checked_texts(text, pair)
    explanation = explain_texts(Subject(load_tokenizer(tokenizer)), texts)
    if html is not None:
        explanation.save_html(html)
    return explanation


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


def explain_texts(subject: Subject, texts: list[str]) -> Explanation:
    encoding = subject.encode(*texts)
    passages = []
    words: list[Word] = []
    for text in texts:
        found = subject.words(text)
        shown = [
            word.spelling if word.is_added else readable(subject.bytes_of_word(word.spelling))[0]
            for word in found
        ]
        ids = subject.backend.encode(text, add_special_tokens=False).ids
        decoded = subject.backend.decode(ids, skip_special_tokens=False)
        passages.append(Passage(text, subject.normalized(text), shown, decoded))
        if words and found:
            found[0] = found[0]._replace(follows_space=True)
        words += found
    tokens, work = tokens_of(subject, encoding, texts), trace(subject, words)
    mask = encoding.special_tokens_mask
    return Explanation(subject.name, subject.kind, passages, work, tokens, mask)
