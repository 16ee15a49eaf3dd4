import pytest
from foreign import GENERIC, save
from serving import llama_cpp_source
from support import need, read_json, shared

import tokspec
from tokspec.pipeline.bundle import AddedToken


@pytest.fixture
def served(tmp_path):
    """`served(built, key=value)` exports to GGUF, and then changes keys of the file."""
    gguf = need("gguf")

    def export(built, **changed):
        path, edited = tmp_path / "exported.gguf", tmp_path / "edited.gguf"
        tokspec.export(built, "gguf", path, force=True)
        writer = gguf.GGUFWriter(edited, "llama")
        for key, field in gguf.GGUFReader(path).fields.items():
            edit = changed.get(key.rpartition(".")[2], lambda value: value)
            if key.startswith("tokenizer."):
                writer.add_key_value(key, edit(field.contents()), *field.types)
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.close()
        return edited

    return export


@pytest.mark.parametrize("preset", ["chatml", "llama2", "llama3", "roberta", "t5", "bert-uncased"])
def test_an_export_matches_its_source_in_both_directions(preset, base, served):
    built = base(preset, runtimes="llama.cpp")
    path = served(built)
    for found in (tokspec.diff(built, path), tokspec.diff(path, built)):
        assert found.verdict != "incompatible", found
        assert (found.added, found.removed, found.moved) == (0, 0, 0)
        assert "A GGUF file holds no decoder" in found.notes[0]
    assert tokspec.diff(path, path).verdict == "identical"


def test_the_converters_file_matches_a_source_whose_splits_are_written_differently():
    path = llama_cpp_source() / "models" / "ggml-vocab-falcon.gguf"
    assert tokspec.diff(shared("tokenizers/falcon"), path).verdict == "compatible"


@pytest.mark.parametrize(
    ("preset", "changed", "part"),
    [
        ("chatml", {"pre": lambda _: "default"}, "pre_tokenizer"),
        ("chatml", {"merges": lambda merges: merges[1:]}, "model"),
        ("chatml", {"eos_token_id": lambda number: number - 1}, "eos_token"),
        ("chatml", {"chat_template": lambda text: text + "x"}, "chat_template"),
        ("chatml", {"token_type": lambda types: [1] * len(types)}, "token "),
        ("llama3", {"add_bos_token": lambda _: False}, "post_processor"),
        ("llama2", {"add_space_prefix": lambda _: False}, "normalizer"),
        ("llama2", {"scores": lambda scores: [-1000.0] * len(scores)}, "model"),
        ("t5", {"scores": lambda scores: [score / 2 for score in scores]}, "model"),
    ],
)
def test_a_fault_of_conversion_is_found(preset, changed, part, base, served):
    built = base(preset, runtimes="llama.cpp")
    found = tokspec.diff(built, served(built, **changed))
    assert any(change.breaks_model and change.part.startswith(part) for change in found.changes)


def test_merges_for_tokens_that_are_found_beforehand_do_not_count(base, served, tmp_path):
    content = read_json(base("llama2").path / "tokenizer.json")
    model = content["model"]
    for token in ("\t", "\t\t"):
        number = model["vocab"].setdefault(token, len(model["vocab"]))
        content["added_tokens"].append(AddedToken(number, token, special=False)._asdict())
    model["merges"].insert(0, ["\t", "\t"])
    source = save(tmp_path / "source", content, GENERIC)
    assert tokspec.diff(source, served(source)).verdict != "incompatible"
