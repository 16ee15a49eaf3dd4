"""Where text comes from: files, folders, archives and Python."""

import bz2
import gzip
import io
import lzma
import zipfile

import pytest
from support import contents, need

from tokspec import InputError
from tokspec.corpus.io.listing import check_location

LINES = [f"line {number} é" for number in range(20_000)]
DATA = "\n".join(LINES).encode()


def zipped(files):
    stored = io.BytesIO()
    with zipfile.ZipFile(stored, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return stored.getvalue()


COMPRESSORS = {
    "gz": gzip.compress,
    "XZ": lambda data: lzma.compress(data, preset=0),
    "bz2": bz2.compress,
    "zst": lambda data: need("backports.zstd").compress(data),
    "zip": lambda data: zipped({"a.txt": data}),
}


@pytest.mark.parametrize("extension", COMPRESSORS)
def test_an_archive_is_read_whole_or_refused_by_name(documents_in, extension):
    stored = COMPRESSORS[extension](DATA)
    assert documents_in(f"a.txt.{extension}", stored) == LINES
    with pytest.raises(InputError, match=rf"cut\.{extension}.*truncated"):
        documents_in(f"cut.{extension}", stored[: len(stored) // 2])


def test_the_readable_part_of_a_truncated_archive_can_be_used(documents_in, progress):
    stored = gzip.compress(DATA)
    documents = documents_in("a.gz", stored[: len(stored) // 2], errors="skip")
    assert len(documents) > 9000
    assert documents[:-1] == LINES[: len(documents) - 1]
    assert "1 truncated file(s)" in progress.notes[0]


def test_each_file_of_a_zip_has_its_own_format(documents_in):
    files = {"b.jsonl": '{"text": "b"}', "a.txt": "a", "__MACOSX/._a.txt": "\0"}
    assert documents_in("a.zip", zipped(files)) == ["a", "b"]


def test_a_folder_is_read_in_order_without_its_hidden_files(documents_in, tmp_path):
    for name in ("b.txt", "a [1] é/c.md", ".git/x", ".DS_Store"):
        (tmp_path / "d" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "d" / name).write_text(name[-4:])
    assert documents_in("d") == ["c.md", ".txt"]
    assert documents_in("d/a [1] é") == documents_in("d/**/*.md") == ["c.md"]

    (tmp_path / "d/photo.png").write_bytes(b"\x89PNG\r\n\x1a\n\0\0")
    with pytest.raises(InputError, match=r"photo\.png is a binary file"):
        documents_in("d")


@pytest.mark.parametrize("limit", ["20KB", {"documents": 1500}])
def test_a_limit_takes_a_repeatable_sample_from_all_over(documents_in, limit):
    sample = documents_in("a.txt", DATA, limit=limit)
    numbers = [LINES.index(line) for line in (sample[0], sample[-1])]
    assert numbers[0] < 500 < 19_500 < numbers[1]
    assert sample == documents_in("a.txt", limit=limit)
    size = len("".join(sample).encode())
    assert 19_000 < size <= 20_000 if limit == "20KB" else len(sample) == 1500


@pytest.mark.parametrize(
    ("weight", "order"), [(1, ["a", "b"]), (3, ["b", "a"]), (0.01, ["a", "b"])]
)
def test_a_weight_multiplies_counts_and_rounds_no_word_away(build, tmp_path, weight, order):
    (tmp_path / "a.txt").write_text("a a")
    (tmp_path / "b.txt").write_text("b")
    built = build("word", [tmp_path / "a.txt", {"path": tmp_path / "b.txt", "weight": weight}])
    assert list(built.bundle.model.ids)[4:] == order


def test_python_texts_may_come_singly_or_in_batches(build):
    texts = ["a b", "b c", "c"]
    wanted = contents(build("word", texts).path)
    for corpus in (iter(texts), [texts[:2], texts[2:]], (text for text in [*texts, None])):
        assert contents(build("word", corpus).path) == wanted


@pytest.mark.parametrize("item", [b"a", 3, "\ud800"])
def test_a_python_item_that_is_no_text_is_named(build, item):
    with pytest.raises(InputError, match="corpus= item 1"):
        build("word", ["a", item])


@pytest.fixture
def one_of_each(tmp_path):
    (tmp_path / "d").mkdir()
    (tmp_path / "d/a.txt").write_bytes("café".encode("cp1252"))
    (tmp_path / "a.csv").write_text("word,count\nthe,3\n")
    table = need("pyarrow").table({"word": ["the"], "count": [3]})
    need("pyarrow.parquet").write_table(table, tmp_path / "d/b.parquet")


@pytest.mark.parametrize(
    "source",
    [
        {"path": "d/a.txt", "field": "word"},
        {"path": "a.csv", "split": "line"},
        {"path": "d/b.parquet", "encoding": "cp1252"},
        {"path": "d/b.parquet", "split": "line"},
        {"counts": "a.csv", "newlines": "keep"},
        {"counts": "d/b.parquet", "encoding": "cp1252"},
        {"counts": "d/b.parquet", "newlines": "lf"},
    ],
    ids=str,
)
def test_a_key_that_a_format_would_ignore_is_refused(blocks_of, one_of_each, source):
    with pytest.raises(InputError, match=f"{list(source)[1]} does not apply to"):
        blocks_of(**source)


def test_a_key_is_taken_if_it_applies_to_some_file_of_a_folder(documents_in, one_of_each):
    assert documents_in("d", encoding="cp1252", field="word") == ["café", "the"]


@pytest.mark.parametrize(
    ("location", "cause"),
    [("nots.txt", "Did you mean notes.txt"), ("*.md", "no file matches"), ("d", "holds no files")],
)
def test_a_location_that_names_nothing_is_found_out(tmp_path, location, cause):
    (tmp_path / "d/empty").mkdir(parents=True)
    (tmp_path / "notes.txt").write_text("a")
    check_location(str(tmp_path))
    with pytest.raises(InputError, match=cause):
        check_location(str(tmp_path / location))
