"""What happens to the damaged parts of a source, as its `errors` key says."""

from collections import Counter
from dataclasses import dataclass, field

from tokspec.errors import InputError


@dataclass
class Faults:
    """Stops at the first fault, or goes on and keeps count."""

    policy: str
    touched: Counter[str] = field(default_factory=Counter)
    first_place: str = ""

    def stray_bytes(self, place: str, what: str, amount: int) -> None:
        if self.policy == "strict":
            raise InputError(
                f"{place}: {what}.",
                "If the file has another encoding, name it: `encoding: cp1252`. If it is "
                "damaged, set `errors: replace` or `errors: skip` on this source. On the command "
                "line: --set corpus.encoding=cp1252",
            )
        done = "stray byte(s) replaced" if self.policy == "replace" else "damaged line(s) skipped"
        self._count(place, done, amount)

    def broken_row(self, place: str, what: str) -> None:
        if self.policy != "skip":
            raise InputError(f"{place}: {what}.", "Mend it, or set `errors: skip` on this source.")
        self._count(place, "broken row(s) skipped", 1)

    def cut_short(self, place: str, what: str) -> None:
        if self.policy == "strict":
            raise InputError(
                f"{place}: the file is truncated or damaged: {what}.",
                "Fetch it again, or set `errors: skip` on this source to use the part that can "
                "be read.",
            )
        self._count(place, "truncated file(s) read only in part", 1)

    def _count(self, place: str, done: str, amount: int) -> None:
        self.touched[done] += amount
        self.first_place = self.first_place or place

    def __str__(self) -> str:
        amounts = ", ".join(f"{amount:,} {done}" for done, amount in self.touched.items())
        return f"{amounts}; the first at {self.first_place}"
