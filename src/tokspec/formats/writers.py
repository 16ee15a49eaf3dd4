"""A tokenizer as the files of tiktoken, of BERT or of GPT-2. They hold only a vocabulary."""

import string
from itertools import pairwise
from typing import NamedTuple

from tokspec import bytelevel
from tokspec.checks.rebuilt_pipeline import difference
from tokspec.checks.round_trip import AWKWARD_TEXTS
from tokspec.formats.merges import last_merges
from tokspec.formats.tiktoken import to_oniguruma, to_rank_file
from tokspec.formats.tokenizer_files import Json, byte_level, shell, split_step
from tokspec.formats.vocab_files import bert_stages
from tokspec.pipeline.bundle import Bundle, to_json
from tokspec.pipeline.hf import steps_in
from tokspec.pipeline.ids import is_reserved
from tokspec.pipeline.spacing import Spacing
from tokspec.spec.schema.patterns import NAMED_PATTERNS

_AFFIXES = ("continuing_subword_prefix", "end_of_word_suffix")


class Inexpressible(Exception):
    """The format cannot hold this tokenizer. The message says why."""


class Written(NamedTuple):
    files: dict[str, bytes]
    settings: Json
    notes: list[str]


def as_ranks(bundle: Bundle) -> Written:
    model = _model(bundle, "BPE")
    pattern = _one_pattern(bundle)
    if any(model[key] for key in _AFFIXES):
        raise Inexpressible("its tokens mark the start or the end of a word")
    if missing := [c for c in bytelevel.ALPHABET if c not in bundle.model.ids]:
        raise Inexpressible(f"it has no token for byte {bytelevel.to_bytes(missing[0])[0]:#04x}")
    for token in bundle.tokenizer_json["added_tokens"]:
        if flags := [flag for flag in ("lstrip", "rstrip", "single_word") if token[flag]]:
            raise Inexpressible(f"{token['content']} has {flags[0]}, and tiktoken matches plainly")
    ranks = {bytelevel.to_bytes(token): bundle.model.ids[token] for token in _ranked(bundle)}
    framed = bundle.backend.encode("").tokens
    return Written(
        {"tokenizer.tiktoken": to_rank_file(ranks)},
        {"pat_str": pattern, "special_tokens": bundle.added_ids},
        [f"tiktoken puts no {' or '.join(framed)} around a text."] if framed else [],
    )


def _one_pattern(bundle: Bundle) -> str:
    *splits, last = steps_in(bundle.tokenizer_json["pre_tokenizer"]) or [{"type": None}]
    if last["type"] != "ByteLevel":
        raise Inexpressible("it is not byte-level")
    if normalizers := steps_in(bundle.tokenizer_json["normalizer"]):
        raise Inexpressible(f"it has a normalizer, {normalizers[0]['type']}")
    if last["add_prefix_space"]:
        raise Inexpressible("it adds a space before the text")
    if not splits:
        return NAMED_PATTERNS["gpt2"] if last["use_regex"] else r"[\s\S]+"
    pattern = splits[0].get("pattern", {}).get("Regex")
    if splits[1:] or last["use_regex"] or pattern is None:
        raise Inexpressible("its pre-tokenizer is not one regular expression")
    if to_oniguruma(pattern) != pattern:
        raise Inexpressible("its pattern has ^, $ or {m,n}+, which tiktoken reads otherwise")
    # tiktoken keeps the matches, each apart, and drops the text between them.
    matches = split_step(pattern) | {"behavior": "Removed", "invert": True}
    ours, theirs = (shell({"pre_tokenizer": step}).pre_tokenizer for step in (splits[0], matches))
    for text in (*AWKWARD_TEXTS, *string.printable):
        if ours.pre_tokenize_str(text) != theirs.pre_tokenize_str(text):
            raise Inexpressible(f"the words of {text!r} are not the matches of its pattern")
    return pattern


def _ranked(bundle: Bundle) -> list[str]:
    """The tokens that text can give, if merging by their ids does what the merges do."""
    model, ids = bundle.tokenizer_json["model"], bundle.model.ids
    place = {tuple(merge): number for number, merge in enumerate(model["merges"])}
    tokens = {*bytelevel.ALPHABET, *map("".join, place), *_whole_words(bundle)}
    ordered = sorted(filter(set(bytelevel.ALPHABET).issuperset, tokens), key=ids.__getitem__)
    merges = last_merges(ordered, [ids[token] for token in ordered])
    for merge, following in pairwise([*filter(None, merges), None]):
        if merge not in place or place[merge] > place.get(following or (), len(place)):
            raise Inexpressible(
                f"tiktoken merges in the order of the ids, which gives {''.join(merge or ())!r} "
                "another place than its merges do"
            )
    pairs = zip(ordered, merges, strict=True)
    return [token for token, merge in pairs if merge or len(token) == 1 or model["ignore_merges"]]


def _whole_words(bundle: Bundle) -> list[str]:
    """The tokens that the model looks up as whole words, before it merges."""
    tokens = bundle.model.ids if bundle.tokenizer_json["model"]["ignore_merges"] else ()
    return [token for token in tokens if not (token in bundle.added_ids or is_reserved(token))]


def as_word_pieces(bundle: Bundle) -> Written:
    model, spacing = _model(bundle, "WordPiece"), Spacing.of(bundle.backend)
    if (prefix := model["continuing_subword_prefix"]) != "##":
        raise Inexpressible(f"it marks the rest of a word with {prefix!r}, not with ##")
    if spacing.byte_level or spacing.marker:
        raise Inexpressible("its tokens spell spaces, which BERT's pipeline drops")
    tokens = list(_all_ids(bundle))
    if broken := [token for token in tokens if "\n" in token or "\r" in token]:
        raise Inexpressible(f"the token {broken[0]!r} holds a line end")
    normalizer = bundle.backend.normalizer
    probe = normalizer.normalize_str("Aé中") if normalizer else "Aé中"
    settings = {
        "do_lower_case": "a" in probe,
        "strip_accents": "e" in probe and "\u0301" not in probe,
        "tokenize_chinese_chars": " 中" in probe,
    }
    notes = _pipeline_notes(bundle, bert_stages(settings), "BERT")
    lines = "".join(f"{token}\n" for token in tokens)
    return Written({"vocab.txt": lines.encode()}, settings | _token_settings(bundle), notes)


def as_vocab_and_merges(bundle: Bundle) -> Written:
    model = _model(bundle, "BPE")
    if model["byte_fallback"]:
        raise Inexpressible("it falls back on byte tokens, which these files cannot say")
    merges = [" ".join(merge) for merge in model["merges"]]
    if broken := [merge for merge in merges if len(merge.split()) != 2]:
        raise Inexpressible(f"the merge {broken[0]!r} holds white space, which merges.txt cannot")
    if model["ignore_merges"]:
        merging = Bundle(
            bundle.tokenizer_json | {"model": model | {"ignore_merges": False}}, {}, {}
        )
        tokenize = merging.backend.model.tokenize
        if unmade := [token for token in _whole_words(bundle) if len(tokenize(token)) > 1]:
            raise Inexpressible(f"it looks words up whole, and no merges lead to {unmade[0]!r}")
    files = {
        "vocab.json": to_json(_all_ids(bundle)),
        "merges.txt": "".join(f"{line}\n" for line in ["#version: 0.2", *merges]).encode(),
    }
    adds_space = Spacing.of(bundle.backend).adds_prefix
    settings = {key: model[key] for key in _AFFIXES if model[key]}
    settings |= {"add_prefix_space": adds_space} | _token_settings(bundle)
    notes = _pipeline_notes(bundle, {"pre_tokenizer": byte_level(adds_space)}, "GPT-2")
    return Written(files, settings, notes)


def _model(bundle: Bundle, kind: str) -> Json:
    model = bundle.tokenizer_json["model"]
    if model["type"] != kind:
        raise Inexpressible(f"its model is {model['type']}, and that format is for {kind}")
    return model


def _all_ids(bundle: Bundle) -> dict[str, int]:
    return dict(sorted((bundle.model.ids | bundle.added_ids).items(), key=lambda item: item[1]))


def _token_settings(bundle: Bundle) -> Json:
    others = [token for token in bundle.added_ids if token not in bundle.roles.values()]
    return bundle.roles | ({"additional_special_tokens": others} if others else {})


def _pipeline_notes(bundle: Bundle, stages: Json, namesake: str) -> list[str]:
    what = difference(bundle, stages)
    return [
        f"These files hold no pipeline, and this tokenizer's is not {namesake}'s, with which "
        f"{what}\nGive the reader this tokenizer's normalizer and pre-tokenizer."
    ] * (what is not None)
