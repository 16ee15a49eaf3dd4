"""Nested fields and chats, in every container. The samples are model-written."""

import json

import pytest
from support import need, read_json, shared

import tokspec
from tokspec import InputError
from tokspec.corpus.blocks import unpack

TEXTS = ["Hi there", "Hello, wörld"]
CALL = {"id": "c1", "type": "function", "function": {"name": "look", "arguments": '{"q": 1}'}}
PICTURE = {"type": "image_url", "text": None, "image_url": {"url": "http://a/b.png"}}


def turns(*contents, **more):
    return [{"role": "user", "content": content, **more} for content in contents]


# A record, its `field`, and its documents.
SHAPES = {
    "messages": ({"id": "conv-7", "messages": turns(*TEXTS, name="mira")}, None, TEXTS),
    "ShareGPT": (
        {"tools": "a tool", "conversations": [{"from": "gpt", "value": text} for text in TEXTS]},
        None,
        TEXTS,
    ),
    "parts": (
        {"messages": turns([{"type": "text", "text": TEXTS[0]}, PICTURE, {"text": TEXTS[1]}])},
        None,
        TEXTS,
    ),
    "a picture as a value": (
        {"messages": turns([{"type": "image", "value": "a.png"}, {"type": "text", "value": "Hi"}])},
        None,
        ["Hi"],
    ),
    "tool calls": (
        {"messages": [*turns(None, tool_calls=[CALL]), *turns("done", tool_call_id="c1")]},
        None,
        ["look", '{"q": 1}', "done"],
    ),
    "arguments as a mapping": (
        {"messages": turns(None, tool_calls=[{"arguments": {"type": "image", "file": ["a"]}}])},
        None,
        ["image", "a"],
    ),
    "a chat of another name": ({"uid": "x", "dialog": turns(*TEXTS)}, None, TEXTS),
    "one turn": ({"id": "m-1", **turns(TEXTS[0])[0]}, None, TEXTS[:1]),
    "a path": ({"messages": turns(*TEXTS)}, "messages.content", TEXTS),
    "roles, if asked for": ({"messages": turns("a")}, "messages.role", ["user"]),
    "one language": ({"translation": {"en": "a", "de": "b"}}, "translation.de", ["b"]),
    "Indonesian": ({"translation": {"en": "a", "id": "b"}}, "translation", ["a", "b"]),
    "beside a region": ({"translation": {"id": "a", "zh-CN": "b"}}, "translation", ["a", "b"]),
    "a document's text": ({"docs": [{"type": "document", "text": "a"}]}, "docs", ["a"]),
    "from and text": ({"chat": [{"from": "gpt", "text": "a"}]}, "chat", ["a"]),
    "several": ({"q": TEXTS[0], "n": 1, "a": TEXTS[1]}, ["q", "a"], TEXTS),
    "a key with a dot": ({"a.b": "x", "c": "y"}, "a.b", ["x"]),
    "deep": ({"url": "http://a/b", "doc": {"id": "a", "pages": TEXTS}}, None, TEXTS),
    "beside a hash": ({"ref": "9f8a7c6e5d4b", "body": TEXTS[0]}, None, TEXTS[:1]),
    "SMILES": ({"id": "m1", "smiles": "CC1CCCCC1"}, None, ["CC1CCCCC1"]),
}


@pytest.fixture(params=["jsonl", "json", "parquet", "arrow", "feather", "records", "table"])
def read_records(request, tmp_path, blocks_of):
    def read(records, **options):
        form, path = request.param, tmp_path / f"a.{request.param}"
        source = {"path": path}
        if form == "jsonl":
            path.write_text("\n".join(map(json.dumps, records)))
        elif form == "json":
            path.write_text(json.dumps(records, indent=1))
        elif form == "records":
            source = {"texts": iter(records)}
        else:
            # Early versions reorder the keys of the records that they are given.
            table = need("pyarrow", "21").Table.from_pylist(records)
            if form == "table":
                source = {"texts": table}
            elif form == "parquet":
                need("pyarrow.parquet").write_table(table, path)
            else:
                ipc = need("pyarrow.ipc")
                with (ipc.new_stream if form == "arrow" else ipc.new_file)(
                    path, table.schema
                ) as out:
                    out.write(table)
        blocks = blocks_of(**source, **options)
        return [text.decode() for text in unpack(block.data for block in blocks) if text]

    return read


@pytest.mark.parametrize(("record", "field", "texts"), SHAPES.values(), ids=SHAPES)
def test_every_container_gives_the_same_documents_in_order(read_records, record, field, texts):
    assert read_records([record] * 3, field=field) == texts * 3


@pytest.mark.parametrize(
    "record",
    [
        {"id": "conv-7", "tokens": [1, 2]},
        {"id": "seven"},
        {"ref": "conv-7", "score": 1},
        {"url": "http://a/b", "content": None},
        {"subset": "train_a", "input_ids": [1, 2]},
        {"doc": "wiki/en/rivers", "input_ids": [1, 2]},
        {"messages": json.dumps(turns("Hi"))},
        {"n": 1, "messages": json.dumps(turns("Hi"))},
        {"source": "Good day", "target": "Guten Tag"},
    ],
    ids=str,
)
def test_no_record_trains_on_its_ids_or_on_half_of_its_text(read_records, record):
    with pytest.raises(InputError, match="not clear which field"):
        read_records([record] * 10)


def test_a_class_label_is_not_text(read_records):
    records = [{"kind": ("pos", "neg")[n % 2], "body": f"Review {n}"} for n in range(8)]
    assert read_records(records) == [record["body"] for record in records]


@pytest.mark.parametrize("name", ["text", "content"])
def test_a_field_that_is_empty_in_most_records_is_a_question(read_records, name):
    records = [{"url": f"http://a/{n}", name: None if n % 2 else ""} for n in range(50)]
    records.append({"url": "http://a/b", name: "Hi"})
    with pytest.raises(InputError, match=f"50 of 51 records have no text in {name}"):
        read_records(records)
    assert read_records(records, field=name) == ["Hi"]


def test_a_field_that_is_always_empty_is_not_the_advice(read_records):
    with pytest.raises(InputError, match=r"Add `field: \[body\]`"):
        read_records([{"text": "", "body": f"Review {n}"} for n in range(8)])


def test_a_field_that_is_null_at_first_may_be_the_text(read_records):
    records = [{"title": f"A title {n}", "body": None} for n in range(1500)]
    with pytest.raises(InputError, match=r"(?s)not clear which field.*body"):
        read_records([*records, {"title": "The last", "body": "At last"}])


def test_text_that_turns_up_late_in_another_field_stops_the_build(blocks_of):
    records = [{"title": f"A title {n}"} for n in range(1500)]
    with pytest.raises(InputError, match="has text in the field body"):
        blocks_of(texts=[*records, {"title": "The last", "body": "At last"}])


@pytest.mark.parametrize(
    ("records", "field", "unread"),
    [
        ([{"text": "a"}] * 20 + [{"text": None, "body": "b", "n": 1}], None, "body"),
        ([{"messages": turns("a")}] * 20 + [{"messages": [], "system": "b"}], None, "system"),
        ([{"messages": turns("a", analysis="b", id="c")}], None, "messages.analysis"),
        ([{"messages": turns("a", reasoning="b")}], "messages.content", "messages.reasoning"),
        (turns("a", summary="b"), None, "summary"),
    ],
    ids=["late", "late beside a chat", "in a turn", "beside the content", "in a lone turn"],
)
def test_text_in_a_field_that_is_not_read_is_named(build, records, field, unread):
    [row] = build("word", {"texts": records, "field": field}).sources
    assert row["left_out"] == [{"kind": "other field", "count": 1, "names": [unread]}]


@pytest.mark.parametrize("form", ["parquet", "table"])
def test_a_column_of_bytes_is_read_if_it_is_the_text_and_else_named(build, tmp_path, form):
    source = table = need("pyarrow").table({"title": ["A"], "text": [b"Hi"], "body": [b"\xff"]})
    if form == "parquet":
        source = tmp_path / "a.parquet"
        need("pyarrow.parquet").write_table(table, source)
    [row] = build("word", source).sources
    assert (row["field"], row["bytes"]) == ("text", 2)
    assert sorted(row["left_out"][0]["names"]) == ["body", "title"]


def test_an_array_without_text_is_passed_over(blocks_of):
    records = [{"messages": turns("a")}, {"messages": need("numpy").array(turns(None, None))}]
    assert [block.data for block in blocks_of(texts=records)] == [b"\xffa"]


def test_parquet_with_views_nulls_and_pictures_is_read(documents_in, tmp_path):
    arrow = need("pyarrow", "21")
    text = arrow.array([TEXTS[0], None, TEXTS[1]], arrow.string_view())
    table = arrow.table({"image": [{"bytes": b"\xff", "path": "a.png"}] * 3, "caption": text})
    need("pyarrow.parquet").write_table(table, tmp_path / "a.parquet")
    assert documents_in("a.parquet") == TEXTS


def test_a_column_of_binary_views_is_read(blocks_of):
    arrow = need("pyarrow", "21")
    table = arrow.table({"text": arrow.array([b"a", None, b"b" * 20], arrow.binary_view())})
    assert list(unpack(block.data for block in blocks_of(texts=table))) == [b"a", b"b" * 20]


@pytest.mark.parametrize("name", ["a.json", "a.jsonl"])
def test_json_is_read_as_pythons_json_reads_it(documents_in, name):
    lines = '{"text": "a", "x": "\\ud83d", "n": NaN}\n\ufeff{"text": "b"}\n{"text": "c\\ud83d"}\n'
    assert documents_in(name, lines, errors="replace") == ["a", "b", "c\ufffd"]
    assert documents_in(name, lines + '{"te\n{"text": "d"}', errors="skip") == ["a", "b", "d"]


def test_an_array_longer_than_a_block_is_read_whole(documents_in):
    texts = [f"é {number} " * (number % 50) + "." for number in range(20_000)] + ["a " * 2**21]
    records = [{"n": number, "text": text} for number, text in enumerate(texts)]
    assert documents_in("a.json", json.dumps(records, indent=1, ensure_ascii=False)) == texts


@pytest.mark.parametrize(
    ("name", "key", "text"),
    [
        ("glaive_toolcall_en_demo.json", "conversations", "value"),
        ("kto_en_demo.json", "messages", "content"),
    ],
)
def test_real_chats_give_the_tokenizer_of_their_turns(build, name, key, text):
    path, small = shared(f"records/{name}"), {"model.vocab_size": 1000}
    texts = [turn[text] for record in read_json(path) for turn in record[key]]
    built = build("chatml", path, settings=small)
    assert built.bundle == build("chatml", texts, settings=small).bundle
    [row] = built.to_dict()["sources"]
    assert (row["field"], row["documents"]) == (key, len(list(filter(None, texts))))
    assert row["bytes"] == len("".join(texts).encode())


def test_a_field_with_only_some_text_is_named_as_left_out(build):
    built = build("word", shared("records/glaive_toolcall_en_demo.json"))
    assert "left out: 1 other field (tools)" in str(built)


def test_a_refusal_gives_the_line_to_add(build):
    with pytest.raises(tokspec.InputError, match=r"field: \[output, instruction, input\]"):
        build("gpt2", shared("records/alpaca_en_demo.json"))


def test_a_field_below_another_is_read_once(documents_in):
    record = '{"messages": [{"role": "user", "content": "Hi"}]}'
    assert documents_in("a.jsonl", record, field=["messages.content", "messages"]) == ["Hi"]
