"""What a source holds that is not read as text, such as a README or a table's header."""

from dataclasses import dataclass, field

from tokspec.terminal import amount_of

_MOST_NAMES = 8
_LONGEST_NAME = 60


@dataclass
class LeftOut:
    """How many there are of each kind, and the names of the first few."""

    amounts: dict[str, int] = field(default_factory=dict)
    names: dict[str, list[str]] = field(default_factory=dict)

    def add(self, kind: str, *names: str, amount: int | None = None) -> None:
        """Add one for each name, or else `amount` of them."""
        amount = len(names) if amount is None else amount
        if amount:
            self.amounts[kind] = self.amounts.get(kind, 0) + amount
            known = [*self.names.get(kind, []), *(name[:_LONGEST_NAME] for name in names)]
            self.names[kind] = list(dict.fromkeys(known))[:_MOST_NAMES]

    def extend(self, other: "LeftOut") -> None:
        for kind, amount in other.amounts.items():
            self.add(kind, *other.names[kind], amount=amount)

    def __str__(self) -> str:
        parts = []
        for kind, amount in self.amounts.items():
            part, names = amount_of(amount, kind), ", ".join(self.names[kind])
            parts.append(f"{part} ({names})" if names else part)
        return "; ".join(parts)
