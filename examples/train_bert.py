"""Train a tokenizer and then a small BERT, on a text file with a paragraph on each line.

pip install ".[training]"
python examples/train_bert.py pipelines/data/sample.txt out/bert
"""

import argparse
import re
from pathlib import Path

from transformers import BertConfig, BertForMaskedLM, Trainer, TrainingArguments, pipeline

import tokspec

SPEC = {
    "extends": "bert-cased",
    "model": {"vocab_size": 1500},
    "special_tokens": {"additional_special_tokens": ["[E1]", "[/E1]"]},
    "model_max_length": 64,
}


def mark_a_name(text: str) -> str:
    """Put the markers around the first capitalized word that does not start a sentence."""
    return re.sub(r"(?<=[a-z] )[A-Z]\w+", r"[E1] \g<0> [/E1]", text, count=1)


def train(corpus: Path, output: Path, steps: int) -> Trainer:
    texts = [mark_a_name(line) for line in corpus.read_text("utf-8").splitlines() if line.strip()]
    built = tokspec.build(SPEC, output / "tokenizer", corpus=texts)
    tokenizer = built.tokenizer

    size = {"hidden_size": 64, "intermediate_size": 256, "num_hidden_layers": 2}
    trainer = Trainer(
        model_init=lambda: BertForMaskedLM(
            BertConfig(**built.model_kwargs, **size, num_attention_heads=4)
        ),
        args=TrainingArguments(
            str(output / "model"),
            max_steps=steps,
            learning_rate=3e-3,
            per_device_train_batch_size=16,
            logging_steps=0.1,
            save_strategy="no",
            report_to="none",
        ),
        train_dataset=[tokenizer(text, truncation=True) for text in texts],
        data_collator=tokspec.MaskingCollator(tokenizer),
    )
    trainer.train()
    trainer.save_model()
    # The Trainer's own tokenizer files load in only one version of transformers.
    tokspec.export(built.path, "transformers", output / "model", force=True)
    return trainer


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("--steps", type=int, default=200)
    options = parser.parse_args()
    train(options.corpus, options.output, options.steps)
    fill_mask = pipeline("fill-mask", str(options.output / "model"))
    print([answer["token_str"] for answer in fill_mask("It is one of [MASK] oldest towns.")])
