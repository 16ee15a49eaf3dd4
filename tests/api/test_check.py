import json
import re
from pathlib import Path

import numpy as np
import pytest
from foreign import BERT_ROLES, GENERIC, HUB_IDS, as_dict, save, stock
from support import SAMPLE, contents, need, run
from tokenizers import AddedToken, Tokenizer, normalizers, pre_tokenizers, processors

import tokspec
from tokspec import checks

ROLES = {"bos_token": "<s>", "eos_token": "</s>", "pad_token": "<pad>"}
SAY = "{% for m in messages %}{{ m.content }}{% endfor %}"


def edited(kind, change):
    """A tokenizer.json after a change by hand."""
    content = as_dict(stock(kind))
    change(content)
    return content


def after(kind, change):
    """A tokenizer after a call of the library."""
    tokenizer = stock(kind)
    change(tokenizer)
    return tokenizer


def with_stage(kind, stage, value):
    return after(kind, lambda tokenizer: setattr(tokenizer, stage, value))


def framed(single, pair="$A $B"):
    template = processors.TemplateProcessing(single, pair, [("<s>", 0)])
    return with_stage("gpt2", "post_processor", template)


def with_model(kind, **changes):
    return edited(kind, lambda content: content["model"].update(changes))


def with_tokens(kind, tokens):
    return edited(kind, lambda content: content["model"]["vocab"].update(tokens))


def without_byte(spelled):
    def rename(content):
        content["model"]["vocab"]["<gone>"] = content["model"]["vocab"].pop(spelled)

    return edited("gpt2", rename)


def with_template_token(**entry):
    return edited("bert", lambda c: c["post_processor"]["special_tokens"]["[CLS]"].update(entry))


def fault(finding, shown, tokenizer=None, config=(), **files):
    files["tokenizer"] = tokenizer or stock("gpt2")
    is_bert = "[UNK]" in str(as_dict(tokenizer) if hasattr(tokenizer, "to_str") else tokenizer)
    files["config"] = GENERIC | (BERT_ROLES if is_bert else ROLES) | dict(config)
    return pytest.param(files, finding, shown, id=f"{finding}: {shown}")


FAR_TOKEN = as_dict(stock("gpt2"))["added_tokens"][0] | {"id": 705, "content": "<x>"}
DIGITS_FIRST = pre_tokenizers.Sequence([pre_tokenizers.Digits(), pre_tokenizers.Metaspace()])
STRIPPING = {"0": {"content": "<s>", "special": True, "rstrip": True}}
FAULTS = [
    fault("error files", "byte-order mark", "\ufeff" + stock("gpt2").to_str()),
    fault("warning files", "rstrip of <s> is false", config={"added_tokens_decoder": STRIPPING}),
    fault("warning special-tokens", "split_special_tokens", config={"split_special_tokens": True}),
    fault(
        "error special-tokens",
        "in chats too",
        config={"split_special_tokens": True, "chat_template": "{{ bos_token }}" + SAY},
    ),
    fault("error files", "loading gives <s>", special_tokens_map_json={"eos_token": "<s>"}),
    fault(
        "error files",
        "leaves the old map behind",
        config={"backend": "tokenizers"},
        special_tokens_map_json={"eos_token": "<s>"},
    ),
    fault("error files", "'<s>' has id 9 in added_tokens.json", added_tokens_json={"<s>": 9}),
    fault("error files", "'old' has id 0 in vocab.txt", stock("bert"), vocab_txt="old\n"),
    fault("error files", "the key 'note'", edited("gpt2", lambda c: c.update(note=1))),
    fault(
        "warning files", "different chat", config={"chat_template": "a"}, chat_template_jinja=SAY
    ),
    fault("warning files", "add_bos_token is true", config={"add_bos_token": True}),
    fault(
        "error ids", "gives [CLS] id 7, but the tokenizer gives it 2", with_template_token(ids=[7])
    ),
    fault("error ids", "has no such token", with_template_token(tokens=["[X]"])),
    fault(
        "error ids", "gives it 700", edited("gpt2", lambda c: c["added_tokens"].append(FAR_TOKEN))
    ),
    fault("error ids", "<s> id 5", config={"added_tokens_decoder": {"5": {"content": "<s>"}}}),
    fault("error ids", "both have id 5", with_tokens("gpt2", {"twin": 5})),
    fault("error id-gaps", "no token has id 700", with_tokens("gpt2", {"<far>": 705})),
    fault(
        "error special-tokens", "'<eos>', which tokenizer.json lacks", config={"eos_token": "<eos>"}
    ),
    fault("warning special-tokens", "only transformers", config={"eos_token": "!"}),
    fault("error token-decoding", "'M�ller'", after("gpt2", lambda t: t.add_tokens(["Müller"]))),
    fault("error characters-lost", "'a~b' gives ['a', 'b']", without_byte("~")),
    fault("warning characters-lost", r"'\x00' vanish", without_byte("Ā")),
    fault("error encoding", "Missing [UNK]", with_model("bert", unk_token="<unk>")),
    fault(
        "error encoding",
        "[CLS]",
        edited("bert", lambda c: c["post_processor"]["special_tokens"].clear()),
    ),
    fault("error no-decoder", "ByteLevel", with_stage("gpt2", "decoder", None)),
    fault("error no-decoder", "WordPiece", with_stage("bert", "decoder", None)),
    fault("error round-trip", "Ġ", edited("gpt2", lambda c: c.update(decoder={"type": "Fuse"}))),
    fault("warning unreachable", "no merge produces 'zork'", with_tokens("gpt2", {"zork": 700})),
    fault("warning unreachable", "'Zork', 'a.b'", with_tokens("bert", {"Zork": 700, "a.b": 701})),
    fault("warning pad-is-eos", "both </s>", config={"pad_token": "</s>"}),
    fault("warning doubled-bos", "twice", framed("<s> $A"), {"chat_template": "<s>" + SAY}),
    fault("warning doubled-bos", "['<s>', '<s>']", framed("<s> <s> $A")),
    fault("error chat-template", "<|user|>", chat_template_jinja="<|user|>"),
    fault(
        "error chat-template",
        "fails",
        config={"chat_template": [{"name": "default", "template": "{{"}]},
    ),
    fault(
        "error saved-truncation",
        "truncated to 8 ids",
        after("gpt2", lambda t: t.enable_truncation(8)),
    ),
    fault(
        "warning saved-truncation",
        "truncated to 8 ids",
        after("gpt2", lambda t: t.enable_truncation(8)),
        config_json={"model_type": "any"},
    ),
    fault("error saved-padding", "to 8 ids", after("gpt2", lambda t: t.enable_padding(length=8))),
    fault("error model-size", "(id 699)", config_json={"vocab_size": 699}),
    fault("error model-size", "is 10", config_json={"text_config": {"vocab_size": 10}}),
    *(
        fault("error model-size", f"{name}.vocab_size", config_json={name: {"vocab_size": 10}})
        for name in ("decoder", "thinker_config", "language_config", "llm_config", "encoder")
    ),
    fault("error model-size", "unpadded_vocab_size", config_json={"unpadded_vocab_size": 10}),
    fault("error model-size", "params.json", params_json={"vocab_size": 10}),
    fault(
        "warning model-size",
        "but vocab_size",
        config_json={"vocab_size": 10, "text_config": {"vocab_size": 700}},
    ),
    fault(
        "warning model-size",
        "projector.vocab_size",
        config_json={"vocab_size": 700, "projector": {"vocab_size": 10}},
    ),
    fault(
        "error model-size",
        "decoder.vocab_size",
        config_json={"encoder": {"vocab_size": 700}, "decoder": {"vocab_size": 10}},
    ),
    fault("warning model-ids", "</s> has id 1", config_json={"eos_token_id": [0, 2]}),
    fault("warning model-ids", "generation_config", generation_config_json={"eos_token_id": 2}),
    fault("warning model-ids", "the id 900", generation_config_json={"bad_words_ids": [[1, 900]]}),
    fault("warning model-ids", "the id 900", config_json={"forced_decoder_ids": [[1, 900]]}),
    fault("warning model-ids", "the id 900", config_json={"image_token_index": 900}),
    fault(
        "warning token-decoding",
        "'aKubernetes a'",
        after("gpt2", lambda t: t.add_tokens([AddedToken("Kubernetes", lstrip=True)])),
    ),
    fault(
        "error transformers-4", "TokenizersBackend", config={"tokenizer_class": "TokenizersBackend"}
    ),
    fault("error transformers-4", "is a list", config={"extra_special_tokens": []}),
    fault("warning transformers-4", "no file names", config={"tokenizer_class": None}),
    fault("warning custom-code", "auto_map", config={"auto_map": {}}),
    fault(
        "error rebuilt-pipeline", "4.57 takes add_prefix_space", config={"add_prefix_space": True}
    ),
    fault("warning tokenizers-1", "dropout", with_model("gpt2", dropout=0.1)),
    fault("warning tokenizers-1", "unknown token <unk>", with_model("gpt2", unk_token="<unk>")),
    fault("warning tokenizers-1", "$B $A", framed("$A", "$B $A")),
    fault(
        "warning tokenizers-1",
        "Metaspace after Digits",
        with_stage("bert", "pre_tokenizer", DIGITS_FIRST),
    ),
    fault(
        "warning tokenizers-1",
        "before a WordPiece",
        with_stage("bert", "pre_tokenizer", pre_tokenizers.ByteLevel()),
    ),
    fault(
        "warning tokenizers-1",
        "lacks <0x01>",
        with_model("gpt2", byte_fallback=True, vocab={"<0x00>": 0}, merges=[]),
    ),
]


@pytest.mark.parametrize(("files", "finding", "shown"), FAULTS)
def test_a_fault_is_found_with_what_fails_and_the_fix(files, finding, shown, tmp_path):
    before = contents(save(tmp_path, **files))
    report = tokspec.check(tmp_path)
    found = [f.message for f in report.findings if f"{f.severity} {f.check}" == finding]
    assert any(shown in message for message in found), report
    assert all(len(f.message.splitlines()) == 2 for f in report.findings)
    assert not (report.ok and finding.startswith("error"))
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    ("tokenizer", "template", "wanted"),
    [
        (with_template_token(ids=[7]), None, {("ids", "[CLS]")}),
        (
            stock("gpt2"),
            "<|a|><|b|>" + SAY,
            {("chat-template", "<|a|>"), ("chat-template", "<|b|>")},
        ),
        (
            after("gpt2", lambda t: t.add_tokens([f"ü{n}" for n in range(30)])),
            None,
            {("token-decoding", f"ü{n}") for n in range(20, 30)},
        ),
    ],
    ids=["ids", "markers", "the last of many tokens"],
)
def test_a_finding_names_the_token_that_it_concerns(tokenizer, template, wanted, tmp_path):
    findings = tokspec.check(
        save(tmp_path, tokenizer, GENERIC, chat_template_jinja=template)
    ).findings
    assert {(finding.check, finding.subject) for finding in findings} == wanted


@pytest.mark.parametrize(("rows", "is_ok"), [(699, False), (700, True)])
def test_the_weights_must_have_a_row_for_each_id(rows, is_ok, tmp_path):
    save(tmp_path, stock("gpt2"), GENERIC | ROLES, config_json={"vocab_size": 700})
    tensors = {"model.embed_tokens.weight": np.zeros((rows, 4)), "mlp.weight": np.zeros((900, 4))}
    need("safetensors.numpy").save_file(tensors, tmp_path / "model.safetensors")
    assert tokspec.check(tmp_path).ok == is_ok


def test_the_manual_leads_from_each_check_to_its_file():
    manual = (Path(__file__).parents[2] / "docs" / "check.md").read_text("utf-8")
    names = re.findall(r"`([\w-]+)`", " ".join(re.findall(r"(?m)^\| (`.*?) \|", manual)))
    assert len(names) > 20
    shared = re.findall(r"(?m)^ +(\w+) +(.*)", checks.__doc__)
    for name in names:
        listed = [file for file, held in shared if name in re.findall(r"[\w-]+", held)]
        for file in listed or [name.replace("-", "_")]:
            assert f'"{name}"' in Path(checks.__path__[0], f"{file}.py").read_text("utf-8")


@pytest.mark.parametrize(("kind", "roles"), [("gpt2", ROLES), ("bert", BERT_ROLES)])
def test_a_sound_tokenizer_has_no_findings(kind, roles, tmp_path):
    stock(kind).model.save(str(tmp_path))
    model = {"vocab_size": 768, "type_vocab_size": 2, "audio_config": {"vocab_size": 10}}
    model["decoder"] = {"vocab_size": 10, "num_codebooks": 4}
    save(tmp_path, stock(kind), GENERIC | roles, config_json=model)
    assert tokspec.check(tmp_path, SAMPLE).findings == []


@pytest.mark.parametrize("name", ["bert-cased", "roberta", "llama2", "t5", "chatml", "word"])
def test_a_built_folder_has_no_findings(name, build):
    built = build(name, [SAMPLE], settings=["model.vocab_size=900"])
    assert tokspec.check(built).findings == []


@pytest.mark.hub
@pytest.mark.parametrize("name", HUB_IDS)
def test_a_hub_tokenizer_has_no_errors(name):
    report = tokspec.check(name, SAMPLE)
    assert report.ok, report


@pytest.mark.parametrize(
    ("tokenizer", "config", "model_type"),
    [
        (stock("gpt2"), GENERIC, "qwen2"),
        (stock("bert"), {"tokenizer_class": "BertTokenizer", "do_lower_case": False}, "bert"),
    ],
    ids=["qwen2", "bert"],
)
def test_a_rebuilt_pipeline_is_shown_as_transformers_gives_it(
    tokenizer, config, model_type, tmp_path
):
    need("transformers", "5")
    from transformers import AutoTokenizer

    tokenizer.normalizer = tokenizer.normalizer or normalizers.Lowercase()
    save(tmp_path, tokenizer, config, config_json={"model_type": model_type})
    (finding,) = [f for f in tokspec.check(tmp_path).findings if f.check == "rebuilt-pipeline"]
    tokens = AutoTokenizer.from_pretrained(tmp_path).tokenize("The cat sat.")
    assert f"'The cat sat.' gives {tokens}, not" in finding.message


def test_own_text_shows_unknown_tokens_and_lost_marks(tmp_path):
    (tmp_path / "text.jsonl").write_text('{"text": "schön Ж"}\n', "utf-8")
    report = tokspec.check(save(tmp_path, stock("bert"), GENERIC), tmp_path / "text.jsonl")
    unknown, marks = report.findings
    assert "[UNK], for 'Ж'" in unknown.message
    assert "'schön' becomes 'schon'" in marks.message


def test_the_command_exits_with_1_for_an_error_but_not_for_a_warning(tmp_path):
    save(tmp_path, stock("gpt2"), GENERIC | ROLES | {"pad_token": "</s>"})
    result = run("check", tmp_path)
    assert result.returncode == 0
    assert result.stdout.endswith(": no errors, 1 warning.\n")

    result = run("check", save(tmp_path, config_json={"vocab_size": 5}), "--json")
    report = json.loads(result.stdout)
    assert (result.returncode, report["ok"]) == (1, False)
    assert [(f["check"], f["severity"]) for f in report["findings"]] == [
        ("model-size", "error"),
        ("pad-is-eos", "warning"),
    ]


@pytest.mark.parametrize("command", [tokspec.check, tokspec.compare])
def test_a_text_that_cannot_be_used_is_refused_in_its_own_terms(command, build, tmp_path):
    built, empty = build("character", SAMPLE), tmp_path / "empty.txt"
    empty.touch()
    with pytest.raises(tokspec.InputError, match="is empty"):
        command(built, text=empty)
    with pytest.raises(tokspec.Error, match=r"text: .* should be a path"):
        command(built, text={"path": ""})


@pytest.mark.parametrize(("token", "found"), [("▁▁▁", 0), ("▁<PRE>", 0), ("<end▁of▁text>", 1)])
def test_a_marker_at_the_edge_of_an_added_token_may_decode_as_a_space(token, found, base, tmp_path):
    tokenizer = Tokenizer.from_file(str(base("llama2").path / "tokenizer.json"))
    tokenizer.add_tokens([AddedToken(token, normalized=False)])
    findings = tokspec.check(save(tmp_path, tokenizer, GENERIC)).findings
    assert [finding.check for finding in findings] == ["token-decoding"] * found


def test_an_added_word_that_the_models_class_decodes_wrongly_is_an_error(build):
    need("transformers", "5")
    spec = {"extends": "chatml", "added_tokens": ["Müllerstraße"], "lossy": True}
    folder = build(spec, ["a"]).path
    assert tokspec.check(folder).ok
    (folder / "config.json").write_text(json.dumps({"model_type": "qwen2"}))
    errors = [finding for finding in tokspec.check(folder).findings if finding.severity == "error"]
    assert "'Müllerstraße' decodes as 'M\ufffdllerstra\ufffde'" in errors[0].cause


def test_a_side_that_transformers_refuses_is_named(tmp_path):
    folder = save(tmp_path, stock("gpt2"), GENERIC | {"padding_side": "Left"})
    with pytest.raises(tokspec.InputError, match='padding_side cannot be "Left"'):
        tokspec.check(folder)
