"""A vocabulary that a spec gives outright, as a list or as a file."""

import io
import json
import math
from collections import Counter
from pathlib import Path
from typing import Any

from tokspec import bytelevel
from tokspec.corpus.decoding import to_utf8
from tokspec.corpus.faults import Faults
from tokspec.errors import InputError
from tokspec.pipeline.vocabulary import Vocabulary
from tokspec.spec.schema.models import BPE
from tokspec.spec.schema.root import Spec

Row = tuple[str, float | None]  # A token and its score.

_DEFAULT_SCORE = -1.0


def read_fixed_vocabulary(spec: Spec) -> Vocabulary:
    model = spec.model
    place = model.vocab_file or f"{model.origin('vocab')}: model.vocab"
    merges: list[Any] = []
    if model.vocab_file is None:
        entries = [(entry.token, entry.score) for entry in model.vocab or ()]
    elif model.vocab_file.lower().endswith(".json"):
        entries, merges = _read_json(model.vocab_file)
    else:
        entries = _read_lines(model.vocab_file, has_scores=model.type == "Unigram")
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

    if merges_file := getattr(model, "merges_file", None):
        lines = _lines(merges_file)
        merges = [line for line in lines if line and not line.startswith("#version")]
    if not isinstance(model, BPE):
        merges = []
    elif not (merges or model.ignore_merges) and (word := _needing_a_merge(tokens, spec)):
        raise InputError(
            f"{place}: BPE can reach {word!r} only by a merge, and it has none.",
            "Give model.merges_file, or use WordLevel, WordPiece or Unigram.",
        )
    if spec.is_byte_level and model.type != "WordLevel":
        entries += [(byte, None) for byte in sorted(set(bytelevel.ALPHABET) - set(tokens))]
    return Vocabulary(
        [token for token, _ in entries],
        _pairs(merges, set(tokens), model.prefix, merges_file or place),
        scores=[_DEFAULT_SCORE if score is None else score for _, score in entries],
    )


def _needing_a_merge(tokens: list[str], spec: Spec) -> str | None:
    named = {token.content for token in spec.named_tokens()}
    for token in (token for token in tokens if token not in named):
        text = token.removeprefix(spec.model.prefix).removesuffix(spec.model.suffix)
        if len(text) > 1 and text[0] + text[-1] not in ("<>", "[]"):  # Those are markers.
            return token
    return None


def read_text(path: str) -> str:
    """A small file's text, by the rules for a corpus: UTF-8, or what its byte-order mark says."""
    try:
        data = Path(path).read_bytes()
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}.") from error
    return b"".join(to_utf8([data], path, None, Faults("strict"))).decode()


def _lines(path: str) -> list[str]:
    """Less the spaces that an editor leaves at their ends, though a lone space is a token."""
    lines = io.StringIO(read_text(path), newline=None).read().split("\n")
    while lines and lines[-1] != " " and not lines[-1].strip(" \t"):
        lines.pop()
    return [line.rstrip(" \t") or line for line in lines]


def _read_lines(path: str, has_scores: bool) -> list[Row]:
    if not has_scores:
        return [(line, None) for line in _lines(path)]
    rows = [line.rpartition("\t") if "\t" in line else (line, "", "") for line in _lines(path)]
    try:
        return [(token, float(score) if score else None) for token, _, score in rows]
    except ValueError as error:
        raise InputError(f"{path}: a score is not a number: {error}.") from error


def _read_json(path: str) -> tuple[list[Row], list[Any]]:
    try:
        content = json.loads(read_text(path))
        is_whole = isinstance(content, dict) and isinstance(content.get("model"), dict)
        vocab = content["model"]["vocab"] if is_whole else content
        merges = content["model"].get("merges", []) if is_whole else []
        if isinstance(vocab, dict):
            if sorted(vocab.values()) != list(range(len(vocab))):
                raise InputError(f"{path}: the ids have a gap or a repeat.", "Number them from 0.")
            vocab = sorted(vocab, key=vocab.__getitem__)
        rows: list[Row] = [
            (row, None) if isinstance(row, str) else (row[0], float(row[1])) for row in vocab
        ]
        "".join(token for token, _ in rows).encode()  # Each is text, and valid Unicode.
        merges = [merge if isinstance(merge, str) else [*map(str, merge)] for merge in merges]
    except (ValueError, TypeError, LookupError, RecursionError) as error:
        raise InputError(
            f"{path}: is not a list of tokens, a mapping of tokens to ids or a tokenizer.json: "
            f"{error}."
        ) from error
    return rows, merges


def _pairs(merges: list[Any], tokens: set[str], prefix: str, place: str) -> list[tuple[str, str]]:
    pairs = []
    for number, merge in enumerate(merges, 1):
        parts = merge.split(" ") if isinstance(merge, str) else merge
        if len(parts) != 2:
            raise InputError(f"{place}: merge {number} is not two tokens: {merge!r}.")
        left, right = parts
        for token in (left, right, left + right.removeprefix(prefix)):
            if token not in tokens or not right.startswith(prefix):
                raise InputError(
                    f"{place}: merge {number} ({left} {right}) needs {token!r}, which does not "
                    "fit the vocab.",
                    "Use the merges and the vocab of one tokenizer.",
                )
        pairs.append((left, right))
    return pairs
