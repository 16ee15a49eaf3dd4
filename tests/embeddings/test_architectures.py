"""Tiny random models of many architectures, fitted to a tokenizer that is not built on theirs."""

import json
import shutil

import pytest
from support import contents, need, read_json

import tokspec
from tokspec.embeddings.matching import TokenSplitter, match_by_bytes

TEXT = {
    "vocab_size": 800,
    "hidden_size": 16,
    "intermediate_size": 32,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "num_key_value_heads": 2,
    "head_dim": 8,
    "pad_token_id": 1,
    "bos_token_id": 0,
    "eos_token_id": 2,
}
SEQ2SEQ = TEXT | {"decoder_start_token_id": 2}
SEQ2SEQ |= {f"{side}_attention_heads": 2 for side in ("encoder", "decoder")}
SEQ2SEQ |= {"decoder_layers": 1, "encoder_ffn_dim": 8, "decoder_ffn_dim": 8}
VISION = {key: TEXT[key] for key in list(TEXT)[1:5]} | {"image_size": 8, "patch_size": 4}
MLLAMA_VISION = VISION | {"attention_heads": 2, "num_global_layers": 1, "vision_output_dim": 32}
MODELS = {
    "LlamaForCausalLM": TEXT,
    "MistralForCausalLM": TEXT,
    "MixtralForCausalLM": TEXT | {"num_local_experts": 2},
    "Qwen3ForCausalLM": TEXT,
    "Phi3ForCausalLM": TEXT,
    "Gemma3ForCausalLM": TEXT,
    "Gemma4ForCausalLM": TEXT | {"vocab_size_per_layer_input": 800, "global_head_dim": 8},
    "GPT2LMHeadModel": {key: value for key, value in TEXT.items() if key != "head_dim"},
    "GPTNeoXForCausalLM": TEXT,
    "Olmo2ForCausalLM": TEXT,
    "BertForMaskedLM": TEXT,
    "RobertaForMaskedLM": TEXT,
    "MPNetForMaskedLM": TEXT,
    "ModernBertForMaskedLM": TEXT | {"cls_token_id": 0, "sep_token_id": 2},
    "BartForConditionalGeneration": SEQ2SEQ,
    "T5ForConditionalGeneration": TEXT | {"decoder_start_token_id": 1, "d_ff": 8},
    "WhisperForConditionalGeneration": SEQ2SEQ | {"max_source_positions": 4, "num_mel_bins": 4},
    "LlavaForConditionalGeneration": {
        "text_config": TEXT,
        "vision_config": VISION,
        "image_token_index": 3,
    },
    "MllamaForConditionalGeneration": {
        "text_config": TEXT | {"cross_attention_layers": [1]},
        "vision_config": MLLAMA_VISION | {"intermediate_layers_indices": [0]},
        "image_token_index": 3,
    },
}


@pytest.fixture
def saved(base, tmp_path):
    torch, transformers = need("torch"), need("transformers")

    def save(name, **changes):
        kind = getattr(transformers, name)
        torch.manual_seed(0)
        model = kind(kind.config_class(**json.loads(json.dumps(MODELS[name] | changes))))
        folder = shutil.copytree(base("roberta").path, tmp_path / "model")
        model.save_pretrained(folder)
        return folder

    return save


def logits(folder, ids):
    import torch
    import transformers

    kind = getattr(transformers, read_json(folder / "config.json")["architectures"][0])
    model, problems = kind.from_pretrained(folder, output_loading_info=True)
    assert not any(problems.values())
    inputs = {model.main_input_name: torch.tensor([ids])}
    if model.config.is_encoder_decoder:
        inputs["decoder_input_ids"] = torch.tensor([ids])
    if "input_features" in inputs:
        inputs["input_features"] = torch.ones(1, 4, 8)
    with torch.no_grad():
        return model(**inputs).logits[0]


@pytest.mark.parametrize("name", [name for name in MODELS if "MPNet" not in name])
def test_a_model_runs_on_new_ids_and_keeps_the_logits_of_shared_tokens(name, saved, base, tmp_path):
    if name.startswith(("Gemma4", "Mllama")):
        need("transformers", "5")
    model, old = saved(name), base("roberta").bundle
    new = tokspec.add(base("bert-cased"), ["[X]", "[Y]"], tmp_path / "new")
    resized = tokspec.resize(model, new, tmp_path / "resized").path
    words = ["the", "and", "of"]
    was = [*(old.model.ids[f"Ġ{word}"] for word in words), old.model.ids["ing"]]
    now = [new.bundle.model.ids[word] for word in (*words, "##ing")]
    assert logits(resized, now)[:, now].allclose(logits(model, was)[:, was], atol=1e-5)
    last = logits(resized, [new.vocab_size - 1])
    assert last.shape == (1, 802) and last.isfinite().all()


@pytest.mark.parametrize("source", ["gpt2", "llama2", "t5", "bert-cased"])
@pytest.mark.parametrize("target", ["gpt2", "llama2", "t5", "bert-cased"])
def test_tokens_match_and_split_by_their_bytes(base, source, target):
    old, new = base(source).bundle, base(target).bundle
    was, now = (
        each.backend.encode("of the", add_special_tokens=False).ids[-1] for each in (old, new)
    )
    matched, pieces = match_by_bytes(old, new, {}), TokenSplitter(old, new)
    assert matched[was] == now
    letters = {number: new.bytes_of_id(number).strip() for number in range(new.size)}
    for number in letters.keys() - matched.values():
        if letters[number].isalpha() and letters[number].islower():
            assert b"".join(map(old.bytes_of_id, pieces.of(number))).strip() == letters[number]


def test_every_id_of_a_generation_config_follows(saved, base, tmp_path):
    model, new = saved("WhisperForConditionalGeneration"), base("llama2").bundle.model.ids
    the = base("roberta").bundle.model.ids["Ġthe"]

    def config(number):
        return {
            "lang_to_id": {"de": number},
            "no_timestamps_token_id": number,
            "forced_decoder_ids": [[1, None], [2, number]],
            "sequence_bias": [[[number], 1.0]],
        }

    (model / "generation_config.json").write_text(json.dumps(config(the)))
    folder = tokspec.resize(model, base("llama2"), tmp_path / "resized").path
    assert read_json(folder / "generation_config.json").items() >= config(new["▁the"]).items()


def test_an_index_names_the_weights_and_a_class_supplies_the_size(saved, tmp_path):
    from safetensors.torch import load_file

    model = saved("LlavaForConditionalGeneration", text_config=TEXT | {"vocab_size": 32_000})
    shard = (model / "model.safetensors").rename(model / "model.safetensors-1-of-1.safetensors")
    index = {"metadata": {}, "weight_map": dict.fromkeys(load_file(shard), shard.name)}
    (model / "model.safetensors.index.json").write_text(json.dumps(index))
    config = read_json(model / "config.json")
    del config["text_config"]["vocab_size"]
    (model / "config.json").write_text(json.dumps(config))
    spec = {"base": model, "adapt": {"prune_to": 400}}
    pruned = tokspec.build(spec, tmp_path / "pruned", corpus=["the cat"])
    assert logits(tokspec.resize(model, pruned, tmp_path / "resized").path, [9]).shape == (1, 400)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"intermediate_size": 33}, "where the config asks for"),
        ({"image_token_id": 4}, "image_token_id is the token <mask>"),
    ],
)
def test_a_model_that_would_not_work_is_refused_by_name(saved, base, tmp_path, change, message):
    model = saved("LlamaForCausalLM")
    if "image_token_id" in change:
        change = {"image_token_id": base("roberta").special_token_ids["<mask>"]}
    (model / "config.json").write_text(json.dumps(read_json(model / "config.json") | change))
    before = contents(tmp_path)
    with pytest.raises(tokspec.InputError, match=message):
        tokspec.resize(model, base("gpt2"), tmp_path / "resized")
    assert contents(tmp_path) == before


def test_a_model_with_a_fixed_pad_id_is_refused_only_if_that_id_moves(saved, base, tmp_path):
    model = saved("MPNetForMaskedLM")
    with pytest.raises(tokspec.InputError, match="counts positions from its pad token's id"):
        tokspec.resize(model, base("bert-cased"), tmp_path / "refused")
    added = tokspec.add(model, "[X]", tmp_path / "added", model=True)
    assert logits(added.path, [800]).shape == (1, 801)


def test_a_model_that_keeps_a_range_of_ids_for_images_is_refused(base, tmp_path):
    torch, transformers = need("torch"), need("transformers")
    model = shutil.copytree(base("roberta").path, tmp_path / "model")
    vision = {"vocab_offset": 790, "vocab_size": 10}
    config = transformers.Gemma3nConfig(text_config={"vocab_size": 800}, vision_config=vision)
    config.save_pretrained(model)
    torch.save({}, model / "pytorch_model.bin")
    with pytest.raises(tokspec.InputError, match="_config takes all ids from"):
        tokspec.resize(model, tokspec.add(model, "[X]", tmp_path / "added"), tmp_path / "resized")
