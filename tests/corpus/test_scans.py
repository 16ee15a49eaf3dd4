import random
from itertools import product

import pytest

from tokspec.corpus import scans

# Each byte at which UTF-8's rules change.
EDGES = bytes.fromhex("007f808f909fa0bfc0c1c2dfe0e1ecedeeeff0f1f3f4f5ff")


@pytest.fixture(autouse=True)
def always_by_kernel(monkeypatch):
    monkeypatch.setattr(scans, "KERNEL_BYTES", 0)


def decodes(data):
    try:
        data.decode()
    except UnicodeError:
        return False
    return True


@pytest.mark.parametrize(("before", "after"), [(b"", b""), ("é".encode() * 40, b"a" * 200)])
def test_utf_8_is_valid_where_python_decodes_it(before, after):
    for *start, last in product(EDGES, EDGES, b"a\x80\xbf\xc2", b"a\x80\xbf\xe0"):
        for data in (bytes([*start, last]), bytes(start), bytes([last, *start])):
            data = before + data + after
            assert scans.is_surely_utf8(data) == decodes(data), data


def test_bytes_are_counted_at_every_length(monkeypatch):
    chance = random.Random(0)
    for length, threshold in product(range(200), (0, 1000)):
        monkeypatch.setattr(scans, "KERNEL_BYTES", threshold)
        data = bytes(chance.choices(b"a\xff", k=length))
        doubled = sum(data[i : i + 2] == b"\xff\xff" for i in range(length))
        assert scans.count_byte(data, b"\xff") == data.count(b"\xff")
        assert scans.count_doubled(data, b"\xff") == doubled
