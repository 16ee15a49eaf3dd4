import shutil

import pytest
from serving import differing, llama_cpp_source, llama_ids, sentences
from support import need

import tokspec
from tokspec.formats.gguf.metadata import read_metadata
from tokspec.formats.loader import load_tokenizer
from tokspec.formats.probes import TRIAL_TEXTS


def published(name):
    return llama_cpp_source() / "models" / f"ggml-vocab-{name}.gguf"


def write(path, fields, **options):
    """Write a GGUF file with the library, and a tensor after the keys."""
    gguf, numpy = need("gguf"), need("numpy")
    writer = gguf.GGUFWriter(path, "llama", **options)
    for key, value in fields.items():
        add = {str: writer.add_string, bool: writer.add_bool, int: writer.add_uint32}
        add.get(type(value), writer.add_array)(f"tokenizer.ggml.{key}", value)
    writer.add_tensor("weights", numpy.zeros((4, 8), "float32"))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path


SMALL = {"model": "gpt2", "pre": "gpt-2", "tokens": ["a", "b", "ab"], "merges": ["a b"]}


@pytest.mark.parametrize(
    "name",
    [
        "bert-bge",
        "deepseek-coder",
        "deepseek-llm",
        "falcon",
        "gemma-4",
        "llama-spm",
        "mpt",
        "qwen35",
    ],
)
def test_a_published_file_gives_the_ids_that_llama_cpp_expects_of_itself(name):
    path, separator = published(name), "\n__ggml_vocab_test__\n"
    inputs, outputs = (path.with_suffix(f".gguf.{end}").read_bytes() for end in ("inp", "out"))
    texts = inputs.decode().removesuffix(separator).split(separator)
    expected = [list(map(int, line.split())) for line in outputs.splitlines()]
    assert differing(texts, expected, load_tokenizer(path).backend, add_special_tokens=False) == []


@pytest.mark.parametrize("name", ["phi-3", "gpt-neox", "nomic-bert-moe", "starcoder"])
def test_special_tokens_and_the_frame_are_as_in_llama_cpp(name):
    bundle = load_tokenizer(published(name))
    added = list(bundle.added_ids)
    chats = [f"{token}a {token} b\n{token}" for token in added[:3] + added[-3:]]
    texts = [*chats, *TRIAL_TEXTS, *sentences(500)]
    assert differing(texts, llama_ids(published(name), texts), bundle.backend) == []


def test_the_converters_padding_is_no_token(tmp_path):
    tokens, types = ["a", "b", "ab", "[PAD3]", "<x>", "[PAD5]"], [1, 1, 1, 5, 3, 5]
    path = write(tmp_path / "a.gguf", SMALL | {"tokens": tokens, "token_type": types})
    assert load_tokenizer(path).vocabulary.tokens == ["a", "b", "ab", "<|reserved_0|>", "<x>"]


def test_a_user_defined_run_of_spaces_gets_its_markers_back(tmp_path):
    fallback = [f"<0x{byte:02X}>" for byte in range(256)]
    fields = {
        "model": "llama",
        "tokens": ["<unk>", "<s>", "</s>", "a", "▁", "▁a", "  ", *fallback],
        "scores": [0.0] * 263,
        "token_type": [2, 3, 3, 1, 1, 1, 4, *[6] * 256],
        "add_space_prefix": False,
    }
    bundle = load_tokenizer(write(tmp_path / "a.gguf", fields))
    assert bundle.backend.encode("a a   a").tokens == ["<s>", "a", "▁a", "▁▁", "▁a"]


def test_a_file_is_known_by_its_content_in_either_byte_order(tmp_path):
    big = write(tmp_path / "big.gguf", SMALL, endianess=need("gguf").GGUFEndian.BIG)
    blob = write(tmp_path / "sha256-0123", SMALL)
    assert read_metadata(big) == read_metadata(blob)
    assert (
        load_tokenizer(blob).encode("aba").ids == load_tokenizer(tmp_path).ids_of(["aba"]) == [2, 0]
    )


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({}, "holds no vocabulary"),
        (SMALL | {"model": "rwkv"}, "of the kind 'rwkv'"),
        (SMALL | {"pre": "next-year"}, "'next-year', which tokspec does not know"),
        (SMALL | {"tokens": ["a", "a"]}, "lists the token 'a' twice"),
        (SMALL | {"token_type": [1]}, "more tokens than scores or types"),
    ],
)
def test_an_unreadable_vocabulary_is_refused_with_its_cause(fields, cause, tmp_path):
    with pytest.raises(tokspec.InputError, match=cause):
        load_tokenizer(write(tmp_path / "a.gguf", fields))


def test_only_the_start_of_a_file_is_needed(tmp_path):
    path = write(tmp_path / "a.gguf", SMALL)
    data = path.read_bytes()
    end = data.index(b"a b") + 3
    path.write_bytes(data[:end])
    assert load_tokenizer(path).size == 3
    for size in range(4, end):
        path.write_bytes(data[:size])
        with pytest.raises(tokspec.InputError, match="ends before its vocabulary"):
            load_tokenizer(path)


def test_a_gguf_file_can_be_a_base(build, tmp_path):
    path = shutil.copy(published("llama-spm"), tmp_path / "served.gguf")
    built = build({"base": path, "special_tokens": {"pad_token": "<pad>"}})
    assert built.tokenizer("Hello world")["input_ids"] == [1, 15043, 3186]
    assert (built.tokenizer.eos_token, built.tokenizer.pad_token_id) == ("</s>", 32000)
    assert tokspec.check(path).findings == []


def test_the_key_for_nfc_changes_only_unigram(tmp_path):
    fields = {"model": "t5", "tokens": ["<pad>", "</s>", "<unk>", "é"], "normalizer.nfc": True}
    unigram = load_tokenizer(write(tmp_path / "a.gguf", fields))
    assert unigram.encode("e\u0301").tokens == ["é"]
    bpe = load_tokenizer(write(tmp_path / "b.gguf", SMALL | {"normalizer.nfc": True}))
    assert bpe.steps("normalizer") == []
