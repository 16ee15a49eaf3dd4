"""Find tokens in a vocabulary, and tell which merges made one."""

from typing import Any

from tokspec.analysis.explain.trace import Tracer
from tokspec.analysis.tokens import entry_data
from tokspec.errors import InputError
from tokspec.pipeline.bundle import Bundle
from tokspec.pipeline.display import bytes_shown_as, display_id

MOST_FOUND = 60


class VocabularyIndex:
    def __init__(self, bundle: Bundle) -> None:
        self.bundle, self._tracer = bundle, Tracer(bundle)
        self._texts = list(map(_folded, bundle.bytes_by_id))

    def search(self, query: str) -> dict[str, Any]:
        """Find the tokens whose text holds the query, in any case, with the shortest first.

        Before those come the token with that id, with exactly that text, or listed in that form,
        each with its `match`. With no query, the last come first, as they were learned last.
        """
        bundle = self.bundle
        if not query:
            newest = range(bundle.size)[::-1][:MOST_FOUND]
            return {"total": bundle.size, "tokens": list(map(self._entry, newest))}
        typed = query.strip() if bundle.spacing.drops_spaces else query
        data = bytes_shown_as(typed or query)
        folded = _folded(data)
        found = [number for number, text in enumerate(self._texts) if folded in text]
        found.sort(key=lambda number: len(self._texts[number]))
        matches = self._matches(query.strip(), data, found)
        found = list(dict.fromkeys([*matches, *found]))
        tokens = [self._entry(n) | {"match": matches.get(n)} for n in found[:MOST_FOUND]]
        return {"total": len(found), "tokens": tokens}

    def _matches(self, word: str, data: bytes, found: list[int]) -> dict[int, str]:
        bundle, matches = self.bundle, {}
        if word.isdecimal() and len(word) < 10 and int(word) < bundle.size:
            matches[int(word)] = "this id"
        exact = [number for number in found if bundle.bytes_by_id[number] == data]
        # The plain token comes before the same text with an affix, or as a fallback byte.
        for number in sorted(exact, key=lambda number: len(self._listed(number))):
            matches[number] = "this id and text" if number in matches else "this text"
        listed = bundle.backend.token_to_id(word)
        # A byte-level vocabulary lists each byte as a letter, which is no sign of that letter.
        if listed is not None and len(word) > 1 and not exact:
            matches.setdefault(listed, "listed so")
        return matches

    def origin(self, number: Any) -> dict[str, Any]:
        """Describe a token, with the merges that make it from its characters if there are any."""
        bundle = self.bundle
        if not isinstance(number, int) or not 0 <= number < bundle.size:
            raise InputError(f"{bundle.name} has no token with the id {number!r}.")
        entry = self._entry(number)
        token = self._listed(number)
        if token in bundle.added_ids:
            return entry | {"kind": "added"}
        if bundle.model.type != "BPE":
            return entry | {"kind": "listed"}
        if bundle.model.is_fallback(token):
            return entry | {"kind": "byte"}
        trace = self._tracer.trace_token(token)
        if trace.final_length != 1:
            return entry | {"kind": "unreachable"}
        moves = [move.page_data() for move in trace.moves]
        return entry | {"kind": "merged" if moves else "alphabet", "moves": moves}

    def _listed(self, number: int) -> str:
        return self.bundle.backend.id_to_token(number) or ""

    def _entry(self, number: int) -> dict[str, Any]:
        return entry_data(number, self._listed(number), display_id(self.bundle, number))


def _folded(data: bytes) -> str:
    return data.decode(errors="surrogateescape").casefold()
