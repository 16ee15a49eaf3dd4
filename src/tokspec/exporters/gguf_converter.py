"""Run llama.cpp's converter with another vocabulary. This file is a script, and imports no tokspec.

    python gguf_converter.py CONVERTER ARGUMENT... < FIELDS

The converter knows a pre-tokenizer only by the ids of a fixed text, which every new vocabulary
changes. So its answer is replaced, in this process alone, and so are the fields that it writes.
"""

import importlib
import pickle
import sys
from pathlib import Path
from typing import Any

_TOKENS = "tokenizer.ggml.tokens"
_UNUSED = 5


def add_fields(gguf: Any, writer: Any, fields: dict[str, Any]) -> None:
    types = gguf.GGUFValueType
    for key, value in fields.items():
        kind = {int: types.UINT32, bytes: types.ARRAY}.get(type(value))
        writer.add_key_value(key, value, kind or types.get_type(value))


def _padded(fields: dict[str, Any], rows: int) -> dict[str, Any]:
    """Add an unused token for each row that the model has beyond the vocabulary."""
    spare = range(len(fields[_TOKENS]), rows)
    fillers = {
        _TOKENS: [f"[PAD{number}]" for number in spare],
        "tokenizer.ggml.token_type": [_UNUSED for _ in spare],
        "tokenizer.ggml.scores": [-1e9 for _ in spare],
    }
    return fields | {key: fields[key] + fillers[key] for key in fillers if key in fields}


def _replace_vocabulary(gguf: Any, writer: Any, fields: dict[str, Any]) -> None:
    theirs = writer.kv_data[0]
    rows = len(theirs[_TOKENS].value)
    for key in [key for key in theirs if key.startswith("tokenizer.ggml.") or key in fields]:
        # What the converter knows of the model's own tokens, such as the end of a turn, stays.
        if key in fields or not key.endswith(("_token_id", "token_type_count")):
            del theirs[key]
    add_fields(gguf, writer, _padded(fields, rows))


def _main() -> None:
    fields, script = pickle.load(sys.stdin.buffer), Path(sys.argv[1])
    sys.argv, sys.path[0] = sys.argv[1:], str(script.parent)
    converter: Any = importlib.import_module(script.stem)
    gguf = converter.gguf  # The checkout's own.
    root = getattr(converter, "ModelBase", None) or converter.Model
    for model in (root, *root.__subclasses__()):
        model.get_vocab_base_pre = lambda self, tokenizer: fields["tokenizer.ggml.pre"]
    write_header = gguf.GGUFWriter.write_header_to_file

    def write_our_header(writer: Any, *arguments: Any, **options: Any) -> None:
        _replace_vocabulary(gguf, writer, fields)
        write_header(writer, *arguments, **options)

    gguf.GGUFWriter.write_header_to_file = write_our_header
    converter.main()


if __name__ == "__main__":
    _main()
