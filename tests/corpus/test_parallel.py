import gzip

import pytest

from tokspec import InputError
from tokspec.corpus.parallel import read_parallel
from tokspec.progress import Progress

ENGLISH, GERMAN = b"One.\nTwo.\n", "Eins.\nZwölf.\n"
READ = {"de": ["Eins.", "Zwölf."], "en": ["One.", "Two."]}


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


@pytest.mark.parametrize(
    "files",
    [
        {"de.txt": GERMAN.encode()},
        {"de.devtest": GERMAN.encode()},
        {"de": GERMAN.encode()},
        {"de.txt": GERMAN.rstrip().encode()},
        {"de.txt": (GERMAN + "\n \n").encode()},
        {"de.txt": GERMAN.replace("\n", "\r\n").encode("utf-8-sig")},
        {"de.txt": GERMAN.encode("utf-16")},
        {"de.txt.gz": gzip.compress(GERMAN.encode())},
        {"de.txt": GERMAN.encode(), "README.md": b"About.", ".DS_Store": b"\0"},
    ],
)
def test_files_as_people_save_them_read_alike(tmp_path, files):
    assert read_parallel(write(tmp_path, {"en.txt": ENGLISH, **files})) == READ


def test_the_extension_is_the_language_when_the_stems_are_the_same(tmp_path):
    assert read_parallel(write(tmp_path, {"news.en": ENGLISH, "news.de": GERMAN.encode()})) == READ


def test_only_a_line_feed_ends_a_sentence(tmp_path):
    write(tmp_path, {"en.txt": "a\u2028b\x0cc\n".encode(), "de.txt": b"d\n"})
    assert read_parallel(tmp_path)["en"] == ["a\u2028b\x0cc"]


def test_a_sentence_that_one_language_lacks_is_left_out_of_all(tmp_path):
    write(tmp_path, {"en.txt": b"a\nb\n\nc\n", "de.txt": b"x\n\n\nz\n"})
    progress = Progress()
    assert read_parallel(tmp_path, progress) == {"de": ["x", "z"], "en": ["a", "c"]}
    assert progress.notes[0].startswith("1 line(s)") and "de.txt:2" in progress.notes[0]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"de.txt": b"x\n", "fr.txt": ENGLISH}, r"have 2 lines, but \S*de.txt has 1\."),
        ({}, "fewer than two languages"),
        ({"de.txt": ENGLISH, "dev/de.dev": ENGLISH}, "are both de"),
        ({"de.txt": GERMAN.encode("cp1252")}, r"de.txt:2: .*\n.*UTF-8"),
        ({"de.txt": b"", "en.txt": b""}, "no line has text"),
    ],
)
def test_a_folder_that_is_not_parallel_is_refused_by_name(tmp_path, files, message):
    with pytest.raises(InputError, match=message):
        read_parallel(write(tmp_path, {"en.txt": ENGLISH, **files}))
