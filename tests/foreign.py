"""Tokenizers as other tools save them, for the tests of loading, checking and exporting."""

import base64
import json
from functools import cache
from pathlib import Path

from support import SAMPLE, corpus_sample, flores, shared
from tokenizers import (
    Tokenizer,
    decoders,
    models,
    normalizers,
    pre_tokenizers,
    processors,
    trainers,
)

from tokspec.formats.probes import AWKWARD_TEXTS

HUB_IDS = (
    "google-bert/bert-base-uncased",
    "google-bert/bert-base-chinese",
    "openai-community/gpt2",
    "FacebookAI/roberta-base",
    "FacebookAI/xlm-roberta-base",
    "google-t5/t5-small",
    "HuggingFaceTB/SmolLM2-135M-Instruct",
    "answerdotai/ModernBERT-base",
)
LINES = SAMPLE.read_text("utf-8").splitlines()
TEXTS = [*AWKWARD_TEXTS, *LINES[:40], "", " ", "1234567 I'M\r\n\n  ", "a" + " " * 37 + "b\n "]
BERT_ROLES = {f"{name}_token": f"[{name.upper()}]" for name in ("pad", "unk", "cls", "sep", "mask")}
GENERIC = {"tokenizer_class": "PreTrainedTokenizerFast"}


@cache
def world_texts():
    """Every fourth sentence of FLORES in all 25 languages, and source code."""
    languages = [path.stem for path in sorted(shared("flores").glob("*.txt"))]
    assert len(languages) == 25
    sentences = [line for language in languages for line in flores(language)[::4]]
    return [*TEXTS, *sentences, *corpus_sample("code", 100_000)]


def ids_of(tokenizer, texts):
    return [encoding.ids for encoding in tokenizer.encode_batch_fast(texts)]


@cache
def _trained(kind):
    if kind == "gpt2":
        tokenizer = Tokenizer(models.BPE())
        tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
        tokenizer.decoder = decoders.ByteLevel()
        alphabet = pre_tokenizers.ByteLevel.alphabet()
        trainer = trainers.BpeTrainer(
            vocab_size=700, special_tokens=["<s>", "</s>", "<pad>"], initial_alphabet=alphabet
        )
    else:
        tokenizer = Tokenizer(models.WordPiece(unk_token="[UNK]"))
        tokenizer.normalizer = normalizers.BertNormalizer()
        tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
        tokenizer.decoder = decoders.WordPiece()
        tokenizer.post_processor = processors.TemplateProcessing(
            "[CLS] $A [SEP]", "[CLS] $A [SEP] $B:1 [SEP]:1", [("[CLS]", 2), ("[SEP]", 3)]
        )
        trainer = trainers.WordPieceTrainer(vocab_size=700, special_tokens=[*BERT_ROLES.values()])
    trainer.show_progress = False
    tokenizer.train_from_iterator(LINES, trainer)
    return tokenizer.to_str()


def stock(kind):
    """A small tokenizer from the stock trainer, like "gpt2" or "bert"."""
    return Tokenizer.from_str(_trained(kind))


def save(folder, tokenizer=None, config=None, **others):
    """Write a folder. A keyword names another file: `special_tokens_map_json={...}`."""
    folder = Path(folder)
    folder.mkdir(exist_ok=True)
    content = tokenizer.to_str() if isinstance(tokenizer, Tokenizer) else tokenizer
    files = {"tokenizer_json": content, "tokenizer_config_json": config, **others}
    for name, data in files.items():
        if data is not None:
            text = data if isinstance(data, str) else json.dumps(data)
            (folder / ".".join(name.rsplit("_", 1))).write_text(text, "utf-8")
    return folder


def as_dict(tokenizer):
    return json.loads(tokenizer.to_str())


def read_ranks(path):
    rows = map(bytes.split, Path(path).read_bytes().splitlines())
    return {base64.b64decode(token): int(rank) for token, rank in rows}
