"""What happens to the damaged parts of a source, as its `errors` key says."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from tokspec.errors import InputError, reason


class Place(NamedTuple):
    """A line, row or record of a file. In a byte range, earlier lines are counted when shown.

    >>> str(Place("a.txt").at(3)), str(Place("a.json", ", record ", lambda: 10).at(3))
    ('a.txt:3', 'a.json, record 13')
    """

    name: str
    unit: str = ":"
    count_earlier: Callable[[], int] = int
    number: int = 0

    def at(self, number: int) -> "Place":
        return Place(self.name, self.unit, self.count_earlier, number)

    def __str__(self) -> str:
        return f"{self.name}{self.unit}{self.count_earlier() + self.number}"


@dataclass
class Faults:
    """Stops at the first fault, or goes on and keeps count."""

    policy: str = "strict"
    amounts: dict[str, int] = field(default_factory=dict)  # By what was done.
    first_place: Place | str = ""

    def stray_bytes(self, place: Place | str, what: str, amount: int) -> None:
        if self.policy == "strict":
            raise InputError(
                f"{place}: {what}.",
                "Save it as UTF-8. If all the source's files have one other encoding, name it: "
                "`encoding: cp1252`. If it is damaged, add `errors: replace` or `errors: skip`.",
            )
        done = "stray byte(s) replaced" if self.policy == "replace" else "damaged line(s) skipped"
        self._count(place, done, amount)

    def broken_row(self, place: Place | str, what: str) -> None:
        if self.policy != "skip":
            raise InputError(f"{place}: {what}.", "Fix it, or set `errors: skip` on this source.")
        self._count(place, "broken row(s) skipped", 1)

    def truncated(self, place: Place | str, what: str) -> None:
        if self.policy == "strict":
            raise InputError(
                f"{place}: the file is truncated or damaged: {what}.",
                "Fetch it again, or set `errors: skip` on this source to use the part that can "
                "be read.",
            )
        self._count(place, "truncated file(s) read only in part", 1)

    @contextmanager
    def until_damage(self, name: str) -> Iterator[None]:
        """Treat an error of Arrow's as the place where a file breaks off."""
        try:
            yield
        except (OSError, ValueError, EOFError, NotImplementedError) as error:
            self.truncated(name, reason(error))

    def extend(self, other: "Faults") -> None:
        for done, amount in other.amounts.items():
            self._count(other.first_place, done, amount)

    def to_state(self) -> dict[str, Any]:
        self.first_place = str(self.first_place)
        return dict(vars(self))

    def _count(self, place: Place | str, done: str, amount: int) -> None:
        if not self.amounts:
            self.first_place = place
        self.amounts[done] = self.amounts.get(done, 0) + amount

    def __str__(self) -> str:
        amounts = ", ".join(f"{amount:,} {done}" for done, amount in self.amounts.items())
        return f"{amounts}; the first at {self.first_place}"
