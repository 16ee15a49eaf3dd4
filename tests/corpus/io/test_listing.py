"""What is read of a folder or an archive, what is left out, and what is not as it is named."""

import gzip
import io
import lzma
import shutil
import tarfile

import pytest
from support import need, run, shared

import tokspec
from tokspec import InputError
from tokspec.corpus.io.archives import zipfile

FILES = {
    "b.jsonl": '{"text": "b", "title": "A title"}',
    "a.txt": "a",
    "README.md": "About",
    "LICENSE-MIT": "Free",
    "metadata.json": '{"name": "A set"}',
    "_committed_1": "{}",
    "_common_metadata": "PAR1\0",
    ".notes": "Mine",
}


def write_all(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


@pytest.mark.parametrize("form", ["folder", "zip", "tar", "gztar", "xztar", "bztar"])
def test_side_files_are_left_out_and_named(build, tmp_path, form):
    write_all(tmp_path / "d", FILES)
    path = tmp_path / "d"
    built = build("word", path if form == "folder" else shutil.make_archive(path, form, path))
    [row] = built.sources
    assert (row["files"], row["documents"], row["bytes"], row["field"]) == (2, 2, 2, "text")
    left_out = {each["kind"]: each["count"] for each in row["left_out"]}
    assert left_out == {"side file": 5, "hidden file": 1, "other field": 1}
    assert "README.md" in str(built)


def test_a_readme_beside_code_is_text(documents_in, tmp_path):
    write_all(tmp_path / "d", {"README.md": "About", "a.py": "pass"})
    assert documents_in("d") == ["About", "pass"]


def test_a_readme_beside_one_shard_and_its_script_is_left_out(documents_in, tmp_path):
    write_all(tmp_path / "d", {"README.md": "About", "a.jsonl": '{"text": "a"}', "b.py": "pass"})
    assert documents_in("d") == ["a", "pass"]


@pytest.mark.parametrize("name", ["notice_{}.txt", "LICENSE-{}.txt", "case_{}/README.md"])
def test_documents_named_like_side_files_are_read(documents_in, tmp_path, name):
    write_all(tmp_path / "d", {"index.txt": "Index", **{name.format(n): "A" for n in range(30)}})
    assert len(documents_in("d")) == 31


def test_members_of_a_zip_that_start_with_a_dot_and_a_slash_are_read(documents_in, tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("./a.txt", "a")
        archive.writestr("./.notes", "Mine")
        archive.writestr("old\\README.md", "About")
        archive.writestr("old\\c.txt", "c")
        archive.writestr("b.txt", "b", zipfile.ZIP_ZSTANDARD)
    assert documents_in("a.zip") == ["a", "b", "c"]


@pytest.mark.parametrize("inner", ["", "/*", "/a b.txt"])
def test_a_path_and_its_file_url_read_the_same(documents_in, tmp_path, inner):
    write_all(tmp_path / "my d", {"a b.txt": "a", ".notes": "Mine", "README.md": "About"})
    path = tmp_path / "my d"
    assert documents_in(path.as_uri() + inner) == documents_in(f"{path}{inner}") == ["a"]


@pytest.mark.parametrize("form", ["folder", "zip", "tar"])
@pytest.mark.parametrize(
    "name",
    [
        "{}.txt",
        "data/{}_sft-00000-of-00001.txt",
        "{}/a.txt",
        "pretrain_{}.txt",
        "pretrain_{}/a.txt",
    ],
)
def test_a_training_split_beside_a_test_split_is_a_question(documents_in, tmp_path, name, form):
    files = {name.format(split): split for split in ("train", "test")}
    write_all(tmp_path / "d", {**files, "load.py": "pass"})
    with pytest.raises(InputError, match="which split") as question:
        documents_in("d" if form == "folder" else shutil.make_archive("d", form, "d"))
    assert documents_in(question.value.fix.split("'")[1]) == ["train"]
    assert len(documents_in("d/**")) == 3


def test_the_advice_for_splits_works_on_a_tgz(documents_in, tmp_path):
    write_all(tmp_path / "d", {"train.txt": "train", "test.txt": "test"})
    shutil.move(shutil.make_archive("d", "gztar", "d"), "d.tgz")
    with pytest.raises(InputError, match="which split") as question:
        documents_in("d.tgz")
    assert documents_in(question.value.fix.split("'")[1]) == ["train"]


def test_an_archive_within_an_archive_is_named(documents_in, tmp_path):
    write_all(tmp_path / "d", {"a.txt": "a"})
    shutil.make_archive("outer/inner", "gztar", "d")
    with pytest.raises(InputError, match=r"inner\.tar\.gz is an archive within"):
        documents_in(shutil.make_archive("all", "tar", "outer"))


def test_the_advice_for_splits_fits_their_spelling(documents_in, tmp_path):
    write_all(tmp_path / "d", {"Training.txt": "train", "Testing.txt": "test"})
    with pytest.raises(InputError, match=r"There are: Testing\.txt, Training\.txt") as question:
        documents_in("d")
    assert documents_in(question.value.fix.split("'")[1]) == ["train"]


def test_a_few_documents_named_like_splits_are_read(documents_in, tmp_path):
    write_all(tmp_path / "d", {f"{name}.txt": name for name in ("train", "test", "car", "bus")})
    assert len(documents_in("d")) == 4


@pytest.mark.parametrize("job", [tokspec.check, tokspec.compare])
def test_a_job_without_a_row_for_each_source_notes_what_it_left_out(build, tmp_path, caplog, job):
    write_all(tmp_path / "d", {"README.md": "About", "a.csv": "id,text\n1,Good day\n"})
    job(build("word", ["Good day"]), text=tmp_path / "d")
    assert "1 side file (README.md); 1 header (id, text)" in caplog.text


@pytest.mark.parametrize("name", ["a.fas", "a.fsa", "a.pep", "a.frn"])
def test_fasta_is_known_by_its_rarer_extensions(documents_in, name):
    assert documents_in(name, ">one\nAC\nGT\n") == ["ACGT"]


def test_a_build_into_its_own_corpus_gives_the_same_twice(tmp_path):
    write_all(tmp_path / "data/de", {"a.txt": "Guten Tag"})
    write_all(tmp_path / "data/en", {"a.txt": "Good day"})
    first, second = (
        tokspec.build("word", tmp_path / "data/de", corpus=tmp_path / "data") for _ in range(2)
    )
    assert first.bundle == second.bundle
    assert second.sources[0]["files"] == 2


@pytest.mark.parametrize(("form", "reader"), [("zip", zipfile.ZipFile), ("gztar", tarfile.TarFile)])
def test_an_archive_is_not_opened_for_each_file(documents_in, tmp_path, monkeypatch, form, reader):
    write_all(tmp_path / "d", {f"{number:03}.txt": "a" for number in range(300)})
    path, openings, start = shutil.make_archive("d", form, "d"), [], reader.__init__
    monkeypatch.setattr(reader, "__init__", lambda *a, **k: openings.append(start(*a, **k)))
    assert len(documents_in(path)) == 300
    assert len(openings) == 2


def test_parquet_is_read_from_a_compressed_tar(documents_in, tmp_path):
    (tmp_path / "d").mkdir()
    for name in "ab":
        table = need("pyarrow").table({"text": [name]})
        need("pyarrow.parquet").write_table(table, tmp_path / f"d/{name}.parquet")
    assert documents_in(shutil.make_archive("d", "xztar", "d")) == ["a", "b"]


@pytest.mark.parametrize("fill", [b"", b"\0"], ids=["cut", "zero-filled"])
@pytest.mark.parametrize("length", [100, 1100, 20_992, 21_000, 30_000])
def test_a_truncated_tar_is_refused(documents_in, length, fill):
    stored = io.BytesIO()
    with tarfile.open(fileobj=stored, mode="w", format=tarfile.GNU_FORMAT) as archive:
        for name in ("a.txt", "b.txt"):
            member = tarfile.TarInfo(name)
            member.size = 20_480  # With its header, the first ends at 20,992.
            archive.addfile(member, io.BytesIO(b"a" * member.size))
    whole = stored.getvalue()
    assert len(documents_in("a.tar", whole)) == 2
    with pytest.raises(InputError, match="truncated or damaged"):
        documents_in("a.tar", whole[:length] + fill * (len(whole) - length))


def test_joined_streams_are_read_past_their_padding_and_never_cut_short(documents_in):
    first, second = lzma.compress(b"a\n"), lzma.compress(b"b\n")
    assert documents_in("a.xz", first + b"\0" * 8 + second + b"\0" * 4) == ["a", "b"]
    with pytest.raises(InputError, match="damaged"):
        documents_in("a.xz", first + b"junk" + second)


def test_zstd_with_a_long_window_is_read(documents_in):
    zstd = need("backports.zstd")
    packer = zstd.ZstdCompressor(options={zstd.CompressionParameter.window_log: 31})
    assert documents_in("a.zst", packer.compress(b"a\n") + packer.flush()) == ["a"]


POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'a' * 64}\nsize 12345\n"


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        *((name, POINTER, "git lfs pull") for name in ("a.txt", "a.parquet", "a.gz", "a.zip")),
        ("a.xlsx", b"PK\x03\x04\0", "an Excel workbook"),
        ("a.docx", b"PK\x03\x04\0", "a Word document"),
        ("a.pdf", b"%PDF-1.7\n", "a PDF document"),
        ("a.txt", gzip.compress(b"a", mtime=0), "compressed by gzip"),
        ("part-0", '{"text": "a"}\n', "format: jsonl"),
        ("a.jsonl.aa", '{"text": "a"}\n', "format: jsonl"),
        ("part-0", '[\n {\n  "text": "a"}]\n', "format: json`"),
    ],
    ids=range(11),
)
def test_a_file_that_is_no_text_is_named_for_what_it_is(documents_in, name, content, cause):
    with pytest.raises(InputError, match=cause):
        documents_in(name, content)


def test_a_deflate64_zip_and_a_loop_of_links_are_refused_with_a_way_on(documents_in, tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("a.txt", "a")
        archive.infolist()[0].compress_type = 9
    with pytest.raises(InputError, match=r"a\.txt: cannot be opened.*\nUnpack"):
        documents_in("a.zip")
    write_all(tmp_path / "d", {"a.txt": "a"})
    (tmp_path / "d/again").symlink_to(tmp_path / "d")
    with pytest.raises(InputError, match="symbolic link"):
        documents_in("d")


def test_fasta_gives_each_sequence_with_its_lines_joined(documents_in):
    assert documents_in("a.fa", ";note\r\n>one x\r\nAC\r\nGT\r\n\r\n>two\r\nTT") == ["ACGT", "TT"]
    entries = shared("records/query.fasta").read_text().split(">")[1:]
    sequences = ["".join(entry.splitlines()[1:]) for entry in entries]
    assert documents_in(shared("records/query.fasta")) == sequences


def test_persian_in_a_fa_file_is_still_text(documents_in):
    assert documents_in("news.fa", "سلام\nدنیا", split="line") == ["سلام", "دنیا"]


@pytest.mark.parametrize("command", ["check", "build"])
def test_the_password_of_a_url_in_place_of_a_name_is_hidden(command):
    result = run(command, "https://mira:hunter2@127.0.0.1/a.json?token=opensesame")
    assert result.returncode == 2
    assert "hunter2" not in result.stderr and "opensesame" not in result.stderr


def test_an_escape_code_in_a_name_is_shown_as_text(documents_in, progress):
    with pytest.raises(InputError, match=r"\\x1b\[2J") as refusal:
        documents_in("a\x7f.jsonl", '{"\\u001b[2J": "a b", "c": "d e"}')
    assert not {"\x1b", "\x7f"} & set(str(refusal.value))
