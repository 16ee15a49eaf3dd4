"""tiktoken: what it can serve, and the rank file for it."""

import string
from collections.abc import Iterator
from itertools import pairwise

from tokspec import bytelevel
from tokspec.errors import import_extra
from tokspec.formats.exporting import Converted, Inexpressible, reached_by_rank, whole_words
from tokspec.formats.tiktoken import to_rank_file
from tokspec.formats.tokenizer_files import split_step, stages_only
from tokspec.pipeline.bundle import Bundle
from tokspec.pipeline.hf import Json, words_function
from tokspec.runtimes.added_tokens import flag_mismatches
from tokspec.runtimes.facts import facts_of
from tokspec.runtimes.trial import TRIAL_TEXTS, require_same_ids, texts_around
from tokspec.runtimes.verdict import Mismatch
from tokspec.spec.schema.patterns import NAMED_PATTERNS

_BYTE_LEVEL = "Start from a byte-level preset, such as gpt2 or multilingual."


def tiktoken_mismatches(bundle: Bundle) -> Iterator[Mismatch]:
    model = bundle.model
    *splits, last = bundle.steps("pre_tokenizer") or [{"type": None}]
    if model.type != "BPE":
        yield Mismatch(f"is for BPE, and its model is {model.type}", _BYTE_LEVEL)
        return
    if last["type"] != "ByteLevel":
        yield Mismatch("works on bytes, and this pipeline is not byte-level", _BYTE_LEVEL)
        return
    yield from byte_level_mismatches(bundle)
    if splits:
        yield from _pattern_mismatches(splits, last)
    if missing := [c for c in bytelevel.ALPHABET if c not in model.ids]:
        byte = bytelevel.to_bytes(missing[0])[0]
        yield Mismatch(f"needs every byte, and there is no token for byte {byte:#04x}")
    made = [model.ids.get(left + right, 0) for left, right in model.merges]
    if late := next((second for first, second in pairwise(made) if second < first), None):
        token = bundle.vocabulary.tokens[late]
        yield Mismatch(f"merges in the order of the ids, which gives {token!r} another place")
    yield from flag_mismatches(bundle, "tiktoken")
    tokens = sorted(bundle.added_ids)
    if pair := next((pair for pair in pairwise(tokens) if pair[1].startswith(pair[0])), None):
        cause = f"may find {pair[0]!r} at the start of {pair[1]!r}, as it tries them in any order"
        yield Mismatch(cause, "Rename one of the two.", "token")


def byte_level_mismatches(bundle: Bundle) -> Iterator[Mismatch]:
    """Report what a plain byte-level BPE, as tiktoken and llama.cpp have it, cannot do."""
    if normalizers := bundle.steps("normalizer"):
        yield Mismatch(
            f"has no normalizer for byte-level BPE, and this has a normalizer, "
            f"{normalizers[0]['type']}",
            "Set `normalizer: []` in a spec, and normalize the text yourself.",
        )
    if any(step.get("add_prefix_space") for step in bundle.steps("pre_tokenizer")):
        yield Mismatch("adds no space before the text", "Set add_prefix_space: false.")
    if bundle.model.prefix or bundle.model.suffix:
        yield Mismatch("has no prefix or suffix for a token's place in a word", "Remove it.")


def _pattern_mismatches(splits: list[Json], last: Json) -> Iterator[Mismatch]:
    pattern = splits[0].get("pattern", {}).get("Regex")
    if len(splits) > 1 or last["use_regex"] or pattern is None:
        cause = "runs one pattern, and this pre-tokenizer is not one regular expression"
        yield Mismatch(cause, "Write it as one Split.")
        return
    if splits[0] in map(split_step, NAMED_PATTERNS.values()):
        return
    if part := next(facts_of("tiktoken").misread_parts(pattern), None):
        cause = f"has another dialect of patterns, and reads otherwise the {part} in this one"
        yield Mismatch(cause, r"Write it with classes such as \p{L}.")
    # tiktoken keeps the matches, each apart, and drops the text between them.
    matches = split_step(pattern) | {"behavior": "Removed", "invert": True}
    ours, theirs = (words_function(stages_only({"pre_tokenizer": s})) for s in (splits[0], matches))
    texts = (*TRIAL_TEXTS, *string.printable)
    if text := next((text for text in texts if ours(text) != theirs(text)), None):
        cause = f"drops what its pattern skips, and the words of {text!r} are not the matches"
        yield Mismatch(cause, "Write a pattern that matches all of any text.")


def ranks_of(bundle: Bundle) -> dict[bytes, int]:
    """The tokens that text can give, if merging by their ids does what the merges do."""
    model = bundle.model
    tokens = {*bytelevel.ALPHABET, *map("".join, model.merges), *whole_words(bundle)}
    ranks = {
        token: model.ids[token] for token in filter(set(bytelevel.ALPHABET).issuperset, tokens)
    }
    reached = reached_by_rank(model, ranks)
    kept = ranks if model.ignore_merges else reached  # tiktoken looks every word up whole first.
    return {bytelevel.to_bytes(token): ranks[token] for token in kept}


def to_tiktoken(bundle: Bundle) -> Converted:
    tiktoken = import_extra("tiktoken", "tiktoken", "Trying the export in its reader")
    *splits, last = bundle.steps("pre_tokenizer")
    whole = NAMED_PATTERNS["gpt2"] if last["use_regex"] else r"[\s\S]+"
    pattern = splits[0]["pattern"]["Regex"] if splits else whole
    ranks, settings = ranks_of(bundle), {"pat_str": pattern, "special_tokens": bundle.added_ids}
    try:
        reader = tiktoken.Encoding("trial", mergeable_ranks=ranks, **settings)
    except ValueError as error:
        raise Inexpressible(f"tiktoken refuses its pattern: {error}") from error
    texts = [*TRIAL_TEXTS, *texts_around(bundle.added_ids)]
    require_same_ids(bundle, lambda text: reader.encode(text, allowed_special="all"), texts)
    framed = bundle.backend.encode("").tokens
    return Converted(
        {"tokenizer.tiktoken": to_rank_file(ranks)},
        settings,
        [f"tiktoken puts no {' or '.join(framed)} around a text."] if framed else [],
    )
