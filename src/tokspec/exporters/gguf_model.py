"""Write a whole model as GGUF: llama.cpp's converter writes the weights, and we the vocabulary."""

import pickle
import re
import subprocess
import sys
from pathlib import Path

from tokspec.errors import InputError
from tokspec.exporters import gguf_converter
from tokspec.exporters.gguf import GgufVocabulary
from tokspec.folders import CONFIG, GENERATION_CONFIG
from tokspec.formats.reading import read_object
from tokspec.pipeline.bundle import Bundle

_CONVERTER = "convert_hf_to_gguf.py"
_SHOWN_LINES = 3


def find_converter(checkout: Path) -> Path:
    if not (checkout / _CONVERTER).is_file():
        raise InputError(
            f"{checkout}: holds no {_CONVERTER}.", "Give --llama-cpp a checkout of llama.cpp."
        )
    return (checkout / _CONVERTER).absolute()


def end_ids(bundle: Bundle, checkpoint: Path) -> set[int]:
    """List the special tokens that may end a turn: by their name, the template or the configs."""
    configs = (read_object(checkpoint / name) for name in (CONFIG, GENERATION_CONFIG))
    listed = [config.get("eos_token_id") for config in configs]
    stops = [i for each in listed for i in (each if isinstance(each, list) else [each])]
    templates = "".join(bundle.chat_templates.values())
    return {
        number
        for text, number in bundle.special_ids.items()
        if number in stops or text in templates or re.search("(?i)(?<![a-z])(end|eo[stm])", text)
    }


def convert_checkpoint(
    converter: Path,
    checkpoint: Path,
    vocabulary: GgufVocabulary,
    ends: set[int],
    outtype: str | None,
    path: Path,
) -> None:
    """Run the converter in a process of its own, with this vocabulary in place of its own."""
    output = path.with_name("partial")  # The converter would read {ftype} in a name as a field.
    arguments = [checkpoint.absolute(), "--outfile", output.absolute()]
    options = [f"--outtype={outtype}"] if outtype else []
    # -B, so that not even bytecode is written into the checkout.
    command = [sys.executable, "-B", gguf_converter.__file__, converter, *arguments, *options]
    request = pickle.dumps((vocabulary.fields, vocabulary.defaults, ends))
    done = subprocess.run(list(map(str, command)), input=request, capture_output=True)
    if done.returncode or not output.is_file():
        last = done.stderr.decode(errors="replace").strip().splitlines()[-_SHOWN_LINES:]
        raise InputError(
            f"{checkpoint}: llama.cpp's converter failed: {' '.join(map(str.strip, last))}",
            "It needs a kind of model that it knows, and the packages in its requirements.txt.",
        )
    output.replace(path)
