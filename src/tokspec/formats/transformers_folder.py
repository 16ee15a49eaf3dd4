"""A Hugging Face folder: one file with the vocabulary, and the settings beside it."""

from dataclasses import replace
from pathlib import Path

from tokspec.errors import InputError
from tokspec.formats import families, hub, vocab_files
from tokspec.formats.portable import content_of
from tokspec.formats.sentencepiece import read_model_file
from tokspec.formats.tokenizer_files import (
    Json,
    TokenizerFiles,
    added_token,
    damage_in,
    read_content,
    read_object,
    tokenizer_json,
)
from tokspec.pipeline.bundle import SavedModel
from tokspec.spec.schema.tokens import ROLES

_JSON_FILES = (
    "tokenizer_config.json",
    "special_tokens_map.json",
    "config.json",
    "added_tokens.json",
)
_TEMPLATE, _MORE_TEMPLATES = "chat_template.jinja", "additional_chat_templates/*.jinja"
SETTINGS_FILES = (*_JSON_FILES, _TEMPLATE, _MORE_TEMPLATES)
# In the order in which they are looked for.
VOCABULARY_FILES = ("tokenizer.json", "vocab.txt", "vocab.json", "*.model", "*.tiktoken")

# The classes whose pipeline is known, for each file that does not hold all of one.
_CLASSES = {".txt": ("bert",), ".json": ("gpt2", "roberta"), ".model": ("llama", "gemma", "t5")}


def download(repository: str, revision: str | None) -> Path:
    """A folder in the Hub's cache, named by the commit. It gets no weights, and no code."""
    folder = hub.snapshot(repository, revision, ["tokenizer.json", *SETTINGS_FILES])
    if not (folder / "tokenizer.json").exists():
        folder = hub.snapshot(repository, revision, [*VOCABULARY_FILES, "merges.txt"])
    return folder


def vocabulary_file(folder: Path, name: str) -> Path:
    for pattern in VOCABULARY_FILES:
        found = sorted(path for path in folder.glob(pattern) if not path.name.startswith("."))
        if len(found) > 1:
            names = " and ".join(path.name for path in found)
            raise InputError(f"{name}: holds {names}.", "Name one of these files.")
        if found:
            return found[0]
    inner = next(iter(sorted(folder.glob("*/tokenizer.json"))), None)
    raise InputError(
        f"{name}: holds no tokenizer: none of {', '.join(VOCABULARY_FILES)} is there."
        + (f"\nDid you mean {inner.parent}?" if inner else "")
    )


def read_with_settings(path: Path) -> TokenizerFiles:
    folder = path.parent
    templates = {"default": folder / _TEMPLATE}
    templates |= {file.stem: file for file in sorted(folder.glob(_MORE_TEMPLATES))}
    config, special_tokens_map, model_config, added_ids = (
        read_object(folder / name) for name in _JSON_FILES
    )
    texts = {name: read_content(file) for name, file in templates.items() if file.exists()}
    saved = TokenizerFiles(
        str(path), {}, config, special_tokens_map, model_config, added_ids, texts
    )
    saved = replace(saved, has_folder=True)
    with damage_in(path):
        if path.name == "tokenizer.json":
            return replace(saved, tokenizer=from_json(read_object(path)), is_whole=True)
        return _by_class(path, saved)


def from_json(content: Json) -> Json:
    if content.get("version", "1.0") != "1.0":
        raise ValueError(
            f"its format is version {content['version']}, and transformers reads only 1.0"
        )
    return tokenizer_json(content.pop("model"), **content)


def _by_class(path: Path, saved: TokenizerFiles) -> TokenizerFiles:
    config = saved.config
    family = families.family_of(config, saved.model_config)
    if family.name not in ("unnamed", "generic", *_CLASSES[path.suffix]):
        raise InputError(
            f"{path}: the rest of its pipeline is in the code of "
            f"{families.class_name(config, saved.model_config)}, which tokspec does not run.",
            "Give a folder with a tokenizer.json. In transformers, save_pretrained writes one.",
        )
    stated = config | saved.special_tokens_map
    roles = family.roles | {role: content_of(stated[role]) for role in ROLES if stated.get(role)}
    if path.suffix == ".txt":
        return replace(saved, tokenizer=vocab_files.read_word_pieces(path, config, roles))
    if path.suffix == ".json":
        tokenizer = vocab_files.read_vocab_and_merges(path, config, family.name)
        adds_bos = False
    else:
        model = read_model_file(path)
        tokenizer, roles = model.tokenizer, model.config | roles
        saved = replace(saved, config=roles | config)
        adds_bos = family.name in ("llama", "gemma")
    if family.name == "t5":
        ids, size = SavedModel.of(tokenizer["model"]).ids, len(tokenizer["model"]["vocab"])
        sentinels = [f"<extra_id_{n}>" for n in reversed(range(config.get("extra_ids", 100)))]
        tokenizer["added_tokens"] += [
            added_token(ids.get(text, number), text) for number, text in enumerate(sentinels, size)
        ]
    before = [roles["bos_token"]] if config.get("add_bos_token", adds_bos) else []
    after = [roles["eos_token"]] if config.get("add_eos_token", family.name == "t5") else []
    if (before or after) and family.name != "roberta":
        tokenizer["post_processor"] = _template(
            before, after, SavedModel.of(tokenizer["model"]).ids
        )
    return replace(saved, tokenizer=tokenizer)


def _template(before: list[str], after: list[str], ids: dict[str, int]) -> Json:
    def framed(text: str) -> list[Json]:
        start, end = (
            [{"SpecialToken": {"id": t, "type_id": 0}} for t in x] for x in (before, after)
        )
        return [*start, {"Sequence": {"id": text, "type_id": 0}}, *end]

    return {
        "type": "TemplateProcessing",
        "single": framed("A"),
        "pair": framed("A") + framed("B"),
        "special_tokens": {t: {"id": t, "ids": [ids[t]], "tokens": [t]} for t in before + after},
    }
