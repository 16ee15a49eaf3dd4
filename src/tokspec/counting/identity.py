"""Identify a pipeline by all that decides its words. Only equal ones' counts add up."""

import json
from typing import Any

from tokspec.corpus.shards import Shard
from tokspec.errors import InputError
from tokspec.pipeline import hf
from tokspec.pipeline.pipeline import Pipeline
from tokspec.spec.schema.forbid import forbid_digest
from tokspec.spec.writing import to_data, to_line

_SHOWN_ITEMS = 6
_SHOWN_CHARACTERS = 300


def identity_of(pipeline: Pipeline) -> dict[str, Any]:
    """Return the identity as plain data. A token's id and role change no word, and are left out."""
    tokens = sorted(pipeline.matched_tokens, key=lambda token: token.content)
    identity = {
        "normalizer": to_data(pipeline.normalizer),
        "pre_tokenizer": to_data(pipeline.pre_tokenizer),
        "special and added tokens": [
            {"content": token.content, **flags} if flags else token.content
            for token in tokens
            for flags in [{flag: True for flag in hf.FLAGS if getattr(token, flag)}]
        ],
    }
    if segmenter := pipeline.segmenter:
        affixes = {"prefix": bool(pipeline.model.prefix), "suffix": bool(pipeline.model.suffix)}
        identity["segmenter"] = [to_data(segmenter.published()) | affixes]
    if digest := forbid_digest(pipeline.model.forbid):
        identity["digest of model.forbid"] = [digest]
    return json.loads(json.dumps(identity))


def check_count_file(shard: Shard, pipeline: Pipeline) -> None:
    if shard.header is None:
        return
    name, theirs, ours = shard.files[0].name, shard.header.pipeline, identity_of(pipeline)
    lines = []
    for key in ours | theirs:
        counted, wanted = theirs.get(key, []), ours.get(key, [])
        if counted != wanted:
            lines += [
                f"  {key}",
                f"    in the counts: {_show(counted, wanted)}",
                f"    in the spec:   {_show(wanted, counted)}",
            ]
    if lines:
        cause = "\n".join([f"{name} was counted by another pipeline.", *lines])
        fix = "Count the text again with this spec, or build with the spec that counted it."
        raise InputError(cause, fix)
    if pipeline.model.keeps_order and not shard.header.in_order:
        raise InputError(
            f"{name} does not keep its words in the corpus's order, which `ties: first_seen` "
            "needs.",
            "Count the text again with this spec.",
        )


def _show(items: list[Any], others: list[Any]) -> str:
    """Show a short list whole, and of a long one only what the other list lacks."""
    if not items:
        return "none"
    shared = set(map(json.dumps, others))
    own = [item for item in items if json.dumps(item) not in shared]
    if len(items) <= _SHOWN_ITEMS and len(line := to_line(items)) <= _SHOWN_CHARACTERS:
        return line
    line = to_line((own or items)[:_SHOWN_ITEMS]) if own or len(items) == len(others) else "[]"
    line = line if len(line) <= _SHOWN_CHARACTERS else line[:_SHOWN_CHARACTERS] + "..."
    return f"{line}, of {len(items):,} in all"
