"""The scripts in examples/ train real models on real text."""

import runpy
from types import SimpleNamespace

import pytest
from support import ROOT, corpus_sample, need


def trained(name, folder, steps):
    need("accelerate")
    script = SimpleNamespace(**runpy.run_path(str(ROOT / "examples" / f"{name}.py")))
    (folder / "text.txt").write_text("".join(corpus_sample("en", 600_000)), "utf-8")
    trainer = script.train(folder / "text.txt", folder, steps)
    tokenizer = need("transformers").AutoTokenizer.from_pretrained(folder / "model")
    return SimpleNamespace(script=script, trainer=trainer, tokenizer=tokenizer, folder=folder)


@pytest.fixture(scope="module")
def bert(tmp_path_factory):
    return trained("train_bert", tmp_path_factory.mktemp("bert"), 100)


@pytest.fixture(scope="module")
def chat(tmp_path_factory):
    return trained("train_chat", tmp_path_factory.mktemp("chat"), 200)


@pytest.mark.parametrize("model", ["bert", "chat"])
def test_the_loss_falls(request, model):
    history = request.getfixturevalue(model).trainer.state.log_history
    losses = [entry["loss"] for entry in history if "loss" in entry]
    assert losses[-1] < losses[0] - 0.5


def test_no_special_token_is_ever_a_target(bert):
    inputs, targets = set(), set()
    for batch in bert.trainer.get_train_dataloader():
        inputs.update(batch["input_ids"].flatten().tolist())
        targets.update(batch["labels"].flatten().tolist())
    assert set(bert.tokenizer.convert_tokens_to_ids(["[E1]", "[/E1]", "[PAD]"])) <= inputs
    assert len(targets) > 500
    assert targets.isdisjoint(bert.tokenizer.all_special_ids)


def test_the_saved_bert_answers_in_the_fill_mask_pipeline(bert):
    fill_mask = need("transformers").pipeline("fill-mask", str(bert.folder / "model"))
    answers = fill_mask("It is one of [MASK] oldest towns in [E1] Wales [/E1].")
    assert "the" in [answer["token_str"] for answer in answers]


def test_only_the_reply_and_its_end_token_are_targets(chat):
    batch, tokenizer = next(iter(chat.trainer.get_train_dataloader())), chat.tokenizer
    is_padding = batch["input_ids"] == tokenizer.pad_token_id
    assert is_padding.any()
    assert (batch["labels"][is_padding] == -100).all()
    assert (batch["attention_mask"] == ~is_padding).all()
    for ids, labels in zip(batch["input_ids"], batch["labels"], strict=True):
        answer = tokenizer.decode(ids).partition("<|im_start|>assistant\n")[2].partition("\n")[0]
        assert answer.endswith(".<|im_end|>")
        assert tokenizer.decode(labels[labels != -100]) == answer


def test_generation_stops_by_itself(chat):
    for start in ("The city", "He was", "It is"):
        answer = chat.script.reply(chat.folder / "model", start, most_tokens=300)
        assert answer.endswith(".<|im_end|>")
        assert answer.count("<|") == 1
