import gzip
import json
import socket
import subprocess
import sys
from contextlib import ExitStack
from threading import Lock

import pytest
from scaling import WebServer, growing_text, wait_for
from support import SAMPLE, contents, need, run

import tokspec
from tokspec.counting.scale import checkpoints
from tokspec.counting.scale import cluster as cluster_module

SMALL = {"model.vocab_size": 800}


class Cluster(ExitStack):
    """A scheduler and its workers, each a process on loopback, as the docs start them."""

    def __init__(self, folder):
        super().__init__()
        self.folder, self.workers = folder, []

    def start(self):
        self._run("scheduler", "--port=0", "--scheduler-file=scheduler.json")
        found = self.folder / "scheduler.json"
        wait_for(lambda: found.exists() and found.read_text().rstrip().endswith("}"))
        self.address = json.loads(found.read_text())["address"]
        client = need("distributed").Client(self.address, set_as_default=False)
        self.client = self.enter_context(client)

    def have_two_workers(self):
        self.workers = [worker for worker in self.workers if worker.poll() is None]
        while len(self.workers) < 2:
            self.workers.append(self._run("worker", self.address, "--nthreads=1", "--no-nanny"))
        self.client.wait_for_workers(2, 60)

    def _run(self, role, *arguments):
        local = "--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"
        log = self.enter_context((self.folder / "log").open("ab"))
        command = [sys.executable, "-m", "dask", role, *arguments, *local]
        process = self.enter_context(subprocess.Popen(command, cwd=self.folder, stderr=log))
        self.callback(process.kill)
        return process


@pytest.fixture(scope="module")
def started(tmp_path_factory):
    need("distributed")
    with Cluster(tmp_path_factory.mktemp("cluster")) as cluster:
        cluster.start()
        yield cluster


@pytest.fixture
def cluster(started, monkeypatch):
    monkeypatch.setattr(cluster_module, "_LEAST_SHARD_BYTES", 1 << 15)
    started.have_two_workers()
    return started


@pytest.fixture
def sources(tmp_path):
    texts = [growing_text(20_000, seed) for seed in range(3)]
    (tmp_path / "a.txt").write_text(texts[0] * 2, "utf-8")
    records = (json.dumps({"text": line}) + "\n" for line in texts[1].split("\n"))
    (tmp_path / "b.jsonl").write_text("".join(records) + "{broken\n", "utf-8")
    (tmp_path / "c.txt.gz").write_bytes(gzip.compress(texts[2].encode()))
    return [
        {"path": tmp_path / "a.txt"},
        {"path": tmp_path / "b.jsonl", "weight": 0.5, "errors": "skip"},
        {"path": tmp_path / "c.txt.gz", "limit": "50kB"},
    ]


@pytest.mark.parametrize(
    "settings",
    [{}, {"model.ties": "first_seen"}, {"pre_tokenizer": ["UnicodeScripts", "ByteLevel"]}],
)
def test_a_cluster_builds_the_same_bytes(build, cluster, sources, settings, work_folder):
    settings = SMALL | settings
    built = build("llama3", sources, settings=settings, scheduler=cluster.client)
    assert contents(built.path) == contents(build("llama3", sources, settings=settings).path)
    assert "1 broken row(s) skipped" in built.notes[0]
    assert not any(work_folder.iterdir())
    wait_for(lambda: not any(cluster.client.has_what().values()))


def test_contexts_from_several_workers_add_up(build, cluster, tmp_path):
    copied, varied = "vladimirkowalczykova", "zyxomorphication"
    parts = (
        f"{growing_text(4000, seed)}\n" + f"login by {copied}\n{'ab' * seed}c {varied}\n" * 20
        for seed in range(12)
    )
    for number, part in enumerate(parts):
        (tmp_path / f"{number}.txt").write_text(part, "utf-8")
    corpus = str(tmp_path / "*.txt")
    built = build("gpt2", corpus, settings=SMALL, scheduler=cluster.client)
    assert contents(built.path) == contents(build("gpt2", corpus, settings=SMALL).path)
    vocabulary = built.bundle.vocabulary.tokens
    assert f"Ġ{varied}" in vocabulary and f"Ġ{copied}" not in vocabulary


def test_the_command_counts_relative_paths_into_the_same_file(cluster, tmp_path):
    need("pyarrow")
    (tmp_path / "a.txt").write_text(growing_text(90_000), "utf-8")
    options = "--corpus", "a.txt", "-o", "far.parquet", "--scheduler", cluster.address
    here = tokspec.count("gpt2", tmp_path / "here.parquet", corpus=tmp_path / "a.txt")
    assert run("count", "gpt2", *options, cwd=tmp_path).stderr == ""
    assert (tmp_path / "far.parquet").read_bytes() == here.path.read_bytes()


def test_a_worker_killed_mid_run_changes_no_byte(build, cluster):
    text, once = growing_text(60_000).encode(), Lock()

    def kill_a_worker(handler, start):
        if start > len(text) // 2 and once.acquire(blocking=False):
            cluster.workers[0].kill()

    with WebServer() as web:
        url = web.url("a.txt", text)
        expected = contents(build("gpt2", url, settings=SMALL).path)
        web.before = kill_a_worker
        built = build("gpt2", url, settings=SMALL, scheduler=cluster.address)
    assert once.locked()
    cluster.workers[0].wait(10)
    assert contents(built.path) == expected


def test_a_count_on_a_cluster_resumes_after_its_last_wave(build, cluster, monkeypatch, tmp_path):
    monkeypatch.setattr(checkpoints, "FIRST_WAIT", 0)
    monkeypatch.setattr(cluster_module, "_SHARDS_PER_THREAD", 1)
    (tmp_path / "texts").mkdir()
    for number in range(3):
        (tmp_path / "texts" / f"{number}.txt").write_text(growing_text(3000, number), "utf-8")
    (last := tmp_path / "texts" / "2.txt").write_bytes(b"caf\xe9 " * 4000)
    with pytest.raises(tokspec.InputError, match=r"2\.txt:1: "):
        build("gpt2", last.parent, settings=SMALL, scheduler=cluster.client)
    last.write_bytes(b"cafe " * 4000)
    resumed = build("gpt2", last.parent, settings=SMALL, scheduler=cluster.client)
    assert resumed.notes == ["Resuming an earlier count: 2 of 3 shards are done."]
    assert contents(resumed.path) == contents(build("gpt2", last.parent, settings=SMALL).path)


def test_a_failed_task_puts_no_credentials_in_the_cluster_log(build, cluster):
    with WebServer() as web:
        url = web.url("a.txt", b"caf\xe9 ").replace("://", "://mira:hunter2@")
        with pytest.raises(tokspec.InputError, match="not valid utf-8"):
            build("gpt2", url, scheduler=cluster.client)
    log = cluster.folder / "log"
    wait_for(lambda: f"{web.address}/a.txt" in log.read_text("utf-8"))
    assert "hunter2" not in log.read_text("utf-8")


@pytest.mark.parametrize(
    ("corpus", "options", "message"),
    [
        (["a text"], {}, "cannot be read by a cluster's workers"),
        ("-", {}, "cannot be read by a cluster's workers"),
        (SAMPLE, {"settings": {"model.superwords": True}}, "needs the text itself"),
        (SAMPLE, {"workers": 2}, "Pass just one"),
    ],
)
def test_what_a_cluster_cannot_do_is_said_at_once(build, cluster, corpus, options, message):
    with pytest.raises(tokspec.InputError, match=message):
        build("gpt2", corpus, scheduler=cluster.address, **options)


def test_a_scheduler_that_does_not_answer_is_named(build, monkeypatch):
    need("distributed")
    monkeypatch.setattr(cluster_module, "_CONNECT_SECONDS", 0.2)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(tokspec.InputError, match=f"no Dask scheduler answers at {address}"):
            build("gpt2", SAMPLE, scheduler=address)
