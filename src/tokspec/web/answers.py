"""What the lab's page may ask, and the answers, as plain data."""

from collections.abc import Callable, Sequence
from typing import Any

from tokspec.analysis.explain.explanation import checked_texts, explain_texts
from tokspec.analysis.explain.lookup import Index
from tokspec.analysis.explain.rounds import MOST_ROUNDS, read_counts, train_rounds
from tokspec.analysis.subject import Subject
from tokspec.analysis.tokens import tokens_of
from tokspec.errors import InputError
from tokspec.pages.rendering import render
from tokspec.web import example

Json = dict[str, Any]

_TEXT = "Tokenizers don't read words. Kediler, 猫, گربه‌ها 🐈"


class Answers:
    def __init__(self, subjects: Sequence[Subject]) -> None:
        self._text = _TEXT if subjects else example.TEXT
        self._subjects = subjects or example.example_subjects()
        self._indexes = [Index(subject) for subject in self._subjects]
        self.by_question: dict[str, Callable[[Json], Json]] = {
            "explain": self.explain,
            "search": self.search,
            "origin": self.origin,
            "train": self.train,
        }
        for subject in self._subjects:
            subject.rules  # noqa: B018 (now, so that the first keystroke does not wait for them)

    def page(self) -> str:
        about = [{"name": s.name, "model": s.kind, "size": s.size} for s in self._subjects]
        counts = "\n".join(f"{word} {count}" for word, count in example.COUNTS.items())
        training = {"counts": counts, "merges": example.MERGES, "most_merges": MOST_ROUNDS}
        return render("lab", {"tokenizers": about, "text": self._text, **training})

    def explain(self, request: Json) -> Json:
        """The text's pieces under every tokenizer, and all its stages under the chosen one."""
        texts, chosen = checked_texts(request.get("text"), request.get("pair")), self._pick(request)
        answer: Json = {"cuts": [], "explanation": None}
        for number, subject in enumerate(self._subjects):
            try:
                if number == chosen:
                    explanation = explain_texts(subject, texts)
                    answer["explanation"], tokens = explanation.page_data(), explanation.tokens
                else:
                    tokens = tokens_of(subject, subject.encode(*texts), texts)
            except InputError as error:
                answer["cuts"].append({"error": str(error)})
            else:
                answer["cuts"].append({"pieces": [token.piece for token in tokens]})
        return answer

    def search(self, request: Json) -> Json:
        return self._indexes[self._pick(request)].search(*checked_texts(request.get("query")))

    def origin(self, request: Json) -> Json:
        return self._indexes[self._pick(request)].origin(request.get("id"))

    def train(self, request: Json) -> Json:
        counts = read_counts(*checked_texts(request.get("counts")))
        return train_rounds(counts, request.get("merges"))

    def _pick(self, request: Json) -> int:
        number = request.get("tokenizer", 0)
        if not isinstance(number, int) or not 0 <= number < len(self._subjects):
            raise InputError(f"tokenizer should be a number below {len(self._subjects)}.")
        return number
