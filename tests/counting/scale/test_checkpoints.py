import os
import signal
import time

import pytest
from scaling import full_disk, growing_text, run_after
from support import contents

import tokspec
from tokspec.corpus import shards
from tokspec.counting.scale import checkpoints
from tokspec.counting.scale.workspace import Workspace

SMALL = {"model.vocab_size": 600}
EAGER = "from tokspec.counting.scale import checkpoints as c; c.FIRST_WAIT, c.GROUP_BYTES = 0, 1\n"
KILLED_AT_THE_FOURTH_FILE = """
import os, signal, sys
def kill(event, arguments):
    if event == "open" and str(arguments[0]).endswith("3.txt"):
        os.kill(os.getpid(), signal.SIGKILL)
sys.addaudithook(kill)
"""


@pytest.fixture
def corpus(tmp_path):
    folder = tmp_path / "corpus"
    folder.mkdir()
    for number in range(6):
        (folder / f"{number}.txt").write_text(growing_text(4000, number), "utf-8")
    return folder


@pytest.fixture
def opened(monkeypatch):
    """Checkpoints follow every file. The list holds the shards read; a None in it is Ctrl-C."""
    monkeypatch.setattr(checkpoints, "FIRST_WAIT", 0)
    monkeypatch.setattr(checkpoints, "GROUP_BYTES", 1)
    names, blocks = [], shards.Shard.blocks

    def noted(shard, *arguments):
        if names[3:] == [None]:
            names.clear()
            raise KeyboardInterrupt
        names.insert(len(names) - names.count(None), shard.files[0].name[-5])
        return blocks(shard, *arguments)

    monkeypatch.setattr(shards.Shard, "blocks", noted)
    return names


def stop_after_three_shards(build, opened, corpus, settings=SMALL, preset="gpt2"):
    opened[:] = [None]
    with pytest.raises(KeyboardInterrupt):
        build(preset, corpus, settings=settings)


def test_a_killed_build_goes_on_from_its_finished_shards(build, opened, corpus, work_folder):
    expected = contents(build("gpt2", corpus, settings=SMALL).path)
    output = corpus.parent / "killed"
    killed = run_after(
        EAGER + KILLED_AT_THE_FOURTH_FILE, "build", "gpt2", "--corpus", corpus, "-o", output
    )
    assert killed.returncode == -signal.SIGKILL
    assert f"The counts are kept in {work_folder}" in killed.stderr
    assert not output.exists()
    opened.clear()
    resumed = build("gpt2", corpus, settings=SMALL)
    assert opened == ["3", "4", "5"]
    assert resumed.notes == ["Resuming an earlier count: 3 of 6 shards are done."]
    assert contents(resumed.path) == expected
    assert not any(work_folder.iterdir())


@pytest.mark.parametrize("settings", [{}, {"model.ties": "first_seen"}])
def test_a_count_resumed_within_a_file_gives_the_same_build(build, corpus, settings, request):
    path, settings = corpus / "0.txt", SMALL | settings
    path.write_text(growing_text(12_000), "utf-8")
    expected = build("llama3", path, settings=settings)
    opened = request.getfixturevalue("opened")
    request.getfixturevalue("monkeypatch").setattr(checkpoints, "RANGE_BYTES", 1)
    stop_after_three_shards(build, opened, path, settings, "llama3")
    resumed = build("llama3", path, settings=settings)
    assert "3 of " in resumed.notes[0]
    assert contents(resumed.path) == contents(expected.path)


def test_superwords_see_the_finished_shards_again(build, opened, corpus):
    settings = SMALL | {"model.superwords": True}
    stop_after_three_shards(build, opened, corpus, settings)
    resumed = build("gpt2", corpus, settings=settings)
    assert "3 of 6" in resumed.notes[0]
    assert contents(resumed.path) == contents(build("gpt2", corpus, settings=settings).path)


def test_a_changed_file_is_counted_again_even_with_its_old_size_and_time(build, opened, corpus):
    stop_after_three_shards(build, opened, corpus)
    path = corpus / "1.txt"
    before = path.stat()
    path.write_bytes(path.read_bytes().replace(b"the", b"zqx"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    resumed = build("gpt2", corpus, settings=SMALL)
    assert opened == ["1", "2", "3", "4", "5"]
    assert "corpus has changed" in resumed.notes[0]
    assert contents(resumed.path) == contents(build("gpt2", corpus, settings=SMALL).path)


@pytest.mark.parametrize("change", [{"normalizer": "Lowercase"}, {"corpus.0.weight": 2}])
def test_counts_made_otherwise_are_not_resumed(build, opened, corpus, change):
    spec = {"extends": "gpt2", "corpus": [{"path": corpus}]}
    stop_after_three_shards(build, opened, None, SMALL, spec)
    build(spec, settings=SMALL | change)
    assert len(opened) == 6


def test_a_cut_off_run_is_counted_again(build, opened, corpus, work_folder):
    stop_after_three_shards(build, opened, corpus)
    [run] = work_folder.glob("*/run-2")
    run.write_bytes(run.read_bytes()[:-8])
    resumed = build("gpt2", corpus, settings=SMALL)
    assert opened == ["2", "3", "4", "5"]
    assert contents(resumed.path) == contents(build("gpt2", corpus, settings=SMALL).path)


def test_mending_a_broken_file_loses_none_of_the_files_before_it(build, opened, corpus):
    (corpus / "4.txt").write_bytes(b"caf\xe9")
    with pytest.raises(tokspec.InputError, match=r"4\.txt:1"):
        build("gpt2", corpus, settings=SMALL)
    (corpus / "4.txt").write_bytes(b"cafe")
    opened.clear()
    build("gpt2", corpus, settings=SMALL)
    assert opened == ["4", "5"]


def test_a_short_count_writes_nothing(build, corpus, work_folder):
    before = work_folder.stat().st_mtime_ns
    build("gpt2", corpus, settings=SMALL)
    assert work_folder.stat().st_mtime_ns == before


def test_a_count_with_no_room_for_checkpoints_says_so_and_ends(build, corpus, work_folder):
    expected, output = build("gpt2", corpus, settings=SMALL), corpus.parent / "out"
    options = "--corpus", corpus, "-o", output, "--set", "model.vocab_size=600"
    done = run_after(EAGER + full_disk(60_000), "build", "gpt2", *options)
    assert f"counts cannot be kept in {work_folder}: File too large." in done.stderr
    assert contents(output) == contents(expected.path)
    assert not any(work_folder.iterdir())


def test_two_runs_of_one_count_never_share_a_folder():
    first, second = Workspace("0" * 24), Workspace("0" * 24)
    first.add_checkpoint(0, {})
    assert second.checkpoints() == []
    with second.writing("run-0") as file:
        file.write(b"other")
    second.release()
    assert [path.name for path in first.path.parent.iterdir()] == [first.path.name]
    assert first.checkpoints() == [{}]
    first.release()


def test_old_counts_are_removed_and_nothing_else_is(work_folder):
    old, recent, busy = (Workspace(digit * 24) for digit in "123")
    (work_folder / "count-mine").mkdir()
    for workspace in (old, recent, busy):
        workspace.add_checkpoint(0, {})
    for workspace in (old, recent):
        workspace.release()
    for folder in (old.path, busy.path, work_folder / "count-mine"):
        os.utime(folder, (time.time() - 8 * 86_400,) * 2)
    passing = Workspace(None)
    with passing.writing("run-0"):
        pass
    passing.release()
    assert set(work_folder.iterdir()) == {recent.path, busy.path, work_folder / "count-mine"}
    busy.release()
