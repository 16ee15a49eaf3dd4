"""Check that a folder's files agree, and that tokenizer.json holds nothing foreign."""

import json
from collections.abc import Iterator
from itertools import product
from pathlib import Path

from tokspec.checks.findings import REWRITE, Finding, error, warning
from tokspec.errors import InputError
from tokspec.formats.huggingface.portable import content_of
from tokspec.formats.reading import head_of, read_object
from tokspec.formats.sentencepiece import MODEL_FILE, read_piece_ids
from tokspec.formats.tiktoken import holds_ranks
from tokspec.formats.tokenizer_files import TOP_LEVEL_KEYS, TokenizerFiles
from tokspec.formats.vocab_txt import read_line_ids
from tokspec.pipeline.bundle import Bundle
from tokspec.pipeline.hf import FLAGS
from tokspec.spec.schema.tokens import ROLES


def check_tokenizer_json(files: TokenizerFiles) -> Iterator[Finding]:
    tokenizer = files.tokenizer_json
    if extra := [key for key in tokenizer if key not in TOP_LEVEL_KEYS]:
        cause = f"Tokenizer.from_file fails on the key {extra[0]!r} in tokenizer.json."
        yield error("files", cause, REWRITE)
    # transformers leaves both in a checkpoint as it trains, and sets them anew on each call.
    is_checkpoint = "model_type" in files.model_config
    if truncation := tokenizer["truncation"]:
        limit = truncation["max_length"]
        cause = (
            "tokenizer.json has truncation saved in it: after Tokenizer.from_file, "
            f"a long text such as 'a ' * {limit + 1} is truncated to {limit} ids."
        )
        report = warning if is_checkpoint else error
        yield report("saved-truncation", cause, f"Call no_truncation() before saving. {REWRITE}")
    if padding := tokenizer["padding"]:
        strategy = padding["strategy"]
        length = f"{strategy['Fixed']} ids" if "Fixed" in strategy else "the longest in its batch"
        cause = (
            f"tokenizer.json has padding saved in it: after Tokenizer.from_file, 'a' is padded to "
            f"{length}."
        )
        report = error if "Fixed" in strategy and not is_checkpoint else warning
        yield report("saved-padding", cause, f"Call no_padding() before saving. {REWRITE}")


def check_settings(files: TokenizerFiles) -> Iterator[Finding]:
    """Find what tokspec reads past, but transformers fails on or acts on."""
    for name in ("tokenizer.json", "tokenizer_config.json") if files.source else ():
        path = Path(files.file).with_name(name)
        if path.is_file() and json.detect_encoding(head_of(path)) != "utf-8":
            cause = f"transformers cannot load {name}: it has a byte-order mark, or is not UTF-8."
            yield error("files", cause, REWRITE)
    if files.config.get("split_special_tokens"):
        cause = "the config sets split_special_tokens, so special tokens are split, in chats too."
        fix = "Remove it, and pass split_special_tokens=True only to calls on plain text."
        has_chats = files.templates or files.config.get("chat_template")
        yield (error if has_chats else warning)("special-tokens", cause, fix)


def check_agreement(files: TokenizerFiles, bundle: Bundle) -> Iterator[Finding]:
    yield from _check_roles(files)
    yield from _check_flags(files)
    if files.is_transformers_folder:
        yield from _check_leftovers(Path(files.file).parent, bundle)
    inline, in_file = files.config.get("chat_template"), files.templates.get("default")
    if isinstance(inline, str) and in_file is not None and inline.strip() != in_file.strip():
        cause = "chat_template.jinja and tokenizer_config.json hold different chat templates."
        yield warning("files", cause, "transformers uses chat_template.jinja. Delete the other.")


def _check_roles(files: TokenizerFiles) -> Iterator[Finding]:
    config, older = files.config, files.special_tokens_map
    for role in (role for role in ROLES if config.get(role) and older.get(role)):
        in_config, mapped = content_of(config[role]), content_of(older[role])
        if in_config != mapped:
            used = in_config if "added_tokens_decoder" in config else mapped
            cause = (
                f"{role} is {in_config} in tokenizer_config.json but {mapped} in "
                f"special_tokens_map.json, and loading gives {used}."
            )
            stale = "Saving in place with transformers 5 leaves the old map behind. Delete it."
            yield error("files", cause, stale if "backend" in config else "Make the two agree.")


def _check_flags(files: TokenizerFiles) -> Iterator[Finding]:
    """Find a token that matches other text by the config, which transformers follows."""
    entries = (files.config.get("added_tokens_decoder") or {}).values()
    in_config = {entry["content"]: entry for entry in entries} if files.is_tokenizer_json else {}
    flags = [flag for flag in FLAGS if flag != "normalized" or files.raw.steps("normalizer")]
    for token, flag in product(files.raw.added_tokens, flags):
        ours = getattr(token, flag)
        if in_config.get(token.content, {}).get(flag, ours) != ours:
            cause = (
                f"{flag} of {token.content} is {str(ours).lower()} in tokenizer.json, but not in "
                "tokenizer_config.json, so transformers and other readers may give different ids."
            )
            yield warning("files", cause, "Make the two agree.", token.content)
            return


def _check_leftovers(folder: Path, bundle: Bundle) -> Iterator[Finding]:
    """Check the files that slow tokenizers and converters read in place of tokenizer.json."""
    real = bundle.ids
    readers = {"vocab.txt": read_line_ids, "vocab.json": read_object}
    readers |= {"added_tokens.json": read_object, MODEL_FILE: _learned_pieces}
    for name, read in readers.items():
        path, fix = folder / name, f"Delete {name} if it is left from another tokenizer."
        try:
            ids = read(path) if path.exists() else {}
        except InputError as failure:
            yield warning("files", failure.cause, fix)
            continue
        if wrong := [text for text in ids if text.strip() and real.get(text) != ids[text]]:
            text, number = wrong[0], real.get(wrong[0], "none")
            cause = f"{text!r} has id {ids[text]} in {name}, but {number} in tokenizer.json."
            yield error("files", cause, fix, text)


def _learned_pieces(path: Path) -> dict[str, int]:
    return {} if holds_ranks(path) else read_piece_ids(path)  # Llama 3 has its ranks in that file.


def check_framing(files: TokenizerFiles, bundle: Bundle) -> Iterator[Finding]:
    """Check `add_bos_token` and `add_eos_token` against what the post-processor does."""
    ids = bundle.backend.encode("a").ids
    for role, edge in (("bos_token", ids[:1]), ("eos_token", ids[-1:])):
        adds, token = files.config.get(f"add_{role}"), bundle.roles.get(role)
        if token and adds is not None and adds != (edge == [bundle.added_ids[token]]):
            cause = (
                f"add_{role} is {str(adds).lower()} in the config, but tokenizer.json encodes "
                f"'a' as {ids}. Which one applies depends on the class and the version."
            )
            yield warning("files", cause, f"Make the post-processor and add_{role} agree.")
