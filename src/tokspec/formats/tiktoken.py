"""tiktoken's rank files and named encodings."""

import hashlib
import re
import string
from binascii import a2b_base64, b2a_base64
from collections.abc import Mapping
from dataclasses import replace
from itertools import pairwise
from operator import itemgetter
from pathlib import Path

from tokspec import bytelevel
from tokspec.errors import InputError, import_extra, suggest
from tokspec.formats.exporting import Converted, Inexpressible, require_model, whole_words
from tokspec.formats.merges import last_merges
from tokspec.formats.probes import AWKWARD_TEXTS
from tokspec.formats.reading import FETCH_AGAIN, read_small_text
from tokspec.formats.tokenizer_files import (
    TokenizerFiles,
    byte_level_step,
    new_tokenizer_json,
    sequence,
    split_step,
    stages_only,
)
from tokspec.pipeline.bundle import AddedToken, Bundle
from tokspec.pipeline.hf import Json, steps_in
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
    """Read a rank file. The last two arguments serve only for one that OpenAI did not publish."""
    ranks = _parse(path)
    if known := _known(ranks):
        return _from_ranks(str(path), ranks, *known)
    if pre_tokenizer is None:
        raise InputError(
            f"{path}: is not one of OpenAI's rank files, and a rank file holds no pattern and no "
            "special tokens.",
            f"Build it from a spec that gives them:\n  base: {path.name}\n  pre_tokenizer: "
            "[{type: Split, named: cl100k}, ByteLevel]\n  special_tokens: {eos_token: "
            f'{{content: "{_END}", id: {max(ranks.values()) + 1}}}}}',
        )
    files = _from_ranks(str(path), ranks, steps_in(pre_tokenizer), special_ids or {})
    return replace(files, config={"tokenizer_class": "PreTrainedTokenizerFast", **files.config})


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
    steps, _ = _known(ranks) or ([split_step(encoding["pat_str"])], None)
    # One token for an id: o200k_harmony also lists a reserved name for <|endofprompt|>.
    by_id = {number: text for text, number in reversed(encoding["special_tokens"].items())}
    return _from_ranks(name, ranks, steps, {text: number for number, text in by_id.items()})


def to_tiktoken(bundle: Bundle) -> Converted:
    model = require_model(bundle, "BPE")
    pattern = _one_pattern(bundle)
    if model.prefix or model.suffix:
        raise Inexpressible("its tokens have a prefix or a suffix for their place in a word")
    if missing := [c for c in bytelevel.ALPHABET if c not in model.ids]:
        raise Inexpressible(f"it has no token for byte {bytelevel.to_bytes(missing[0])[0]:#04x}")
    for token in bundle.added_tokens:
        for flag in ("lstrip", "rstrip", "single_word"):
            if getattr(token, flag):
                raise Inexpressible(f"{token.content} has {flag}, and tiktoken matches plainly")
    ranks = {bytelevel.to_bytes(token): model.ids[token] for token in _ranked(bundle)}
    framed = bundle.backend.encode("").tokens
    return Converted(
        {"tokenizer.tiktoken": to_rank_file(ranks)},
        {"pat_str": pattern, "special_tokens": bundle.added_ids},
        [f"tiktoken puts no {' or '.join(framed)} around a text."] if framed else [],
    )


def to_rank_file(ranks: Mapping[bytes, int]) -> bytes:
    rows = sorted(ranks.items(), key=itemgetter(1))
    return b"".join(b"%b %d\n" % (b2a_base64(token, newline=False), rank) for token, rank in rows)


def to_oniguruma(pattern: str) -> str:
    r"""Rewrite a pattern of tiktoken's in the dialect of `tokenizers`.

    There `{1,3}+` is a repetition, not possessive, and `^` and `$` match at every line.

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


def _known(ranks: Mapping[bytes, int]) -> tuple[list[Json], Mapping[str, int]] | None:
    digest = hashlib.sha256(to_rank_file(ranks)).hexdigest()[:24]
    if digest not in _KNOWN:
        return None
    name, special_ids = _KNOWN[digest]
    return [byte_level_step() if name == "gpt2" else split_step(NAMED_PATTERNS[name])], special_ids


def _from_ranks(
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
        steps.append(byte_level_step(use_regex=False))
    tokenizer = new_tokenizer_json(
        model,
        [AddedToken(number, text) for text, number in special_ids.items()],
        pre_tokenizer=sequence("pretokenizers", steps),
        decoder=byte_level_step(),
    )
    others = [text for text in special_ids if text != _END]
    return TokenizerFiles(file, tokenizer, {"additional_special_tokens": others})


def _one_pattern(bundle: Bundle) -> str:
    """The pattern with which tiktoken finds the same words as the pipeline."""
    *splits, last = bundle.steps("pre_tokenizer") or [{"type": None}]
    if last["type"] != "ByteLevel":
        raise Inexpressible("it is not byte-level")
    if normalizers := bundle.steps("normalizer"):
        raise Inexpressible(f"it has a normalizer, {normalizers[0]['type']}")
    if last["add_prefix_space"]:
        raise Inexpressible("it adds a space before the text")
    if not splits:
        return NAMED_PATTERNS["gpt2"] if last["use_regex"] else r"[\s\S]+"
    pattern = splits[0].get("pattern", {}).get("Regex")
    if len(splits) > 1 or last["use_regex"] or pattern is None:
        raise Inexpressible("its pre-tokenizer is not one regular expression")
    if to_oniguruma(pattern) != pattern:
        raise Inexpressible("its pattern has ^, $ or {m,n}+, which tiktoken reads otherwise")
    # tiktoken keeps the matches, each apart, and drops the text between them.
    matches = split_step(pattern) | {"behavior": "Removed", "invert": True}
    ours = stages_only({"pre_tokenizer": splits[0]}).pre_tokenizer
    theirs = stages_only({"pre_tokenizer": matches}).pre_tokenizer
    for text in (*AWKWARD_TEXTS, *string.printable):
        if ours.pre_tokenize_str(text) != theirs.pre_tokenize_str(text):
            raise Inexpressible(f"the words of {text!r} are not the matches of its pattern")
    return pattern


def _ranked(bundle: Bundle) -> list[str]:
    """The tokens that text can give, if merging by their ids does what the merges do."""
    model = bundle.model
    place = {tuple(merge): number for number, merge in enumerate(model.merges)}
    tokens = {*bytelevel.ALPHABET, *map("".join, place), *whole_words(bundle)}
    ordered = sorted(filter(set(bytelevel.ALPHABET).issuperset, tokens), key=model.ids.__getitem__)
    merges = last_merges(ordered, [model.ids[token] for token in ordered])
    for merge, following in pairwise([*filter(None, merges), ()]):
        if merge not in place or place[merge] > place.get(following, len(place)):
            raise Inexpressible(
                f"tiktoken merges in the order of the ids, which gives {''.join(merge)!r} "
                "another place than its merges do"
            )
    pairs = zip(ordered, merges, strict=True)
    return [token for token, merge in pairs if merge or len(token) == 1 or model.ignore_merges]
