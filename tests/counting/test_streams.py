"""Any number of threads read a corpus with the outcome of one."""

import gzip
import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from scaling import growing_text
from support import contents, need

import tokspec
from tokspec.corpus import shards
from tokspec.counting.scale import checkpoints
from tokspec.counting.streams import SharedStreams, Stream

SMALL = {"model.vocab_size": 600}


@pytest.fixture
def small_shards(monkeypatch):
    monkeypatch.setattr(checkpoints, "GROUP_BYTES", 1)
    monkeypatch.setattr(checkpoints, "RANGE_BYTES", 100_000)


def json_lines(text):
    return "".join(json.dumps({"text": line}) + "\n" for line in text.split("\n")).encode()


def read_by(threads, streams, most_ahead=4):
    shared = SharedStreams(streams, most_ahead)

    def read():
        try:
            return list(shared)
        finally:
            shared.close()

    with ThreadPoolExecutor(threads) as pool:
        return [
            item for job in [pool.submit(read) for _ in range(threads)] for item in job.result()
        ]


def test_every_item_is_given_once_and_streams_conclude_in_order():
    concluded = []
    streams = (
        Stream(iter([(n, i) for i in range(n % 7 * 30)]), lambda n=n: concluded.append(n))
        for n in range(100)
    )
    assert sorted(read_by(8, streams)) == [(n, i) for n in range(100) for i in range(n % 7 * 30)]
    assert concluded == list(range(100))


def test_the_first_error_in_order_wins_over_the_first_in_time():
    has_failed = threading.Event()

    def slow():
        assert has_failed.wait(30)
        yield 1
        raise ValueError("first")

    def quick():
        has_failed.set()
        raise ValueError("second")
        yield

    with pytest.raises(ValueError, match="first"):
        read_by(2, [Stream(slow()), Stream(quick())])


@pytest.mark.usefixtures("small_shards")
def test_shards_are_read_at_the_same_time(build, tmp_path, monkeypatch):
    for number in range(2):
        (tmp_path / f"{number}.jsonl.gz").write_bytes(gzip.compress(json_lines("a b")))
    both, blocks = threading.Barrier(2, timeout=30), shards.Shard.blocks

    def together(*arguments):
        both.wait()
        return blocks(*arguments)

    monkeypatch.setattr(shards.Shard, "blocks", together)
    assert build("gpt2", str(tmp_path / "*.gz"), workers=2).sources[0]["documents"] == 2


@pytest.mark.usefixtures("small_shards")
@pytest.mark.parametrize("settings", [{}, {"model.ties": "first_seen"}, {"model.superwords": True}])
def test_the_folder_and_the_summary_do_not_depend_on_the_workers(build, tmp_path, settings):
    folder, texts = tmp_path / "corpus", [growing_text(30_000, seed) for seed in range(4)]
    folder.mkdir()
    (folder / "0.txt").write_bytes(texts[0].encode() + b"caf\xe9")
    (folder / "1.jsonl").write_bytes(json_lines(texts[1]))
    (folder / "2.jsonl.gz").write_bytes(gzip.compress(json_lines(texts[2])))
    table = need("pyarrow").table({"text": texts[3].split("\n")})
    need("pyarrow.parquet").write_table(table, folder / "3.parquet", row_group_size=100)
    source, settings = {"path": folder, "errors": "replace"}, SMALL | settings
    one, *others = (build("gpt2", source, settings=settings, workers=n) for n in (1, 2, 7))
    assert f"0.txt:{len(texts[0].splitlines()) + texts[0].endswith(chr(10))}." in one.notes[0]
    for built in others:
        assert contents(built.path) == contents(one.path)
        assert (built.sources, built.notes, built.excerpts) == (
            one.sources,
            one.notes,
            one.excerpts,
        )


@pytest.mark.usefixtures("small_shards")
@pytest.mark.parametrize("workers", [1, 6])
def test_an_error_names_the_first_place_in_the_corpus_by_its_line(build, tmp_path, workers):
    lines = b'{"text": "some words"}\n' * 20_000
    (tmp_path / "a.jsonl").write_bytes(lines + b"{broken\n" + lines + b"{broken\n")
    (tmp_path / "b.jsonl").write_bytes(b"{broken\n")
    with pytest.raises(tokspec.InputError, match=r"a\.jsonl:20001: not valid JSON"):
        build("gpt2", str(tmp_path / "*.jsonl"), workers=workers)


@pytest.mark.usefixtures("small_shards")
def test_a_reader_that_is_stuck_does_not_hold_up_an_error(build, tmp_path, monkeypatch):
    (tmp_path / "a.jsonl").write_text("{broken")
    (tmp_path / "b.jsonl").write_text('{"text": "b"}')
    is_stuck, may_go_on, blocks = threading.Event(), threading.Event(), shards.Shard.blocks
    went_on = []

    def second_is_stuck(shard, *arguments):
        if shard.files[0].name.endswith("b.jsonl"):
            is_stuck.set()
            went_on.append(may_go_on.wait(30))
        is_stuck.wait(30)
        return blocks(shard, *arguments)

    monkeypatch.setattr(shards.Shard, "blocks", second_is_stuck)
    with pytest.raises(tokspec.InputError, match=r"a\.jsonl:1"):
        build("gpt2", str(tmp_path / "*.jsonl"), workers=2)
    assert is_stuck.is_set() and not went_on
    may_go_on.set()


def test_a_callers_iterator_is_read_on_the_callers_thread(build):
    threads = set()

    def texts():
        for _ in range(40):
            threads.add(threading.current_thread())
            yield "some words " * 10_000

    build("gpt2", texts(), workers=4)
    assert threads == {threading.current_thread()}
