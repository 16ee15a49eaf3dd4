"""The row that a summary has for each source."""

from collections.abc import Sequence
from typing import Any

from tokspec.corpus.readings import Reading
from tokspec.terminal import printable, table

_HEADINGS = ["source", "files", "documents", "bytes", "field", "share", "bytes/token"]


def source_row(reading: Reading, bytes_per_token: float | None = None) -> dict[str, Any]:
    left_out = reading.all_left_out()
    return {
        "name": reading.name,
        "files": reading.files,
        "documents": reading.documents,
        "bytes": reading.text_bytes,
        "field": ", ".join(reading.fields) or None,
        "share": round(reading.share, 6),
        "bytes_per_token": bytes_per_token,
        "left_out": [
            {"kind": kind, "count": amount, "names": left_out.names[kind]}
            for kind, amount in left_out.amounts.items()
        ],
    }


def source_lines(readings: Sequence[Reading], rates: Sequence[float | None] = ()) -> list[str]:
    """Lay out a table of the sources, with what was left out of each under its row."""
    if not readings:
        return []
    rows = [_HEADINGS if rates else _HEADINGS[:-1]]
    for number, reading in enumerate(readings):
        amounts = reading.files, reading.documents, reading.text_bytes
        cells = [reading.name, *(f"{amount:,}" for amount in amounts)]
        cells += [", ".join(reading.fields) or "-", f"{reading.share:.1%}"]
        if rates:
            cells.append(f"{rates[number]:.2f}" if rates[number] else "-")
        rows.append(list(map(printable, cells)))
    heading, *laid_out = table(rows, "<>>><>>"[: len(rows[0])])
    lines = ["", f"  {heading}"]
    for reading, line in zip(readings, laid_out, strict=True):
        lines.append(f"  {line}")
        if left_out := str(reading.all_left_out()):
            lines.append(f"    left out: {printable(left_out)}")
    return lines
