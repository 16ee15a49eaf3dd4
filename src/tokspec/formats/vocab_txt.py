"""BERT's vocab.txt. Its pipeline comes from the settings beside it, as it does in transformers."""

from collections.abc import Iterable
from pathlib import Path

from tokspec.errors import InputError
from tokspec.formats.reading import read_small_text, refuse_placeholder
from tokspec.formats.tokenizer_files import framing_step, new_tokenizer_json
from tokspec.pipeline.bundle import AddedToken
from tokspec.pipeline.hf import Json
from tokspec.spec.schema.models import BERTS_LONGEST_WORD

_SPECIAL_TOKENS = ("[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]")


def read_vocab_txt(path: Path, config: Json, roles: dict[str, str]) -> Json:
    ids = read_line_ids(path)
    unknown = roles.get("unk_token", "[UNK]")
    if unknown not in ids:
        raise InputError(
            f"{path}: has no line {unknown}, so it is not a WordPiece vocabulary like BERT's.",
            "To use another list of tokens, give it in a spec, as `model.vocab`.",
        )
    words = [token for token in ids if not token.startswith(("[", "<"))]
    # Uncased vocabularies have a few stray capitals. Cased ones have thousands.
    is_cased = sum(word != word.lower() for word in words) > len(words) / 200
    cls, sep = roles.get("cls_token", "[CLS]"), roles.get("sep_token", "[SEP]")
    return new_tokenizer_json(
        word_piece_model(ids, unknown),
        [AddedToken(ids[text], text) for text in _SPECIAL_TOKENS if text in ids],
        **bert_stages({"do_lower_case": not is_cased} | config),
        post_processor=framing_step("BertProcessing", cls, sep, ids),
        decoder={"type": "WordPiece", "prefix": "##", "cleanup": True},
    )


def word_piece_model(ids: dict[str, int], unknown: str) -> Json:
    return {
        "type": "WordPiece",
        "unk_token": unknown,
        "continuing_subword_prefix": "##",
        "max_input_chars_per_word": BERTS_LONGEST_WORD,
        "vocab": ids,
    }


def parse_lines(text: str) -> list[str]:
    """Split into lines, without the spaces that an editor leaves. A lone space is a token."""
    lines = text.split("\n")
    while lines and lines[-1] != " " and not lines[-1].strip(" \t"):
        lines.pop()
    return [line.rstrip(" \t") or line for line in lines]


def to_lines(lines: Iterable[str]) -> bytes:
    return "".join(f"{line}\n" for line in lines).encode()


def read_line_ids(path: Path) -> dict[str, int]:
    """Read each token with its id. In BERT's pipeline, white space is never a token."""
    refuse_placeholder(path)
    lines = parse_lines(read_small_text(path).rstrip())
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
