"""tokspec build --check."""

import json
import shutil

import psutil
import pytest
from support import ROOT, SAMPLE, contents, need, run

import tokspec
from tokspec.training.trainer import Trainer

SPEC = """\
extends: bert-cased
corpus: text.txt
model: {vocab_size: 300}
added_tokens: {file: words.txt}
"""


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(SAMPLE, "text.txt")
    (tmp_path / "words.txt").write_text("ferryboat\n")
    (tmp_path / "a.yaml").write_text(SPEC)
    tokspec.build("a.yaml", "out")
    return tmp_path


def differences(spec="a.yaml", output="out", **options):
    try:
        verification = tokspec.build(spec, output, check=True, **options)
    except tokspec.CheckError as failure:
        verification = failure.verification
    found = [line for folder in verification.to_dict()["folders"] for line in folder["differences"]]
    assert verification.ok == (not found)
    return "\n".join(found)


def test_it_trains_and_writes_nothing(project, monkeypatch):
    before = contents(project)
    monkeypatch.setattr(Trainer, "train", lambda *_: pytest.fail("it trained"))
    assert not differences()
    assert "no tokspec-build.json" in differences(output="absent")
    assert contents(project) == before
    assert not (project / "absent").exists()


def test_comments_defaults_and_line_ends_are_no_change(project):
    (project / "a.yaml").write_text(f"# A comment\n{SPEC}padding_side: right\n")
    for name, content in contents(project).items():
        (project / name).write_bytes(content.replace(b"\n", b"\r\n"))
    assert not differences()


@pytest.mark.parametrize(
    ("setting", "expected"),
    [
        ("model.vocab_size=301", "model.vocab_size is 301 in the spec, and was 300"),
        ("normalizer.lowercase=true", "normalizer.0."),
        ("special_tokens.additional_special_tokens=['<x>']", "<x>"),
        ("model.sample_below=2", "model.sample_below"),
        ("corpus.weight=2", "weight of text.txt is 2.0"),
        ("corpus.split=line", "the source text.txt differs"),
    ],
)
def test_a_changed_spec_is_named_by_its_key(project, setting, expected):
    assert expected in differences(settings=[setting])
    tokspec.build("a.yaml", "out", settings=[setting])
    assert not differences(settings=[setting])
    assert differences()


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("text.txt", "the source text.txt differs"),
        ("words.txt", "added_tokens.1"),
        ("out/tokenizer.json", "tokenizer.json has changed"),
        ("out/tokspec.yaml", "tokspec.yaml has changed"),
        ("out/chat_template.jinja", "chat_template.jinja is not the build's"),
    ],
)
def test_a_changed_file_is_named(project, name, expected):
    with (project / name).open("a") as file:
        file.write("more\n")
    assert expected in differences()


def test_a_corpus_may_be_absent_but_not_another(project):
    (project / "text.txt").rename("moved.txt")
    assert "cannot be reached" in tokspec.build("a.yaml", "out", check=True).notes[0]
    assert not differences(corpus="moved.txt")
    assert "the build read text.txt" in differences(corpus="other.txt")
    assert "limit of text.txt" in differences(settings=["corpus.limit=1kB"])
    assert "2 sources" in differences(corpus=[SAMPLE, SAMPLE])


def test_a_count_file_is_checked_like_text(project):
    need("pyarrow")
    tokspec.count("a.yaml", "counts.parquet")
    tokspec.build("a.yaml", "out", corpus="counts.parquet")
    assert not differences(corpus="counts.parquet")
    tokspec.count("a.yaml", "counts.parquet", corpus=["other text"], force=True)
    assert "counts.parquet differs" in differences(corpus="counts.parquet")


def test_a_base_may_be_absent_but_not_changed(project):
    spec = {"base": "./out", "adapt": {"extend_by": 5}, "corpus": "text.txt"}
    tokspec.build(spec, "more")
    assert not differences(spec, "more")
    tokspec.build("a.yaml", "out", settings=["chat_template='{{ messages[0].content }}'"])
    assert "another pipeline" in differences(spec, "more")
    tokspec.build("a.yaml", "out", settings=["model.vocab_size=310"])
    assert "another vocabulary" in differences(spec, "more")
    shutil.rmtree("out")
    assert not differences(spec, "more")
    assert "extend_by is 6" in differences(spec, "more", settings=["adapt.extend_by=6"])


def test_the_file_of_a_fixed_vocabulary_is_checked(project):
    spec = {"model": {"type": "WordLevel", "vocab": {"file": "words.txt"}}}
    tokspec.build(spec, "fixed")
    assert not differences(spec, "fixed")
    (project / "words.txt").write_text("other\n")
    assert "model.vocab has other tokens" in differences(spec, "fixed")


def test_balance_needs_neither_its_corpus_nor_its_parallel_text(project):
    shutil.copytree(SAMPLE.parent, "data")
    sources = [
        {"path": f"data/{n}.txt", "language": code}
        for n, code in (("sample", "en"), ("turkish", "tr"))
    ]
    model = {"vocab_size": 300, "balance": {"parallel": "data/parallel"}}
    spec = {"extends": "gpt2", "corpus": sources, "model": model}
    tokspec.build(spec, "fair")
    assert not differences(spec, "fair")
    parallel = next((project / "data" / "parallel").glob("en*"))
    parallel.write_text(parallel.read_text("utf-8").upper(), "utf-8")
    assert "parallel text" in differences(spec, "fair")
    shutil.rmtree("data")
    assert not differences(spec, "fair")


def test_the_command_checks_every_spec_and_size(project):
    shutil.copy("a.yaml", "b.yaml")
    arguments = ["build", "a.yaml", "b.yaml", "--sizes", "200,300", "-o", "all"]
    assert run(*arguments).returncode == 0
    (project / "text.txt").unlink()
    assert run(*arguments, "--check").returncode == 0
    (project / "all" / "a" / "300" / "README.md").unlink()
    done = run(*arguments, "--check", "--json")
    found = [folder["ok"] for spec in json.loads(done.stdout) for folder in spec["folders"]]
    assert (done.returncode, found) == (1, [True, False, True, True])


@pytest.mark.parametrize("name", ["bert", "smiles"])
def test_the_saved_tokenizers_are_up_to_date(name):
    assert not differences(ROOT / "pipelines" / f"{name}.yaml", ROOT / "saved_tokenizers" / name)


def test_a_damaged_record_is_a_difference(project):
    record = project / "out" / "tokspec-build.json"
    record.write_text(record.read_text().replace('"digest"', '"other"'))
    assert "tokspec-build.json" in differences()


def test_what_a_memory_limit_chose_is_no_change(project):
    spec = {
        "extends": "gpt2",
        "corpus": "text.txt",
        "model": {"vocab_size": 400, "superwords": True},
    }
    built = tokspec.build(spec, "small", memory=psutil.Process().memory_info().rss + 400_000_000)
    assert built.spec.model.superwords.sample < tokspec.load_spec(spec).model.superwords.sample
    assert not differences(spec, "small")
