"""Find tokens in a vocabulary, and tell which merges made one."""

from typing import Any

from tokspec.analysis.explain.trace import Tracer
from tokspec.analysis.tokens import SPECIAL, DisplayPiece
from tokspec.bytelevel import readable
from tokspec.errors import InputError
from tokspec.pipeline.bundle import Bundle

MOST_FOUND = 60


class VocabularyIndex:
    def __init__(self, bundle: Bundle) -> None:
        self.bundle, self._tracer = bundle, Tracer(bundle)
        self._texts = [readable(data)[0].casefold() for data in bundle.bytes_by_id]

    def search(self, query: str) -> dict[str, Any]:
        """Find the tokens whose text holds the query, in any case, with the closest first.

        A token is also found by its id, and as the vocabulary lists it.
        With no query, the last ones come first, as they were learned last.
        """
        bundle, folded = self.bundle, query.casefold()
        found = [number for number, text in enumerate(self._texts) if folded in text]
        if query:
            found.sort(key=lambda number: len(self._texts[number]))
        else:
            found.reverse()
        by_id = int(query) if query.isdecimal() and len(query) < 10 else None
        candidates = bundle.backend.token_to_id(query), by_id
        exact = [number for number in candidates if number is not None and number < bundle.size]
        found = list(dict.fromkeys(exact + found))
        return {"total": len(found), "tokens": list(map(self._entry, found[:MOST_FOUND]))}

    def origin(self, number: Any) -> dict[str, Any]:
        """Describe a token, with the merges that make it from its characters if there are any."""
        bundle = self.bundle
        if not isinstance(number, int) or not 0 <= number < bundle.size:
            raise InputError(f"{bundle.name} has no token with the id {number!r}.")
        entry = self._entry(number)
        token = entry["token"]
        if token in bundle.added_ids:
            return entry | {"kind": "added"}
        if bundle.model.type != "BPE":
            return entry | {"kind": "listed"}
        if bundle.model.is_fallback(token):
            return entry | {"kind": "byte"}
        trace = self._tracer.trace_token(token)
        if len(trace.start) - sum(len(move.edits) for move in trace.moves) != 1:
            return entry | {"kind": "unreachable"}
        return entry | {"kind": "merged" if trace.moves else "alphabet"} | trace.page_data()

    def _entry(self, number: int) -> dict[str, Any]:
        look = SPECIAL if number in self.bundle.control_ids else 0
        piece = DisplayPiece.of(self.bundle.bytes_by_id[number], look)
        return {
            "id": number,
            "token": self.bundle.backend.id_to_token(number) or "",
            "piece": piece,
        }
