import json

import pytest
from support import need

from tokspec import InputError
from tokspec.corpus.blocks import BLOCK_BYTES

TEXTS = ["Hello, wörld 🙂", "two\nlines"]
RECORDS = [{"id": "a", "text": TEXTS[0]}, {"id": "b", "text": None}, {"text": TEXTS[1]}]
LINES = "".join(json.dumps(record) + "\n" for record in RECORDS)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", LINES),
        ("A.NDJSON", "\n" + LINES.replace("\n", "\r\n \r\n")),
        ("a.jsonl", LINES.replace("\n", "\r")),
        ("a.jsonl", LINES.replace('"text"', '"Text"').encode("utf-16")),
        ("a.jsonl", LINES.replace("\\n", "\\r\\n")),
        ("a.json", LINES),
        ("a.json", json.dumps(RECORDS, indent=2).encode("utf-8-sig")),
        ("a.json", json.dumps(TEXTS)),
        ("a.json", json.dumps([{"id": 1, "body": text} for text in TEXTS])),
    ],
    ids=range(9),
)
def test_records_give_their_texts_however_they_were_saved(documents_in, name, content):
    assert documents_in(name, content) == TEXTS


def test_format_overrides_the_extension(documents_in):
    assert documents_in("a.txt", LINES, format="jsonl") == TEXTS


def test_an_unclear_field_is_refused_with_the_list_of_fields(documents_in):
    with pytest.raises(InputError, match=r"(?s)a\.jsonl:1: .*title +50% +'a'.*Add `field: title`"):
        documents_in("a.jsonl", '{"title": "a", "body": "b"}')
    with pytest.raises(InputError, match="Did you mean body"):
        documents_in("a.jsonl", field="bdy")
    assert documents_in("a.jsonl", field="body") == ["b"]


def test_a_first_record_without_its_text_does_not_decide_the_field(documents_in):
    with pytest.raises(InputError, match=r"a\.jsonl:1: this record has no text in its field text"):
        documents_in("a.jsonl", '{"id": "a"}\n{"id": "b", "text": "c"}')


@pytest.mark.parametrize(
    "row", ['{"text": "cut', '{"id": 1}', '{"text": 3}', '{"text": "\\ud800"}']
)
def test_a_broken_row_stops_the_build_or_is_skipped_and_counted(documents_in, progress, row):
    with pytest.raises(InputError, match=r"a\.jsonl:2: (?s:.*)errors: skip"):
        documents_in("a.jsonl", f'{{"text": "a"}}\n{row}\n{{"text": "b"}}\n')
    assert documents_in("a.jsonl", errors="skip") == ["a", "b"]
    assert "1 broken row(s) skipped" in progress.notes[0]


def test_a_truncated_array_is_refused_or_read_as_far_as_it_goes(documents_in):
    with pytest.raises(InputError, match=r"a\.json, record 2: .*truncated"):
        documents_in("a.json", '[{"text": "a"}, {"text": "b')
    assert documents_in("a.json", errors="skip") == ["a"]


def test_parquet_gives_its_text_column(documents_in, tmp_path):
    table = need("pyarrow").table({"id": [1, 2, 3], "body": [TEXTS[0], None, TEXTS[1]]})
    need("pyarrow.parquet").write_table(table, tmp_path / "a.parquet")
    assert documents_in("a.parquet") == TEXTS
    with pytest.raises(InputError, match="id does not hold text"):
        documents_in("a.parquet", field="id")
    with pytest.raises(InputError, match=r"b\.parquet: is truncated"):
        documents_in("b.parquet", (tmp_path / "a.parquet").read_bytes()[:-20])


def test_a_field_is_refused_where_the_records_are_plain_strings(documents_in):
    with pytest.raises(InputError, match="record 1: this record is a plain string"):
        documents_in("a.json", json.dumps(TEXTS), field="body")


def test_a_stray_byte_in_parquet_is_treated_as_errors_says(documents_in, tmp_path, progress):
    arrow = need("pyarrow")
    column = arrow.array([b"a", b"caf\xe9", None, b"z"]).view(arrow.string())
    need("pyarrow.parquet").write_table(arrow.table({"text": column}), tmp_path / "a.parquet")
    with pytest.raises(InputError, match=r"damaged: .*UTF8"):
        documents_in("a.parquet")
    assert documents_in("a.parquet", errors="replace") == ["a", "caf\ufffd", "z"]
    assert "1 stray byte(s) replaced; the first at a.parquet, row 2" in progress.notes[0]
    assert documents_in("a.parquet", errors="skip") == ["a", "z"]


def test_a_broken_line_that_ends_a_block_is_skipped_alone(documents_in):
    broken = '{"text": oops, "more": "' + "a" * BLOCK_BYTES + '"}'
    content = f'{{"text": "a"}}\n{broken}\n{{"text": "b"}}\n'
    assert documents_in("a.json", content, errors="skip") == ["a", "b"]


def test_an_arrow_stream_that_is_cut_between_batches_is_refused(documents_in, tmp_path):
    table = need("pyarrow").table({"text": ["a"]})
    with need("pyarrow.ipc").new_stream(tmp_path / "a.arrow", table.schema) as stream:
        stream.write(table)
    with pytest.raises(InputError, match="end marker is missing"):
        documents_in("b.arrow", (tmp_path / "a.arrow").read_bytes()[:-8])


def test_a_parquet_page_is_checked_against_its_checksum(documents_in, tmp_path):
    table, path = need("pyarrow").table({"text": ["river"]}), tmp_path / "a.parquet"
    need("pyarrow.parquet").write_table(table, path, compression="none", write_page_checksum=True)
    with pytest.raises(InputError, match="truncated or damaged"):
        documents_in("b.parquet", path.read_bytes().replace(b"river", b"liver"))
