"""Files that hold a list of tokens, as people save them."""

import json

import pytest

from tokspec.errors import BadValue
from tokspec.spec.schema.tokens import read_list

ENTRIES = ["aspirin", "no", "010", "vitamin B 12", "café", "C#", "<|a|>"]
LINES = "\n".join(ENTRIES) + "\n"
SAVED = {
    "clean.txt": LINES.encode(),
    "no extension": (LINES * 2).replace("\n", " \n\n").encode(),
    "windows.txt": LINES.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf-16.txt": LINES.replace("\n", "\r\n").encode("utf-16"),
    "list.JSON": json.dumps(ENTRIES, indent=2).encode("utf-16"),
    "list.yaml": "".join(f"- {entry}\n" for entry in ENTRIES).encode(),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_list_gives_the_same_entries_however_it_was_saved(tmp_path, name):
    (tmp_path / name).write_bytes(SAVED[name])
    assert read_list(str(tmp_path / name)) == read_list((tmp_path / name).as_uri()) == ENTRIES


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", b"token\nhunter\n", "not a plain list"),
        ("a.xlsx", b"PK\3\4hunter\0", "not a plain list"),
        ("a.json", b'{"hunter": 0}', "no list"),
        ("a.json", b'["hunter", 2]', "entry 2"),
        ("a.json", b'["a",\n hunter]', "not valid JSON at line 2"),
        ("a.yaml", b'- a\n- "hunter', "not valid YAML at line 2"),
        ("a.yaml", b"- hunter\n- ##b\n", "entry 2 is empty"),
        ("a.txt", b'[\n  "hunter"\n]', "starts as JSON"),
        ("a.txt", b"- hunter\n- b\n", "start with a bullet"),
        ("a.md", b"* hunter\n* b\n", "start with a bullet"),
        ("a.txt", b"a\n  hunter\nb\n", "line 2 is indented"),
        ("a.txt", b"# hunter\na\nb\n", "line 1 may be a comment"),
        ("a.txt", b"a\nb\nhunter\tnote\n", "line 3 has a tab"),
        ("a.txt", b"hunter|drug\nb|drug\n", "another delimiter"),
        ("a.txt", b"word\tnote\nhunter\tb\n", "a tab"),
        ("a.txt", b"hunter 12\nb 3\n", "a number beside"),
        ("a.txt", b"hunter, b, c\n", "several entries"),
        ("a.txt", b"a\nhunter\xe9\n", "line 2 is not valid UTF-8"),
        ("a.txt", b"\n \n", "holds no token"),
    ],
)
def test_a_doubtful_list_is_refused_and_never_quoted(tmp_path, monkeypatch, name, content, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / name).write_bytes(content)
    with pytest.raises(BadValue, match=cause) as refusal:
        read_list(name)
    assert "hunter" not in str(refusal.value)


def test_one_space_before_a_word_belongs_to_the_token(tmp_path):
    (tmp_path / "a.txt").write_text(" river\n##s\n#\n")
    assert read_list(str(tmp_path / "a.txt")) == [" river", "##s", "#"]


def test_invisible_characters_around_an_entry_are_dropped(tmp_path):
    (tmp_path / "a.txt").write_text("one\xa0\n分词器\u3000\n\ufefftwo\n\u3000\n", "utf-8")
    assert read_list(str(tmp_path / "a.txt")) == ["one", "分词器", "two", "\u3000"]
