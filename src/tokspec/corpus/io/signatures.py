"""Refuse a file whose first bytes show that it is not what its name says."""

import json
import re

from tokspec.errors import InputError

_EXPORT = "Save its text as .txt, .csv or .jsonl, or leave it out with a glob such as *.txt."
_OFFICE = {
    ".xlsx": "an Excel workbook",
    ".xls": "an Excel workbook",
    ".docx": "a Word document",
    ".doc": "a Word document",
    ".pptx": "a PowerPoint file",
    ".ods": "an OpenDocument spreadsheet",
    ".odt": "an OpenDocument text",
    ".epub": "an EPUB book",
}
_SIGNATURES = {
    b"PK\x03\x04": ("a zip archive", "Unpack it, or give its name the extension .zip."),
    b"\xd0\xcf\x11\xe0": ("an Office document", _EXPORT),
    b"%PDF-": ("a PDF document", _EXPORT),
    b"SQLite format 3\0": ("an SQLite database", _EXPORT),
    b"7z\xbc\xaf": ("a 7z archive", "Unpack it, and name the folder."),
    b"Rar!\x1a": ("a RAR archive", "Unpack it, and name the folder."),
    b"PAR1\x15": ("a Parquet file", "Set `format: parquet` on this source."),
    b"ARROW1\0": ("an Arrow file", "Set `format: arrow` on this source."),
    b"\xff\xff\xff\xff": ("an Arrow file", "Set `format: arrow` on this source."),
    b"\x1f\x8b\x08": ("compressed by gzip", "Unpack it, or add .gz to its name."),
    b"\xfd7zXZ": ("compressed by xz", "Unpack it, or add .xz to its name."),
    b"\x28\xb5\x2f\xfd": ("compressed by zstd", "Unpack it, or add .zst to its name."),
}
_STARTS = tuple(_SIGNATURES)
_WEB_PAGE = re.compile(rb"(\xef\xbb\xbf)?\s*<(!doctype html|html|head)\b", re.IGNORECASE)
_RECORDS = re.compile(rb'(?:\xef\xbb\xbf)?\s*(\[\s*)?(\{\s*"[^\n]*)')
_NO_SUFFIX = re.compile(r"|\.\d+")
_JSON_PART = re.compile(r"\.(jsonl?|ndjson)\.[^/]*$")  # As `split` names its parts: a.jsonl.aa


def may_be_refused(start: bytes) -> bool:
    """Test quickly whether one of the functions below could refuse a local file."""
    return start.startswith(_STARTS) or bool(_RECORDS.match(start))


def refuse_other_kinds(start: bytes, name: str, suffix: str) -> None:
    if start.startswith(_STARTS):
        kind, fix = next(_SIGNATURES[each] for each in _STARTS if start.startswith(each))
        if suffix in _OFFICE:
            kind, fix = _OFFICE[suffix], _EXPORT
        raise InputError(f"{name} is {kind}, and not a text file.", fix)


def refuse_web_page(start: bytes, name: str, suffix: str) -> None:
    is_served = name.lower().startswith(("http://", "https://"))
    if is_served and suffix not in (".html", ".htm") and _WEB_PAGE.match(start):
        raise InputError(
            f"{name}: the server sent a web page, such as a sign-in page, in place of the file.",
            "Use a link to the raw file that needs no sign-in. To train on the page itself, set "
            "`format: text` on this source.",
        )


def refuse_unnamed_records(start: bytes, name: str, suffix: str) -> None:
    """Refuse JSON in a pipe or in a file with no extension, which would be read as plain text."""
    found = _RECORDS.match(start)
    if not found or not (_NO_SUFFIX.fullmatch(suffix) or _JSON_PART.search(name)):
        return
    try:
        json.loads(found[2])
        kind = "json" if found[1] else "jsonl"
    except (ValueError, RecursionError):
        kind = "json"
    raise InputError(
        f"{name} holds JSON records, but has no extension that says so.",
        f"Set `format: {kind}` on this source, as in --set corpus.format={kind}. To train on the "
        "JSON itself, set `format: text`.",
    )
