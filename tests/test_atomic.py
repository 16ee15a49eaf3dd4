"""A file appears complete or not at all, with the usual rights."""

import os
import stat
import subprocess
import sys

import pytest
from support import contents

from tokspec.atomic import finish_interrupted, staged_file, staged_folder
from tokspec.errors import InputError


def test_a_file_takes_its_name_only_when_it_is_complete(tmp_path):
    path = tmp_path / "page.html"
    path.write_bytes(b"old")
    with pytest.raises(KeyboardInterrupt), staged_file(path) as file:
        file.write(b"half")
        raise KeyboardInterrupt
    assert contents(tmp_path) == {"page.html": b"old"}
    with staged_file(path) as first, staged_file(path) as second:
        first.write(b"first")
        second.write(b"second")
        assert path.read_bytes() == b"old"
    assert contents(tmp_path) == {"page.html": b"first"}


def test_a_folder_gets_its_new_files_and_keeps_the_others(tmp_path):
    for name in ("replaced", "backed up", "stale", "other"):
        (tmp_path / name).write_bytes(b"old")
    with staged_folder(tmp_path, {"backed up": tmp_path / "backup" / "copy"}, ["stale"]) as new:
        for name in ("replaced", "backed up"):
            (new / name).write_bytes(b"new")
    assert (tmp_path / "backup" / "copy").read_bytes() == b"old"
    found = {path.name: path.read_bytes() for path in tmp_path.iterdir() if path.name != "backup"}
    assert found == {"replaced": b"new", "backed up": b"new", "other": b"old"}


def test_a_failure_leaves_no_new_folder(tmp_path):
    with pytest.raises(KeyboardInterrupt), staged_folder(tmp_path / "out", {}) as new:
        (new / "a").write_bytes(b"half")
        raise KeyboardInterrupt
    assert list(tmp_path.iterdir()) == []


@pytest.mark.skipif(os.name == "nt", reason="has no umask")
def test_files_and_folders_get_the_rights_of_the_umask(tmp_path):
    before = os.umask(0o027)
    try:
        with staged_folder(tmp_path / "out", {}) as new:
            (new / "part").mkdir()
            with staged_file(new / "part" / "a"):
                pass
    finally:
        os.umask(before)
    rights = {path.name: stat.S_IMODE(path.stat().st_mode) for path in tmp_path.rglob("*")}
    assert rights == {"out": 0o750, "part": 0o750, "a": 0o640}


KILLED_SAVE = """
import os, shutil, sys
from pathlib import Path
from tokspec.atomic import staged_folder

folder, left = Path(sys.argv[1]), [int(sys.argv[2])]

def dying(function):
    def step(*arguments, **options):
        left[0] -= 1
        return function(*arguments, **options) if left[0] >= 0 else os._exit(9)
    return step

shutil.move, shutil.rmtree, Path.replace = map(dying, (shutil.move, shutil.rmtree, Path.replace))
with staged_folder(folder, {"a": folder.with_name("out.backup-1") / "a"}, ["stale"]) as new:
    for name in "abc":
        (new / name).write_bytes(b"new")
"""
BEFORE = {"out/a": b"old", "out/b": b"old", "out/stale": b"old"}
AFTER = {"out.backup-1/a": b"old", "out/a": b"new", "out/b": b"new", "out/c": b"new"}


def kill_a_save(folder, step):
    folder.mkdir()
    for name in BEFORE:
        (folder.parent / name).write_bytes(b"old")
    assert subprocess.run([sys.executable, "-c", KILLED_SAVE, folder, str(step)]).returncode == 9


@pytest.mark.parametrize("step", range(8))
def test_a_save_that_was_killed_at_any_step_is_completed_or_never_began(tmp_path, step):
    kill_a_save(tmp_path / "out", step)
    finish_interrupted(tmp_path / "out")
    assert contents(tmp_path) == (AFTER if step else BEFORE)
    assert not list(tmp_path.glob("out/.*"))


def test_completing_a_save_destroys_no_file_that_was_written_since(tmp_path):
    kill_a_save(tmp_path / "out", 2)
    for name in "ab":
        (tmp_path / "out" / name).write_bytes(b"mine")
        os.utime(tmp_path / "out" / name, (2**32, 2**32))
    finish_interrupted(tmp_path / "out")
    assert contents(tmp_path) == AFTER | {"out/a": b"mine", "out/b": b"mine"}


def test_a_lock_tells_a_live_save_from_an_abandoned_one(tmp_path):
    abandoned = tmp_path / f".tokspec-{os.getpid()}"
    (abandoned / "new").mkdir(parents=True)
    with staged_folder(tmp_path, {}) as new:
        (new / "a").write_bytes(b"new")
        finish_interrupted(tmp_path)
        assert not abandoned.exists()
    assert contents(tmp_path) == {"a": b"new"}


def test_the_new_files_are_on_disk_before_an_old_one_leaves(tmp_path, monkeypatch):
    (tmp_path / "a").write_bytes(b"old")
    synced = set()

    def fsync(descriptor):
        if (tmp_path / "a").read_bytes() == b"old":
            synced.add(os.fstat(descriptor).st_ino)

    monkeypatch.setattr(os, "fsync", fsync)
    with staged_folder(tmp_path, {}) as new:
        for name in "ab":
            (new / name).write_bytes(b"new")
    assert {(tmp_path / name).stat().st_ino for name in "ab"} <= synced


@pytest.mark.parametrize("journal", ['{"../mine": null}', '{"a": "../mine"}', "[1]"])
def test_a_journal_reaches_no_file_outside_its_folder(tmp_path, journal):
    staging = tmp_path / "out" / ".tokspec-1"
    (staging / "old").mkdir(parents=True)
    for path in (tmp_path / "mine", tmp_path / "out" / "a"):
        path.write_text(path.name)
    (staging / "journal.json").write_text(journal)
    with pytest.raises(InputError, match="cannot be completed"):
        finish_interrupted(tmp_path / "out")
    assert (tmp_path / "mine").read_text() == "mine"
