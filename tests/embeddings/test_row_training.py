"""tokspec resize --corpus, on tiny models that have learned a little of the sample."""

import json
import math
import random
import runpy
import shutil

import pytest
from support import ROOT, SAMPLE, contents, need, run

import tokspec
from tokspec.corpus.corpus import Corpus
from tokspec.formats.loader import load_tokenizer
from tokspec.progress import Progress
from tokspec.spec.loading import load_sources

TEXT = SAMPLE.read_text("utf-8")
SMALL = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
NARROW = {"intermediate_size": 32}
ESM = {"position_embedding_type": "rotary", **NARROW}
GEMMA = {"vocab_size_per_layer_input": 800, "hidden_size_per_layer_input": 48, **NARROW}
GEMMA |= {"head_dim": 8, "global_head_dim": 8, "num_key_value_heads": 1}
# An architecture, its tokenizer's preset and its settings.
MODELS = {
    "tied": ("LlamaForCausalLM", "llama2", {"tie_word_embeddings": True, **NARROW}),
    "untied": ("GPTNeoXForCausalLM", "gpt2", {"tie_word_embeddings": False, **NARROW}),
    "short context": ("GPT2LMHeadModel", "gpt2", {"max_position_embeddings": 40}),
    "masked": ("BertForMaskedLM", "bert-uncased", NARROW),
    "masked, a bias apart": ("EsmForMaskedLM", "bert-uncased", ESM),
    "rows for each layer": ("Gemma4ForCausalLM", "llama2", GEMMA),
    "masked from 2": ("RobertaForMaskedLM", "roberta", {"max_position_embeddings": 66, **NARROW}),
}
EXTEND = {"adapt": {"extend_by": 100}}


@pytest.fixture(scope="module")
def torch():
    return need("torch")


@pytest.fixture(scope="module")
def pretrained(torch, base, tmp_path_factory):
    """`pretrained(kind)` is a model's folder, with a tokenizer that extends the model's own."""
    import transformers

    made = {}

    def make(kind):
        architecture, preset, settings = MODELS[kind]
        folder, kind = tmp_path_factory.mktemp("pretrained"), getattr(transformers, architecture)
        torch.manual_seed(0)
        model = kind(kind.config_class(**base(preset).model_kwargs, **SMALL, **settings))
        ids = torch.tensor(base(preset).tokenizer(TEXT, verbose=False).input_ids).unfold(0, 32, 32)
        optimizer = torch.optim.Adam(model.parameters(), 0.01)
        for _ in range(30):
            labels = ids[torch.randint(len(ids), (8,))]
            mask = base(preset).tokenizer.mask_token_id
            inputs = labels.masked_fill(torch.rand(8, 32) < 0.5, mask) if mask else labels
            optimizer.zero_grad()
            model(input_ids=inputs, labels=labels).loss.backward()
            optimizer.step()
        model.save_pretrained(shutil.copytree(base(preset).path, folder / "model"))
        spec = {"base": str(folder / "model"), **EXTEND}
        return folder / "model", tokspec.build(spec, folder / "extended", corpus=SAMPLE)

    return lambda kind: made.get(kind) or made.setdefault(kind, make(kind))


def tensors(folder):
    import torch
    from safetensors.torch import load_file

    files = [load_file(path) for path in folder.glob("*.safetensors")]
    files += [torch.load(path) for path in folder.glob("*.bin")]
    return {name: tensor for file in files for name, tensor in file.items()}


def changed_rows(before, after):
    """The rows that differ in any bit, for each tensor that has some."""
    import torch

    old, new = tensors(before), tensors(after)
    assert {k: (v.dtype, v.shape) for k, v in old.items()} == {
        k: (v.dtype, v.shape) for k, v in new.items()
    }
    changed = {}
    for name in old:
        differs = old[name].view(torch.uint8) != new[name].view(torch.uint8)
        if differs.any():
            changed[name] = set(differs.view(len(old[name]), -1).any(1).nonzero()[:, 0].tolist())
    return changed


def training_text(corpus, built, new_ids):
    from tokspec.embeddings.training_text import read_training_text

    sources = Corpus(load_sources(corpus, "corpus"))
    return read_training_text(sources, load_tokenizer(built), new_ids, Progress())


@pytest.mark.parametrize("kind", MODELS)
def test_the_loss_falls_and_only_the_new_rows_change(pretrained, tmp_path, kind):
    if MODELS[kind][0].startswith("Gemma4"):
        need("transformers", "5")
    model, built = pretrained(kind)
    plain = tokspec.resize(model, built, tmp_path / "plain")
    trained = tokspec.resize(model, built, tmp_path / "trained", corpus=SAMPLE, steps=20)
    figures = trained.to_dict()["masked_loss" if "masked" in kind else "bits_per_byte"]
    assert figures["trained"] < figures["resized"]
    assert changed_rows(plain.path, trained.path) == {
        name: set(range(800, 900)) for name in plain.tensors
    }
    assert contents(trained.path).keys() == contents(plain.path).keys()


def test_the_figures_are_those_of_transformers_on_text_that_was_not_trained_on(
    torch, pretrained, tmp_path
):
    from transformers import AutoModelForCausalLM, AutoTokenizer

    model, built = pretrained("untied")
    text = training_text([str(SAMPLE)], built, range(800, 900))
    assert {passage.text for passage in text.training}.isdisjoint(text.held_out)

    def bits_per_byte(folder):
        module, tokenizer = (
            kind.from_pretrained(folder) for kind in (AutoModelForCausalLM, AutoTokenizer)
        )
        nats = 0
        for passage in text.held_out:
            ids = torch.tensor([[tokenizer.eos_token_id, *tokenizer(passage).input_ids]])
            nats += module(ids, labels=ids).loss.item() * (ids.shape[1] - 1)
        return nats / math.log(2) / len("".join(text.held_out).encode())

    plain = tokspec.resize(model, built, tmp_path / "plain")
    trained = tokspec.resize(model, built, tmp_path / "trained", corpus=SAMPLE, steps=10)
    folders = {"original": model, "resized": plain.path, "trained": trained.path}
    expected = {name: bits_per_byte(folder) for name, folder in folders.items()}
    assert trained.to_dict()["bits_per_byte"] == pytest.approx(expected, rel=1e-5)


def test_the_command_gives_the_same_rows_for_the_same_seed(pretrained, tmp_path):
    model, built = pretrained("tied")
    options = ["--corpus", SAMPLE, "--steps", 5, "--device", "cpu", "--seed", 7, "--json"]
    done = run("resize", model, built.path, "-o", tmp_path / "command", *options)
    assert (done.returncode, done.stderr) == (0, "")
    same, other = (
        tokspec.resize(
            model, built, tmp_path / str(seed), corpus=SAMPLE, steps=5, device="cpu", seed=seed
        )
        for seed in (7, 8)
    )
    assert contents(same.path) == contents(tmp_path / "command") != contents(other.path)
    assert json.loads(done.stdout)["bits_per_byte"] == same.to_dict()["bits_per_byte"]
    assert json.loads(done.stdout)["steps"] == 5
    assert "bits per byte  original " in str(same)


@pytest.mark.parametrize("form", ["bfloat16 shards", "bin", "equal head"])
def test_every_form_of_checkpoint_gets_its_rows(torch, pretrained, tmp_path, form):
    from transformers import AutoModelForCausalLM

    model, built = pretrained("untied" if form == "equal head" else "tied")
    module, copy = AutoModelForCausalLM.from_pretrained(model), tmp_path / "copy"
    shutil.copytree(model, copy, ignore=shutil.ignore_patterns("*.safetensors"))
    if form == "bin":
        torch.save(module.state_dict(), copy / "pytorch_model.bin")
    elif form == "equal head":
        module.get_input_embeddings().weight.data = module.get_output_embeddings().weight.clone()
        module.save_pretrained(copy)
    else:
        module.bfloat16().save_pretrained(copy, max_shard_size="20KB")
    plain = tokspec.resize(copy, built, tmp_path / "plain")
    trained = tokspec.resize(copy, built, tmp_path / "trained", corpus=SAMPLE, steps=10)
    assert changed_rows(plain.path, trained.path).keys() == set(plain.tensors)
    first, last = (tensors(trained.path)[plain.tensors[i]] for i in (0, -1))
    assert torch.equal(first, last) == (form != "equal head")


def test_rows_are_trained_where_ids_have_moved(pretrained, build, tmp_path):
    model, _ = pretrained("short context")
    built = build({"base": str(model), "adapt": {"prune_to": 600, "extend_by": 50}}, SAMPLE)
    plain = tokspec.resize(model, built, tmp_path / "plain")
    trained = tokspec.resize(model, built, tmp_path / "trained", corpus=SAMPLE, steps=10)
    (rows,) = changed_rows(plain.path, trained.path).values()
    old = load_tokenizer(model).backend.get_vocab()
    new = {number for token, number in built.tokenizer.get_vocab().items() if token not in old}
    assert rows == new


def test_a_special_token_that_the_text_lacks_keeps_its_row(pretrained, build, tmp_path):
    model, _ = pretrained("masked")
    markers = {"additional_special_tokens": ["[E1]", "[E2]"]}
    built = build({"base": str(model), "special_tokens": markers})
    texts = [f"{line} [E1]" for line in TEXT.splitlines()]
    plain = tokspec.resize(model, built, tmp_path / "plain")
    trained = tokspec.resize(model, built, tmp_path / "trained", corpus=texts, steps=20)
    rows = set().union(*changed_rows(plain.path, trained.path).values())
    assert rows == {built.tokenizer.convert_tokens_to_ids("[E1]")}
    assert trained.untrained_rows == 1 and any("lacks '[E2]'" in note for note in trained.notes)


def test_training_that_does_harm_leaves_the_rows_as_they_started(pretrained, tmp_path, monkeypatch):
    model, built = pretrained("tied")
    monkeypatch.setattr("tokspec.embeddings.fitting._RATE", 1000.0)
    plain = tokspec.resize(model, built, tmp_path / "plain")
    trained = tokspec.resize(model, built, tmp_path / "trained", corpus=SAMPLE, steps=4)
    assert changed_rows(plain.path, trained.path) == {}
    figures = trained.to_dict()["bits_per_byte"]
    assert figures["trained"] == figures["resized"]
    assert "stay as they started" in trained.notes[-1]


def test_an_interrupt_leaves_nothing(pretrained, tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    model, built = pretrained("tied")
    monkeypatch.setattr("tokspec.embeddings.row_optimizer.RowOptimizer.step", interrupt)
    with pytest.raises(KeyboardInterrupt):
        tokspec.resize(model, built, tmp_path / "out", corpus=SAMPLE)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"steps": 5}, "steps applies only with a corpus"),
        ({"device": "cpu"}, "device applies only with a corpus"),
        ({"corpus": SAMPLE, "steps": 0}, "steps must be a whole number"),
        ({"corpus": SAMPLE, "device": "abacus"}, "the device 'abacus' cannot be used"),
        ({"corpus": SAMPLE, "device": "cuda:99"}, "the device 'cuda:99' cannot be used"),
        ({"corpus": SAMPLE, "device": "meta"}, "the device 'meta' cannot be used"),
        ({"corpus": "missing.txt"}, "missing.txt"),
        ({"corpus": ["1 2 3", "4 5 6"]}, "too little text with the new tokens"),
    ],
)
def test_a_request_that_cannot_be_met_is_refused(pretrained, tmp_path, options, cause):
    with pytest.raises(tokspec.InputError, match=cause):
        tokspec.resize(*pretrained("tied"), tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()


def test_a_tokenizer_without_new_tokens_is_refused(pretrained, tmp_path):
    model, _ = pretrained("tied")
    with pytest.raises(tokspec.InputError, match="no row to train"):
        tokspec.resize(model, model, tmp_path / "out", corpus=SAMPLE)


@pytest.mark.parametrize("architecture", ["WhisperForConditionalGeneration", "MyOwnBertModel"])
def test_a_model_that_cannot_be_run_on_text_is_refused(pretrained, tmp_path, architecture):
    from tokspec.embeddings.checkpoint import open_checkpoint
    from tokspec.embeddings.tasks import ModelKind

    source = open_checkpoint(pretrained("masked")[0])
    source.config["architectures"] = [architecture]
    with pytest.raises(tokspec.InputError, match=f"is a {architecture}, and"):
        ModelKind(source)


def test_a_masked_model_is_scored_on_the_same_text_before_and_after(torch, pretrained, tmp_path):
    """A model that knows nothing spends log(vocab_size) on each masked token."""
    from transformers import AutoModelForMaskedLM

    from tokspec.embeddings.alignment import Aligner
    from tokspec.embeddings.language_model import _blanks

    model, built = pretrained("masked")
    held_out = training_text([str(SAMPLE)], built, range(800, 900)).held_out
    old, new, size = _blanks(Aligner(load_tokenizer(model), built.bundle), held_out, 508)
    words = [
        [
            "".join(e.tokens[i].removeprefix("##") for i in span)
            for e, spans in side
            for span in spans
        ]
        for side in (old, new)
    ]
    assert words[0] == words[1]
    assert size == pytest.approx(len(" ".join(words[0])), rel=0.2)
    tokens = [sum(len(span) for _, spans in side for span in spans) for side in (old, new)]
    assert tokens[0] > tokens[1]

    module = AutoModelForMaskedLM.from_pretrained(model)
    for parameter in module.parameters():
        torch.nn.init.zeros_(parameter)
    module.save_pretrained(shutil.copytree(model, tmp_path / "blank"))
    report = tokspec.resize(tmp_path / "blank", built, tmp_path / "out", corpus=SAMPLE, steps=1)
    for name, count, rows in zip(["original", "resized"], tokens, [800, 900], strict=True):
        nats = count * math.log(rows)
        assert report.training.masked_loss[name] == pytest.approx(nats / len(words[0]))
        assert report.training.bits_per_byte[name] == pytest.approx(nats / math.log(2) / size)


def test_a_default_gpu_that_cannot_be_used_names_the_way_out(
    torch, pretrained, tmp_path, monkeypatch
):
    model, built = pretrained("tied")
    broken = torch.device("cuda:99")
    monkeypatch.setattr("tokspec.embeddings.row_training.choose_device", lambda name: broken)
    with pytest.raises(tokspec.InputError, match=r"(?s)cannot run on cuda:99.*cpu"):
        tokspec.resize(model, built, tmp_path / "out", corpus=SAMPLE)
    assert not (tmp_path / "out").exists()


def test_a_full_apple_gpu_names_the_way_out(torch):
    from tokspec.embeddings.devices import running_on

    full = pytest.raises(tokspec.InputError, match=r'(?s)out of memory.*device="cpu"')
    with full, running_on(torch.device("mps")):
        raise RuntimeError("MPS backend out of memory (MPS allocated: 9.00 GB)")


def test_a_full_gpu_is_not_blamed_on_the_model(torch):
    from tokspec.embeddings.devices import running_on
    from tokspec.errors import reported_as

    def fail(error):
        with running_on(torch.device("cuda")), reported_as("it cannot be run on text alone"):
            raise error

    with pytest.raises(tokspec.InputError, match=r"^the model cannot run on cuda: CUDA out of mem"):
        fail(torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 MiB"))
    with pytest.raises(tokspec.InputError, match=r"^it cannot be run on text alone"):
        fail(ValueError("You have to specify pixel_values"))
    with pytest.raises(MemoryError):  # The host's memory is not the GPU's.
        fail(MemoryError())


def test_windows_are_drawn_by_share_and_weighted_as_if_no_token_were_favoured(pretrained):
    from tokspec.embeddings.windows import Windows

    built = pretrained("untied")[1]
    digits = [str(number) for number in range(1000, 1040)]
    sources = [{"path": str(SAMPLE)}, {"texts": digits, "share": 0.5}]
    text = training_text(sources, built, range(800, 900))
    numbers = [passage.ids for passage in text.training if passage.text in digits]
    windows, chance = Windows(text.training, range(800, 900), 48), random.Random(0)
    drawn = [pair for _ in range(2000) for pair in zip(*windows.draw(chance), strict=True)]
    masses = [(window in numbers, weight * len(window)) for window, weight in drawn]
    tokens_per_byte = [
        sum(len(p.ids) for p in passages) / sum(len(p.text) for p in passages)
        for passages in (text.training, [p for p in text.training if p.text in digits])
    ]
    part = sum(mass for is_number, mass in masses if is_number) / sum(mass for _, mass in masses)
    assert part == pytest.approx(tokens_per_byte[1] / sum(tokens_per_byte), abs=0.07)


@pytest.mark.parametrize(("capability", "dtype"), [((7, 5), "float32"), ((8, 0), "bfloat16")])
def test_a_gpu_is_taken_by_default_in_bfloat16_only_if_it_has_that(
    torch, monkeypatch, capability, dtype
):
    from tokspec.embeddings.devices import choose_device, fastest_dtype

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda device: capability)
    assert choose_device(None).type == "cuda"
    assert fastest_dtype(choose_device(None)) == getattr(torch, dtype)


@pytest.mark.parametrize("kind", ["tied", "untied"])
def test_the_lora_example_trains_the_new_rows_and_no_old_one(pretrained, tmp_path, kind):
    need("peft")
    script = runpy.run_path(str(ROOT / "examples" / "train_lora.py"))
    tokspec.resize(*pretrained(kind), tmp_path / "resized")
    script["train"](pretrained(kind)[0], tmp_path / "resized", SAMPLE, tmp_path / "model", steps=10)
    changed = changed_rows(tmp_path / "resized", tmp_path / "model")
    tables = [name for name, tensor in tensors(tmp_path / "model").items() if len(tensor) == 900]
    assert len(tables) == (1 if kind == "tied" else 2)
    for name in tables:
        assert len(changed[name]) > 50
        assert min(changed[name]) >= 800
    assert len(changed) > len(tables)
