"""Encodings, line ends, documents and stray bytes."""

import codecs

import pytest

from tokspec import InputError
from tokspec.corpus import shards
from tokspec.corpus.blocks import BLOCK_BYTES
from tokspec.corpus.io import decoding

TEXT = "één\n\n \n北京 🙂\ntwo\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_a_byte_order_mark_names_the_encoding(documents_in, encoding):
    saved = ("\ufeff" + TEXT.replace("\n", "\r\n")).encode(encoding)
    assert documents_in("a.txt", saved, split="file") == [TEXT]


def test_another_encoding_is_read_only_when_it_is_named(documents_in):
    with pytest.raises(InputError, match=r"a.txt:2: the byte after 'caf'(?s:.*)encoding: cp1252"):
        documents_in("a.txt", "a\ncafé\n".encode("cp1252"))
    assert documents_in("a.txt", encoding="cp1252") == ["a", "café"]


def test_a_nul_means_binary_unless_the_encoding_is_named(documents_in):
    with pytest.raises(InputError, match=r"a\.txt is a binary file"):
        documents_in("a.txt", "a\0b")
    assert documents_in("a.txt", encoding="utf-8") == ["a\0b"]


@pytest.mark.parametrize(
    ("options", "documents"),
    [
        ({"split": "file"}, ["a\nb\n \n\nc\n"]),
        ({"split": "file", "newlines": "keep"}, ["a\r\nb\r\n \r\n\r\nc\r\n"]),
        ({"split": "paragraph"}, ["a\nb", "c"]),
        ({"split": "line"}, ["a", "b", " ", "c"]),
        ({"split": "line", "keep_line_ends": True}, ["a\n", "b\n", " \n", "\n", "c\n"]),
    ],
)
def test_split_says_what_a_document_is(documents_in, options, documents):
    assert documents_in("a.txt", "a\r\nb\r\n \r\n\r\nc\r\n", **options) == documents


@pytest.mark.parametrize("before", [1, 2, 3])
@pytest.mark.parametrize("awkward", ["🙂", "\r\n\r\n"])
def test_nothing_is_damaged_where_a_block_ends(documents_in, awkward, before):
    text = "a" * (2 * BLOCK_BYTES - before) + awkward + "b"
    assert documents_in("a.txt", text, split="paragraph") == text.split("\r\n\r\n")


@pytest.mark.parametrize(
    ("errors", "documents", "report"),
    [
        ("replace", ["a", "b\ufffd\ufffd", "c", "\ufffd"], "3 stray byte(s) replaced"),
        ("skip", ["a", "c"], "2 damaged line(s) skipped"),
    ],
)
def test_stray_bytes_can_be_passed_and_are_counted(
    documents_in, progress, errors, documents, report
):
    assert documents_in("a.txt", b"a\nb\xff\xfe\nc\n\xe5\x8c", errors=errors) == documents
    assert report in progress.notes[0]
    assert "a.txt:2" in progress.notes[0]


def test_a_stray_byte_far_into_a_file_has_the_right_line(documents_in):
    with pytest.raises(InputError, match=r"a\.txt:700001: "):
        documents_in("a.txt", codecs.BOM_UTF8 + "é\n".encode() * 700_000 + b"\xff")


def test_a_record_past_the_limit_is_refused(documents_in, monkeypatch):
    monkeypatch.setattr(decoding, "MAX_RECORD_BYTES", 1000)
    with pytest.raises(InputError, match=r"a\.jsonl: a record is longer than the limit"):
        documents_in("a.jsonl", '{"text": "' + "a" * 2000 + '"}')


@pytest.mark.parametrize(
    "line", [b"caf\xc3", b"a" * 3 * BLOCK_BYTES + b"\xe9 b"], ids=["end", "long"]
)
def test_a_damaged_line_is_skipped_whole(documents_in, line):
    assert documents_in("a.txt", b"first\n" + line, errors="skip") == ["first"]


@pytest.mark.parametrize("newlines", ["lf", "keep"])
@pytest.mark.parametrize(
    "options", [{"split": "file"}, {"split": "line"}, {"split": "line", "keep_line_ends": True}]
)
def test_small_files_read_in_one_go_as_they_do_in_parts(
    blocks_of, tmp_path, monkeypatch, options, newlines
):
    texts = [b"a\r\nb\r", "é\n\n".encode(), b"\xef\xbb\xbfc", "d".encode("utf-16"), b"\xe9", b""]
    for number, text in enumerate([*texts, b'{"text": "e"}', b"\r\r\n"]):
        (tmp_path / f"{number}.txt").write_bytes(text)
    source = {"path": ".", "newlines": newlines, "errors": "replace", **options}
    at_once = blocks_of(**source)
    monkeypatch.setattr(shards, "_SMALL_FILE_BYTES", 0)
    assert at_once == blocks_of(**source)


@pytest.mark.parametrize("rest", [b"", b"b\n"], ids=["at the end", "in the middle"])
def test_zeros_that_a_download_left_are_damage(documents_in, rest):
    with pytest.raises(InputError, match="zeros take the place"):
        documents_in("a.txt", b"a\n" * 50_000 + bytes(4096) + rest)
    assert documents_in("a.txt", errors="skip") == ["a"] * 50_000 + rest.decode().split()
