"""Refuse a file whose first bytes show that it is not what its name says."""

import re

from tokspec.corpus.io.files import File
from tokspec.errors import InputError

_SIGNATURES = {
    b"PK\x03\x04": "a zip archive, an Excel workbook or a Word document",
    b"%PDF-": "a PDF document",
    b"PAR1\x15": "a Parquet file",
    b"\x1f\x8b\x08": "compressed by gzip",
    b"\xfd7zXZ": "compressed by xz",
    b"\x28\xb5\x2f\xfd": "compressed by zstd",
}
_WEB_PAGE = re.compile(rb"(\xef\xbb\xbf)?\s*<(!doctype html|html|head)\b", re.IGNORECASE)
_RECORDS = re.compile(rb'(\xef\xbb\xbf)?\s*(\[\s*)?\{\s*"')
_NO_EXTENSION = re.compile(r"(^|[/\\])[^./\\]*(\.\d+)?$|\.(jsonl?|ndjson)\.\w+$")  # Or a.jsonl.aa


def refuse_misnamed(start: bytes, file: File, named_format: str | None, is_text: bool) -> None:
    for signature, kind in _SIGNATURES.items():
        if start.startswith(signature):
            raise InputError(
                f"{file.name} is {kind}, and not a text file.",
                "Give it the extension of its format, or save its text as .txt, .csv or .jsonl. "
                "To leave it out, use a glob such as *.txt.",
            )
    is_served = file.name[:8].lower().startswith(("http://", "https://"))
    is_page = file.suffix in (".html", ".htm") or named_format == "text"
    if is_served and not is_page and _WEB_PAGE.match(start):
        raise InputError(
            f"{file.name}: the server sent a web page, such as a sign-in page, and not the file.",
            "Link to the raw file. To train on the page, add `format: text` to this source.",
        )
    has_records = is_text and not named_format and _RECORDS.match(start)
    if has_records and _NO_EXTENSION.search(file.name.lower().removesuffix(file.compression)):
        raise InputError(
            f"{file.name} holds JSON records, but has no extension that says so.",
            "Add `format: jsonl` to this source for a record a line, or else `format: json`. To "
            "train on the JSON itself, add `format: text`.",
        )
