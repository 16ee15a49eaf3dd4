"""A Hugging Face folder: one file with the vocabulary, and the settings beside it."""

import json
from dataclasses import replace
from pathlib import Path

from tokspec._version import __version__
from tokspec.errors import InputError
from tokspec.formats import families, hub
from tokspec.formats.folder import files_in_the_way, own_files, read_record, write_folder
from tokspec.formats.overwriting import needs_backup
from tokspec.formats.portable import content_of
from tokspec.formats.reading import read_object, read_small_text, refuse_placeholder
from tokspec.formats.sentencepiece import read_model_file
from tokspec.formats.tokenizer_files import TokenizerFiles, new_tokenizer_json
from tokspec.formats.vocab_merges import read_vocab_merges
from tokspec.formats.vocab_txt import read_vocab_txt
from tokspec.pipeline.bundle import AddedToken, Bundle, SavedModel
from tokspec.pipeline.hf import Json
from tokspec.pipeline.post_processor import template_json
from tokspec.progress import Progress
from tokspec.spec.schema.templates import Slot
from tokspec.spec.schema.tokens import ROLES

_JSON_FILES = (
    "tokenizer_config.json",
    "special_tokens_map.json",
    "config.json",
    "added_tokens.json",
)
_TEMPLATE, _MORE_TEMPLATES = "chat_template.jinja", "additional_chat_templates/*.jinja"
_SETTINGS_FILES = (*_JSON_FILES, _TEMPLATE, _MORE_TEMPLATES)
# In the order in which they are looked for.
VOCABULARY_FILES = ("tokenizer.json", "vocab.txt", "vocab.json", "*.model", "*.tiktoken")

# The classes whose pipeline is known, for each file that does not hold all of one.
_CLASSES = {".txt": ("bert",), ".json": ("gpt2", "roberta"), ".model": ("llama", "gemma", "t5")}


def download(repository: str, revision: str | None) -> Path:
    """A folder in the Hub's cache, named by the commit. It gets no weights, and no code."""
    folder = hub.snapshot(repository, revision, ["tokenizer.json", *_SETTINGS_FILES])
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
        f"{name}: holds no tokenizer: none of {', '.join(VOCABULARY_FILES)} is there.",
        f"Did you mean {inner.parent}?" if inner else "",
    )


def read_with_settings(path: Path) -> TokenizerFiles:
    config, roles, model_config, added_ids = map(read_object, map(path.with_name, _JSON_FILES))
    templates = {"default": path.with_name(_TEMPLATE)}
    templates |= {file.stem: file for file in sorted(path.parent.glob(_MORE_TEMPLATES))}
    texts = {}
    for name, file in templates.items():
        if file.exists():
            refuse_placeholder(file)
            texts[name] = read_small_text(file)
    files = TokenizerFiles(str(path), {}, config, roles, model_config, added_ids, texts)
    if path.name != "tokenizer.json":
        return _read_by_class(path, files)
    files = replace(files, is_tokenizer_json=True, is_transformers_folder=True)
    return replace(files, tokenizer_json=read_tokenizer_json(path))


def read_tokenizer_json(path: Path) -> Json:
    content = read_object(path)
    version = content.get("version", "1.0")
    if version != "1.0":
        raise ValueError(f"its format is version {version}, and transformers reads only 1.0")
    added = map(AddedToken.of, content.pop("added_tokens", ()))
    return new_tokenizer_json(content.pop("model"), added, **content)


def write_portable(
    bundle: Bundle, folder: Path, force: bool, progress: Progress, back_up: bool
) -> list[Path]:
    """Write the three files of transformers into a folder, unless they are there already."""
    contents = bundle.files()
    if files_in_the_way(folder, force) or not _holds(folder, contents):
        # A build may replace an earlier one, but an export cannot make that again.
        holds_build = bool(own_files(folder)) and not read_record(folder).get("exported")
        obstacle = f"{folder} holds a tokenizer that tokspec built." if holds_build else None
        back_up = needs_backup(obstacle, force) or back_up
        record = {"versions": {"tokspec": __version__}, "exported": True}
        write_folder(folder, contents, record, force, progress, back_up_own=back_up)
    return [folder / name for name in contents]


def _holds(folder: Path, contents: dict[str, bytes]) -> bool:
    return all(read_object(folder / name) == json.loads(data) for name, data in contents.items())


def _read_by_class(path: Path, files: TokenizerFiles) -> TokenizerFiles:
    """Read a file that holds no whole pipeline, and supply the rest as its class would."""
    config, family = files.config, families.family_of(files)
    if family.name not in ("unnamed", "generic", *_CLASSES[path.suffix]):
        raise InputError(
            f"{path}: the rest of its pipeline is in the code of {families.class_name(files)}, "
            "which tokspec does not run.",
            "Give a folder with a tokenizer.json. In transformers, save_pretrained writes one.",
        )
    named = config | files.special_tokens_map
    roles = family.roles | {role: content_of(named[role]) for role in ROLES if named.get(role)}
    if path.suffix == ".txt":
        return replace(files, tokenizer_json=read_vocab_txt(path, config, roles))
    if path.suffix == ".json":
        tokenizer = read_vocab_merges(path, config, family.name)
    else:
        alone = read_model_file(path)
        tokenizer, roles = alone.tokenizer_json, alone.config | roles
        files = replace(files, config=roles | config)
    model = SavedModel.of(tokenizer["model"])
    if family.name == "t5":
        sentinels = [f"<extra_id_{n}>" for n in reversed(range(config.get("extra_ids", 100)))]
        for number, text in enumerate(sentinels, model.size):
            sentinel = AddedToken(model.ids.get(text, number), text)
            tokenizer["added_tokens"].append(sentinel._asdict())
    adds_bos = config.get("add_bos_token", family.name in ("llama", "gemma"))
    adds_eos = config.get("add_eos_token", family.name == "t5")
    if (adds_bos or adds_eos) and family.name != "roberta":
        before = [roles["bos_token"]] if adds_bos else []
        after = [roles["eos_token"]] if adds_eos else []
        first, second = ([*map(Slot, (*before, text, *after))] for text in ("$A", "$B"))
        tokenizer["post_processor"] = template_json(first, first + second, model.ids)
    return replace(files, tokenizer_json=tokenizer)
