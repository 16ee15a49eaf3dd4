"""Extend a causal model's vocabulary, train the new rows, and go on to a LoRA fine-tune.

pip install ".[models,training]" peft
python examples/train_lora.py HuggingFaceTB/SmolLM2-135M-Instruct turkish.txt out/lora
"""

import argparse
from pathlib import Path

from peft import LoraConfig, get_peft_model
from transformers import (
    AutoModelForCausalLM,
    AutoTokenizer,
    PreTrainedModel,
    Trainer,
    TrainingArguments,
)

import tokspec

WINDOW = 128


def lora_config(model: PreTrainedModel, new_ids: list[int]) -> LoraConfig:
    """LoRA leaves the embeddings frozen, so the new rows must be named. A tied head follows."""
    embeddings, head = model.get_input_embeddings(), model.get_output_embeddings()
    tables = [embeddings] if head.weight is embeddings.weight else [embeddings, head]
    rows = {name: new_ids for name, module in model.named_modules() if module in tables}
    return LoraConfig(
        task_type="CAUSAL_LM", target_modules="all-linear", trainable_token_indices=rows
    )


def train(base: str, corpus: Path, output: Path, new_tokens: int, steps: int) -> Trainer:
    spec = {"base": base, "adapt": {"extend_by": new_tokens}}
    built = tokspec.build(spec, output / "tokenizer", corpus=corpus)
    resized = tokspec.resize(base, built, output / "resized", corpus=corpus, steps=steps)
    print(resized)

    old_ids = AutoTokenizer.from_pretrained(base).get_vocab().values()
    new_ids = sorted(set(built.tokenizer.get_vocab().values()) - set(old_ids))
    model = AutoModelForCausalLM.from_pretrained(resized.path)
    ids = built.tokenizer(corpus.read_text("utf-8"), verbose=False).input_ids
    windows = (ids[start : start + WINDOW] for start in range(0, len(ids) - WINDOW, WINDOW))
    trainer = Trainer(
        model=get_peft_model(model, lora_config(model, new_ids)),
        args=TrainingArguments(
            str(output / "checkpoints"),
            max_steps=steps,
            learning_rate=3e-4,
            per_device_train_batch_size=4,
            logging_steps=0.1,
            save_strategy="no",
            report_to="none",
        ),
        train_dataset=[{"input_ids": window, "labels": window} for window in windows],
    )
    trainer.train()
    trainer.model.merge_and_unload().save_pretrained(output / "model")
    tokspec.export(built.path, "transformers", output / "model")
    return trainer


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("corpus", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("--new-tokens", type=int, default=2000)
    parser.add_argument("--steps", type=int, default=400, help="For each of the two trainings.")
    options = parser.parse_args()
    train(options.model, options.corpus, options.output, options.new_tokens, options.steps)
