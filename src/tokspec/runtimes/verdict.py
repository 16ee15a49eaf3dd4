"""Whether a runtime can serve a tokenizer, and where its ids would differ."""

from collections.abc import Sequence
from typing import Literal, NamedTuple


class Mismatch(NamedTuple):
    """One way in which a runtime's ids differ. The cause reads on from the runtime's name.

    The scope tells where: in any "text", at an added "token", only by the space "prefix", or
    only in rare text, by a "limit" that no setting lifts. The last two do not stop an export.
    """

    cause: str
    fix: str = ""
    scope: Literal["text", "token", "prefix", "limit"] = "text"

    @property
    def is_caveat(self) -> bool:
        return self.scope in ("prefix", "limit")


class Verdict(NamedTuple):
    runtime: str
    mismatches: Sequence[Mismatch]

    @property
    def can_serve(self) -> bool:
        return all(mismatch.is_caveat for mismatch in self.mismatches)

    def sentence(self, mismatch: Mismatch) -> str:
        return f"{self.runtime} {mismatch.cause}."
