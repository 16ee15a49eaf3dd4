"""The files beside tokenizer.json that a processor or a tokenizer class reads."""

import json
from collections.abc import Iterable
from dataclasses import replace
from fnmatch import fnmatch
from pathlib import Path

from tokspec.folders import PROCESSOR_CONFIGS, own_files
from tokspec.formats.reading import damage_in
from tokspec.formats.vocab_merges import to_merges_file
from tokspec.formats.vocab_txt import parse_lines, to_lines
from tokspec.pipeline.bundle import Bundle, to_json

TEMPLATE, MORE_TEMPLATES = "chat_template.jinja", "additional_chat_templates/*.jinja"
PROCESSOR_TEMPLATE = "chat_template.json"
PROCESSOR_FILES = (PROCESSOR_CONFIGS, PROCESSOR_TEMPLATE)
# Copies of the vocabulary that cannot be written anew. Version 4.57 reads them for some classes.
BINARY_VOCABULARIES = ("*.model", "*.spm", "*.tiktoken")
TEXT_VOCABULARIES = ("vocab.txt", "vocab.json", "merges.txt")


def read_files(folder: Path, patterns: Iterable[str]) -> dict[str, bytes]:
    paths = sorted(path for pattern in patterns for path in folder.glob(pattern))
    with damage_in(folder):
        return {p.name: p.read_bytes() for p in paths if p.is_file() and p.name[0] != "."}


def leaving_processor_in(folder: Path, bundle: Bundle) -> Bundle:
    """Drop the processor's settings if the checkpoint has its own, which suit its model."""
    there = read_files(folder, [PROCESSOR_CONFIGS]).keys() - own_files(folder)
    files = {name: data for name, data in bundle.extra_files.items() if name not in there}
    return replace(bundle, extra_files=files)


def template_files(bundle: Bundle) -> dict[str, bytes]:
    """Write the chat templates as files. A processor does not look for them in the config."""
    return {
        TEMPLATE if name == "default" else MORE_TEMPLATES.replace("*", name): template.encode()
        for name, template in bundle.chat_templates.items()
    }


def following_vocabulary(
    files: dict[str, bytes], bundle: Bundle, is_same_model: bool
) -> dict[str, bytes]:
    """Make a class's files agree with a tokenizer, and leave out those that cannot."""
    result = {}
    for name, content in files.items():
        if name in TEXT_VOCABULARIES:
            if (rewritten := _vocabulary_file(name, content, bundle)) is not None:
                result[name] = rewritten
        elif is_same_model or not any(fnmatch(name, each) for each in BINARY_VOCABULARIES):
            result[name] = content
    return result


def _vocabulary_file(name: str, old: bytes, bundle: Bundle) -> bytes | None:
    tokens = bundle.vocabulary.tokens[: bundle.model.size]
    if name == "vocab.json":
        ids = {token: number for number, token in enumerate(tokens)}
        # A multilingual CTC model has a vocabulary for each language.
        language = bundle.config.get("target_lang")
        return to_json(json.loads(old) | {language: ids} if language else ids)
    if name == "merges.txt":
        return to_merges_file(bundle.model)
    lines = to_lines(tokens)  # A token with a line end would shift every later id.
    return lines if parse_lines(lines.decode().replace("\r", "\n")) == tokens else None
