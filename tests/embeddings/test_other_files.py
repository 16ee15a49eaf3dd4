"""What goes with a resized model besides its weights, and what is left out."""

import json
import shutil

import pytest
from support import SAMPLE, contents, need, read_json

import tokspec

LINES = SAMPLE.read_text("utf-8").splitlines()
SMALL = {"hidden_size": 8, "intermediate_size": 16, "num_attention_heads": 2}
OWN_CODE = {
    "configuration.py": "from .layers.rope import THETA\nraise SystemExit('this code was run')\n",
    "modeling.py": "from .configuration import THETA\n",
    "layers/rope.py": "THETA = 10\n",
}


@pytest.fixture
def torch():
    return need("torch")


@pytest.fixture
def model(torch, base, tmp_path):
    import transformers

    config = transformers.BertConfig(vocab_size=800, num_hidden_layers=1, **SMALL)
    folder = shutil.copytree(base("bert-cased").path, tmp_path / "model")
    transformers.BertForMaskedLM(config).save_pretrained(folder)
    return folder


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content if isinstance(content, str) else json.dumps(content))


def change_config(folder, **changes):
    write(folder, {"config.json": read_json(folder / "config.json") | changes})


@pytest.mark.parametrize("way", ["new folder", "tokenizer's folder", "add", "in place"])
def test_what_fits_any_vocabulary_is_carried_and_old_weights_are_not(model, torch, tmp_path, way):
    write(model, {"README.md": "# A card", "NOTICE": "Ours", "docs/img/a.svg": "<svg/>"})
    write(model, {"docs/rust_model.ot": "old"})
    torch.save(torch.nn.Linear(8, 1).state_dict(), model / "sparse_linear.pt")
    torch.save(torch.nn.Linear(8, 1), model / "pickled_head.pt")
    carried = ["README.md", "NOTICE", "docs/img/a.svg", "sparse_linear.pt", "pickled_head.pt"]
    write(model, {"onnx/model.onnx": "old", "onnx/notes.txt": "old", "tf_model.h5": "old"})
    write(model, {"idf.json": [1.0] * 800})
    shutil.copy(model / "model.safetensors", model / "ema.safetensors")
    outdated = {"onnx", "tf_model.h5", "idf.json", "ema.safetensors", "docs/rust_model.ot"}
    before = {name: (model / name).read_bytes() for name in carried}

    output = model if way == "in place" else tmp_path / "out"
    if way in ("add", "in place"):
        result = tokspec.add(model, "[E1]", output, model=True, force=output == model)
    else:
        added = tokspec.add(model, "[E1]", tmp_path / "added")
        result = tokspec.resize(model, added, output if way == "new folder" else added.path)
    assert {name: (result.path / name).read_bytes() for name in carried} == before
    assert not any((result.path / name).exists() for name in outdated)
    assert all(name in " ".join(result.notes) for name in outdated)
    if way == "in place":
        assert all((tmp_path / "model.backup-1" / name).exists() for name in (*outdated, *carried))


def test_the_state_of_a_training_run_is_left_out(model, torch, tmp_path):
    secret = "/home/acme-merger"
    names = ["training_args.bin", "trainer_state.json", "runs/1/events.out.tfevents.1", ".env"]
    write(model, dict.fromkeys([*names, "checkpoint-5/notes.txt", "optimizer.pt"], secret))
    write(model, {"1_Pooling/config.json": {"_name_or_path": secret, "mean": True}})
    torch.save({"state": {}, "param_groups": [{"name": secret}]}, model / "adam.pth")
    (model / "dump.tar").write_bytes(secret.encode() * 100_000)
    folder = tokspec.add(model, "[E1]", tmp_path / "out", model=True).path
    files = [path for path in folder.rglob("*") if path.is_file()]
    assert not any(secret.encode() in path.read_bytes() for path in files)
    assert read_json(folder / "1_Pooling/config.json") == {"mean": True}


def test_a_head_with_a_row_for_each_token_follows_them(model, torch, build, tmp_path):
    head = {"step": 3, "weights": torch.nn.Linear(8, 800).state_dict()}
    torch.save(head, model / "head.pt")
    pruned = build({"base": model, "adapt": {"prune_to": 500}}, LINES)
    new = torch.load(tokspec.resize(model, pruned, tmp_path / "out").path / "head.pt")
    moves = {int(was): now for was, now in read_json(pruned.path / "id_map.json").items()}
    assert new["step"] == 3 and len(new["weights"]["bias"]) == 500
    assert new["weights"]["weight"][[*moves.values()]].equal(head["weights"]["weight"][[*moves]])


def test_a_sparse_encoder_gets_the_new_dimension_each_time(model, tmp_path):
    splade = {"pooling_strategy": "max", "word_embedding_dimension": 800}
    write(model, {"1_SpladePooling/config.json": splade})
    for size, tokens in {801: ["[E1]"], 802: ["[E1]", "[E2]"]}.items():
        folder = tokspec.add(model, tokens, tmp_path / "out", model=True, force=True).path
        assert read_json(folder / "1_SpladePooling/config.json")["word_embedding_dimension"] == size


def test_a_module_that_cannot_follow_the_vocabulary_is_refused(model, tmp_path):
    modules = [{"path": ""}, {"path": "1_WordWeights"}]
    write(model, {"modules.json": modules, "1_WordWeights/config.json": {"vocab": ["a"] * 800}})
    with pytest.raises(tokspec.InputError, match="its module 1_WordWeights"):
        tokspec.add(model, "[E1]", tmp_path / "out", model=True)


def test_a_second_tokenizer_is_carried_and_a_copy_of_the_first_is_not(model, tmp_path):
    write(model, {"qformer_tokenizer/vocab.txt": "[UNK]\na\nb\n", "copy/notes.txt": "old"})
    shutil.copy(model / "tokenizer.json", model / "copy")
    folder = tokspec.add(model, "[E1]", tmp_path / "out", model=True).path
    assert [path.name for path in folder.iterdir() if path.is_dir()] == ["qformer_tokenizer"]


@pytest.mark.parametrize("model_type", ["bert", "own"])
def test_a_models_own_code_is_carried_and_never_run(model, build, tmp_path, model_type):
    classes = {"AutoConfig": "configuration.OwnConfig", "AutoModel": "modeling.OwnModel"}
    write(model, OWN_CODE)
    change_config(model, model_type=model_type, architectures=["OwnModel"], auto_map=classes)
    added = tokspec.add(model, "[E1]", tmp_path / "added")
    resized = tokspec.resize(model, added, tmp_path / "out")
    assert {name: (resized.path / name).read_text() for name in OWN_CODE} == OWN_CODE
    assert (resized.rows, resized.was_run) == (801, False)
    assert "was not run" in resized.notes[-1]
    change_config(model, pad_vocab_size_multiple=32)
    with pytest.raises(tokspec.InputError, match="pads its rows to a multiple of 32"):
        tokspec.resize(model, added, tmp_path / "refused")
    padded = build({"base": added.path, "model": {"pad_to_multiple_of": 32}})
    assert tokspec.resize(model, padded, tmp_path / "padded").rows == 832
    change_config(model, pad_vocab_size_multiple=1, max_position_embeddings=800)
    with pytest.raises(tokspec.InputError, match="max_position_embeddings equals its vocab_size"):
        tokspec.resize(model, added, tmp_path / "refused")


@pytest.mark.parametrize(
    ("files", "changes", "message"),
    [
        ({"adapter_config.json": {"peft_type": "LORA"}}, {}, "has a PEFT adapter"),
        ({}, {"text_config": {"quantization_config": {"bits": 4}}}, "is quantized"),
        ({}, {"transformers_weights": "../model.safetensors"}, "is not a file beside"),
    ],
)
def test_weights_that_are_not_plain_are_refused(model, base, tmp_path, files, changes, message):
    write(model, files)
    change_config(model, **changes)
    with pytest.raises(tokspec.InputError, match=message):
        tokspec.resize(model, base("gpt2"), tmp_path / "out")


def test_a_config_may_name_its_weights(model, tmp_path):
    (model / "model.safetensors").rename(model / "own.safetensors")
    change_config(model, transformers_weights="own.safetensors")
    added = tokspec.add(model, "[E1]", tmp_path / "added")
    resized = tokspec.resize(model, added, tmp_path / "out")
    assert resized.was_run and "own.safetensors" in contents(resized.path)


@pytest.mark.hub
def test_a_published_sentence_encoder_keeps_its_modules_and_its_card(torch, tmp_path):
    name = "sentence-transformers/all-MiniLM-L6-v2"
    resized = tokspec.resize(name, tokspec.add(name, "[E1]", tmp_path / "added"), tmp_path / "out")
    assert resized.was_run
    assert read_json(resized.path / "1_Pooling/config.json")["word_embedding_dimension"] == 384
    assert "all-MiniLM-L6-v2" in (resized.path / "README.md").read_text("utf-8")
