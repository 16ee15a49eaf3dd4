"""Check that the tokenizer fits each file of the model beside it that names a size or an id."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from tokspec.checks.findings import Finding, error, warning
from tokspec.errors import InputError
from tokspec.folders import CONFIG, files_matching
from tokspec.pipeline.bundle import Bundle
from tokspec.pipeline.hf import Json

# Such as generation_config.json and adapter_config.json. The last is Meta's and Mistral's.
MODEL_CONFIGS = (CONFIG, "*_config.json", "params.json")

_TEXT_SECTIONS = ("text_config", "decoder", "generator", "thinker_config", "language_config")
_TEXT_PATH = re.compile(rf"(({'|'.join(_TEXT_SECTIONS)}|llm_config)\.)*\w+")
# A section of one of these has a vocabulary of its own.
_OTHER_MEDIUM = re.compile(
    r"vision|visual|image|audio|speech|acoustic|codec|code_|talker|depth|vq|qformer"
)
_SIZE = re.compile(r"((un)?padded_|text_|decoder_|src_|tgt_)?vocab_size|n_vocab")
_IDS = re.compile(r".*(token_(ids?|index|indices)|suppress_tokens|_words_ids|forced_decoder_ids)")
_EMBEDDING = re.compile(
    r"(.*\.)?(embed_tokens|word_embeddings?|wte|shared|embed_in|tok_embeddings)\.weight"
)
_MAX_HEADER_BYTES = 100_000_000  # The limit of the safetensors format.


def text_part(config: Json) -> Json:
    """Return the section of a config that describes the language model, which may be nested."""
    nested = (text_part(config[key]) for key in _TEXT_SECTIONS if isinstance(config.get(key), dict))
    return next((part for part in nested if "vocab_size" in part), config)


def check_model_files(folder: Path, bundle: Bundle) -> Iterator[Finding]:
    from tokspec.formats.reading import read_object  # It needs NumPy, which `init` does not.

    findings: list[Finding] = []
    for name in files_matching(folder, MODEL_CONFIGS):
        try:
            config = {} if name == "tokenizer_config.json" else read_object(folder / name)
            findings += check_model(config, bundle, name)
        except InputError as failure:
            findings.append(warning("files", failure.cause, failure.fix))
    yield from findings
    if all(finding.check != "model-size" for finding in findings):
        yield from _check_weights(folder, bundle)


def check_model(config: Json, bundle: Bundle, file: str = CONFIG) -> Iterator[Finding]:
    """Check the sizes and the token ids in one of a model's JSON files."""
    sections = dict(_sections(config, ""))
    sizes = {
        path + key: rows + sum(_numbers_in(section.get("additional_vocab_size")))
        for path, section in sections.items()
        for key, rows in section.items()
        if _SIZE.fullmatch(key) and type(rows) is int and rows > 0
        if not (key == "vocab_size" and "num_codebooks" in section)  # It counts codes of sound.
    }
    if small := [key for key, rows in sizes.items() if rows < bundle.size]:
        # transformers builds the model from a nested section, and ignores a size beside it.
        ignored = "vocab_size" if text_part(config) is not config else None
        of_text = [key for key in small if _TEXT_PATH.fullmatch(key) and key != ignored]
        key = (of_text or small)[-1]
        is_certain = bool(of_text) or len(small) == len(sizes)
        yield _too_few_rows(f"{key} in {file} is {sizes[key]:,}", sizes[key], bundle, is_certain)
    for path, section in sections.items():
        for key in filter(_IDS.fullmatch, section):
            yield from _check_ids(key, section[key], path, file, bundle)


def _sections(section: Json, path: str) -> Iterator[tuple[str, Json]]:
    """Yield a config and the sections within it, each under its dotted path."""
    yield path, section
    for key, value in section.items():
        if isinstance(value, dict) and not _OTHER_MEDIUM.search(key):
            yield from _sections(value, f"{path}{key}.")


def _too_few_rows(claim: str, rows: int, bundle: Bundle, is_certain: bool = True) -> Finding:
    token = bundle.backend.id_to_token(rows)
    cause = f"the tokenizer has {bundle.size:,} ids, but {claim}"
    if not is_certain:
        fix = "Another size there fits. Make this one agree, unless it is of another vocabulary."
        return warning("model-size", f"{cause}.", fix)
    fix = "Give the model more rows, with `tokspec resize` or resize_token_embeddings."
    # BART has no row for the mask, and the smallest Gemma 3, which reads no images, none for them.
    optional = ([bundle.roles.get("mask_token")], [bundle.config.get("image_token")])
    report = warning if bundle.vocabulary.tokens[rows:] in optional else error
    return report("model-size", f"{cause}: {token!r} (id {rows}) would crash the model.", fix)


def _check_ids(key: str, listed: Any, path: str, file: str, bundle: Bundle) -> Iterator[Finding]:
    """Check a key such as `eos_token_id` against the token of that name, and else its range."""
    numbers = list(_numbers_in(listed))
    token = bundle.config.get(key.rpartition("_")[0])
    real = bundle.added_ids.get(token) if isinstance(token, str) else None
    # A model's own code may look for the id that the post-processor puts at the end.
    ends = [
        [number] for text, number in bundle.template_ids if text != bundle.roles.get("bos_token")
    ]
    is_input = (file, key) == (CONFIG, "eos_token_id") and numbers in ends
    if numbers and real is not None and real not in numbers and not is_input:
        cause = f"{path}{key} is {listed} in {file}, but {token} has id {real}."
        fix = f"Set {key} to {real} if that token is meant."
        yield warning("model-ids", cause, fix, str(token))
    elif beyond := [number for number in numbers if number >= bundle.size]:
        cause = f"{path}{key} in {file} names the id {beyond[0]}, which no token has."
        yield warning("model-ids", cause, f"Set {key} to the id of the token that is meant.")


def _numbers_in(value: Any) -> Iterator[int]:
    if isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _numbers_in(item)
    elif type(value) is int:
        yield value


def _check_weights(folder: Path, bundle: Bundle) -> Iterator[Finding]:
    """Check the largest token embedding, since the others may be for another medium."""
    matrices = [
        (shape[0], name, path.name)
        for path in sorted(folder.glob("*.safetensors"))
        for name, shape in _shapes(path).items()
        if _EMBEDDING.fullmatch(name) and len(shape) == 2
    ]
    rows, name, file = max(matrices, default=(bundle.size, "", ""))
    if rows < bundle.size:
        yield _too_few_rows(f"{name} in {file} has {rows:,} rows", rows, bundle)


def _shapes(path: Path) -> dict[str, list[int]]:
    """Read the shapes from a safetensors header. A placeholder for the weights has none."""
    with suppress(OSError, ValueError), path.open("rb") as file:
        length = int.from_bytes(file.read(8), "little")
        if length <= _MAX_HEADER_BYTES:
            tensors = json.loads(file.read(length))
            return {name: entry.get("shape", []) for name, entry in tensors.items()}
    return {}
