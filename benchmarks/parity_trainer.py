"""Hugging Face's parity trainer: python parity_trainer.py LIKE_FOLDER OUTPUT DEV_FOLDER FILE..."""

import sys
from pathlib import Path

from tokenizers import Tokenizer, models, pre_tokenizers, trainers

like, output, dev, *files = sys.argv[1:]
tokenizer = Tokenizer(models.BPE())
tokenizer.pre_tokenizer = Tokenizer.from_file(f"{like}/tokenizer.json").pre_tokenizer
trainer = trainers.ParityBpeTrainer(
    num_merges=64_000 - 258,
    min_frequency=2,  # tokspec's default.
    initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
    show_progress=False,
)
trainer.train_from_iterator(
    tokenizer,
    train_iterators=[Path(file).open(encoding="utf-8") for file in files],  # noqa: SIM115
    dev_iterators=[
        iter(Path(dev, Path(file).name).read_text("utf-8").split("\n")) for file in files
    ],
)
tokenizer.save(output)
