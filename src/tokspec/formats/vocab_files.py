"""BERT's vocab.txt, and GPT-2's vocab.json with merges.txt.

They hold no pipeline. That comes from the settings beside them, as it does in transformers.
"""

from pathlib import Path

from tokspec.errors import InputError
from tokspec.formats.tokenizer_files import (
    Json,
    added_token,
    byte_level,
    read_content,
    read_object,
    tokenizer_json,
)

_BERT_TOKENS = ("[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]")
_BYTE_LEVEL_TOKENS = ("<s>", "<pad>", "</s>", "<unk>", "<mask>", "<|endoftext|>")


def read_word_pieces(path: Path, config: Json, roles: dict[str, str]) -> Json:
    vocab = read_lines(path)
    defaults = {"unk_token": "[UNK]", "cls_token": "[CLS]", "sep_token": "[SEP]"}
    unknown, cls, sep = (roles.get(role, text) for role, text in defaults.items())
    if unknown not in vocab:
        raise InputError(
            f"{path}: has no line {unknown}, so it is not a WordPiece vocabulary like BERT's.",
            "To use another list of tokens, give it in a spec, as `model.vocab`.",
        )
    words = [token for token in vocab if not token.startswith(("[", "<"))]
    # Uncased vocabularies have a few stray capitals. Cased ones have thousands.
    is_cased = sum(word != word.lower() for word in words) > len(words) / 200
    model = {
        "type": "WordPiece",
        "unk_token": unknown,
        "continuing_subword_prefix": "##",
        "max_input_chars_per_word": 100,
        "vocab": vocab,
    }
    return tokenizer_json(
        model,
        [added_token(vocab[text], text) for text in _BERT_TOKENS if text in vocab],
        **bert_stages({"do_lower_case": not is_cased} | config),
        post_processor=_framing("BertProcessing", cls, sep, vocab),
        decoder={"type": "WordPiece", "prefix": "##", "cleanup": True},
    )


def read_lines(path: Path) -> dict[str, int]:
    lines = read_content(path).rstrip().split("\n")
    return {line.rstrip(" \t"): number for number, line in enumerate(lines)}


def bert_stages(config: Json) -> Json:
    normalizer = {
        "type": "BertNormalizer",
        "clean_text": True,
        "handle_chinese_chars": config.get("tokenize_chinese_chars", True),
        "strip_accents": config.get("strip_accents"),
        "lowercase": config.get("do_lower_case", True),
    }
    return {"normalizer": normalizer, "pre_tokenizer": {"type": "BertPreTokenizer"}}


def read_vocab_and_merges(path: Path, config: Json, family: str) -> Json:
    merges_file = path.with_name("merges.txt")
    if not merges_file.exists():
        raise InputError(f"{path}: is neither a tokenizer.json nor a vocabulary beside merges.txt.")
    vocab, lines = read_object(path), read_content(merges_file).split("\n")
    if "Ġ" not in vocab:
        raise InputError(
            f"{path}: is not a byte-level vocabulary like GPT-2's.",
            "To use it with a pipeline of your own, give it in a spec, as `model.vocab` with "
            "`model.merges_file`.",
        )
    merges = [line for line in lines[lines[0].startswith("#version") :] if line]
    to_bytes = byte_level(bool(config.get("add_prefix_space")))
    framing = _framing("RobertaProcessing", "<s>", "</s>", vocab) if family == "roberta" else None
    made = {merge.replace(" ", "") for merge in merges}
    # RoBERTa inherited GPT-2's <|endoftext|>, and does not use it.
    customary = _BYTE_LEVEL_TOKENS[: -1 if framing else None]
    special = [text for text in customary if text in vocab and text not in made]
    return tokenizer_json(
        {"type": "BPE", "vocab": vocab, "merges": merges},
        [added_token(vocab[text], text, lstrip=text == "<mask>") for text in special],
        pre_tokenizer=to_bytes,
        post_processor=framing and to_bytes | framing,
        decoder=to_bytes,
    )


def _framing(kind: str, cls: str, sep: str, vocab: dict[str, int]) -> Json | None:
    if cls not in vocab or sep not in vocab:
        return None
    return {"type": kind, "cls": [cls, vocab[cls]], "sep": [sep, vocab[sep]]}
