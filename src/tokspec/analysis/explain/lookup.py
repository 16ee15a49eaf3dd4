"""Find tokens in a vocabulary, and tell which merges made one."""

from typing import Any

from tokspec.analysis.explain.trace import trace_token
from tokspec.analysis.subject import Subject
from tokspec.analysis.tokens import Look, Piece
from tokspec.bytelevel import readable
from tokspec.errors import InputError

MOST_FOUND = 60


class Index:
    def __init__(self, subject: Subject) -> None:
        self.subject = subject
        self._texts = [readable(data)[0].casefold() for data in subject.all_bytes]

    def search(self, query: str) -> dict[str, Any]:
        """The tokens whose text holds the query, in any case, with the closest first.

        A token is also found by its id, and by the vocabulary's own spelling of it.
        With no query, the last ones come first, as they were learned last.
        """
        subject, folded = self.subject, query.casefold()
        found = [number for number, text in enumerate(self._texts) if folded in text]
        if query:
            found.sort(key=lambda number: len(self._texts[number]))
        else:
            found.reverse()
        by_id = int(query) if query.isdecimal() and len(query) < 10 else subject.size
        exact = [subject.backend.token_to_id(query), by_id]
        found = list(
            dict.fromkeys([n for n in exact if n is not None and n < subject.size] + found)
        )
        return {"total": len(found), "tokens": list(map(self._entry, found[:MOST_FOUND]))}

    def origin(self, number: Any) -> dict[str, Any]:
        """A token, with the merges that make it from its characters if there are any."""
        subject = self.subject
        if not isinstance(number, int) or not 0 <= number < subject.size:
            raise InputError(f"{subject.name} has no token with the id {number!r}.")
        entry = self._entry(number)
        token = entry["token"]
        if token in subject.bundle.added_ids:
            return entry | {"kind": "added"}
        if subject.kind != "BPE":
            return entry | {"kind": "listed"}
        if subject.is_fallback(token):
            return entry | {"kind": "byte"}
        work = trace_token(subject, token)
        if len(work.start) - sum(len(move.edits) for move in work.moves) != 1:
            return entry | {"kind": "unreachable"}
        return entry | {"kind": "merged" if work.moves else "alphabet"} | work.page_data()

    def _entry(self, number: int) -> dict[str, Any]:
        subject = self.subject
        text, partial = readable(subject.all_bytes[number])
        look = Look.WORD_START * text[:1].isspace() | Look.PARTIAL * partial
        look |= Look.SPECIAL * (number in subject.special_ids)
        token = subject.backend.id_to_token(number) or ""
        return {"id": number, "token": token, "piece": Piece(text, look)}
