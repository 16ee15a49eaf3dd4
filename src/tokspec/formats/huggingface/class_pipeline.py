"""Read a folder that has no tokenizer.json, and supply its pipeline as its class would."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from tokspec.errors import InputError
from tokspec.formats.huggingface import class_defaults
from tokspec.formats.huggingface.auto_tokenizer import (
    Framed,
    Unloadable,
    load_auto,
    tokens_in_class,
    tokens_of,
)
from tokspec.formats.huggingface.portable import content_of, to_portable
from tokspec.formats.probes import EVERYDAY_TEXTS
from tokspec.formats.sentencepiece import read_model_file
from tokspec.formats.tokenizer_files import (
    TokenizerFiles,
    new_tokenizer_json,
    parse_tokenizer_json,
    replace_step,
    sequence,
)
from tokspec.formats.vocab_merges import read_vocab_merges
from tokspec.formats.vocab_txt import read_vocab_txt
from tokspec.pipeline.bundle import AddedToken
from tokspec.pipeline.hf import Json, flags_of
from tokspec.pipeline.post_processor import framing_template, template_json
from tokspec.pipeline.saved_model import SavedModel
from tokspec.spec.schema.templates import Slot
from tokspec.spec.schema.tokens import ROLES

# The classes whose pipelines our readers supply. For any other, transformers has the last word.
_READ_AS = {".txt": ("bert",), ".json": ("gpt2", "roberta"), ".model": ("llama", "gemma", "t5")}
_PROBES = (*EVERYDAY_TEXTS, "IT'S  ALL GOOD ", " M K\tTAY", "a\nb")


def read_by_class(path: Path, files: TokenizerFiles) -> TokenizerFiles:
    defaults = class_defaults.defaults_of(files)
    if defaults.name in ("unnamed", "generic", *_READ_AS[path.suffix]):
        return _with_usual_pipeline(path, files, defaults)
    cause = f"{path}: the rest of its pipeline is in the code of {class_defaults.class_name(files)}"
    fix = "Give a folder with a tokenizer.json, or describe the pipeline in a spec."
    if not defaults.tokenizer_class:
        raise InputError(f"{cause}, which tokspec does not run.", fix)
    try:
        auto = load_auto(path.parent)
    except Unloadable as error:
        raise InputError(f"{cause}, and {error.cause}.", fix) from error
    for candidate in _candidates(path, files, defaults, auto):
        if _encodes_alike(candidate, auto):
            return candidate
    raise InputError(f"{cause}, and tokspec cannot reproduce it.", fix)


def _candidates(
    path: Path, files: TokenizerFiles, defaults: class_defaults.ClassDefaults, auto: Any
) -> Iterator[TokenizerFiles]:
    with suppress(InputError, KeyError):
        yield _with_usual_pipeline(path, files, defaults)
    if backend := getattr(auto, "backend_tokenizer", None):
        yield replace(files, tokenizer_json=parse_tokenizer_json(json.loads(backend.to_str())))
    elif auto.unk_token:
        yield replace(files, tokenizer_json=_characters(auto))


def _encodes_alike(files: TokenizerFiles, auto: Any) -> bool:
    bundle, ids = to_portable(files), auto.get_vocab()
    # Frequent tokens in a row show whether the class joins them or keeps them apart.
    joined = "".join(filter(str.isalnum, sorted(ids, key=ids.get)[:2000:7]))[:200]
    has_ids = ids.items() <= bundle.backend.get_vocab().items()
    texts = [*_PROBES, joined, Framed("A")]
    return has_ids and tokens_in_class(auto, texts) == [tokens_of(bundle.backend, t) for t in texts]


def _with_usual_pipeline(
    path: Path, files: TokenizerFiles, defaults: class_defaults.ClassDefaults
) -> TokenizerFiles:
    config = files.config
    named = config | files.special_tokens_map
    roles = defaults.roles | {role: content_of(named[role]) for role in ROLES if named.get(role)}
    if path.suffix == ".txt":
        return replace(files, tokenizer_json=read_vocab_txt(path, config, roles))
    is_framed = path.suffix == ".json" and "cls_token" in defaults.roles
    if path.suffix == ".json":
        tokenizer = read_vocab_merges(path, config, is_framed)
    else:
        alone = read_model_file(path, config.get("add_prefix_space") is not False)
        tokenizer, roles = alone.tokenizer_json, alone.config | roles
        files = replace(files, config=roles | config)
    model = SavedModel.of(tokenizer["model"])
    if defaults.name == "t5":
        sentinels = [f"<extra_id_{n}>" for n in reversed(range(config.get("extra_ids", 100)))]
        for number, text in enumerate(sentinels, model.size):
            sentinel = AddedToken(model.ids.get(text, number), text)
            tokenizer["added_tokens"].append(sentinel._asdict())
    adds_bos = config.get("add_bos_token", defaults.name in ("llama", "gemma"))
    adds_eos = config.get("add_eos_token", defaults.name == "t5")
    if (adds_bos or adds_eos) and not is_framed:
        before = roles["bos_token"] if adds_bos else None
        after = roles["eos_token"] if adds_eos else None
        tokenizer["post_processor"] = framing_template(before, after, model.ids)
    return replace(files, tokenizer_json=tokenizer)


def _characters(auto: Any) -> Json:
    """Describe a slow class that has a token for each character, as wav2vec2's and ESM's do."""

    def tokens(text: str) -> list[str]:
        return auto.convert_ids_to_tokens(auto.encode(text, add_special_tokens=False))

    ids = auto.get_vocab()
    letters = [token for token in ids if len(token) == 1]
    spaced = tokens("\u2603 \u2603")
    delimiter = spaced[1] if len(spaced) == 3 else None
    capitals = [c for c in letters if c != c.lower() and tokens(c.lower()) == [c]]
    replaced = {c.lower(): c for c in capitals} | ({" ": delimiter} if delimiter else {})
    added = {
        token.content: AddedToken(number, token.content, **flags_of(token), special=token.special)
        for number, token in auto.added_tokens_decoder.items()
        if token.content not in letters
    }
    longer = (AddedToken(ids[text], text, special=False) for text in ids if len(text) > 1)
    model = {
        "type": "BPE",
        "vocab": ids,
        "merges": [],
        "unk_token": auto.unk_token,
        "fuse_unk": len(tokens("\u2603\u2603")) == 1,
    }
    steps = (replace_step({"String": old}, new) for old, new in replaced.items())
    restore = [replace_step({"String": delimiter}, " "), {"type": "Fuse"}] if delimiter else []
    return new_tokenizer_json(
        model,
        sorted(({token.content: token for token in longer} | added).values()),
        normalizer=sequence("normalizers", steps),
        pre_tokenizer=None if delimiter else {"type": "WhitespaceSplit"},
        post_processor=_template(auto, letters[0]) if letters else None,
        decoder=sequence("decoders", restore),
    )


def _template(auto: Any, letter: str) -> Json | None:
    """Find the special tokens around one text and around two, by encoding a letter."""

    def slots(*texts: str) -> list[Slot]:
        names = iter(("$A", "$B"))
        tokens = auto.convert_ids_to_tokens(auto.encode(*texts))
        return [Slot(next(names) if token == letter else token) for token in tokens]

    single, pair = slots(letter), slots(letter, letter)
    return template_json(single, pair, auto.get_vocab()) if len(pair) > 2 else None
