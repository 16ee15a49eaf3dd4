import bz2
import gzip
import io
import lzma
import struct
import zlib

import pytest
from support import SAMPLE

from tokspec.corpus.io import compression

TEXT = SAMPLE.read_bytes()[:3000]


def gzip_member(text, flags=0):
    """With a header's optional parts: 2 is a checksum, 4 bgzip's field, 8 a name, 16 a comment."""
    parts = {4: b"\6\0BC\2\0ab", 8: b"name.txt\0", 16: b"a comment\0"}
    header = struct.pack("<3sB6x", b"\x1f\x8b\x08", flags)
    header += b"".join(part for flag, part in parts.items() if flags & flag)
    if flags & 2:
        header += struct.pack("<H", zlib.crc32(header) & 0xFFFF)
    return header + gzip.compress(text)[10:]


def read(data, extension):
    return compression.decompressed(io.BytesIO(data), extension, salvages=False).read()


@pytest.mark.parametrize("flags", [0, 2, 4, 8, 16, 30])
def test_joined_gzip_files_read_whole_wherever_a_step_ends(monkeypatch, flags):
    members = [gzip_member(text, flags) for text in (TEXT, b"", b"short", TEXT)]
    data = b"".join(members[:3]) + bytes(9) + members[3]
    for step in range(40, 140):
        monkeypatch.setattr(compression, "_STEP_BYTES", step)
        assert read(data, ".gz") == gzip.decompress(data), step


@pytest.mark.parametrize(
    ("extension", "compress"),
    [(".gz", gzip.compress), (".xz", lzma.compress), (".bz2", bz2.compress)],
)
def test_no_truncation_or_damage_goes_unnoticed(extension, compress):
    data = compress(TEXT)
    flipped = data[:-6] + bytes([data[-6] ^ 1]) + data[-5:]
    for damaged in (*(data[:end] for end in (1, 9, 500, -9, -4, -1)), flipped, data + b"junk"):
        with pytest.raises(Exception):  # noqa: B017  Each library has its own.
            read(damaged, extension)
