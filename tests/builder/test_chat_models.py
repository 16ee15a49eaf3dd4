"""`chat_template: chatml` on any spec or base, and the response_template that comes with it."""

import json
import shutil
import socket
import subprocess
import time
from urllib.error import URLError
from urllib.request import ProxyHandler, Request, build_opener

import pytest
from serving import folder_in, llama_cpp, llama_cpp_source
from support import SAMPLE, contents, need, read_json, shared
from tokenizers import Tokenizer, models

import tokspec

CHATML = {"chat_template": "chatml"}
SMALL = {"model": {"vocab_size": 400}}
OWN = "{% for m in messages %}{{ m.role + ': ' + m.content + eos_token }}{% endfor %}"
USER, REPLY = {"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello there"}
PLAIN = "<|im_start|>user\nHi<|im_end|>\n<|im_start|>assistant\nHello there<|im_end|>\n"


def config_of(folder):
    return read_json(getattr(folder, "path", folder) / "tokenizer_config.json")


def parsed(tokenizer):
    """Parse the reply that a model would be trained to give."""
    need("transformers", "5.13")
    prompt = tokenizer.apply_chat_template([USER], add_generation_prompt=True, return_dict=False)
    whole = tokenizer.apply_chat_template([USER, REPLY], return_dict=False)
    return tokenizer.parse_response(whole[len(prompt) :], prefix=prompt)


@pytest.mark.slow
@pytest.mark.folder
@pytest.mark.parametrize("is_base", [False, True])
@pytest.mark.parametrize(
    ("preset", "bos"),
    [("gpt2", ""), ("roberta", "<s>"), ("llama2", "<s>"), ("llama3", "<|begin_of_text|>")],
)
def test_any_causal_tokenizer_becomes_a_chat_tokenizer(base, build, preset, bos, is_base):
    old = base(preset)
    start = {"base": old.path} if is_base else {"extends": preset, "corpus": SAMPLE, **SMALL}
    built = build(start | CHATML)
    tokenizer = built.tokenizer
    assert tokenizer.apply_chat_template([USER, REPLY], tokenize=False) == bos + PLAIN
    markers = ["<|im_start|>", "<|im_end|>"]
    order = [token for token in built.special_token_ids if token != "<mask>"]  # It comes last.
    assert order == [*(token for token in old.special_token_ids if token != "<mask>"), *markers]
    assert built.vocab_size == (old.vocab_size + 2 if is_base else 400)
    assert (tokenizer.eos_token, tokenizer.pad_token) == ("<|im_end|>", old.tokenizer.pad_token)
    settings = {"base": old.path} if is_base else {"corpus": SAMPLE}
    again = build(built.path / "tokspec.yaml", settings=settings)
    for file in ("tokenizer.json", "tokenizer_config.json"):
        assert read_json(again.path / file) == read_json(built.path / file)
    tokspec.build(start | CHATML, built.path, check=True)


@pytest.mark.parametrize("preset", ["gpt2", "llama2"])
def test_replies_are_parsed_on_any_base(base, build, preset):
    assert parsed(build({"base": base(preset).path} | CHATML).tokenizer) == REPLY


def test_a_base_without_a_pad_token_pads_with_its_old_end_token(build):
    built = build({"base": shared("vocab/r50k_base.tiktoken")} | CHATML)
    assert built.special_token_ids == {
        "<|endoftext|>": 50256,
        "<|im_start|>": 50257,
        "<|im_end|>": 50258,
    }
    assert built.bundle.roles["pad_token"] == "<|endoftext|>"


def test_a_spec_with_no_special_token_gets_all_that_it_needs(build):
    built = build({"pre_tokenizer": "ByteLevel", "model": "BPE"} | CHATML, ["a"])
    assert built.special_token_ids == {"<|im_start|>": 0, "<|im_end|>": 1, "<|pad|>": 2}


def test_markers_that_the_base_has_keep_their_ids_and_become_special(base, build):
    words = ["<|im_start|>", "<|im_end|>", "<think>"]
    old = build({"base": base("gpt2").path, "added_tokens": words})
    built = build({"base": old.path} | CHATML)
    assert built.bundle.added_ids == old.bundle.added_ids
    assert [word in built.special_token_ids for word in words] == [True, True, False]


def test_two_spare_slots_may_become_the_markers(build):
    old = build({"extends": "gpt2", "special_tokens": {"reserve": 2}, **SMALL}, SAMPLE)
    names = {"<|reserved_0|>": "<|im_start|>", "<|reserved_1|>": "<|im_end|>"}
    built = build({"base": old.path, "special_tokens": {"rename": names}} | CHATML)
    assert built.vocab_size == old.vocab_size
    assert built.tokenizer.eos_token_id == old.special_token_ids["<|reserved_1|>"]


def test_a_base_whose_template_alone_writes_bos_keeps_it(base, build):
    old = build({"base": base("gpt2").path, "chat_template": "{{ bos_token }}" + OWN})
    tokenizer = build({"base": old.path} | CHATML).tokenizer
    assert tokenizer.apply_chat_template([USER, REPLY], tokenize=False) == "<|endoftext|>" + PLAIN


def test_a_fault_of_a_new_template_is_not_blamed_on_the_base(base, build):
    old = build({"base": base("llama2"), "chat_template": "{{ bos_token }}" + OWN})
    for spec, is_blamed in (({}, True), (CHATML, False)):
        [note] = [note for note in build({"base": old, **spec}).notes if "doubled-bos" in note]
        assert ("comes from the base" in note) == is_blamed


def test_the_specs_own_eos_token_ends_the_turns(base, build):
    built = build({"base": base("gpt2").path, "special_tokens": {"eos_token": "<end>"}} | CHATML)
    assert "<|im_end|>" not in built.special_token_ids
    assert "which here is <end>" in str(built.notes)
    assert parsed(built.tokenizer) == REPLY


@pytest.mark.parametrize("preset", ["bert-cased", "t5", "word", "ctc"])
def test_a_pipeline_that_drops_line_ends_is_refused(base, build, preset):
    for start in ({"extends": preset, "corpus": SAMPLE}, {"base": base(preset).path}):
        with pytest.raises(tokspec.SpecError, match="drops line ends"):
            build(start | CHATML)


def test_a_model_that_only_reads_chats_may_accept_that(base, build):
    built = build({"base": base("bert-cased").path, "lossy": True} | CHATML)
    ids = built.tokenizer.apply_chat_template([USER], return_dict=False)
    assert built.tokenizer.decode(ids) == "[CLS] <|im_start|> user Hi <|im_end|>"


@pytest.fixture(scope="module", params=["gpt2", "llama3"])  # With a class of its own, and without.
def chat(request, base, tmp_path_factory):
    return tokspec.build({"base": base(request.param).path} | CHATML, tmp_path_factory.mktemp("a"))


def test_the_response_template_goes_wherever_its_template_goes(chat, build, tmp_path):
    folders = [tokspec.add(chat, "<x>", tmp_path / "added"), tmp_path / "exported"]
    tokspec.export(chat, "transformers", tmp_path / "exported")
    tokspec.init(from_tokenizer=chat, output=tmp_path / "kept.yaml", keep_vocab=True)
    tokspec.init(from_tokenizer=chat, output=tmp_path / "new.yaml", corpus=SAMPLE)
    folders += [build(tmp_path / "kept.yaml"), build(tmp_path / "new.yaml")]
    for folder in folders:
        assert config_of(folder)["response_template"] == config_of(chat)["response_template"]
    assert tokspec.diff(chat, folders[2]).verdict == "identical"


@pytest.mark.slow
def test_the_response_template_does_not_outlive_its_template(base, build, chat):
    stored = base("chatml").path / "tokspec.yaml"
    for templates, stays in ((OWN, False), ({"tool_use": OWN}, False), ({"title": OWN}, True)):
        for parent in ("chatml", stored):
            built = build({"extends": parent, "chat_template": templates}, ["a"])
            assert ("response_template" in config_of(built)) == stays
        built = build({"base": chat.path, "chat_template": templates})
        assert ("response_template" in config_of(built)) == stays


@pytest.mark.folder
def test_a_named_template_joins_those_of_the_base(build, chat):
    spec = {"base": chat.path, "chat_template": {"title": OWN}}
    built = build(spec)
    render = built.tokenizer.apply_chat_template
    assert render([USER, REPLY], tokenize=False).endswith(PLAIN)
    assert render([USER], chat_template="title", tokenize=False) == "user: Hi<|im_end|>"
    assert tokspec.build(spec, built.path, check=True).ok
    assert config_of(build(built.path / "tokspec.yaml")) == config_of(built)


def test_the_response_template_follows_a_new_end_token(build, chat):
    built = build({"base": chat.path, "special_tokens": {"eos_token": "<|eot|>"}})
    assert parsed(built.tokenizer) == REPLY


def test_a_renamed_slot_does_not_absorb_the_line_ends_of_chatml(base, build):
    slots = [{"content": f"<|placeholder{n}|>", "rstrip": True} for n in (1, 2)]
    old = build({"base": base("gpt2").path, "special_tokens": {"additional_special_tokens": slots}})
    names = {"<|placeholder1|>": "<|im_start|>", "<|placeholder2|>": "<|im_end|>"}
    built = build({"base": old.path, "special_tokens": {"rename": names}} | CHATML)
    ids = built.tokenizer.apply_chat_template([USER, REPLY], return_dict=False)
    assert (built.tokenizer.decode(ids), built.vocab_size) == (PLAIN, old.vocab_size)


def test_a_response_template_that_does_not_fit_gets_a_warning(base, build):
    left = config_of(base("chatml"))["response_template"]
    for keys in (
        {"chat_template": OWN, "response_template": left},
        {"special_tokens": {"eos_token": "<end>"}, "response_template": left},
        {"response_template": {"field": {}}},
    ):
        assert "response_template does not match" in str(
            build({"extends": "chatml"} | keys, ["a"]).notes
        )


def test_another_template_takes_a_response_template_of_its_own(build):
    fields = {"content": {"close": "<|im_end|>", "content_args": {"strip": True}}}
    own = {"defaults": {"role": "assistant"}, "start_anchor": "assistant: ", "fields": fields}
    built = build({"extends": "chatml", "chat_template": OWN, "response_template": own}, ["a"])
    assert config_of(built)["response_template"] == own


def test_the_response_template_follows_renamed_tokens(base, build):
    names = {"<|im_start|>": "[TURN]", "<|im_end|>": "[END]"}
    built = build({"base": base("chatml").path, "special_tokens": {"rename": names}})
    assert parsed(built.tokenizer) == REPLY


def test_a_lost_response_template_is_a_change(chat, tmp_path):
    folder = shutil.copytree(chat.path, tmp_path / "copy")
    config = {key: value for key, value in config_of(chat).items() if key != "response_template"}
    (folder / "tokenizer_config.json").write_text(json.dumps(config), "utf-8")
    found = tokspec.diff(chat, folder)
    assert found.verdict == "compatible"
    assert [change.part for change in found.changes] == ["response_template"]


CALL = {"type": "function", "function": {"name": "tide", "arguments": {"days": 1}}}
TOOL = {"name": "tide", "description": "Tides.", "parameters": {"type": "object", "properties": {}}}
MESSAGES = [
    USER,
    {"role": "assistant", "content": "", "reasoning_content": "Ask.", "tool_calls": [CALL]},
    {"role": "tool", "content": "6:10"},
    {"role": "assistant", "content": "<think>\nSo.\n</think>\n\nEarly."},
    USER,
]
TOOLS = [{"type": "function", "function": TOOL}]
OPTIONS = [{}, {"enable_thinking": False, "preserve_thinking": False}]
IN_JAVASCRIPT = """
import { readFileSync } from "node:fs";
import { PreTrainedTokenizer } from "@huggingface/transformers";
const [file, config, messages, all] = JSON.parse(readFileSync(0, "utf8"));
const tokenizer = new PreTrainedTokenizer(file, config);
console.log(JSON.stringify(all.map((options) => tokenizer.apply_chat_template(messages, options))));
"""


def test_transformers_js_renders_the_same_prompts(chat):
    project = folder_in("TOKSPEC_TRANSFORMERS_JS", "a folder where npm installed transformers.js")
    common = {"tools": TOOLS, "add_generation_prompt": True, "tokenize": False}
    options = [common | each for each in OPTIONS]
    request = json.dumps(
        [read_json(chat.path / "tokenizer.json"), config_of(chat), MESSAGES, options]
    )
    command = ["node", "--input-type=module", "-e", IN_JAVASCRIPT]
    theirs = subprocess.check_output(command, input=request.encode(), cwd=project)
    assert json.loads(theirs) == [
        chat.tokenizer.apply_chat_template(MESSAGES, **o) for o in options
    ]


@pytest.fixture(scope="module")
def chat_model(base, tmp_path_factory):
    """A base model that is resized for chats, and that says nothing but the end of a turn."""
    torch, folder = need("torch"), tmp_path_factory.mktemp("model")
    from transformers import LlamaConfig, LlamaForCausalLM

    old = shutil.copytree(base("llama3").path, folder / "base")
    shape = {"hidden_size": 32, "intermediate_size": 32, "num_attention_heads": 1}
    config = LlamaConfig(**base("llama3").model_kwargs, **shape, num_hidden_layers=1)
    LlamaForCausalLM(config).save_pretrained(old)
    before = contents(old)
    built = tokspec.build({"base": old} | CHATML, folder / "chat")
    tokspec.resize(old, built, built.path)
    assert contents(old) == before
    model = LlamaForCausalLM.from_pretrained(built.path).requires_grad_(False)
    for name, weight in model.named_parameters():
        weight.fill_("embed" in name or "norm" in name)
    model.lm_head.weight[built.tokenizer.eos_token_id] = torch.ones(32)
    model.save_pretrained(built.path)
    return built


def test_a_resized_model_stops_at_the_end_of_its_turn(chat_model):
    from transformers import AutoModelForCausalLM

    tokenizer, model = chat_model.tokenizer, AutoModelForCausalLM.from_pretrained(chat_model.path)
    options = {"add_generation_prompt": True, "return_dict": True, "return_tensors": "pt"}
    prompt = tokenizer.apply_chat_template([USER], **options)
    reply = model.generate(**prompt, max_new_tokens=5)[0, prompt["input_ids"].shape[1] :]
    assert tokenizer.decode(reply) == "<|im_end|>"


def test_llama_cpp_reads_the_same_prompts_and_stops(chat_model, tmp_path):
    need("gguf")
    file = tmp_path / "chat.gguf"
    tokspec.export(chat_model.path, "gguf", file, llama_cpp=llama_cpp_source())
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]

    def ask(path, request):
        url, data = f"http://127.0.0.1:{port}/{path}", json.dumps(request).encode()
        for _ in range(600):
            try:
                return json.load(build_opener(ProxyHandler({})).open(Request(url, data)))
            except URLError as error:
                assert getattr(error, "code", 503) == 503 and server.poll() is None
                time.sleep(0.1)  # It is still loading.
        pytest.fail("llama-server did not start")

    command = [llama_cpp("bin/llama-server"), "-m", file, "--port", str(port), "-t", "1", "--jinja"]
    server = subprocess.Popen(command, stderr=subprocess.DEVNULL)
    try:
        for options in OPTIONS:
            request = {"messages": MESSAGES, "tools": TOOLS, "chat_template_kwargs": options}
            text = ask("apply-template", request)["prompt"]
            ids = ask("tokenize", {"content": text, "add_special": True})["tokens"]
            assert ids == chat_model.tokenizer.apply_chat_template(
                MESSAGES, TOOLS, add_generation_prompt=True, return_dict=False, **options
            )
        reply = ask("v1/chat/completions", {"messages": [USER], "max_tokens": 5})
        assert reply["choices"][0]["finish_reason"] == "stop"
    finally:
        server.kill()
        server.wait()


def test_a_chat_that_the_base_cannot_encode_is_a_finding(build):
    old = Tokenizer(models.WordLevel({"a": 0, "b": 1}, "<absent>"))
    built = build({"base": old, "chat_template": "{{ messages[0].content }}"})
    assert any("comes from the base" in note for note in built.notes)


def test_chatml_beside_another_default_template_leaves_the_end_token(base, build):
    old = build({"base": base("gpt2").path, "chat_template": OWN})
    built = build({"base": old.path, "chat_template": {"other": "chatml"}})
    before, after = (t.tokenizer.apply_chat_template([USER], tokenize=False) for t in (old, built))
    assert before == after == "user: Hi<|endoftext|>"


def test_only_the_faults_that_the_bases_template_had_are_excused(base, build, chat, tmp_path):
    with pytest.raises(tokspec.CheckError, match="fails to parse"):
        build({"base": chat.path, "special_tokens": {"rename": {"<|im_start|>": "<|l'X\"|>"}}})
    faulty = shutil.copytree(base("gpt2").path, tmp_path / "faulty")
    (faulty / "chat_template.jinja").write_text("<|user|>" + OWN, "utf-8")
    built = build({"base": faulty, "chat_template": {"title": OWN}})
    assert "writes <|user|>, which is not a token" in str(built.notes)
