"""tokspec resize, and add --model."""

import json
import shutil

import pytest
from support import SAMPLE, contents, need, read_json, run

import tokspec

LINES = SAMPLE.read_text("utf-8").splitlines()
SMALL = {
    "hidden_size": 8,
    "intermediate_size": 16,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
}
MARKER = {"special_tokens": {"additional_special_tokens": ["[E1]"]}}


@pytest.fixture(scope="module")
def torch():
    return need("torch")


@pytest.fixture
def saved(torch, base, tmp_path):
    """A tiny model with random weights, saved beside a preset's tokenizer."""
    import transformers

    def save(architecture, preset, dtype=torch.float32, shard="1GB", **settings):
        kind, tokenizer = getattr(transformers, architecture), base(preset).tokenizer
        ids = {f"{r}_token_id": getattr(tokenizer, f"{r}_token_id") for r in ("bos", "eos", "pad")}
        torch.manual_seed(0)
        model = kind(kind.config_class(**{"vocab_size": 800, **SMALL, **ids, **settings}))
        for parameter in model.parameters():
            parameter.data.normal_()
        folder = shutil.copytree(base(preset).path, tmp_path / "model")
        model.to(dtype).save_pretrained(folder, max_shard_size=shard)
        return folder

    return save


def load(folder):
    import transformers

    kind = getattr(transformers, read_json(folder / "config.json")["architectures"][0])
    model, problems = kind.from_pretrained(folder, output_loading_info=True)
    assert not any(problems.values())
    return model


def logits(model, ids):
    import torch

    inputs = {"input_ids": torch.tensor([ids])}
    inputs |= {"decoder_input_ids": inputs["input_ids"]} if model.config.is_encoder_decoder else {}
    with torch.no_grad():
        return model(**inputs).logits[0]


def assert_same_logits(old_model, new_model, old_ids, built):
    import torch

    path = built.path / "id_map.json"
    same = {row: row for row in range(old_model.config.vocab_size)}
    moves = {int(was): now for was, now in read_json(path).items()} if path.exists() else same
    before, after = logits(old_model, old_ids), logits(new_model, [moves[i] for i in old_ids])
    assert after.shape[1] == built.vocab_size
    torch.testing.assert_close(after[:, [*moves.values()]], before[:, [*moves]], atol=2e-4, rtol=0)


@pytest.mark.parametrize(
    ("architecture", "preset", "settings"),
    [
        ("BertForMaskedLM", "bert-uncased", {"max_position_embeddings": 800}),
        ("LlamaForCausalLM", "llama2", {"tie_word_embeddings": False, "intermediate_size": 800}),
        ("GPT2LMHeadModel", "gpt2", {"shard": "8KB"}),
        (
            "BartForConditionalGeneration",
            "roberta",
            {"encoder_attention_heads": 2, "decoder_attention_heads": 2, "decoder_layers": 1},
        ),
    ],
)
def test_kept_tokens_keep_their_logits(
    saved, build, base, tmp_path, architecture, preset, settings
):
    model = saved(architecture, preset, **settings)
    built = build({"base": model, "adapt": {"prune_to": 600, "extend_by": 20}, **MARKER}, LINES)
    resized = tokspec.resize(model, built, tmp_path / "resized")
    new = load(resized.path)
    assert_same_logits(load(model), new, base(preset).tokenizer.encode("the and of"), built)
    assert contents(built.path).items() <= contents(resized.path).items()
    for config in filter(None, (new.config, getattr(new, "generation_config", None))):
        assert config.eos_token_id == built.tokenizer.eos_token_id
        assert config.pad_token_id == built.tokenizer.pad_token_id


def test_the_weights_get_the_usual_rights_and_the_users_own_files_stay(saved, build):
    model = saved("GPT2LMHeadModel", "gpt2")
    (model / "LICENSE").write_text("the model's")
    built = build({"base": model, **MARKER})
    (built.path / "LICENSE").write_text("mine")
    tokspec.resize(model, built, built.path)
    assert contents(built.path)["LICENSE"] == b"mine"
    assert "model.safetensors" in contents(built.path)
    assert len({path.stat().st_mode for path in built.path.iterdir()}) == 1


def test_a_new_row_is_the_mean_of_its_pieces(saved, build, base, torch, tmp_path):
    model = saved("BertForMaskedLM", "bert-uncased", tie_word_embeddings=False)
    spec = {"base": model, "adapt": {"extend_by": 1}, "added_tokens": ["riverside"]}
    built = build(spec, ["bzq czq dzq"] * 3 + ["z q"] * 2)
    old, new = load(model), load(tokspec.resize(model, built, tmp_path / "resized").path)
    tokenizer = base("bert-uncased").tokenizer
    assert built.bundle.model.ids["##zq"] == 800
    for row, pieces in {800: ["##z", "##q"], 801: tokenizer.tokenize("riverside")}.items():
        ids = tokenizer.convert_tokens_to_ids(pieces)
        for name in ("word_embeddings.weight", "decoder.weight", "decoder.bias"):
            was, now = (next(v for k, v in m.state_dict().items() if name in k) for m in (old, new))
            torch.testing.assert_close(now[row], was[ids].mean(0))


def test_spare_rows_are_used_first_and_the_dtype_stays(saved, torch, tmp_path):
    from safetensors.torch import load_file

    model = saved("GPT2LMHeadModel", "gpt2", torch.bfloat16, vocab_size=832)
    assert "the resized model" in run("add", model, "<x>", "-o", tmp_path / "out", "--model").stdout
    old, new = (
        load_file(folder / "model.safetensors")["transformer.wte.weight"]
        for folder in (model, tmp_path / "out")
    )
    assert (new.shape, new.dtype) == (old.shape, torch.bfloat16)
    assert (old != new).any(1).nonzero().flatten().tolist() == [800]


def test_a_tokenizer_in_memory_is_resized_to_and_held(saved, tmp_path):
    model = saved("GPT2LMHeadModel", "gpt2")
    renamed = {"special_tokens": {"rename": {"<|pad|>": "<fill>"}}}
    added = tokspec.add(tokspec.build({"base": model, **renamed}, save=False), "<x>", save=False)
    assert tokspec.resize(model, added.tokenizer, tmp_path / "live").rows == 801
    resized = tokspec.resize(model, added, tmp_path / "out")
    assert resized.new_tokens == 1  # Its record tells of the renamed token.
    shutil.rmtree(resized.path)
    assert len(resized.tokenizer) == 801 and tokspec.check(resized).ok


def test_a_new_role_reaches_both_configs(saved, build, base, tmp_path):
    model, end = saved("GPT2LMHeadModel", "gpt2"), base("gpt2").tokenizer.eos_token_id
    (model / "generation_config.json").write_text(json.dumps({"eos_token_id": [end, 10]}))
    built = build({"base": model, "special_tokens": {"eos_token": "<stop>"}})
    folder = tokspec.resize(model, built, built.path).path
    assert read_json(folder / "config.json")["eos_token_id"] == 800
    assert read_json(folder / "generation_config.json")["eos_token_id"] == [800, 10]


def test_pickled_weights_stay_tied_and_keep_what_the_model_does_not_use(saved, torch, tmp_path):
    model = saved("GPT2LMHeadModel", "gpt2")
    torch.save(load(model).state_dict() | {"probe": torch.ones(3)}, model / "pytorch_model.bin")
    (model / "model.safetensors").unlink()
    built = tokspec.add(model, "<x>", tmp_path / "out", model=True)
    weights = torch.load(built.path / "pytorch_model.bin")
    assert weights["lm_head.weight"].data_ptr() == weights["transformer.wte.weight"].data_ptr()
    assert (len(weights["lm_head.weight"]), len(weights["probe"])) == (801, 3)


def test_a_model_follows_two_additions_in_a_row(saved, tmp_path):
    model = saved("GPT2LMHeadModel", "gpt2")
    built = tokspec.add(tokspec.add(model, "<x>", tmp_path / "first"), "<y>", tmp_path / "out")
    assert tokspec.resize(model, built, tmp_path / "resized").rows == 802
    before, after = (logits(load(folder), [5, 6]) for folder in (model, tmp_path / "resized"))
    assert before.allclose(after[:, :800], atol=1e-4)


def test_a_model_saved_without_its_tokenizer_is_resized_from_the_base(saved, base, tmp_path):
    model = saved("GPT2LMHeadModel", "gpt2")
    (model / "tokenizer.json").unlink()
    built = tokspec.add(base("gpt2"), "<x>", tmp_path / "out")
    assert tokspec.resize(model, built, tmp_path / "resized").rows == 801


def test_what_cannot_be_resized_is_refused_and_nothing_is_written(saved, base, tmp_path):
    model, output = saved("GPT2LMHeadModel", "gpt2"), tmp_path / "resized"
    right = tokspec.add(model, "<x>", tmp_path / "right")
    (model / "model.safetensors").write_bytes(b"cut short")
    before = contents(tmp_path)
    for arguments, message in [
        ((base("gpt2").path, right, output), "has no config.json"),
        ((model, right, model), "always a copy"),
        ((model, right, output), "cannot be read as weights"),
    ]:
        with pytest.raises(tokspec.InputError, match=message):
            tokspec.resize(*arguments)
    with pytest.raises(tokspec.InputError, match="is not a model"):
        tokspec.add(base("gpt2"), "<x>", output, model=True)
    assert contents(tmp_path) == before
    assert not output.exists()


@pytest.mark.hub
@pytest.mark.parametrize(
    ("name", "loader"),
    [
        ("distilbert/distilgpt2", "AutoModelForCausalLM"),
        ("google-bert/bert-base-uncased", "AutoModelForMaskedLM"),
    ],
)
def test_a_published_model_keeps_its_logits(torch, build, tmp_path, name, loader):
    import transformers

    built = build({"base": name, "adapt": {"prune_to": 9000, "extend_by": 50}, **MARKER}, LINES)
    folder = tokspec.resize(name, built, tmp_path / "resized").path
    old, new = (getattr(transformers, loader).from_pretrained(each) for each in (name, folder))
    text = "the river is in the house."
    old_ids, new_ids = (
        transformers.AutoTokenizer.from_pretrained(each).encode(text) for each in (name, folder)
    )
    assert new_ids == built.tokenizer.encode(text)
    assert_same_logits(old, new, old_ids, built)


def test_a_model_follows_a_build_that_was_forced_over_its_own_tokenizer(saved, tmp_path):
    folder = saved("LlamaForCausalLM", "llama2")
    old = load(folder)
    spec = {"base": folder, "adapt": {"prune_to": 500}}
    built = tokspec.build(spec, folder, corpus=LINES, force=True)
    tokspec.resize(folder, built, tmp_path / "resized")
    assert_same_logits(old, load(tmp_path / "resized"), [1, 2, 40], built)


def test_force_resizes_in_place_and_keeps_the_old_model(saved):
    folder = saved("LlamaForCausalLM", "llama2")
    before = contents(folder)
    with pytest.raises(tokspec.InputError, match="force=True"):
        tokspec.add(folder, "[E1]", folder, model=True)
    for size, token in enumerate(["[E1]", "[E2]"], 801):
        tokspec.add(folder, token, folder, model=True, force=True)
        assert load(folder).config.vocab_size == size
    assert contents(f"{folder}.backup-1") == before


@pytest.mark.parametrize("resizes", [False, True])
def test_notes_call_a_model_unfit_only_if_it_is_left_so(saved, caplog, resizes):
    folder = saved("LlamaForCausalLM", "llama2")
    built = tokspec.add(folder, "[E1]", folder, model=resizes, force=True)
    for said in (caplog.text, " ".join(built.notes)):
        assert f"to {folder}.backup-1" in said
        assert ("would crash" in said) != resizes
        assert ("cannot use the new tokenizer" in said) != resizes


@pytest.mark.parametrize("command", ["build", "export"])
def test_a_model_follows_any_tokenizer_that_was_forced_over_its_own(
    saved, base, build, tmp_path, command
):
    folder = saved("LlamaForCausalLM", "llama2")
    spec = {"base": base("llama2").path, "adapt": {"prune_to": 500}}
    old, pruned = load(folder), build(spec, LINES)
    if command == "export":
        tokspec.export(pruned, "transformers", folder, force=True)
    else:
        tokspec.build(spec, folder, corpus=LINES, force=True)
        tokspec.build(spec, folder, corpus=LINES)
    for output in (tmp_path / "copy", folder, tmp_path / "copy of the resized"):
        tokspec.resize(folder, folder, output, force=True)
        assert_same_logits(old, load(output), [1, 2, 40], pruned)


def test_a_forced_out_tokenizer_is_known_by_the_weights_and_not_by_file_times(
    saved, base, build, tmp_path
):
    folder = saved("LlamaForCausalLM", "llama2")
    spec = {"base": base("llama2").path, "adapt": {"prune_to": 500}}
    old, pruned = load(folder), build(spec, LINES)
    tokspec.export(pruned, "transformers", folder, force=True)
    copy = shutil.copytree(folder, tmp_path / "elsewhere" / folder.name, copy_function=shutil.copy)
    with pytest.raises(tokspec.InputError, match="its backup is gone"):
        tokspec.resize(copy, pruned, tmp_path / "resized")
    shutil.copytree(f"{folder}.backup-1", f"{copy}.backup-1")
    (copy / "model.safetensors").touch()
    tokspec.resize(copy, pruned, tmp_path / "resized")
    assert_same_logits(old, load(tmp_path / "resized"), [1, 2, 40], pruned)


def test_the_backup_of_a_tokenizer_with_the_same_ids_is_not_needed(saved, base, build, tmp_path):
    folder = saved("LlamaForCausalLM", "llama2")
    same_ids = build({"base": base("llama2").path, "model_max_length": 64})
    tokspec.export(same_ids, "transformers", folder, force=True)
    shutil.rmtree(f"{folder}.backup-1")
    assert tokspec.resize(folder, same_ids, tmp_path / "resized").new_tokens == 0


def test_add_with_unreadable_weights_changes_nothing(saved):
    folder = saved("BertForMaskedLM", "bert-cased")
    weights = folder / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:-100])
    before = contents(folder.parent)
    with pytest.raises(tokspec.InputError):
        tokspec.add(folder, "<x>", folder, model=True, force=True)
    assert contents(folder.parent) == before


def test_a_resized_model_names_no_folder_of_the_old_one(saved, tmp_path):
    folder = saved("BertForMaskedLM", "bert-cased")
    config = read_json(folder / "config.json") | {"_name_or_path": "/home/acme-merger/bert"}
    (folder / "config.json").write_text(json.dumps(config))
    added = tokspec.add(folder, "<x>", tmp_path / "added", model=True)
    assert not any(b"acme-merger" in data for data in contents(added.path).values())


def test_a_result_stands_for_its_model_and_a_live_model_is_refused(saved, tmp_path):
    model = saved("LlamaForCausalLM", "llama2")
    first = tokspec.resize(model, tokspec.add(model, "<a>", save=False), tmp_path / "first")
    more = tokspec.add(first, "<b>", save=False)
    assert tokspec.resize(first, more, tmp_path / "second").rows == 802
    for unsaved in (load(model), more):
        with pytest.raises(tokspec.InputError, match="save_pretrained"):
            tokspec.resize(unsaved, more, tmp_path / "third")


def test_a_renamed_token_keeps_its_row_through_later_builds(torch, saved, build, tmp_path):
    model = saved("LlamaForCausalLM", "chatml")
    renamed = build({"base": model, "special_tokens": {"rename": {"<|im_start|>": "<|a|>"}}})
    pruned = build({"base": renamed.path, "adapt": {"prune_to": 600}}, SAMPLE)
    again = build({"base": pruned.path, "special_tokens": {"rename": {"<|a|>": "<|b|>"}}})
    resized = tokspec.resize(model, again, tmp_path / "resized")
    old, new = (load(folder).get_input_embeddings().weight for folder in (model, resized.path))
    was, now = renamed.special_token_ids["<|a|>"], again.special_token_ids["<|b|>"]
    assert resized.new_tokens == 0 and torch.equal(old[was], new[now])


def test_a_model_still_stops_at_the_end_token_that_its_template_writes(saved, build, tmp_path):
    model = saved("LlamaForCausalLM", "chatml")
    old = read_json(model / "config.json")["eos_token_id"]
    template = "{% for m in messages %}{{ m.content }}<|im_end|>{% endfor %}"
    spec = {"base": model, "special_tokens": {"eos_token": "<|end|>"}, "chat_template": template}
    built = build(spec, None)
    resized = tokspec.resize(model, built, tmp_path / "resized")
    assert load(resized.path).generation_config.eos_token_id == [800, old]


def test_a_config_keeps_the_end_token_that_the_post_processor_writes(saved, build, tmp_path):
    model = saved("T5ForConditionalGeneration", "t5", decoder_start_token_id=0)
    old = read_json(model / "config.json")["eos_token_id"]
    built = build({"base": model, "special_tokens": {"eos_token": "<end>"}}, None)
    resized = load(tokspec.resize(model, built, tmp_path / "resized").path)
    assert resized.config.eos_token_id == old
    assert "model-ids" not in str(tokspec.check(tmp_path / "resized"))
    assert resized.generation_config.eos_token_id == [800, old]


def test_a_tokenizer_without_eos_ends_generation_at_its_separator(saved, base, tmp_path):
    resized = tokspec.resize(saved("GPT2LMHeadModel", "gpt2"), base("bert-cased"), tmp_path / "new")
    config, tokenizer = load(resized.path).generation_config, resized.tokenizer
    assert config.bos_token_id == tokenizer.cls_token_id
    assert config.eos_token_id == tokenizer.sep_token_id


def test_a_new_mask_token_works_as_the_old_one_did(saved, build, base, torch, tmp_path):
    model, old = saved("BertForMaskedLM", "bert-cased"), base("bert-cased").tokenizer.mask_token_id
    built = build({"base": model, "special_tokens": {"mask_token": "<mask>"}}, None)
    resized = tokspec.resize(model, built, tmp_path / "resized")
    before, after = logits(load(model), [50, old]), logits(load(resized.path), [50, 800])
    torch.testing.assert_close(after[:, :800], before, atol=2e-4, rtol=0)
    assert (resized.untrained_rows, resized.notes) == (0, [])


@pytest.mark.parametrize(
    ("stage", "steps"), [("normalizer", ["Lowercase"]), ("post_processor", {"single": "$A [SEP]"})]
)
def test_a_stage_that_changes_the_models_input_is_named(saved, build, tmp_path, stage, steps):
    model = saved("BertForMaskedLM", "bert-cased")
    steps = steps if stage == "normalizer" else {"type": "TemplateProcessing", **steps}
    resized = tokspec.resize(model, build({"base": model, stage: steps}, None), tmp_path / "new")
    assert any(f"has another {stage}," in note for note in resized.notes)


def test_a_model_without_its_tokenizer_must_fit_only_one_ancestor(saved, base, build, tmp_path):
    model = saved("GPT2LMHeadModel", "gpt2")
    for path in [*model.glob("tok*"), model / "special_tokens_map.json"]:
        path.unlink()
    retrained = build({"base": base("gpt2").path, "adapt": {"retrain": 800}}, LINES[::2])
    added = tokspec.add(retrained.path, "<x>", tmp_path / "added")
    with pytest.raises(tokspec.InputError, match="its size fits both"):
        tokspec.resize(model, added.path, tmp_path / "resized")


def test_force_moves_the_old_models_modules_with_it(saved, tmp_path):
    model, output = saved("BertModel", "bert-cased"), tmp_path / "out"
    tokspec.add(model, "[A]", output, model=True)
    modules = {"modules.json", "1_Pooling/config.json", "sentence_bert_config.json"}
    (output / "1_Pooling").mkdir()
    for name in (*modules, "ds_config.json"):
        (output / name).write_text('[{"path": ""}, {"path": "1_Pooling"}]')
    tokspec.add(model, "[A]", output, model=True, force=True)
    assert [name for name in (*modules, "ds_config.json") if (output / name).exists()] == [
        "ds_config.json"
    ]
    assert all((tmp_path / "out.backup-1" / name).exists() for name in modules)


def test_a_new_pad_token_does_not_copy_a_row_that_the_model_may_write(saved, build, tmp_path):
    model = saved("GPT2LMHeadModel", "gpt2")
    built = build({"base": model, "special_tokens": {"pad_token": "[PAD]"}}, None)
    assert tokspec.resize(model, built, tmp_path / "resized").untrained_rows == 1


def test_the_forced_end_token_follows_the_new_one(saved, build, tmp_path):
    model = saved("GPT2LMHeadModel", "gpt2")
    generation = model / "generation_config.json"
    old = read_json(generation)
    generation.write_text(json.dumps(old | {"forced_eos_token_id": old["eos_token_id"]}))
    built = build({"base": model, "special_tokens": {"eos_token": "<end>"}}, None)
    new = read_json(tokspec.resize(model, built, tmp_path / "new").path / generation.name)
    assert new["forced_eos_token_id"] == new["eos_token_id"] == 800
