"""Sizes in thousands, and vocabularies of k-mers."""

import pytest
from support import ROOT, SAMPLE, run, shared

import tokspec


@pytest.mark.parametrize(("text", "size"), [("32k", 32_000), ("1.5K", 1500), ("1M", 1_000_000)])
def test_a_size_may_be_in_thousands(text, size):
    assert tokspec.load_spec("gpt2", [f"model.vocab_size={text}"]).model.vocab_size == size
    assert tokspec.load_spec({"base": "a/b", "adapt": {"extend_by": text}}).adapt.extend_by == size


def test_a_context_length_may_not_as_8k_there_means_8192():
    with pytest.raises(tokspec.SpecError, match="whole number"):
        tokspec.load_spec("gpt2", ["model_max_length=8k"])


def test_the_sizes_of_a_sweep_may_be_in_thousands(tmp_path):
    done = run("build", "gpt2", "--corpus", SAMPLE, "--sizes", "0.5k,1k", "-o", tmp_path)
    assert done.returncode == 0, done.stderr
    assert {"500", "1000"} <= {path.name for path in tmp_path.iterdir()}


def test_the_sizes_of_a_sweep_from_python_may_be_in_thousands(tmp_path):
    tokspec.build("gpt2", tmp_path, corpus=SAMPLE, sizes=["0.5k", 600])
    assert {"500", "600"} <= {path.name for path in tmp_path.iterdir()}


def test_every_kmer_has_an_id(build):
    built = build(ROOT / "pipelines" / "dna-kmers.yaml")
    kmers = [
        token for token in built.bundle.vocabulary.tokens if len(token) == 6 and token.isupper()
    ]
    assert len(kmers) == 4**6
    assert kmers == sorted(kmers)


@pytest.mark.parametrize(
    "vocab",
    [
        {"alphabet": "AA"},
        {"alphabet": "A C"},
        {"alphabet": "AC", "k": 0},
        {"alphabet": "ACGT", "k": 20},
        {"alphabet": "AC", "size": 2},
        {"k": 2},
    ],
    ids=str,
)
def test_wrong_kmers_are_refused(vocab):
    with pytest.raises(tokspec.SpecError, match="model"):
        tokspec.load_spec({"model": {"type": "WordLevel", "vocab": vocab}})


@pytest.mark.parametrize("name", ["protein", "protein-bpe"])
def test_real_proteins_have_no_unknown_residue(build, name):
    built = build(ROOT / "pipelines" / f"{name}.yaml", shared("records/query.fasta"))
    assert built.to_dict()["unknown_rate"] == 0
