"""Write GGUF files: a vocabulary alone, or a whole checkpoint through llama.cpp's converter."""

import pickle
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from tokspec.errors import InputError, import_extra
from tokspec.formats import gguf_converter

Fields = dict[str, Any]  # By their keys in the file.

_CONVERTER = "convert_hf_to_gguf.py"
_SHOWN_LINES = 3


def to_gguf_file(fields: Fields) -> bytes:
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
    converter: Path, checkpoint: Path, fields: Fields, output: Path, outtype: str | None
) -> None:
    """Run the converter in a process of its own, with `fields` in place of its vocabulary."""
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
