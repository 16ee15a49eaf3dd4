"""A file appears complete or not at all, with the usual rights."""

import os
import stat

import pytest
from support import contents

from tokspec.atomic import staged_file, staged_folder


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


@pytest.mark.skipif(os.name == "nt", reason="needs pipes and links")
def test_a_pipe_and_a_link_are_written_through(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "link").symlink_to("target")
    reader = os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    for name in ("pipe", "link"):
        with staged_file(tmp_path / name) as file:
            file.write(b"new")
    assert os.read(reader, 9) == (tmp_path / "target").read_bytes() == b"new"
    os.close(reader)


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
    with pytest.raises(KeyboardInterrupt), staged_folder(tmp_path / "out") as new:
        (new / "a").write_bytes(b"half")
        raise KeyboardInterrupt
    assert list(tmp_path.iterdir()) == []


@pytest.mark.skipif(os.name == "nt", reason="has no umask")
def test_files_and_folders_get_the_rights_of_the_umask(tmp_path):
    before = os.umask(0o027)
    try:
        with staged_folder(tmp_path / "out") as new:
            (new / "part").mkdir()
            with staged_file(new / "part" / "a"):
                pass
    finally:
        os.umask(before)
    rights = {path.name: stat.S_IMODE(path.stat().st_mode) for path in tmp_path.rglob("*")}
    assert rights == {"out": 0o750, "part": 0o750, "a": 0o640}
