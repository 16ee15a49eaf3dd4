"""A tokenizer that llama.cpp can serve, as the `tokenizer.*` fields of a GGUF file."""

import pickle
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

from tokspec.errors import InputError, import_extra
from tokspec.exporters import gguf_converter
from tokspec.exporters.charsmap import charsmap_of
from tokspec.exporters.conversion import Converted, Inexpressible
from tokspec.exporters.sentencepiece import pieces_of
from tokspec.formats.sentencepiece import MARKER, PieceType
from tokspec.pipeline.bundle import Bundle
from tokspec.pipeline.post_processor import Frame
from tokspec.runtimes.llama_cpp import pre_tokenizer_name, vocabulary_kind
from tokspec.runtimes.pieces import PieceModel

# GGUF's name for each role, in its own spelling.
_ROLES = {
    "bos_token": "bos",
    "eos_token": "eos",
    "unk_token": "unknown",
    "sep_token": "seperator",
    "pad_token": "padding",
    "mask_token": "mask",
}
Fields = dict[str, Any]  # By their keys in the file.
_CONVERTER = "convert_hf_to_gguf.py"
_SHOWN_LINES = 3


def to_gguf(bundle: Bundle) -> Converted:
    return Converted({"vocab.gguf": _to_gguf_file(vocabulary_fields(bundle))}, {}, [])


def vocabulary_fields(bundle: Bundle) -> Fields:
    kind = vocabulary_kind(bundle)
    own = _piece_fields(bundle) if kind in ("llama", "t5") else _plain_fields(bundle)
    tokens: list[str] = own["tokens"]
    if repeated := [token for token, times in Counter(tokens).items() if times > 1]:
        raise Inexpressible(f"two of its tokens would both be {repeated[0]!r} there")
    fields = {"model": kind, "pre": "default", **own, **_special_fields(bundle)}
    return {f"tokenizer.ggml.{key}": value for key, value in fields.items()} | _templates(bundle)


def _plain_fields(bundle: Bundle) -> Fields:
    """Make the fields of byte-level BPE or WordPiece, which have no scores."""
    model, tokens = bundle.model, bundle.vocabulary.tokens
    types = dict.fromkeys(tokens, PieceType.NORMAL)
    types |= dict.fromkeys(bundle.added_ids, PieceType.USER_DEFINED)
    types |= dict.fromkeys(bundle.special_ids, PieceType.CONTROL)
    fields: Fields = {"tokens": tokens, "token_type": [int(types[token]) for token in tokens]}
    if model.type == "BPE":
        if not model.merges:
            raise Inexpressible("it has no merges, and llama.cpp needs some")
        merges = [" ".join(merge) for merge in model.merges]
        return fields | {"pre": pre_tokenizer_name(bundle), "merges": merges}

    def marked(token: str) -> str:
        """Rewrite a token for llama.cpp, which marks a word's start and not its continuation."""
        if token in bundle.added_ids:
            return token
        return (
            token.removeprefix(model.prefix)
            if model.strip_affixes(token) != token
            else MARKER + token
        )

    return fields | {"tokens": list(map(marked, tokens))}


def _piece_fields(bundle: Bundle) -> Fields:
    described = PieceModel(bundle)
    pieces = pieces_of(described)
    fields: Fields = {
        "tokens": [piece.text for piece in pieces],
        "scores": [piece.score for piece in pieces],
        "token_type": [int(piece.type) for piece in pieces],
        "add_space_prefix": described.adds_prefix,
        "remove_extra_whitespaces": described.collapses_spaces,
    }
    if charsmap := charsmap_of(described):
        fields["precompiled_charsmap"] = charsmap
    return fields


def _special_fields(bundle: Bundle) -> Fields:
    named = bundle.model.ids | bundle.added_ids
    ids = {_ROLES[role]: named[text] for role, text in bundle.roles.items() if role in _ROLES}
    if bundle.unknown_id is not None:
        ids["unknown"] = bundle.unknown_id
    before, after = Frame.of(bundle)
    is_bert = vocabulary_kind(bundle) == "bert"
    if before:
        ids["bos"] = before[0]
    if after:
        ids["seperator" if is_bert else "eos"] = after[0]
    if "eos" in ids:  # llama.cpp's default id would be an ordinary token's.
        ids.setdefault("bos", ids["eos"])
    flags = {"add_bos_token": bool(before), "add_eos_token": bool(after) and not is_bert}
    return {f"{role}_token_id": number for role, number in ids.items()} | flags


def _templates(bundle: Bundle) -> Fields:
    templates = bundle.chat_templates.items()
    by_name = {re.sub(r"[^A-Za-z0-9]", "_", name): template for name, template in templates}
    fields: Fields = {}
    if "default" in by_name:
        fields["tokenizer.chat_template"] = by_name.pop("default")
    if by_name:
        fields["tokenizer.chat_templates"] = list(by_name)
    return fields | {f"tokenizer.chat_template.{name}": text for name, text in by_name.items()}


def _to_gguf_file(fields: Fields) -> bytes:
    gguf = import_extra("gguf", "gguf", "Writing GGUF")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "vocab.gguf")
        writer = gguf.GGUFWriter(path, "llama")  # llama.cpp reads no file without an architecture.
        gguf_converter.add_fields(gguf, writer, fields)
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
        writer.close()
        return path.read_bytes()


def find_converter(checkout: Path) -> Path:
    if not (checkout / _CONVERTER).is_file():
        raise InputError(
            f"{checkout}: holds no {_CONVERTER}.", "Give --llama-cpp a checkout of llama.cpp."
        )
    return (checkout / _CONVERTER).absolute()


def convert_checkpoint(
    converter: Path, checkpoint: Path, fields: Fields, outtype: str | None, path: Path
) -> None:
    """Run the converter in a process of its own, with `fields` in place of its vocabulary."""
    output = path.with_name("partial")  # The converter would read {ftype} in a name as a field.
    arguments = [checkpoint.absolute(), "--outfile", output.absolute()]
    options = [f"--outtype={outtype}"] if outtype else []
    # -B, so that not even bytecode is written into the checkout.
    command = [sys.executable, "-B", gguf_converter.__file__, converter, *arguments, *options]
    done = subprocess.run(list(map(str, command)), input=pickle.dumps(fields), capture_output=True)
    if done.returncode or not output.is_file():
        last = done.stderr.decode(errors="replace").strip().splitlines()[-_SHOWN_LINES:]
        raise InputError(
            f"{checkpoint}: llama.cpp's converter failed: {' '.join(map(str.strip, last))}",
            "It needs a kind of model that it knows, and the packages in its requirements.txt.",
        )
    output.replace(path)
