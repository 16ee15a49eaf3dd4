"""tiktoken's rank files and named encodings."""

import binascii
import hashlib
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from tokspec import bytelevel
from tokspec.errors import InputError, import_extra, suggest
from tokspec.formats.merges import last_merges
from tokspec.formats.tokenizer_files import (
    Json,
    TokenizerFiles,
    added_token,
    byte_level,
    read_content,
    sequence,
    split_step,
    tokenizer_json,
)
from tokspec.pipeline.hf import steps_in
from tokspec.spec.schema.patterns import NAMED_PATTERNS

NAMES = ("r50k_base", "p50k_base", "p50k_edit", "cl100k_base", "o200k_base", "o200k_harmony")

_END, _END_OF_PROMPT = "<|endoftext|>", "<|endofprompt|>"
_FIM = {"<|fim_prefix|>": 100258, "<|fim_middle|>": 100259, "<|fim_suffix|>": 100260}
# A published file's pattern and special ids, by the start of its SHA-256.
_KNOWN = {
    "306cd27f03c1a714eca7108e": ("gpt2", {_END: 50256}),
    "94b5ca7dff4d00767bc256fd": ("gpt2", {_END: 50256}),
    "223921b76ee99bde995b7ff7": ("cl100k", {_END: 100257, **_FIM, _END_OF_PROMPT: 100276}),
    "446a9538cb6c348e3516120d": ("o200k", {_END: 199999, _END_OF_PROMPT: 200018}),
}
_REGEX_PART = re.compile(
    r"\\[pPxu]\{[^}]*\}|\\.|\[\^?\]?(?:\\.|\[[^\]]*\]|[^\]\\])*\]|\{\d*,?\d*\}\+|.", re.DOTALL
)


def read_rank_file(
    path: Path, pre_tokenizer: Json | None = None, special_ids: Mapping[str, int] | None = None
) -> TokenizerFiles:
    """The last two arguments serve only for a file that is not one of the published ones."""
    ranks = _parse(path)
    if known := _known(ranks):
        return _converted(str(path), ranks, *known)
    if pre_tokenizer is None:
        raise InputError(
            f"{path}: is not one of OpenAI's rank files, and a rank file holds no pattern and no "
            "special tokens.",
            f"Build it from a spec that gives them:\n  base: {path.name}\n  pre_tokenizer: "
            "[{type: Split, named: cl100k}, ByteLevel]\n  special_tokens: {eos_token: "
            f'{{content: "{_END}", id: {max(ranks.values()) + 1}}}}}',
        )
    saved = _converted(str(path), ranks, steps_in(pre_tokenizer), special_ids or {})
    return replace(saved, config={"tokenizer_class": "PreTrainedTokenizerFast", **saved.config})


def read_encoding(name: str) -> TokenizerFiles:
    tiktoken = import_extra("tiktoken", "tiktoken", f"Loading the encoding {name}")
    if name not in (names := tiktoken.list_encoding_names()):
        raise InputError(f"{name}: tiktoken has no such encoding. {suggest(name, names)}")
    try:
        encoding = tiktoken.registry.ENCODING_CONSTRUCTORS[name]()
    except (OSError, ValueError) as error:
        raise InputError(
            f"{name}: tiktoken could not download this encoding ({type(error).__name__}).",
            f"Check the connection, or give the path of {name}.tiktoken.",
        ) from error
    ranks = encoding["mergeable_ranks"]
    steps, _ = _known(ranks) or ([split_step(encoding["pat_str"])], None)
    # One token for an id: o200k_harmony also lists a reserved name for <|endofprompt|>.
    by_id = {number: text for text, number in reversed(encoding["special_tokens"].items())}
    return _converted(name, ranks, steps, {text: number for number, text in by_id.items()})


def to_rank_file(ranks: Mapping[bytes, int]) -> bytes:
    ordered = sorted(ranks, key=ranks.__getitem__)
    spelled = (binascii.b2a_base64(token, newline=False) for token in ordered)
    return b"".join(map(b"%b %d\n".__mod__, zip(spelled, sorted(ranks.values()), strict=True)))


def to_oniguruma(pattern: str) -> str:
    r"""A pattern of tiktoken's in the dialect of `tokenizers`.

    There `{1,3}+` repeats where it should hold on, and `^` and `$` match at every line.

    >>> print(to_oniguruma(r"\p{N}{1,3}+|\s++$"))
    (?>\p{N}{1,3})|\s++\z
    """
    parts: list[str] = []
    groups: list[int] = []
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


def _parse(path: Path) -> dict[bytes, int]:
    ranks, lines = {}, 0
    for number, line in enumerate(read_content(path).splitlines(), 1):
        try:
            if fields := line.split():
                token, rank = fields
                ranks[binascii.a2b_base64(token)] = int(rank)
                lines += 1
        except ValueError as error:
            raise InputError(
                f"{path}:{number}: is not a token in base64 and its rank.", "Fetch the file again."
            ) from error
    if len(set(ranks.values())) < lines:
        raise InputError(f"{path}: lists a token or a rank twice.", "Fetch the file again.")
    if missing := [byte for byte in range(256) if bytes([byte]) not in ranks]:
        raise InputError(
            f"{path}: has no rank for byte {missing[0]:#04x}.", "Fetch the file again."
        )
    return ranks


def _known(ranks: Mapping[bytes, int]) -> tuple[list[Json], Mapping[str, int]] | None:
    digest = hashlib.sha256(to_rank_file(ranks)).hexdigest()[:24]
    if digest not in _KNOWN:
        return None
    name, special_ids = _KNOWN[digest]
    return [byte_level() if name == "gpt2" else split_step(NAMED_PATTERNS[name])], special_ids


def _converted(
    file: str, ranks: Mapping[bytes, int], steps: list[Json], special_ids: Mapping[str, int]
) -> TokenizerFiles:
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
        "ignore_merges": merges.count(None) > len(bytelevel.ALPHABET),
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
        steps.append(byte_level(cuts=False))
    tokenizer = tokenizer_json(
        model,
        [added_token(number, text) for text, number in special_ids.items()],
        pre_tokenizer=sequence("pretokenizers", steps),
        decoder=byte_level(),
    )
    others = [text for text in special_ids if text != _END]
    return TokenizerFiles(file, tokenizer, {"additional_special_tokens": others})
