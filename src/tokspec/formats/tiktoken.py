"""tiktoken's rank files and named encodings."""

import hashlib
import json
import re
from binascii import a2b_base64, b2a_base64
from collections.abc import Mapping
from dataclasses import replace
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

from tokspec import bytelevel
from tokspec.errors import InputError, import_extra, suggest
from tokspec.formats.merges import last_merges
from tokspec.formats.reading import FETCH_AGAIN, head_of, read_small_text
from tokspec.formats.tokenizer_files import (
    TokenizerFiles,
    byte_level_step,
    new_tokenizer_json,
    sequence,
    split_step,
)
from tokspec.holding.vocabularies import hold_tokens
from tokspec.pipeline.bundle import PLAIN_CLASS, AddedToken
from tokspec.pipeline.hf import Json, steps_in
from tokspec.pipeline.ids import is_reserved
from tokspec.spec.schema.patterns import NAMED_PATTERNS
from tokspec.spec.schema.tokens import unused_names

NAMES = ("r50k_base", "p50k_base", "p50k_edit", "cl100k_base", "o200k_base", "o200k_harmony")

_END, _END_OF_PROMPT = "<|endoftext|>", "<|endofprompt|>"
_FIM = {"<|fim_prefix|>": 100258, "<|fim_middle|>": 100259, "<|fim_suffix|>": 100260}
# A published file's pattern and special ids, by the start of its SHA-256.
_KNOWN = {
    "306cd27f03c1a714eca7108e": ("gpt2", {_END: 50256}),
    "94b5ca7dff4d00767bc256fd": ("gpt2", {_END: 50256}),
    "223921b76ee99bde995b7ff7": ("cl100k", {_END: 100257, **_FIM, _END_OF_PROMPT: 100276}),
    "446a9538cb6c348e3516120d": ("o200k", {_END: 199999, _END_OF_PROMPT: 200018}),
    "f8ce6dba8329323e26218dc0": ("gpt2", {_END: 50257}),  # Whisper's multilingual ranks.
}
_RANK_LINES = re.compile(rb"([A-Za-z0-9+/]+=* \d+\r?\n){4}")
_SHORT_PROPERTY = re.compile(r"\\([pP])([A-Z])|\\.")
_REGEX_PART = re.compile(
    r"\\[pPxu]\{[^}]*\}|\\.|\[\^?\]?(?:\\.|\[[^\]]*\]|[^\]\\])*\]|\{\d*,?\d*\}\+|.", re.DOTALL
)


class RankSettings(NamedTuple):
    """What a rank file does not hold. Only one that OpenAI did not publish needs it."""

    pre_tokenizer: Json | None  # As in tokenizer.json, but with patterns as tiktoken reads them.
    special_ids: Mapping[str, int] = {}


class UnknownRanks(InputError):
    """A rank file cannot be read without `RankSettings`."""


def holds_ranks(path: Path) -> bool:
    """Tell a rank file by its first lines, since Llama 3 calls its own tokenizer.model."""
    return path.suffix.lower() == ".tiktoken" or bool(_RANK_LINES.match(head_of(path)))


def read_rank_file(path: Path, settings: RankSettings | None) -> TokenizerFiles:
    ranks = parse_ranks(path)
    if known := known_ranks(ranks):
        return from_ranks(str(path), ranks, *known)
    if settings is None:
        raise UnknownRanks(
            f"{path}: is not one of OpenAI's rank files, and a rank file holds no pattern and no "
            "special tokens.",
            spec_to_complete(path, None, []),
        )
    files = from_ranks(str(path), ranks, steps_in(settings.pre_tokenizer), settings.special_ids)
    return replace(files, config={"tokenizer_class": PLAIN_CLASS, **files.config})


def spec_to_complete(base: Path, pattern: str | None, unplaced: list[str] | None) -> str:
    """Write a spec with a `?` for each value that is not known. It does not build as it is.

    `unplaced` lists the special tokens that need an id, or is None if all of them have one.
    """
    regex = json.dumps(pattern, ensure_ascii=False) if pattern else "'?'"
    lines = [f"base: {base}", f"pre_tokenizer: [{{type: Split, regex: {regex}}}, ByteLevel]"]
    if unplaced is not None:
        contents = [json.dumps(text, ensure_ascii=False) for text in unplaced] or ["'?'"]
        lines += ["special_tokens:", "  additional_special_tokens:"]
        lines += [f"    - {{content: {content}, id: '?'}}" for content in contents]
    advice = (
        "Build it from this spec, with each '?' taken from the model's own code, where the "
        "pattern is often named pat_str. Another model's pattern gives wrong ids."
    )
    return "\n  ".join([advice, *lines])


def read_encoding(name: str) -> TokenizerFiles:
    tiktoken = import_extra("tiktoken", "tiktoken", f"Loading the encoding {name}")
    if name not in (names := tiktoken.list_encoding_names()):
        raise InputError(f"{name}: tiktoken has no such encoding.", suggest(name, names))
    try:
        encoding = tiktoken.registry.ENCODING_CONSTRUCTORS[name]()
    except (OSError, ValueError) as error:
        raise InputError(
            f"{name}: tiktoken could not download this encoding ({type(error).__name__}).",
            f"Check the connection, or give the path of {name}.tiktoken.",
        ) from error
    ranks = encoding["mergeable_ranks"]
    steps, _ = known_ranks(ranks) or ([split_step(encoding["pat_str"])], None)
    # One token for an id: o200k_harmony also lists a reserved name for <|endofprompt|>.
    by_id = {number: text for text, number in reversed(encoding["special_tokens"].items())}
    return from_ranks(name, ranks, steps, {text: number for number, text in by_id.items()})


def to_rank_file(ranks: Mapping[bytes, int]) -> bytes:
    rows = sorted(ranks.items(), key=itemgetter(1))
    return b"".join(b"%b %d\n" % (b2a_base64(token, newline=False), rank) for token, rank in rows)


def to_oniguruma(pattern: str) -> str:
    r"""Rewrite a pattern of tiktoken's in the dialect of `tokenizers`.

    There `{1,3}+` is a repetition, not possessive, `\pL` needs braces, and `^` and `$` match at
    every line.

    >>> print(to_oniguruma(r"\p{N}{1,3}+|\s++$"))
    (?>\p{N}{1,3})|\s++\z
    """
    parts: list[str] = []
    groups: list[int] = []
    pattern = _SHORT_PROPERTY.sub(lambda m: rf"\{m[1]}{{{m[2]}}}" if m[1] else m[0], pattern)
    for part in _REGEX_PART.findall(pattern):
        if part == "(":
            groups.append(len(parts))
        if part == ")" and groups:
            start = groups.pop()
            parts[start:] = ["".join(parts[start:]) + part]
        elif part.startswith("{") and part.endswith("+") and parts:
            parts[-1] = f"(?>{parts[-1]}{part[:-1]})"
        else:
            parts.append({"$": r"\z", "^": r"\A"}.get(part, part))
    return "".join(parts)


def parse_ranks(path: Path) -> dict[bytes, int]:
    ranks, lines = {}, 0
    for number, line in enumerate(read_small_text(path).splitlines(), 1):
        try:
            if fields := line.split():
                token, rank = fields
                ranks[a2b_base64(token)] = int(rank)
                lines += 1
        except ValueError as error:
            cause = f"{path}:{number}: is not a token in base64 and its rank."
            raise InputError(cause, FETCH_AGAIN) from error
    if len(set(ranks.values())) < lines:
        raise InputError(f"{path}: lists a token or a rank twice.", FETCH_AGAIN)
    if missing := [byte for byte in range(256) if bytes([byte]) not in ranks]:
        raise InputError(f"{path}: has no rank for byte {missing[0]:#04x}.", FETCH_AGAIN)
    return ranks


def known_ranks(ranks: Mapping[bytes, int]) -> tuple[list[Json], Mapping[str, int]] | None:
    digest = hashlib.sha256(to_rank_file(ranks)).hexdigest()[:24]
    if digest not in _KNOWN:
        return None
    name, special_ids = _KNOWN[digest]
    return [byte_level_step() if name == "gpt2" else split_step(NAMED_PATTERNS[name])], special_ids


def from_ranks(
    file: str, ranks: Mapping[bytes, int], steps: list[Json], special_ids: Mapping[str, int]
) -> TokenizerFiles:
    """Make a tokenizer of ranks, with these pre-tokenizer steps in tiktoken's dialect."""
    hold_tokens(len(ranks), file)
    if b"" in ranks:  # No text gives the empty token, so its id is only held.
        spare = next(name for name in unused_names(set(special_ids)) if name.encode() not in ranks)
        ranks = {token or spare.encode(): rank for token, rank in ranks.items()}
    tokens = list(map(bytelevel.to_unicode, sorted(ranks, key=ranks.__getitem__)))
    used = sorted(ranks.values())
    vocab = dict(zip(tokens, used, strict=True))
    merges = last_merges(tokens, used)
    for text, number in special_ids.items():
        if number <= used[-1] and number in used and vocab.get(text) != number:
            raise InputError(
                f"{file}: {text} cannot have id {number}, which is a rank in the file.",
                f"Give it an id from {used[-1] + 1} on.",
            )
    model = {
        "type": "BPE",
        # tiktoken looks a whole word up first, which shows only in tokens that no merge makes.
        "ignore_merges": any(
            not (merge or len(token) == 1 or is_reserved(token))
            for token, merge in zip(tokens, merges, strict=True)
        ),
        "vocab": vocab | dict(special_ids),
        "merges": filter(None, merges),
    }
    steps = [
        step | {"pattern": {"Regex": to_oniguruma(step["pattern"]["Regex"])}}
        if "Regex" in step.get("pattern", ())
        else step
        for step in steps
    ]
    if all(step["type"] != "ByteLevel" for step in steps):
        steps.append(byte_level_step(use_regex=False))
    tokenizer = new_tokenizer_json(
        model,
        [AddedToken(number, text) for text, number in special_ids.items()],
        pre_tokenizer=sequence("pretokenizers", steps),
        decoder=byte_level_step(),
    )
    others = [text for text in special_ids if text != _END]
    return TokenizerFiles(file, tokenizer, {"additional_special_tokens": others})
