"""Shares, and the rows that tell the mix."""

import psutil
import pytest
from scaling import growing_text
from support import need

import tokspec
from tokspec.counting.scale import checkpoints
from tokspec.counting.shard_counter import ShardCounter

SMALL = {"model.vocab_size": 500}


@pytest.fixture
def files(tmp_path):
    """A large file, and one of a third of its size."""
    large, small = growing_text(30_000).encode("ascii", "ignore"), growing_text(30_000, 1).upper()
    (tmp_path / "large.txt").write_bytes(large[:90_000])
    (tmp_path / "small.txt").write_bytes(small.encode("ascii", "ignore")[:30_000])
    return tmp_path / "large.txt", tmp_path / "small.txt"


def shares_of(result):
    return [row["share"] for row in result.to_dict()["sources"]]


@pytest.mark.parametrize(
    "settings", [{}, {"model.ties": "first_seen"}, {"model.superwords": True}], ids=str
)
def test_a_share_builds_what_its_weight_does(build, files, settings):
    large, small = files
    shared = build("gpt2", [large, {"path": small, "share": 0.5}], settings=SMALL | settings)
    weighted = build("gpt2", [large, {"path": small, "weight": 3}], settings=SMALL | settings)
    assert (
        shared.bundle
        == weighted.bundle
        != build("gpt2", list(files), settings=SMALL | settings).bundle
    )
    assert shares_of(shared) == shares_of(weighted) == [0.5, 0.5]


def test_the_counts_hold_each_share_whatever_the_sizes(tmp_path):
    need("pyarrow")
    corpus = [
        {"texts": ["a"] * 1009, "share": 0.07},
        {"texts": ["b"] * 13},
        {"texts": ["c"] * 7001, "share": 0.6, "limit": {"documents": 101}},
        {"texts": ["d"] * 13, "weight": 2},
    ]
    counted = tokspec.count("word", tmp_path / "a.parquet", corpus=corpus)
    table = need("pyarrow.parquet").read_table(counted.path).sort_by("word")
    counts = table["count"].to_pylist()
    assert shares_of(counted) == [0.07, 0.11, 0.6, 0.22]
    assert [count / sum(counts) for count in counts] == pytest.approx(shares_of(counted), 1e-4)


def test_a_mix_is_the_same_from_counts_in_little_memory_and_on_a_cluster(build, files, tmp_path):
    need("pyarrow")
    large, small = files
    mix = [{"path": small, "share": 0.37}, large]
    wanted = build("gpt2", mix, settings=SMALL).bundle
    part = tokspec.count("gpt2", tmp_path / "part.parquet", corpus=small).path
    whole = tokspec.count("gpt2", tmp_path / "whole.parquet", corpus=mix).path
    assert build("gpt2", [{"counts": part, "share": 0.37}, large], settings=SMALL).bundle == wanted
    assert build("gpt2", whole, settings=SMALL).bundle == wanted
    memory = psutil.Process().memory_info().rss + 500_000_000
    assert build("gpt2", mix, settings=SMALL, memory=memory).bundle == wanted
    options = {"processes": False, "n_workers": 1, "dashboard_address": None}
    with need("distributed").Client(**options) as client:
        built = build("gpt2", mix, settings=SMALL, scheduler=client)
    assert (built.bundle, shares_of(built)) == (wanted, [0.37, 0.63])


def test_a_mix_resumes_with_its_rows(build, files, monkeypatch):
    mix = [{"path": files[1], "share": 0.37}, files[0]]
    wanted, add = build("gpt2", mix, settings=SMALL), ShardCounter.add
    monkeypatch.setattr(checkpoints, "FIRST_WAIT", 0)

    def stop_at_the_second(self, shards, readings, words):
        if readings[0].size:
            raise KeyboardInterrupt
        add(self, shards, readings, words)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(ShardCounter, "add", stop_at_the_second)
        build("gpt2", mix, settings=SMALL)
    resumed = build("gpt2", mix, settings=SMALL)
    assert any("Resuming" in note for note in resumed.notes)
    assert (resumed.bundle, resumed.sources) == (wanted.bundle, wanted.sources)


def test_a_tiny_source_with_a_large_share_is_in_the_superword_sample(build, files):
    mix = [files[0], {"texts": ["zig zag zug"] * 3, "share": 0.5}]
    built = build("gpt2", mix, settings=SMALL | {"model.superwords": {"sample": "10KB"}})
    assert built.bundle.backend.encode("zig zag zug").tokens == ["zigĠzagĠzug"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ([{"share": 0.7}, {"share": 0.4}], "more than 1"),
        ([{"share": 0.7}, {"share": 0.3}, {}], "leaves nothing"),
        ([{"share": 0.3}, {"share": 0.3}], "to take the rest"),
        ([{"share": 0.3, "weight": 2}, {}], "both share and weight"),
        ([{"share": 0}, {}], "remove it from the corpus"),
        ([{"share": 1e-12}, {}], "from 0.000001 to 1"),
        ([{"share": "30%"}, {}], "Write 30% as 0.3"),
    ],
)
def test_shares_that_make_no_mix_are_refused(options, cause):
    with pytest.raises(tokspec.SpecError, match=cause):
        tokspec.load_spec("gpt2", corpus=[{"path": "a.txt", **each} for each in options])


@pytest.mark.parametrize(("rows", "weight"), [("ab\t23000000000000\n", 1e6), ("a\t9e17\n" * 11, 1)])
def test_counts_past_64_bits_are_refused(build, tmp_path, rows, weight):
    (tmp_path / "a.tsv").write_text(rows)
    with pytest.raises(tokspec.InputError, match="64 bits"):
        build("gpt2", {"counts": tmp_path / "a.tsv", "weight": weight})


def test_compare_refuses_a_share_as_it_measures_each_source_alone(build):
    with pytest.raises(tokspec.InputError, match="texts: compare measures text, without"):
        tokspec.compare(build("word", ["a"]), text={"texts": ["a"], "share": 0.5})


def test_a_limit_larger_than_its_source_shows_in_the_summary(build, files):
    sweep = build("gpt2", [files[0], {"path": files[1], "limit": "5MB"}], sizes=[300, 400])
    assert [row["bytes"] for row in sweep.to_dict()["sources"]] == [90_000, 30_000]
    assert "75.0%" in str(sweep)
