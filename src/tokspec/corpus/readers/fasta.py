"""FASTA files: each sequence is a document, with its lines joined."""

import re
from collections.abc import Iterator
from itertools import chain

from tokspec.corpus.blocks import MAX_RECORD_BYTES, START, end_at
from tokspec.corpus.readers.open_file import OpenFile
from tokspec.errors import InputError

_HEADER = re.compile(rb"\n>[^\n]*")
_COMMENT = re.compile(rb"\n;[^\n]*")


def read_fasta(file: OpenFile) -> Iterator[bytes]:
    parts = chain([b"\n"], (data.replace(b"\r", b"\n") for data in file.utf8()))
    has_started = False
    for lines in end_at(b"\n", parts, MAX_RECORD_BYTES):
        lines, comments = _COMMENT.subn(b"", lines)
        lines, headers = _HEADER.subn(START, lines)
        file.reading.left_out.add("FASTA header", amount=headers)
        file.reading.left_out.add("FASTA comment", amount=comments)
        if data := lines.translate(None, b" \t\n"):
            if not (has_started or data.startswith(START)):
                raise InputError(
                    f"{file.name} is read as FASTA, but does not start with a > header.",
                    "If it is plain text, set `format: text` on this source.",
                )
            has_started = True
            yield data
