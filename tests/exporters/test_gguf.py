"""Whole models, through llama.cpp's own converter."""

import subprocess
import sys

import pytest
from foreign import save
from serving import ask_llama, differing, llama_cpp, llama_cpp_source, llama_ids, sentences
from support import SAMPLE, contents, corpus_sample, need, run, shared

import tokspec

SMOLLM = "HuggingFaceTB/SmolLM2-135M-Instruct"


def with_model(built, spare_rows=0):
    need("torch")
    from transformers import LlamaConfig, LlamaForCausalLM

    shape = {"hidden_size": 32, "intermediate_size": 32, "num_attention_heads": 1}
    kwargs = built.model_kwargs | {"vocab_size": built.vocab_size + spare_rows}
    LlamaForCausalLM(LlamaConfig(**kwargs, **shape, num_hidden_layers=1)).save_pretrained(
        built.path
    )
    return built.path


@pytest.mark.hub
def test_an_extended_model_gives_the_same_greedy_reply(build, tmp_path):
    torch = need("torch")
    from transformers import AutoModelForCausalLM

    built = build({"base": SMOLLM, "adapt": {"extend_by": 500}}, corpus_sample("ru"))
    folder, file = tmp_path / "model", tmp_path / "model.gguf"
    tokspec.resize(SMOLLM, built, folder)
    tokspec.export(folder, "gguf", file, llama_cpp=llama_cpp_source(), outtype="f32")
    question = [{"role": "user", "content": "Translate into English: Сегодня хорошая погода."}]
    prompt = built.tokenizer.apply_chat_template(
        question, tokenize=False, add_generation_prompt=True
    )
    inputs = built.tokenizer(prompt, return_tensors="pt")
    assert inputs.input_ids.max() >= built.vocab_size - 500
    model = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    ids = model.generate(**inputs, max_new_tokens=16, do_sample=False)[
        0, inputs.input_ids.numel() :
    ]
    reply = built.tokenizer.decode(ids, skip_special_tokens=True)

    options = ["-n", "16", "--temp", "0", "-t", "1", "-c", "256", "-no-cnv", "--no-display-prompt"]
    command = [llama_cpp("bin/llama-completion"), "-m", file, "-p", prompt, *options]
    done = subprocess.run(command, capture_output=True, check=True, stdin=subprocess.DEVNULL)
    assert len(ids) > 3
    assert done.stdout.decode().replace("[end of text]", "").strip() == reply.strip()


def test_a_new_vocabulary_is_converted_with_spare_rows_and_no_edit(build, tmp_path):
    gguf, source = need("gguf"), llama_cpp_source()
    built = build("chatml", SAMPLE, settings={"model.vocab_size": 600})
    folder, file = with_model(built, spare_rows=8), tmp_path / "a {b}.gguf"
    file.write_bytes(b"mine")
    before = {path: path.stat().st_mtime_ns for path in source.rglob("*")}
    command = ("export", folder, "--to", "gguf", "--llama-cpp", source, "-o", file)
    assert "exists already" in run(*command).stderr
    assert run(*command, "--force").returncode == 0
    assert (tmp_path / "a {b}.gguf.backup-1").read_bytes() == b"mine"
    assert {path: path.stat().st_mtime_ns for path in source.rglob("*")} == before
    reader = gguf.GGUFReader(file)
    assert len(reader.fields["tokenizer.ggml.tokens"].data) == 608
    assert "token_embd.weight" in [tensor.name for tensor in reader.tensors]
    assert differing(sentences(), llama_ids(file, sentences()), built.bundle.backend) == []


def fields_of(file):
    fields = need("gguf").GGUFReader(file).fields
    return {key: fields[key].contents() for key in fields if key.startswith("tokenizer.")}


@pytest.mark.hub
def test_a_reranker_keeps_every_field_of_the_converters_and_its_separators(tmp_path):
    from huggingface_hub import snapshot_download
    from transformers import AutoTokenizer

    need("torch")
    patterns = ["*.json", "*.txt", "model.safetensors"]
    folder = snapshot_download("cross-encoder/ms-marco-MiniLM-L6-v2", allow_patterns=patterns)
    ours, theirs = tmp_path / "ours.gguf", tmp_path / "theirs.gguf"
    tokspec.export(folder, "gguf", ours, llama_cpp=llama_cpp_source())
    converter = llama_cpp_source() / "convert_hf_to_gguf.py"
    command = [sys.executable, "-B", converter, folder, "--vocab-only", "--outfile", theirs]
    subprocess.run(command, check=True, capture_output=True)
    assert fields_of(ours).items() >= fields_of(theirs).items()
    wanted = AutoTokenizer.from_pretrained(folder)("the cat", "a dog")["input_ids"]
    assert ask_llama(ours, "pair", ["the cat", "a dog"]) == wanted


def test_the_ids_that_the_converter_writes_by_rote_end_nothing(build, tmp_path):
    """It takes every Llama with 32,016 rows for CodeLlama, whose token 32,010 ends a turn."""
    tokens = {"additional_special_tokens": [f"<entity_{number}>" for number in range(17)]}
    built = build({"base": shared("vocab/mistral_tokenizer_v1.model"), "special_tokens": tokens})
    # The last token has no row, like the image token of the smallest Gemma 3.
    folder, file = with_model(built, spare_rows=-1), tmp_path / "model.gguf"
    save(folder, config=built.bundle.config | {"image_token": "<entity_16>"})
    tokspec.export(folder, "gguf", file, llama_cpp=llama_cpp_source())
    assert len(fields_of(file)["tokenizer.ggml.tokens"]) == 32_016
    assert ask_llama(file, "ends") == [built.tokenizer.eos_token_id]


def test_a_resized_model_gets_the_model_file_of_its_new_tokenizer(build, tmp_path):
    old = build("llama2", SAMPLE, settings={"model.vocab_size": 600})
    new = build({"base": with_model(old), "adapt": {"extend_by": 20}}, SAMPLE)
    tokspec.resize(old.path, new, tmp_path / "resized")
    assert (
        contents(tmp_path / "resized")["tokenizer.model"] == contents(new.path)["tokenizer.model"]
    )


def test_what_cannot_be_converted_gives_its_cause_and_writes_nothing(build, tmp_path):
    built = build("chatml", SAMPLE, settings={"model.vocab_size": 600})
    checkout, output = tmp_path / "checkout", tmp_path / "new" / "model.gguf"
    checkout.mkdir()

    def refusal(to="gguf", **options):
        with pytest.raises(tokspec.InputError) as raised:
            tokspec.export(built, to, output, **{"llama_cpp": checkout} | options)
        assert contents(output.parent) == {}
        return raised.value.cause

    assert "holds no convert_hf_to_gguf.py" in refusal()
    (checkout / "convert_hf_to_gguf.py").write_text("import a_missing_package")
    assert "with a model's config.json" in refusal()
    assert "is for gguf" in refusal("tiktoken")
    assert "for a model's weights" in refusal(llama_cpp=None, outtype="f16")
    (built.path / "config.json").write_text('{"vocab_size": 500}')
    assert "500" in refusal()
    (built.path / "config.json").write_text('{"vocab_size": 600}')
    assert "No module named 'a_missing_package'" in refusal()
