"""A fixed vocabulary: one that a spec lists, or names as a file, in place of training."""

import math
from collections import Counter
from pathlib import Path

from tokspec import bytelevel
from tokspec.errors import InputError
from tokspec.formats.reading import read_json, read_small_text
from tokspec.formats.tokenizer_files import parse_merges
from tokspec.formats.vocab_merges import read_merges
from tokspec.formats.vocab_txt import parse_lines
from tokspec.pipeline.vocabulary import Vocabulary
from tokspec.spec.schema.models import BPE
from tokspec.spec.schema.root import Spec
from tokspec.spec.schema.tokens import SAVE_AS_A_LIST, doubt_about_lines

_Entry = tuple[str, float | None]  # A token and its score.
_Merges = list[tuple[str, ...]]

_DEFAULT_SCORE = -1.0


def read_fixed_vocabulary(spec: Spec) -> Vocabulary:
    model = spec.model
    place = model.vocab_file or f"{model.origin('vocab')}: model.vocab"
    merges: _Merges = []
    if model.vocab_file is None:
        entries = [(entry.token, entry.score) for entry in model.vocab or ()]
    elif model.vocab_file.lower().endswith(".json"):
        entries, merges = _json_entries(Path(model.vocab_file))
    else:
        entries = _text_entries(Path(model.vocab_file), has_scores=model.type == "Unigram")
    tokens = [token for token, _ in entries]
    if not tokens or "" in tokens:
        where = f"the token with id {tokens.index('')} is empty" if tokens else "has no tokens"
        raise InputError(f"{place}: {where}.", "Give one token for each id.")
    if repeated := [token for token, times in Counter(tokens).items() if times > 1]:
        raise InputError(f"{place}: {repeated[0]!r} is listed twice.", "Keep one of them.")
    for token in spec.named_tokens():
        if token.id is not None and token.content in tokens[: token.id] + tokens[token.id + 1 :]:
            raise InputError(
                f"{place}: {token.content} has id {tokens.index(token.content)} here, but "
                f"{token.origin('id')} pins it to {token.id}.",
                "Remove the pin, or move the token.",
            )
    if not all(math.isfinite(score or 0) for _, score in entries):
        raise InputError(f"{place}: a score is not a finite number.")

    merges_file = model.merges_file if isinstance(model, BPE) else None
    if merges_file:
        merges = read_merges(Path(merges_file))
    if not isinstance(model, BPE):
        merges = []
    elif not (merges or model.ignore_merges):
        _refuse_words(tokens, spec, place)
    if spec.is_byte_level and model.type != "WordLevel":
        entries += [(byte, None) for byte in sorted(set(bytelevel.ALPHABET) - set(tokens))]
    return Vocabulary(
        [token for token, _ in entries],
        _pairs(merges, set(tokens), model.prefix, merges_file or place),
        scores=[_DEFAULT_SCORE if score is None else score for _, score in entries],
    )


def _refuse_words(tokens: list[str], spec: Spec, place: str) -> None:
    """Refuse a token of several characters, for a BPE that has no merges."""
    named = {token.content for token in spec.named_tokens()}
    for token in tokens:
        text = token.removeprefix(spec.model.prefix).removesuffix(spec.model.suffix)
        is_marker = token in named or text[:1] + text[-1:] in ("<>", "[]")
        if len(text) > 1 and not is_marker:
            raise InputError(
                f"{place}: BPE can reach {token!r} only by a merge, and it has none.",
                "Give model.merges_file, or use WordLevel, WordPiece or Unigram.",
            )


def _text_entries(path: Path, has_scores: bool) -> list[_Entry]:
    lines = parse_lines(read_small_text(path))
    rows = [line.rsplit("\t", 1) if has_scores and "\t" in line else (line, "") for line in lines]
    if path.suffix.lower() in (".csv", ".yaml", ".yml", ".jsonl"):
        raise InputError(f"{path}: is not a plain list of tokens.", SAVE_AS_A_LIST)
    if doubt := doubt_about_lines([token for token, _ in rows]):
        cause = f"model.vocab names {path}, {doubt}. It starts with {lines[0][:60]!r}."
        raise InputError(cause, f"{SAVE_AS_A_LIST} To train on counts: `corpus: {{counts: PATH}}`")
    try:
        return [(token, float(score) if score else None) for token, score in rows]
    except ValueError as error:
        raise InputError(f"{path}: a score is not a number: {error}.") from error


def _json_entries(path: Path) -> tuple[list[_Entry], _Merges]:
    content = read_json(path)
    is_tokenizer = isinstance(content, dict) and isinstance(content.get("model"), dict)
    model = content["model"] if is_tokenizer else {"vocab": content}
    try:
        vocab, merges = model["vocab"], parse_merges(model.get("merges", ()))
        if isinstance(vocab, dict):
            if sorted(vocab.values()) != list(range(len(vocab))):
                raise InputError(f"{path}: the ids have a gap or a repeat.", "Number them from 0.")
            vocab = sorted(vocab, key=vocab.__getitem__)
        entries: list[_Entry] = [
            (row, None) if isinstance(row, str) else (row[0], float(row[1])) for row in vocab
        ]
        "".join(token for token, _ in entries).encode()  # Each is text, and valid Unicode.
    except (ValueError, TypeError, LookupError) as error:
        kinds = "a list of tokens, a mapping of tokens to ids or a tokenizer.json"
        raise InputError(f"{path}: is not {kinds}: {error}.") from error
    return entries, [tuple(map(str, merge)) for merge in merges]


def _pairs(merges: _Merges, tokens: set[str], prefix: str, place: str) -> list[tuple[str, str]]:
    pairs = []
    for number, merge in enumerate(merges, 1):
        if len(merge) != 2:
            raise InputError(f"{place}: merge {number} is not two tokens: {' '.join(merge)!r}.")
        left, right = merge
        for token in (left, right, left + right.removeprefix(prefix)):
            if token not in tokens or not right.startswith(prefix):
                raise InputError(
                    f"{place}: merge {number} ({left} {right}) needs {token!r}, which does not "
                    "fit the vocab.",
                    "Use the merges and the vocab of one tokenizer.",
                )
        pairs.append((left, right))
    return pairs
