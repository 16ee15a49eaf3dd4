"""What a source turned out to hold. The readings of its parts add up to that of the whole."""

import os
import zlib
from dataclasses import asdict, dataclass, field, replace
from pathlib import PurePosixPath
from typing import Any

from tokspec.corpus.blocks import START, Block
from tokspec.corpus.faults import Faults

_CRC_POLYNOMIAL = 0xEDB88320
_X_TO_THE_8 = 1 << 23  # In CRC-32 the highest bit is the lowest power.


@dataclass
class Reading:
    name: str = ""
    options: dict[str, Any] = field(default_factory=dict)
    size: int = 0
    checksum: int = 0
    has_text: bool = False
    faults: Faults = field(default_factory=Faults)

    def show(self, block: Block) -> None:
        self.has_text = self.has_text or bool(block.data.strip(START + b" \t\r\n"))
        self.size += len(block.data)
        self.checksum = zlib.crc32(block.data, self.checksum)
        if block.counts:
            self.checksum = zlib.crc32(repr(block.counts).encode(), self.checksum)

    def extend(self, other: "Reading") -> None:
        """Add the part of the source that follows."""
        self.checksum = _moved_on(self.checksum, other.size) ^ other.checksum
        self.size += other.size
        self.has_text |= other.has_text
        self.faults.extend(other.faults)

    def to_state(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "Reading":
        return replace(cls(**state), faults=Faults(**state["faults"]))

    def to_record(self) -> dict[str, Any]:
        name = PurePosixPath(self.name.replace("\\", "/")).name
        return {
            "name": os.fsencode(name).decode(errors="replace"),
            "options": self.options,
            "bytes": self.size,
            "digest": f"crc32:{self.checksum:08x}",
        }


def _moved_on(checksum: int, size: int) -> int:
    """A checksum's share in that of a text `size` bytes longer: its product with x ** (8 size)."""
    power = _X_TO_THE_8
    while size and checksum:
        if size & 1:
            checksum = _product(checksum, power)
        power, size = _product(power, power), size >> 1
    return checksum


def _product(left: int, right: int) -> int:
    product = 0
    for bit in reversed(range(32)):
        if left >> bit & 1:
            product ^= right
        right = (right >> 1) ^ (_CRC_POLYNOMIAL if right & 1 else 0)
    return product
