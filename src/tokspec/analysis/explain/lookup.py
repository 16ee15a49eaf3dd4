"""Find tokens in a vocabulary, and tell which merges made one."""

from collections.abc import Sequence
from typing import Any

from tokspec.analysis.explain.trace import Tracer
from tokspec.analysis.tokens import ShownToken
from tokspec.errors import InputError
from tokspec.pipeline.bundle import Bundle
from tokspec.pipeline.display import as_shown, display_id, shown_forms

_PAGE_SIZE = 60


class VocabularyIndex:
    def __init__(self, bundle: Bundle) -> None:
        self.bundle, self._tracer = bundle, Tracer(bundle)
        self._texts = [d.decode(errors="surrogateescape").casefold() for d in bundle.bytes_by_id]
        self._shown = list(map(str.casefold, shown_forms(bundle)))
        self._listed = [bundle.backend.id_to_token(n) or "" for n in range(bundle.size)]

    def search(self, query: str, pages: Any = 1) -> dict[str, Any]:
        """Find the tokens that hold the query: in their text, as shown, or as listed.

        Exact matches come first, each with its `match`, and then the shortest of each form. With
        no query, the last ids come first, as they were learned last.
        """
        if not isinstance(pages, int) or pages < 1:
            raise InputError(f"pages should be a number above 0, not {pages!r}.")
        matches, found = self._find(query) if query else ({}, range(self.bundle.size)[::-1])
        shown = (ShownToken.of(self.bundle, number) for number in found[: pages * _PAGE_SIZE])
        tokens = [token.page_data() | {"match": matches.get(token.id)} for token in shown]
        return {"total": len(found), "tokens": tokens}

    def _find(self, query: str) -> tuple[dict[int, str], Sequence[int]]:
        bundle, word = self.bundle, query.strip()
        typed = (word or query) if bundle.spacing.drops_spaces else query
        shown = as_shown(typed)
        by_text = _holding(self._texts, typed.casefold())
        by_shown = _holding(self._shown, shown.casefold())
        by_listed = _holding(self._listed, typed)  # With its case, as Ġ and ġ are different bytes.
        matches = {}
        if word.isascii() and word.isdecimal() and len(word) < 10 and int(word) < bundle.size:
            matches[int(word)] = "this id"
        data = typed.encode()
        exact = [number for number in by_text if bundle.bytes_by_id[number] == data]
        # The plain token comes before the same text with an affix, or as a fallback byte.
        for number in sorted(exact, key=lambda number: len(self._listed[number])):
            matches[number] = "this id and text" if number in matches else "this text"
        if (listed := bundle.backend.token_to_id(word)) is not None and not exact:
            matches.setdefault(listed, "listed so")
        for number in by_shown:
            if len(self._shown[number]) > len(shown.casefold()):
                break
            if as_shown(str(display_id(bundle, number))) == shown:
                matches.setdefault(number, "shown so")
        return matches, list(dict.fromkeys([*matches, *by_text, *by_shown, *by_listed]))

    def origin(self, number: Any) -> dict[str, Any]:
        """Describe a token, with the merges that make it from its characters if there are any."""
        bundle = self.bundle
        if not isinstance(number, int) or not 0 <= number < bundle.size:
            raise InputError(f"{bundle.name} has no token with the id {number!r}.")
        entry, token = ShownToken.of(bundle, number).page_data(), self._listed[number]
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


def _holding(forms: list[str], part: str) -> list[int]:
    """List the ids whose form holds `part`, with the shortest first."""
    found = [number for number, form in enumerate(forms) if part in form]
    return sorted(found, key=lambda number: len(forms[number]))
